# Written by `make policies` from the rules and policies/settings.yaml.
protect:
  lookups: true
restore:
  users:
  - system:serviceaccount:velero:velero
  - system:serviceaccount:velero:velero-server
  - system:serviceaccount:cattle-resources-system:rancher-backup
rules:
  fixed-field: deny
  removed-flag: deny
  runaway: deny
  template-ref: deny
