# Written by `make policies` from the rules and policies/settings.yaml.
# Extends a Cluster's protection to what belongs to it. This is the only policy that reads the cluster.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-lookups
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  module: "registry://registry.example/capi-guard:v0.1.0"
  mutating: false
  failurePolicy: Fail
  backgroundAudit: false
  # The wait for the API server counts, and the default is 2.
  timeoutEvalSeconds: 8
  settings:
    protect:
      lookups: true
    restore:
      enabled: false
      users:
      - system:serviceaccount:velero:velero
      - system:serviceaccount:velero:velero-server
      - system:serviceaccount:cattle-resources-system:rancher-backup
    rules:
      fixed-field: deny
      removed-flag: deny
      runaway: deny
      template-ref: deny
  contextAwareResources:
    - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}
    - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster}
    - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment}
    - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment}
    - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool}
    - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: K0sControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: K0sControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KThreesControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KThreesControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RKE2ControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: RKE2ControlPlane}
    - {apiVersion: controlplane.cluster.x-k8s.io/v1alpha3, kind: TalosControlPlane}
  rules:
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: [machinesets]
      operations: [UPDATE]
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: [machinedeployments, machinepools, machines]
      operations: [UPDATE, DELETE]
    - apiGroups:
        - controlplane.cluster.x-k8s.io
        - infrastructure.cluster.x-k8s.io
        - rke.cattle.io
        - rke-machine.cattle.io
        - vmware.infrastructure.cluster.x-k8s.io
      apiVersions: ["*"]
      resources: ["*"]
      operations: [UPDATE, DELETE]
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: [machinedeployments/scale, machinepools/scale]
      operations: [UPDATE]
    - apiGroups: [controlplane.cluster.x-k8s.io]
      apiVersions: ["*"]
      resources:
        - k0scontrolplanes/scale
        - kthreescontrolplanes/scale
        - kubeadmcontrolplanes/scale
        - rke2controlplanes/scale
        - taloscontrolplanes/scale
      operations: [UPDATE]
    - apiGroups: [""]
      apiVersions: ["*"]
      resources: [secrets]
      operations: [DELETE]
  # No controller's routine request passes these, and no Secret but a cluster's certificates and tokens.
  matchConditions:
    - name: may-cost-servers
      expression: |-
        request.operation == 'DELETE'
        ? !has(oldObject.metadata.deletionTimestamp)
          && !oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue()
        // It shrinks. A provider copies the size of a pool that the cloud scales.
        : (object.?spec.?replicas != oldObject.?spec.?replicas
          && object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(1)
          && !(request.kind.kind == 'MachinePool'
            && object.metadata.?annotations[?'cluster.x-k8s.io/replicas-managed-by'].orValue('false') != 'false'))
        // An owner keeps its name and gets another UID.
        || object.metadata.?ownerReferences.orValue([]).exists(now,
          oldObject.metadata.?ownerReferences.orValue([]).exists(was,
            was.kind == now.kind && was.name == now.name && was.uid != now.uid))
    - name: not-exempt
      expression: |-
        oldObject.metadata.?labels[?'capi-guard/protect'].orValue('') != 'false'
    - name: part-that-a-cluster-covers
      expression: |-
        (((request.kind.group == 'cluster.x-k8s.io' && request.kind.kind == 'Machine'
              && oldObject.metadata.?labels[?'cluster.x-k8s.io/control-plane'].hasValue())
            || (!(request.kind.group == 'cluster.x-k8s.io')
              && (['Machine', 'MachinePool'].exists(end, request.kind.kind.endsWith(end))
                || request.kind.kind in ['VSphereVM'])
              && oldObject.metadata.?labels[?'cluster.x-k8s.io/cluster-name'].hasValue())
            || request.kind.kind == 'Scale'
            || (request.operation == 'UPDATE' && request.kind.kind in ['Machine', 'MachineSet']))
          && (request.userInfo.username.endsWith('argocd-server')
            || !['system:serviceaccount:', 'system:apiserver', 'system:kube-', 'system:node:'].exists(start,
              request.userInfo.username.startsWith(start)))
          && !(request.userInfo.username in [
            'system:serviceaccount:capi-k3s-control-plane-system:default',
            'system:serviceaccount:cacppt-system:default',
            'system:serviceaccount:kube-system:generic-garbage-collector',
            'system:serviceaccount:kube-system:namespace-controller',
            'system:kube-controller-manager'])
          && !(request.userInfo.username.startsWith('system:serviceaccount:')
            && [':capi-manager', ':k0smotron-controller-manager', ':capi-kamaji-controller-manager', ':capi-kubeadm-control-plane-manager', ':rke2-control-plane-manager'].exists(name, request.userInfo.username.endsWith(name))))
        || (((request.kind.kind == 'Secret'
              && oldObject.metadata.?labels[?'cluster.x-k8s.io/cluster-name'].hasValue()
              && ['-apiserver-etcd-client', '-ca', '-cca', '-etcd', '-frp-token', '-peer-etcd', '-proxy', '-sa', '-sa-certificate', '-talos', '-token'].exists(end,
                oldObject.metadata.name == oldObject.metadata.?labels[?'cluster.x-k8s.io/cluster-name'].orValue('') + end))
            || ((request.kind.kind in ['MachineDeployment', 'MachinePool']
                || request.kind.kind.endsWith('ControlPlane') || request.kind.kind.endsWith('Cluster'))
              && oldObject.metadata.?labels[?'capi-guard/protect'].orValue('') != 'true'))
          && !(request.userInfo.username in [
            'system:serviceaccount:capi-k3s-control-plane-system:default',
            'system:serviceaccount:cacppt-system:default',
            'system:serviceaccount:kube-system:generic-garbage-collector',
            'system:serviceaccount:kube-system:namespace-controller',
            'system:kube-controller-manager'])
          && !(request.userInfo.username.startsWith('system:serviceaccount:')
            && [':capi-manager', ':k0smotron-controller-manager', ':capi-kamaji-controller-manager', ':capi-kubeadm-control-plane-manager', ':rke2-control-plane-manager'].exists(name, request.userInfo.username.endsWith(name))))
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-lookups
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinepools]
    verbs: [get]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [k0scontrolplanes, kthreescontrolplanes, kubeadmcontrolplanes, rke2controlplanes, taloscontrolplanes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capi-guard-lookups
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capi-guard-lookups
subjects:
  - kind: ServiceAccount
    name: "policy-server"
    namespace: "kubewarden"
