# A class for Hetzner with cloud and bare-metal workers, and one cluster of it, in v1beta2.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: mixed, namespace: media}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HetznerClusterTemplate, name: mixed}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: mixed}
    machineInfrastructure:
      templateRef: &cloud {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HCloudMachineTemplate, name: mixed}
    healthCheck:
      checks: {nodeStartupTimeoutSeconds: 900}
      remediation:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HCloudRemediationTemplate, name: reboot}
  workers:
    machineDeployments:
      - class: cloud
        bootstrap: &join
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: mixed}
        infrastructure: {templateRef: *cloud}
      - class: metal
        bootstrap: *join
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HetznerBareMetalMachineTemplate, name: mixed}
  variables:
    - name: serverType
      required: true
      schema:
        openAPIV3Schema: {type: string, default: cpx32, enum: [cpx32, cpx42, ccx33]}
  patches:
    - name: server-type
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: HCloudMachineTemplate
            matchResources:
              machineDeploymentClass: {names: [cloud]}
          jsonPatches:
            - {op: replace, path: /spec/template/spec/type, valueFrom: {variable: serverType}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerClusterTemplate
metadata: {name: mixed, namespace: media}
spec:
  template:
    spec:
      controlPlaneRegions: [hel1]
      hetznerSecretRef: {name: hetzner, key: {hcloudToken: hcloud}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: mixed, namespace: media}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration: &external
          nodeRegistration:
            kubeletExtraArgs: [{name: cloud-provider, value: external}]
        joinConfiguration: *external
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HCloudMachineTemplate
metadata: {name: mixed, namespace: media}
spec: {template: {spec: {type: cpx32, imageName: ubuntu-24.04}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HCloudRemediationTemplate
metadata: {name: reboot, namespace: media}
spec: {template: {spec: {strategy: {type: Reboot, retryLimit: 2, timeout: 4m}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerBareMetalMachineTemplate
metadata: {name: mixed, namespace: media}
spec:
  template:
    spec:
      hostSelector: {matchLabels: {role: transcoder}}
      installImage: {image: {name: noble, url: "oci://registry.example/images/noble:7"}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: mixed, namespace: media}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: cloud-provider, value: external}, {name: max-pods, value: "200"}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: video, namespace: media}
spec:
  topology:
    classRef: {name: mixed}
    version: v1.34.2
    controlPlane: {replicas: 3}
    variables: [{name: serverType, value: cpx42}]
    workers:
      machineDeployments:
        - {class: cloud, name: web, replicas: 4}
        - {class: metal, name: transcode, replicas: 2}
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata: {name: metrics, namespace: media}
spec:
  clusterSelector: {}
  repoURL: https://charts.example
  chartName: metrics
  valuesTemplate: "cluster: {{ .Cluster.metadata.name }}"
