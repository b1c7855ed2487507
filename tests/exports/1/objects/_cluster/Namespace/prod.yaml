apiVersion: v1
kind: Namespace
metadata:
  labels:
    capi-guard/protect: "true"
  name: prod
