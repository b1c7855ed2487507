apiVersion: v2
name: capi-guard
description: Kubewarden policies that keep Cluster API from building or destroying a server by accident
type: application
version: $VERSION
appVersion: $VERSION
# For matchConditions.
kubeVersion: ">= 1.30.0-0"
keywords: [cluster-api, kubewarden]
