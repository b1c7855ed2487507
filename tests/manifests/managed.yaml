# Clusters whose control plane the cloud runs: GKE and AKS.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: reports, namespace: finance}
spec:
  controlPlaneRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: GCPManagedControlPlane, name: reports}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: GCPManagedCluster, name: reports}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPManagedCluster
metadata: {name: reports, namespace: finance}
spec: {project: finance-example, region: europe-west4, network: {name: finance}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPManagedControlPlane
metadata: {name: reports, namespace: finance}
spec: {project: finance-example, location: europe-west4, releaseChannel: stable, enableAutopilot: true}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: ledger, namespace: finance}
spec:
  controlPlaneRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlane, name: ledger}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedCluster, name: ledger}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedCluster
metadata: {name: ledger, namespace: finance}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {name: ledger, namespace: finance}
spec: {location: swedencentral, resourceGroupName: ledger, version: v1.33.1, oidcIssuerProfile: {enabled: true}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata:
  name: ledger-system
  namespace: finance
  annotations: {cluster.x-k8s.io/replicas-managed-by: aks}
spec:
  clusterName: ledger
  replicas: 2
  providerIDList: &instances
    - azure:///subscriptions/1b2f/resourceGroups/mc_ledger/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system/virtualMachines/0
    - azure:///subscriptions/1b2f/resourceGroups/mc_ledger/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system/virtualMachines/3
  template:
    spec:
      clusterName: ledger
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePool, name: ledger-system}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {name: ledger-system, namespace: finance}
spec: {mode: System, sku: Standard_D4as_v5, scaling: {minSize: 2, maxSize: 5}}
