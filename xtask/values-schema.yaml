# `make policies` adds the schema of `settings`, and writes chart/values.schema.json.
$schema: http://json-schema.org/draft-07/schema#
$comment: Written by `make policies` from the rules and xtask/values-schema.yaml.
type: object
additionalProperties: false
required: [policyServer, policyServerAccount]
properties:
  # Helm gives this to every chart that another one includes.
  global: {type: object}
  module: {type: string, pattern: "^[!-~]*$"}
  policyServer: {type: string, maxLength: 253, pattern: "^[a-z0-9][a-z0-9.-]*$"}
  policyServerAccount: {type: string, pattern: "^[a-z0-9][a-z0-9.-]*:[a-z0-9][a-z0-9.-]*$"}
  image: {type: string, pattern: "^[!-~]*$"}
  pod: {type: object}
  monitor:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      intervalSeconds: {type: integer, minimum: 1, maximum: 3600}
      probeNamespace: {type: string, pattern: "^[a-z0-9-]*$"}
      accept: &checks
        type: array
        items: {type: string, pattern: "^[a-z-]+$"}
      resources: {type: object}
      prometheusOperator: {type: boolean}
      labels:
        type: object
        additionalProperties: {type: string}
      alerts:
        type: object
        additionalProperties: false
        properties:
          manual: {type: string, pattern: "^[^{}\\s]+$"}
          for: {type: string, pattern: "^[0-9]+[smh]$"}
          maxHoldHours: {type: integer, minimum: 1, maximum: 100000}
          maxExportAgeHours: {type: integer, minimum: 1, maximum: 100000}
  export:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      schedule: {type: string, minLength: 1}
      recipients:
        type: array
        items: {type: string, pattern: "^age1[a-z0-9]+$"}
      keep: {type: integer, minimum: 1, maximum: 100000}
      volume: {type: object}
      accept: *checks
      resources: {type: object}
