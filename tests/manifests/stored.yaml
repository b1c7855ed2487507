# What controllers make, as the API server stores it: with owners, managed fields and status.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: video-web-x7k2p
  namespace: media
  uid: 5d0c1f0e-8a51-4a39-b0de-3f1f5a6c7e01
  resourceVersion: "918273"
  generation: 2
  creationTimestamp: "2026-03-02T09:14:07Z"
  finalizers: [cluster.x-k8s.io/machineset]
  labels: &labels
    cluster.x-k8s.io/cluster-name: video
    cluster.x-k8s.io/deployment-name: video-web
    machine-template-hash: 2871904413-x7k2p
  annotations: {machinedeployment.clusters.x-k8s.io/revision: "4"}
spec:
  clusterName: video
  replicas: 1
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec: {clusterName: video, version: v1.34.2}
status: {replicas: 1, readyReplicas: 1, observedGeneration: 2}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: video-web-x7k2p-b9w4d
  namespace: media
  uid: 0e4b7a92-61cd-4f0b-9d27-8c5e2a1b3f02
  resourceVersion: "918301"
  finalizers: [machine.cluster.x-k8s.io]
  labels: {cluster.x-k8s.io/cluster-name: video, cluster.x-k8s.io/set-name: video-web-x7k2p}
  ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, name: video-web-x7k2p, controller: true, uid: 5d0c1f0e-8a51-4a39-b0de-3f1f5a6c7e01}
  managedFields:
    - manager: capi-machineset
      operation: Apply
      apiVersion: cluster.x-k8s.io/v1beta2
      time: "2026-03-02T09:14:08Z"
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata: {f:labels: {f:cluster.x-k8s.io/cluster-name: {}, f:cluster.x-k8s.io/set-name: {}}}
        f:spec: {f:bootstrap: {f:configRef: {}}, f:clusterName: {}, f:infrastructureRef: {}, f:version: {}}
spec:
  clusterName: video
  version: v1.34.2
  providerID: hcloud://61204417
  bootstrap:
    dataSecretName: video-web-x7k2p-b9w4d
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: video-web-x7k2p-b9w4d}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: HCloudMachine, name: video-web-x7k2p-b9w4d}
status:
  phase: Running
  nodeRef: {name: video-web-x7k2p-b9w4d}
  conditions:
    - {type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "2026-03-02T09:16:40Z"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HCloudMachine
metadata:
  name: video-web-x7k2p-b9w4d
  namespace: media
  labels: {cluster.x-k8s.io/cluster-name: video}
  annotations: {cluster.x-k8s.io/cloned-from-name: video-web-q5r8t}
spec: {type: cpx42, imageName: ubuntu-24.04, providerID: "hcloud://61204417"}
status: {ready: true, region: hel1, instanceState: running}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: video-web-x7k2p-b9w4d, namespace: media, labels: {cluster.x-k8s.io/cluster-name: video}}
spec:
  joinConfiguration:
    discovery:
      bootstrapToken: {apiServerEndpoint: "203.0.113.9:443", token: abcdef.0123456789abcdef}
    nodeRegistration:
      kubeletExtraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerBareMetalMachine
metadata: {name: video-transcode-m2n6c, namespace: media, labels: {cluster.x-k8s.io/cluster-name: video}}
spec: {providerID: "hcloud://bm-2419977"}
---
apiVersion: rke.cattle.io/v1
kind: CustomMachine
metadata: {name: custom-4be1a0c9d2f3, namespace: fleet-default, labels: {cluster.x-k8s.io/cluster-name: depot}}
spec: {providerID: "rke2://depot-03"}
---
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata: {name: upgrade-gates}
spec:
  clientConfig: {service: {name: upgrade-gates, namespace: platform, port: 443}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: media}}
