# Written by `make policies` from the rules and policies/settings.yaml.
{{- $read := include "capi-guard.read" . | fromJson }}
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  module: {{ toJson $read.module }}
  {{- if ne .Values.policyServer "default" }}
  policyServer: {{ toJson .Values.policyServer }}
  {{- end }}
  mutating: true
  # One unheld MachineSet in a restore builds a second fleet, so no write may slip past an outage.
  failurePolicy: Fail
  # The audit scanner skips rules with wildcards; overlays/audit has rules that it runs.
  backgroundAudit: false
  settings:
    {{- toYaml $read.forOtherPolicies | nindent 4 }}
  rules:
    {{- if $read.protectsAll }}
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
    - apiGroups: [controlplane.cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: ["*/scale"]
      operations: [UPDATE]
    {{- else }}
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
    {{- end }}
  # Requests that can bring no finding and touch no hold stay in the API server.
  matchConditions:
    {{- if $read.protectsAll }}
    - name: delete-that-matters
      expression: |-
        request.operation != 'DELETE'
        || oldObject.metadata.?labels[?'capi-guard/held'].orValue('') == 'true'
        || (oldObject.metadata.?labels[?'capi-guard/protect'].orValue('') != 'false'
          && (request.kind.kind in ['Cluster', 'ClusterClass', 'MachineDeployment', 'MachinePool']
            || request.kind.kind.endsWith('ControlPlane')
            || request.kind.kind.endsWith('Cluster')))
        || (has(oldObject.metadata.ownerReferences)
          && (request.kind.kind.endsWith('ControlPlane')
            || request.kind.kind.endsWith('Cluster'))
          && !(request.userInfo.username in [
            {{- with $read.cel.controllers }}{{ join ",\n" . | nindent 12 }}{{ end }}])
          && !(request.userInfo.username.startsWith('system:serviceaccount:')
            && [{{ join ", " $read.cel.accounts }}].exists(name, request.userInfo.username.endsWith(name))))
    - name: update-that-matters
      expression: |-
        request.operation != 'UPDATE'
        // A restore tool's every write holds.
        || request.userInfo.username in [
          {{- with $read.cel.users }}{{ join ",\n" . | nindent 10 }}{{ end }}]
        // The tests below would fail on a spec that is no mapping.
        || [object, oldObject].exists(either, has(either.spec) && type(either.spec) != map)
        // It changes a trigger, a marker, a pause, or a field that a rule reads.
        || ['cluster.x-k8s.io/paused'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
        || [{{ append (splitList ", " "'capi-guard/held', 'capi-guard/paused-spec'") $read.cel.label | sortAlpha | join ", " }}].exists(key,
          object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || ['providerID', 'providerIDList'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key])
        || (request.kind.group == 'bootstrap.cluster.x-k8s.io' && (
          ['args', 'template', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])
          || [object, oldObject].exists(either, type(either.?spec.?agentConfig.orValue({})) != map)
          || ['kubelet', 'kubeletArgs', 'nodeLabels'].exists(key,
            object.?spec.?agentConfig[?key] != oldObject.?spec.?agentConfig[?key])
          || [object, oldObject].exists(either, type(either.?spec.?clusterConfiguration.orValue({})) != map)
          || ['apiServer', 'controllerManager', 'scheduler'].exists(key,
            object.?spec.?clusterConfiguration[?key] != oldObject.?spec.?clusterConfiguration[?key])
          || [object, oldObject].exists(either, type(either.?spec.?initConfiguration.orValue({})) != map)
          || ['nodeRegistration'].exists(key,
            object.?spec.?initConfiguration[?key] != oldObject.?spec.?initConfiguration[?key])
          || [object, oldObject].exists(either, type(either.?spec.?joinConfiguration.orValue({})) != map)
          || ['nodeRegistration'].exists(key,
            object.?spec.?joinConfiguration[?key] != oldObject.?spec.?joinConfiguration[?key])
          || [object, oldObject].exists(either, type(either.?spec.?serverConfig.orValue({})) != map)
          || ['kubeAPIServer', 'kubeAPIServerArg', 'kubeControllerManager', 'kubeControllerManagerArgs', 'kubeScheduler', 'kubeSchedulerArgs'].exists(key,
            object.?spec.?serverConfig[?key] != oldObject.?spec.?serverConfig[?key])))
        || (request.kind.group == 'controlplane.cluster.x-k8s.io'
          && ['agentConfig', 'k0sConfig', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'serverConfig', 'template', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'BareMetalHost'
          && ['baremetalhost.metal3.io/paused'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
        || (request.kind.kind == 'Cluster'
          && ['clusterNetwork', 'controlPlaneEndpoint', 'paused', 'topology'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'ClusterClass'
          && ['controlPlane', 'infrastructure', 'workers'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'KubeadmControlPlane'
          && ['kubeadmConfigSpec', 'machineTemplate', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'Machine' && (
          ['cluster.k8s.io/delete-machine', 'machine.cluster.x-k8s.io.io/exclude-node-draining'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          || ['infrastructureRef'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind == 'MachineDeployment' && (
          ['cluster.k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          || ['selector', 'template'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind == 'MachinePool' && (
          ['cluster.k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          || ['template'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind == 'MachineSet' && (
          ['cluster.x-k8s.io/deployment-name'].exists(key,
            object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
          || ['selector', 'template'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind.endsWith('Cluster')
          && ['cluster.x-k8s.io/managed-by'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
        || (request.kind.kind.endsWith('ControlPlane')
          && ['infrastructureRef', 'infrastructureTemplate', 'machineTemplate', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        // It may shrink, replace or rewire what is protected.
        || (oldObject.metadata.?labels[?'capi-guard/protect'].orValue('') != 'false'
          && (((request.kind.kind in ['Cluster', 'ClusterClass', 'MachineDeployment', 'MachinePool']
              || request.kind.kind.endsWith('ControlPlane')
              || request.kind.kind.endsWith('Cluster'))
              && ['ownerReferences'].exists(key,
                object.metadata[?key] != oldObject.metadata[?key]))
            || (request.kind.kind == 'Cluster'
              && ['clusterNetwork', 'controlPlaneEndpoint', 'controlPlaneRef', 'infrastructureRef', 'topology'].exists(key,
                object.?spec[?key] != oldObject.?spec[?key]))
            || (request.kind.kind == 'MachineDeployment' && (
              object.?spec != oldObject.?spec
              || ['cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
                object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])))
            || (request.kind.kind == 'MachinePool' && (
              ['cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
                object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
              || ['replicas'].exists(key,
                object.?spec[?key] != oldObject.?spec[?key])))
            || (request.kind.kind.endsWith('Cluster')
              && ['controlPlaneEndpoint'].exists(key,
                object.?spec[?key] != oldObject.?spec[?key]))
            || (request.kind.kind.endsWith('ControlPlane')
              && object.?spec != oldObject.?spec))
          && !(request.userInfo.username in [
            {{- with $read.cel.controllers }}{{ join ",\n" . | nindent 12 }}{{ end }}])
          && !(request.userInfo.username.startsWith('system:serviceaccount:')
            && [{{ join ", " $read.cel.accounts }}].exists(name, request.userInfo.username.endsWith(name))))
        || (request.kind.kind == 'Scale'
          && !(request.userInfo.username in [
            {{- with $read.cel.controllers }}{{ join ",\n" . | nindent 12 }}{{ end }}])
          && !(request.userInfo.username.startsWith('system:serviceaccount:')
            && [{{ join ", " $read.cel.accounts }}].exists(name, request.userInfo.username.endsWith(name))))
        // It should be held and is not, having been stored while the policy was away.
        || (object.metadata.?labels[?'capi-guard/held'].orValue('') == 'true'
          ? !object.metadata.?annotations[?(request.kind.kind == 'BareMetalHost'
              ? 'baremetalhost.metal3.io/paused' : 'cluster.x-k8s.io/paused')].hasValue()
            || (request.kind.kind == 'Cluster' && object.?spec.?paused.orValue(false) != true)
          : !object.metadata.?labels[?{{ $read.cel.label }}].orValue('false').matches('^(on-create|(?i:false))$'))
    - name: no-template-comparison
      expression: |-
        // The topology controller compares templates by dry runs. A real change is a create, which is judged.
        !(request.operation == 'UPDATE' && request.dryRun && request.kind.kind.endsWith('Template')
          && object.metadata.?annotations[?'topology.cluster.x-k8s.io/dry-run'].hasValue())
    {{- else }}
    - name: delete-that-matters
      expression: |-
        request.operation != 'DELETE'
        || oldObject.metadata.?labels[?'capi-guard/held'].orValue('') == 'true'
        || (oldObject.metadata.?labels[?'capi-guard/protect'].orValue('') == 'true'
          && (request.kind.kind in ['Cluster', 'ClusterClass', 'MachineDeployment', 'MachinePool']
            || request.kind.kind.endsWith('ControlPlane')
            || request.kind.kind.endsWith('Cluster')))
        || (has(oldObject.metadata.ownerReferences)
          && (request.kind.kind.endsWith('ControlPlane')
            || request.kind.kind.endsWith('Cluster'))
          && !(request.userInfo.username in [
            {{- with $read.cel.controllers }}{{ join ",\n" . | nindent 12 }}{{ end }}])
          && !(request.userInfo.username.startsWith('system:serviceaccount:')
            && [{{ join ", " $read.cel.accounts }}].exists(name, request.userInfo.username.endsWith(name))))
    - name: update-that-matters
      expression: |-
        request.operation != 'UPDATE'
        // A restore tool's every write holds.
        || request.userInfo.username in [
          {{- with $read.cel.users }}{{ join ",\n" . | nindent 10 }}{{ end }}]
        // The tests below would fail on a spec that is no mapping.
        || [object, oldObject].exists(either, has(either.spec) && type(either.spec) != map)
        // It changes a trigger, a marker, a pause, or a field that a rule reads.
        || ['cluster.x-k8s.io/paused'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
        || [{{ append (splitList ", " "'capi-guard/held', 'capi-guard/paused-spec'") $read.cel.label | sortAlpha | join ", " }}].exists(key,
          object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || ['providerID', 'providerIDList'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key])
        || (request.kind.group == 'bootstrap.cluster.x-k8s.io' && (
          ['args', 'template', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])
          || [object, oldObject].exists(either, type(either.?spec.?agentConfig.orValue({})) != map)
          || ['kubelet', 'kubeletArgs', 'nodeLabels'].exists(key,
            object.?spec.?agentConfig[?key] != oldObject.?spec.?agentConfig[?key])
          || [object, oldObject].exists(either, type(either.?spec.?clusterConfiguration.orValue({})) != map)
          || ['apiServer', 'controllerManager', 'scheduler'].exists(key,
            object.?spec.?clusterConfiguration[?key] != oldObject.?spec.?clusterConfiguration[?key])
          || [object, oldObject].exists(either, type(either.?spec.?initConfiguration.orValue({})) != map)
          || ['nodeRegistration'].exists(key,
            object.?spec.?initConfiguration[?key] != oldObject.?spec.?initConfiguration[?key])
          || [object, oldObject].exists(either, type(either.?spec.?joinConfiguration.orValue({})) != map)
          || ['nodeRegistration'].exists(key,
            object.?spec.?joinConfiguration[?key] != oldObject.?spec.?joinConfiguration[?key])
          || [object, oldObject].exists(either, type(either.?spec.?serverConfig.orValue({})) != map)
          || ['kubeAPIServer', 'kubeAPIServerArg', 'kubeControllerManager', 'kubeControllerManagerArgs', 'kubeScheduler', 'kubeSchedulerArgs'].exists(key,
            object.?spec.?serverConfig[?key] != oldObject.?spec.?serverConfig[?key])))
        || (request.kind.group == 'controlplane.cluster.x-k8s.io'
          && ['agentConfig', 'k0sConfig', 'k0sConfigSpec', 'kthreesConfigSpec', 'kubeadmConfigSpec', 'serverConfig', 'template', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'BareMetalHost'
          && ['baremetalhost.metal3.io/paused'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
        || (request.kind.kind == 'Cluster'
          && ['clusterNetwork', 'controlPlaneEndpoint', 'paused', 'topology'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'ClusterClass'
          && ['controlPlane', 'infrastructure', 'workers'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'KubeadmControlPlane'
          && ['kubeadmConfigSpec', 'machineTemplate', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'Machine' && (
          ['cluster.k8s.io/delete-machine', 'machine.cluster.x-k8s.io.io/exclude-node-draining'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          || ['infrastructureRef'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind == 'MachineDeployment' && (
          ['cluster.k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          || ['selector', 'template'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind == 'MachinePool' && (
          ['cluster.k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          || ['template'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind == 'MachineSet' && (
          ['cluster.x-k8s.io/deployment-name'].exists(key,
            object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
          || ['selector', 'template'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key])))
        || (request.kind.kind.endsWith('Cluster')
          && ['cluster.x-k8s.io/managed-by'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
        || (request.kind.kind.endsWith('ControlPlane')
          && ['infrastructureRef', 'infrastructureTemplate', 'machineTemplate', 'version'].exists(key,
            object.?spec[?key] != oldObject.?spec[?key]))
        // It may shrink, replace or rewire what is protected.
        || (oldObject.metadata.?labels[?'capi-guard/protect'].orValue('') == 'true'
          && (((request.kind.kind in ['Cluster', 'ClusterClass', 'MachineDeployment', 'MachinePool']
              || request.kind.kind.endsWith('ControlPlane')
              || request.kind.kind.endsWith('Cluster'))
              && ['ownerReferences'].exists(key,
                object.metadata[?key] != oldObject.metadata[?key]))
            || (request.kind.kind == 'Cluster'
              && ['clusterNetwork', 'controlPlaneEndpoint', 'controlPlaneRef', 'infrastructureRef', 'topology'].exists(key,
                object.?spec[?key] != oldObject.?spec[?key]))
            || (request.kind.kind == 'MachineDeployment' && (
              object.?spec != oldObject.?spec
              || ['cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
                object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])))
            || (request.kind.kind == 'MachinePool' && (
              ['cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size', 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size', 'cluster.x-k8s.io/replicas-managed-by'].exists(key,
                object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
              || ['replicas'].exists(key,
                object.?spec[?key] != oldObject.?spec[?key])))
            || (request.kind.kind.endsWith('Cluster')
              && ['controlPlaneEndpoint'].exists(key,
                object.?spec[?key] != oldObject.?spec[?key]))
            || (request.kind.kind.endsWith('ControlPlane')
              && object.?spec != oldObject.?spec))
          && !(request.userInfo.username in [
            {{- with $read.cel.controllers }}{{ join ",\n" . | nindent 12 }}{{ end }}])
          && !(request.userInfo.username.startsWith('system:serviceaccount:')
            && [{{ join ", " $read.cel.accounts }}].exists(name, request.userInfo.username.endsWith(name))))
        // It should be held and is not, having been stored while the policy was away.
        || (object.metadata.?labels[?'capi-guard/held'].orValue('') == 'true'
          ? !object.metadata.?annotations[?(request.kind.kind == 'BareMetalHost'
              ? 'baremetalhost.metal3.io/paused' : 'cluster.x-k8s.io/paused')].hasValue()
            || (request.kind.kind == 'Cluster' && object.?spec.?paused.orValue(false) != true)
          : !object.metadata.?labels[?{{ $read.cel.label }}].orValue('false').matches('^(on-create|(?i:false))$'))
    - name: no-template-comparison
      expression: |-
        // The topology controller compares templates by dry runs. A real change is a create, which is judged.
        !(request.operation == 'UPDATE' && request.dryRun && request.kind.kind.endsWith('Template')
          && object.metadata.?annotations[?'topology.cluster.x-k8s.io/dry-run'].hasValue())
    {{- end }}
