labels:
  app.kubernetes.io/part-of: capi-guard
# The prune that takes clusters out of Git must not take their guard too.
annotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  helm.sh/resource-policy: keep
  kustomize.toolkit.fluxcd.io/prune: disabled
