# Needs `capi-guard` on PATH: pre-commit's own Rust support installs only a repository's root package.
- id: capi-guard
  name: capi-guard check
  description: Checks Cluster API manifests for the mistakes that Cluster API accepts in silence.
  entry: capi-guard check
  language: system
  files: \.(ya?ml|json)$
  # One run for all the files, so that they are checked against each other.
  require_serial: true
