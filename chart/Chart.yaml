# Written by `make policies` from the rules and policies/settings.yaml.
apiVersion: v2
name: capi-guard
description: Kubewarden policies that keep Cluster API from building or destroying a server by accident
type: application
version: 0.1.0
appVersion: 0.1.0
# For matchConditions.
kubeVersion: ">= 1.30.0-0"
keywords: [cluster-api, kubewarden]
