apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  managedFields:
  - apiVersion: cluster.x-k8s.io/v1beta2
    fieldsType: FieldsV1
    fieldsV1:
      "f:spec": {}
    manager: kustomize-controller
    operation: Apply
  name: shop
  namespace: prod
  uid: 0b1c7b5e-4a3f-4d0c-9f55-2f6a4c1d8e90
status:
  phase: Provisioned
