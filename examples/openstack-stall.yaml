# A cluster that stalls twice with no error: first on the copied managed-by annotation,
# then on workers that wait for no cloud controller. `capi-guard check` names both.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: lab
  namespace: lab
spec:
  controlPlaneRef:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: K0smotronControlPlane
    name: lab
  infrastructureRef:
    apiVersion: infrastructure.cluster.x-k8s.io/v1alpha7
    kind: OpenStackCluster
    name: lab
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha7
kind: OpenStackCluster
metadata:
  name: lab
  namespace: lab
  annotations:
    cluster.x-k8s.io/managed-by: k0smotron
spec:
  cloudName: openstack
  nodeCidr: 10.20.0.0/24
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: K0smotronControlPlane
metadata:
  name: lab
  namespace: lab
spec:
  version: v1.33.2-k0s.0
  service:
    type: LoadBalancer
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: lab-workers
  namespace: lab
spec:
  clusterName: lab
  replicas: 2
  selector:
    matchLabels: null
  template:
    spec:
      clusterName: lab
      bootstrap:
        configRef:
          apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
          kind: K0sWorkerConfigTemplate
          name: lab-workers
      infrastructureRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1alpha7
        kind: OpenStackMachineTemplate
        name: lab-workers
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha7
kind: OpenStackMachineTemplate
metadata:
  name: lab-workers
  namespace: lab
spec:
  template:
    spec:
      flavor: m1.medium
      image: ubuntu-24.04
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: K0sWorkerConfigTemplate
metadata:
  name: lab-workers
  namespace: lab
spec:
  template:
    spec:
      version: v1.33.2+k0s.0
