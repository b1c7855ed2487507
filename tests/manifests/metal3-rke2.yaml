# RKE2 on Metal3's hosts.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: plant-4, namespace: edge}
spec:
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: RKE2ControlPlane, name: plant-4}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, name: plant-4}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3Cluster
metadata: {name: plant-4, namespace: edge}
spec:
  controlPlaneEndpoint: {host: 192.0.2.40, port: 6443}
  cloudProviderEnabled: false
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: RKE2ControlPlane
metadata: {name: plant-4, namespace: edge}
spec:
  replicas: 3
  version: v1.33.3+rke2r1
  registrationMethod: control-plane-endpoint
  rolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}
  serverConfig: {cni: canal}
  agentConfig:
    format: ignition
    kubelet: {extraArgs: [system-reserved=memory=2Gi]}
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: plant-4}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3MachineTemplate
metadata: {name: plant-4, namespace: edge}
spec:
  nodeReuse: true
  template:
    spec:
      image: {url: "http://images.example/micro-6.raw", format: raw}
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {name: rack-2-unit-11, namespace: edge, labels: {site: plant-4}}
spec:
  online: true
  bootMACAddress: 00:00:5e:00:53:11
  bmc: {address: "redfish://192.0.2.111/redfish/v1/Systems/1", credentialsName: rack-2-unit-11}
---
apiVersion: ipam.cluster.x-k8s.io/v1alpha2
kind: InClusterIPPool
metadata: {name: plant-4, namespace: edge}
spec: {addresses: [192.0.2.50-192.0.2.90], prefix: 24, gateway: 192.0.2.1}
