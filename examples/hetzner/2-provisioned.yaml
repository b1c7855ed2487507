# The provider's update. With examples/settings.yaml its ID becomes the one that the cloud controller writes.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerBareMetalMachine
metadata:
  name: metal-1
  namespace: prod
spec:
  providerID: hcloud://bm-4711
  sshSpec:
    portAfterInstallImage: 22
