# Denied: the Node's ID has three slashes, and IDs are compared as plain strings.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: worker-1
  namespace: prod
spec:
  instanceType: m6i.large
  providerID: aws://eu-west-1a/i-0a1b2c3d4e5f60718
