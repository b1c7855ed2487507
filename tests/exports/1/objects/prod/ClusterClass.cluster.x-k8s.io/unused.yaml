apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: unused
  namespace: prod
