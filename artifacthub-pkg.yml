# Written by `make policies` from metadata.yml and questions-ui.yml.
version: 0.1.0
name: capi-guard
displayName: Cluster API Guard
createdAt: "2026-12-31T16:21:22Z"
description: "Stops Cluster API's silent mistakes, and holds restored clusters until they are whole"
license: Apache-2.0
containersImages:
  - name: policy
    image: registry.example/capi-guard:v0.1.0
keywords: [cluster-api, restore, velero, gitops, providerID]
install: |
  Apply the manifests in the project's `policies/` folder, or try the module first:
  ```console
  kwctl pull registry://registry.example/capi-guard:v0.1.0
  ```
provider:
  name: capi-guard
recommendations:
  - url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
annotations:
  kubewarden/mutation: "true"
  kubewarden/resources: Cluster, ClusterClass, Machine, MachineDeployment, MachinePool, MachineSet
  kubewarden/rules: |
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: [clusters, clusterclasses, machinedeployments, machinesets, machines, machinepools, machinehealthchecks]
      operations: [CREATE, UPDATE, DELETE]
    - apiGroups:
        - addons.cluster.x-k8s.io
        - bootstrap.cluster.x-k8s.io
        - controlplane.cluster.x-k8s.io
        - infrastructure.cluster.x-k8s.io
        - ipam.cluster.x-k8s.io
        - rke.cattle.io
        - rke-machine.cattle.io
        - vmware.infrastructure.cluster.x-k8s.io
      apiVersions: ["*"]
      resources: ["*"]
      operations: [CREATE, UPDATE, DELETE]
    - apiGroups: [runtime.cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: [extensionconfigs]
      operations: [CREATE, UPDATE, DELETE]
    - apiGroups: [metal3.io]
      apiVersions: ["*"]
      resources: [baremetalhosts]
      operations: [CREATE, UPDATE, DELETE]
  kubewarden/questions-ui: |
    questions:
      - variable: rules.duplicate-refs
        label: duplicate-refs
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: deny
        required: false
        tooltip: "A ClusterClass that uses one template for two jobs, or one worker class name twice."
      - variable: rules.provider-id
        label: provider-id
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: deny
        required: false
        tooltip: "A providerID in a form that its provider does not write."
      - variable: rules.held-deletion
        label: held-deletion
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: deny
        required: false
        tooltip: "Deleting a held object."
      - variable: rules.externally-managed
        label: externally-managed
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "An infrastructure cluster that gains the managed-by annotation."
      - variable: rules.cloud-provider
        label: cloud-provider
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A KubeadmControlPlane whose Nodes would get no providerID."
      - variable: rules.machine-selector
        label: machine-selector
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A selector that claims another deployment's or set's objects."
      - variable: rules.ineffective-pause
        label: ineffective-pause
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A paused annotation that does not do what it seems to say."
      - variable: rules.protected-deletion
        label: protected-deletion
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: deny
        required: false
        tooltip: "Deleting a protected object."
      - variable: rules.scale-down
        label: scale-down
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: deny
        required: false
        tooltip: "Removing all or most of a protected group's machines in one write."
      - variable: rules.rollout
        label: rollout
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A change that replaces a protected group's machines."
      - variable: rules.deletion-order
        label: deletion-order
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "Deleting a Cluster's control plane or infrastructure before the Cluster."
      - variable: rules.runaway
        label: runaway
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A selector that misses the Machines that it makes, or those that it has."
      - variable: rules.template-ref
        label: template-ref
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A ref that must name a template and names another kind."
      - variable: rules.removed-flag
        label: removed-flag
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A flag that this version of Kubernetes has removed."
      - variable: rules.node-join
        label: node-join
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A bootstrap config with which no Node can register."
      - variable: rules.cluster-network
        label: cluster-network
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "Pod, service and endpoint addresses that collide."
      - variable: rules.fixed-field
        label: fixed-field
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "Changing the endpoint, a ref, an address range or an owner of what is protected."
      - variable: rules.version-fit
        label: version-fit
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "A control plane that skips a minor version, or goes back one."
      - variable: rules.ignored-annotation
        label: ignored-annotation
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: warn
        required: false
        tooltip: "An annotation that neither Cluster API nor the autoscaler obeys."
      - variable: duplicateRefs.strict
        label: Refuse any reuse of a template
        group: Rules
        type: boolean
        default: false
        required: false
        tooltip: Also report a template that is shared within one role.
      - variable: providerID.schemes
        label: Allowed schemes
        group: Provider IDs
        type: array[
        default: []
        required: false
        tooltip: If not empty, the only schemes allowed, such as aws or hrobot.
      - variable: providerID.exemptKinds
        label: Exempt kinds
        group: Provider IDs
        type: array[
        default: []
        required: false
        tooltip: Infrastructure kinds whose IDs are not judged.
      - variable: providerID.hetznerBareMetal
        label: Hetzner bare-metal form
        group: Provider IDs
        type: enum
        options: [keep, hrobot, hcloud-bm]
        default: keep
        required: false
        tooltip: The form that your cloud controller writes. New IDs are rewritten to it.
      - variable: restore.enabled
        label: Hold restored objects
        group: Restore
        type: boolean
        default: true
        required: false
        tooltip: Holding needs a mutating policy.
      - variable: restore.label
        label: Trigger label
        group: Restore
        type: string
        default: capi-guard/restore-mode
        required: false
        show_if: restore.enabled=true
        tooltip: Objects with this label are held.
      - variable: restore.users
        label: Restore tools
        group: Restore
        type: array[
        default: []
        required: false
        tooltip: Exact user names. Their writes are held, and warned about instead of refused.
      - variable: restore.holdAll
        label: Hold every create
        group: Restore
        type: boolean
        default: false
        required: false
        show_if: restore.enabled=true
        tooltip: Hold every object that is created, with or without the label.
      - variable: maxSeverity
        label: Highest severity
        group: Rules
        type: enum
        options: [deny, warn, ignore]
        default: deny
        required: false
        tooltip: A cap on every rule, present and future.
      - variable: protect.all
        label: Protect every cluster
        group: Protection
        type: boolean
        default: false
        required: false
        tooltip: Protect every Cluster and its parts, unless they are labelled false.
      - variable: protect.maxScaleDown
        label: Largest scale-down
        group: Protection
        type: int
        min: 0
        max: 100
        default: 50
        required: false
        tooltip: The percentage of a group's replicas that one write may remove.
      - variable: protect.controllers
        label: Controllers
        group: Protection
        type: array[
        default:
          - "system:serviceaccount:*:capi-manager"
          - "system:serviceaccount:*:k0smotron-controller-manager"
          - "system:serviceaccount:capi-k3s-control-plane-system:default"
          - "system:serviceaccount:*:capi-kamaji-controller-manager"
          - "system:serviceaccount:*:capi-kubeadm-control-plane-manager"
          - "system:serviceaccount:*:rke2-control-plane-manager"
          - "system:serviceaccount:cacppt-system:default"
          - "system:serviceaccount:kube-system:generic-garbage-collector"
          - "system:serviceaccount:kube-system:namespace-controller"
          - "system:kube-controller-manager"
        required: false
        tooltip: Users whose writes are routine. Never a GitOps tool's.
      - variable: protect.lookups
        label: Look up the Cluster
        group: Protection
        type: boolean
        default: false
        required: false
        tooltip: Protect all that belongs to a protected Cluster. Only for a policy of its own, with access to Clusters.
