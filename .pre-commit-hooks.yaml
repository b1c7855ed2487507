# Needs `capi-guard` on PATH: pre-commit's own Rust support installs only a repository's root package.
- id: capi-guard
  name: capi-guard check
  description: Checks Cluster API manifests for the mistakes that Cluster API accepts in silence.
  entry: capi-guard check
  language: system
  files: \.(ya?ml|json)$
  # One run for all the files, so that they are checked against each other.
  require_serial: true
- id: capi-guard-repository
  name: capi-guard check .
  description: The same for the whole repository, as Flux, Argo CD, kustomize and Helm would render it.
  entry: capi-guard check .
  language: system
  pass_filenames: false
  # pre-commit counts no deleted file as changed, and a deletion can break what is left.
  always_run: true
