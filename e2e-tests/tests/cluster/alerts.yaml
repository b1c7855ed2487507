# promtool's cases for the chart's rules, at their default values. Time starts at 0.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: all is well
    interval: 1m
    input_series:
      - {series: 'capi_guard_guarded', values: 1x1800}
      - {series: 'capi_guard_last_success_timestamp_seconds', values: 0+60x1800}
      - {series: 'capi_guard_cluster_protected{namespace="prod", cluster="shop"}', values: 1x1800}
      - {series: 'capi_guard_cluster_held_seconds{namespace="prod", cluster="shop"}', values: 0x1800}
      - {series: 'capi_guard_problems{check="unreachable", level="risk"}', values: 1x1800}
      - {series: 'kube_cronjob_created{namespace="guard", cronjob="capi-guard-export"}', values: 0x1800}
      - {series: 'kube_cronjob_status_last_successful_time{namespace="guard", cronjob="capi-guard-export"}', values: 0x1439 86400x360}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing"}'
        eval_time: 30h
        exp_samples: []
  - name: a blip, and then the policy goes
    interval: 1m
    input_series:
      - {series: 'capi_guard_guarded', values: 1 0 0 1x6 0x20}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNotGuarded"}'
        eval_time: 3m
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNotGuarded"}'
        eval_time: 14m
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNotGuarded"}'
        eval_time: 16m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardNotGuarded", severity="critical"}'}]
  - name: only the policy for lookups goes
    interval: 1m
    input_series:
      - {series: 'capi_guard_guarded', values: 1x10}
      - {series: 'capi_guard_problems{check="no-lookups", level="risk"}', values: 1x10}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNotGuarded"}'
        eval_time: 6m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardNotGuarded", severity="critical"}'}]
  - name: a new cluster is not protected
    interval: 1m
    input_series:
      - {series: 'capi_guard_cluster_protected{namespace="prod", cluster="shop"}', values: 0x70}
      - {series: 'capi_guard_cluster_protected{namespace="prod", cluster="other"}', values: 1x70}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardClusterUnprotected"}'
        eval_time: 59m
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardClusterUnprotected"}'
        eval_time: 61m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardClusterUnprotected", severity="warning", namespace="prod", cluster="shop"}'}]
  - name: a hold is forgotten
    interval: 1m
    input_series:
      - {series: 'capi_guard_cluster_held_seconds{namespace="prod", cluster="shop"}', values: 0+60x250}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardClusterHeldTooLong"}'
        eval_time: 4h
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardClusterHeldTooLong"}'
        eval_time: 4h1m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardClusterHeldTooLong", severity="warning", namespace="prod", cluster="shop"}'}]
  - name: certificates run out
    interval: 1m
    input_series:
      - {series: 'capi_guard_problems{check="certificate-expiry", level="warning"}', values: _ _ 2x5}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardCertificatesExpiring"}'
        eval_time: 1m
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardCertificatesExpiring"}'
        eval_time: 3m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardCertificatesExpiring", severity="warning"}'}]
  - name: exports stop
    interval: 1m
    input_series:
      - {series: 'kube_cronjob_created{namespace="guard", cronjob="capi-guard-export"}', values: 0x1700}
      - {series: 'kube_cronjob_status_last_successful_time{namespace="guard", cronjob="capi-guard-export"}', values: _x60 3600x1640}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport"}'
        eval_time: 27h
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport"}'
        eval_time: 27h20m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport", severity="warning"}'}]
  - name: no export ever succeeds
    interval: 1m
    input_series:
      - {series: 'kube_cronjob_created{namespace="guard", cronjob="capi-guard-export"}', values: 3600x1700}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport"}'
        eval_time: 27h
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport"}'
        eval_time: 27h20m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport", severity="warning"}'}]
  - name: the CronJob and the monitor have gone
    interval: 1m
    input_series:
      - {series: 'up', values: 1x1600}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport"}'
        eval_time: 26h20m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardNoRecentExport", severity="warning"}'}]
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardMonitorSilent"}'
        eval_time: 26h20m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardMonitorSilent", severity="critical"}'}]
  - name: the monitor answers, but no round ends
    interval: 1m
    input_series:
      - {series: 'capi_guard_last_success_timestamp_seconds', values: 0+60x10 600x20}
    promql_expr_test:
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardMonitorSilent"}'
        eval_time: 21m
        exp_samples: []
      - expr: 'ALERTS{alertstate="firing", alertname="CapiGuardMonitorSilent"}'
        eval_time: 23m
        exp_samples: [{value: 1, labels: 'ALERTS{alertstate="firing", alertname="CapiGuardMonitorSilent", severity="critical"}'}]
