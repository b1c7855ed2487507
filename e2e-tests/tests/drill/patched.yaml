# A cluster from a class with variables and patches, for the tests of `plan`.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DrillClusterTemplate
metadata: {name: standard}
spec: {template: {spec: {region: loopback}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DrillMachineTemplate
metadata: {name: servers}
spec: {template: {spec: {size: small, image: first}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DrillMachineTemplate
metadata: {name: workers}
spec:
  template:
    spec:
      size: small
      image: first
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: standard}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: ["true"]}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: workers}
spec: {template: {spec: {preKubeadmCommands: ["true"]}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    templateRef: {apiVersion: &infrastructure infrastructure.cluster.x-k8s.io/v1beta2, kind: DrillClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: &control-plane controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: *infrastructure, kind: DrillMachineTemplate, name: servers}
  workers:
    machineDeployments:
      - class: worker
        bootstrap: &bootstrap
          templateRef: {apiVersion: &kubeadm bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: workers}
        infrastructure: &machines
          templateRef: {apiVersion: *infrastructure, kind: DrillMachineTemplate, name: workers}
      - {class: gpu-worker, bootstrap: *bootstrap, infrastructure: *machines}
  variables:
    - name: size
      required: false
      schema: {openAPIV3Schema: {type: string, default: small}}
    - name: disk
      required: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            gigabytes: {type: integer, default: 20}
            encrypted: {type: boolean, default: false}
    - name: greeting
      required: false
      schema: {openAPIV3Schema: {type: string, default: hello}}
    - name: audit
      required: false
      schema: {openAPIV3Schema: {type: boolean, default: false}}
    - name: owner
      required: false
      schema: {openAPIV3Schema: {type: string}}
  patches:
    - name: size
      definitions:
        - selector: &workers
            apiVersion: *infrastructure
            kind: DrillMachineTemplate
            matchResources: {machineDeploymentClass: {names: ["*worker"]}}
          jsonPatches:
            - {op: replace, path: /spec/template/spec/size, valueFrom: {variable: size}}
    - name: disk
      enabledIf: "{{ if .disk }}true{{ end }}"
      definitions:
        - selector: *workers
          jsonPatches:
            - op: add
              path: /spec/template/spec/disk
              valueFrom:
                template: |
                  gigabytes: {{ .disk.gigabytes }}
                  kind: {{ ternary "encrypted" "plain" .disk.encrypted }}
    - name: accelerator
      definitions:
        - selector:
            apiVersion: *infrastructure
            kind: DrillMachineTemplate
            matchResources: {machineDeploymentClass: {names: [gpu-worker]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/accelerator, value: first}
            - op: add
              path: /spec/template/spec/placement
              valueFrom: {template: "{{ if gt (int .builtin.machineDeployment.replicas) 1 }}spread{{ else }}any{{ end }}"}
    - name: greeting
      definitions:
        - selector:
            apiVersion: *kubeadm
            kind: KubeadmConfigTemplate
            matchResources: {machineDeploymentClass: {names: ["*"]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/preKubeadmCommands/-
              valueFrom: {template: "echo {{ .greeting | lower | trunc 5 }} {{ .builtin.cluster.name }}"}
    - name: audit
      enabledIf: "{{ .audit }}"
      definitions:
        - selector:
            apiVersion: *control-plane
            kind: KubeadmControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/kubeadmConfigSpec/postKubeadmCommands, value: [echo audit]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    classRef: {name: standard}
    version: v1.34.0
    controlPlane: {replicas: 1}
    variables:
      - {name: owner, value: sales}
    workers:
      machineDeployments:
        - {class: worker, name: workers, replicas: 2}
