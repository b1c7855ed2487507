rules:
  runaway: deny
  template-ref: deny
  removed-flag: deny
  fixed-field: deny
restore:
  users:
    - system:serviceaccount:velero:velero
    - system:serviceaccount:velero:velero-server
    - system:serviceaccount:cattle-resources-system:rancher-backup
protect:
  lookups: true
