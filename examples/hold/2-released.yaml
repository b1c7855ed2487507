# Released: an update sets the held label to "false".
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  namespace: prod
  labels:
    capi-guard/held: "false"
    capi-guard/restore-mode: on-create
spec:
  controlPlaneEndpoint:
    host: shop.example.com
    port: 6443
