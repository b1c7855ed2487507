# A bare-metal machine starts with no ID.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerBareMetalMachine
metadata:
  name: metal-1
  namespace: prod
spec:
  sshSpec:
    portAfterInstallImage: 22
