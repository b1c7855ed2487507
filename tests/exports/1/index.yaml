clusters:
- name: shop
  namespace: prod
  objects:
  - objects/_cluster/Namespace/prod.yaml
  - objects/prod/Secret/index.yaml
  - objects/prod/Cluster.cluster.x-k8s.io/shop.yaml
format: capi-guard-export
spare:
- objects/prod/ClusterClass.cluster.x-k8s.io/unused.yaml
taken: 2026-12-31T12:00:00Z
version: 1
