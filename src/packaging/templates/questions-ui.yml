questions:
  $RULE_QUESTIONS
  - variable: duplicateRefs.strict
    label: Refuse any reuse of a template
    group: Rules
    type: boolean
    default: false
    required: false
    tooltip: Also report a template that is shared within one role.
  - variable: providerID.schemes
    label: Allowed schemes
    group: Provider IDs
    type: array[
    default: []
    required: false
    tooltip: If not empty, the only schemes allowed, such as aws or hrobot.
  - variable: providerID.exemptKinds
    label: Exempt kinds
    group: Provider IDs
    type: array[
    default: []
    required: false
    tooltip: Infrastructure kinds whose IDs are not judged.
  - variable: providerID.hetznerBareMetal
    label: Hetzner bare-metal form
    group: Provider IDs
    type: enum
    options: [keep, hrobot, hcloud-bm]
    default: keep
    required: false
    tooltip: The form that your cloud controller writes. New IDs are rewritten to it.
  - variable: restore.enabled
    label: Hold restored objects
    group: Restore
    type: boolean
    default: true
    required: false
    tooltip: Holding needs a mutating policy.
  - variable: restore.label
    label: Trigger label
    group: Restore
    type: string
    default: capi-guard/restore-mode
    required: false
    show_if: restore.enabled=true
    tooltip: Objects with this label are held.
  - variable: restore.users
    label: Restore tools
    group: Restore
    type: array[
    default: []
    required: false
    tooltip: Exact user names. Their writes are held, and warned about instead of refused.
  - variable: restore.holdAll
    label: Hold every create
    group: Restore
    type: boolean
    default: false
    required: false
    show_if: restore.enabled=true
    tooltip: Hold every object that is created, with or without the label.
  - variable: maxSeverity
    label: Highest severity
    group: Rules
    type: enum
    options: [deny, warn, ignore]
    default: deny
    required: false
    tooltip: A cap on every rule, present and future.
  - variable: protect.all
    label: Protect every cluster
    group: Protection
    type: boolean
    default: false
    required: false
    tooltip: Protect every Cluster and its parts, unless they are labelled false.
  - variable: protect.maxScaleDown
    label: Largest scale-down
    group: Protection
    type: int
    min: 0
    max: 100
    default: 50
    required: false
    tooltip: The percentage of a group's replicas that one write may remove.
  - variable: protect.controllers
    label: Controllers
    group: Protection
    type: array[
    default:
      $CONTROLLERS
    required: false
    tooltip: Users whose writes are routine. Never a GitOps tool's.
  - variable: protect.lookups
    label: Look up the Cluster
    group: Protection
    type: boolean
    default: false
    required: false
    tooltip: Protect all that belongs to a protected Cluster. Only for a policy of its own, with access to Clusters.
