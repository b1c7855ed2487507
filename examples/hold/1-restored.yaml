# Held: created with the restore-mode label.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  namespace: prod
  labels:
    capi-guard/restore-mode: on-create
spec:
  controlPlaneEndpoint:
    host: shop.example.com
    port: 6443
