# A hosted k0s control plane, with one worker from a pool of existing servers.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: lab, namespace: research}
spec:
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: K0smotronControlPlane, name: lab}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: RemoteCluster, name: lab}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: K0smotronControlPlane
metadata: {name: lab, namespace: research}
spec:
  version: v1.33.2-k0s.0
  replicas: 2
  service: {type: LoadBalancer}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RemoteCluster
metadata: {name: lab, namespace: research}
spec: {}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: lab-gpu-1, namespace: research}
spec:
  clusterName: lab
  bootstrap:
    configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: K0sWorkerConfig, name: lab-gpu-1}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: RemoteMachine, name: lab-gpu-1}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: K0sWorkerConfig
metadata: {name: lab-gpu-1, namespace: research}
spec: {version: v1.33.2+k0s.0, args: [--labels=accelerator=l40s]}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: RemoteMachine
metadata: {name: lab-gpu-1, namespace: research}
spec: {pool: gpu}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: PooledRemoteMachine
metadata: {name: gpu-a, namespace: research}
spec:
  pool: gpu
  machine: {address: 198.51.100.21, port: 22, user: install, sshKeyRef: {name: lab-ssh}}
