# Where policy-server gets the module. In the chart that `make push` publishes, this is its digest.
module: ""
# The PolicyServer that runs the policies. Kubewarden lets no stored policy change it.
policyServer: default
# Its service account, as NAMESPACE:NAME, which gets the role for lookups.
policyServerAccount: kubewarden:policy-server

# `settings` is a whole settings file, so it is not merged with anything. If it is absent, the shipped
# settings count. To change one of them, start from a copy of files/settings.yaml:
#
# settings:
#   rules:
#     runaway: deny

# The CLI's image, for the monitor and the export. `make push` writes its digest here too.
image: ""
# Further fields for the spec of both pods, such as tolerations or imagePullSecrets.
pod: {}

monitor:
  enabled: false
  # The pause between two rounds of checks.
  intervalSeconds: 60
  # Where it may create Machines, for its dry runs. This must have no Cluster, and must not be
  # Kubewarden's namespace. By default it is the release's.
  probeNamespace: ""
  # Checks whose findings count as warnings.
  accept: []
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
  # The ServiceMonitor and the PrometheusRule need the Prometheus operator's CRDs.
  prometheusOperator: true
  # Labels for those two, by which your Prometheus selects them.
  labels: {}
  alerts:
    # The address of the project's docs folder, to which the alerts link.
    manual: docs
    # How long the cluster may be unguarded, or the monitor silent, before an alert fires.
    for: 5m
    maxHoldHours: 4
    maxExportAgeHours: 26

export:
  enabled: false
  schedule: "17 2 * * *"
  # The age public keys to encrypt to. At least one is required.
  recipients: []
  # How many exports stay on the volume.
  keep: 14
  # Required: the source of a pod's volume, such as {persistentVolumeClaim: {claimName: exports}}.
  volume: {}
  # Checks whose findings count as warnings.
  accept: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
