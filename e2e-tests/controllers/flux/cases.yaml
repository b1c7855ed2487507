# What a Flux Kustomization in flux-system gives. Flux's library and the CLI are both held to this.
cases:
  - name: a folder with no kustomization
    files:
      live/a.yaml: &a |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: a}
        spec: {replicas: 1}
      live/.hidden/b.yml: &b |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: b, namespace: own}
        spec: {replicas: 2}
      live/c.json: '{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": {"name": "c"}}'
      live/inner/kustomization.yaml: "{namePrefix: in-, resources: [listed.yaml]}"
      live/inner/listed.yaml: *a
      live/inner/unlisted.yaml: *b
    spec: {path: ./live}
    want:
      a: {apiVersion: &core cluster.x-k8s.io/v1beta2, kind: &kind MachineDeployment, metadata: {name: a}, spec: {replicas: 1}}
      b: {apiVersion: *core, kind: *kind, metadata: {name: b, namespace: own}, spec: {replicas: 2}}
      in-a: {apiVersion: *core, kind: *kind, metadata: {name: in-a}, spec: {replicas: 1}}

  - name: its settings take the place of the kustomization's, and its lists come after them
    files:
      base/b.yaml: *b
      live/kustomization.yaml: |
        namespace: first
        namePrefix: first-
        nameSuffix: -end
        resources: [../base/b.yaml]
        patches:
          - {target: {kind: MachineDeployment}, patch: "- {op: add, path: /spec/replicas, value: 3}\n- {op: add, path: /spec/paused, value: true}"}
      parts/ready/kustomization.yaml: |
        apiVersion: kustomize.config.k8s.io/v1alpha1
        kind: Component
        patches: [{target: {kind: MachineDeployment}, path: patch.yaml}]
      parts/ready/patch.yaml: "- {op: add, path: /spec/minReadySeconds, value: 9}"
    spec:
      path: live
      targetNamespace: second
      namePrefix: second-
      components: [../parts/ready, ../parts/absent]
      ignoreMissingComponents: true
      patches:
        - {target: {kind: MachineDeployment}, patch: '- {op: replace, path: /spec/replicas, value: 4}'}
    want:
      second-b-end:
        {apiVersion: *core, kind: *kind, metadata: {name: second-b-end, namespace: second}, spec: {replicas: 4, paused: true, minReadySeconds: 9}}

  - name: the older kinds of patch
    files: {live/a.yaml: *a}
    spec:
      path: /live/
      patchesStrategicMerge: [{apiVersion: *core, kind: *kind, metadata: {name: a}, spec: {paused: true}}]
      patchesJson6902: [{target: {kind: *kind, name: a}, patch: [{op: replace, path: /spec/replicas, value: 5}]}]
    want:
      a: {apiVersion: *core, kind: *kind, metadata: {name: a}, spec: {replicas: 5, paused: true}}

  - name: variables
    files:
      live/all.yaml: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: "${SITE}-workers"}
        spec:
          quotesAreLost: "${COUNT}"
          laterSourceWins: ${ZONE}
          linesAreJoined: ${LINES}
          unset: a${ABSENT}b
          defaults: ${ABSENT:=a} ${EMPTY:-b} ${SITE:=c} ${ABSENT=d} ${ABSENT:=${SITE}}
          escaped: $${SITE} $SITE $$ $(SITE)
          cases: ${SITE^^} ${MIXED,,}
          parts: x ${SITE:1} ${SITE:1:2} ${SITE:9}.
          replaced: ${VERSION/./-} ${VERSION//./-}
        ---
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: exempt, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
        spec: {kept: "${SITE}"}
    sources:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: sizes, namespace: flux-system}, data: {COUNT: "7", ZONE: first, SITE: lost, LINES: "a\nb\n"}}
      - {apiVersion: v1, kind: Secret, metadata: {name: zones, namespace: flux-system}, data: {ZONE: c2Vjb25k}}
    spec:
      path: live
      postBuild:
        substitute: {SITE: shop, EMPTY: "", MIXED: AbC, VERSION: v1.34.1}
        substituteFrom: [{kind: ConfigMap, name: sizes}, {kind: Secret, name: zones}]
    want:
      shop-workers:
        apiVersion: *core
        kind: *kind
        metadata: {name: shop-workers}
        spec:
          quotesAreLost: 7
          laterSourceWins: second
          linesAreJoined: ab
          unset: ab
          defaults: a b shop d shop
          escaped: ${SITE} $SITE $ $(SITE)
          cases: SHOP abc
          parts: x hop ho .
          replaced: v1-34.1 v1-34-1
      exempt:
        {apiVersion: *core, kind: *kind, metadata: {name: exempt, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}, spec: {kept: "${SITE}"}}

  - name: with no variable at all, not even a default is filled in
    files:
      live/a.yaml: "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: a}, spec: {replicas: '${COUNT:=1}'}}"
    spec: {path: live, postBuild: {}}
    want:
      a: {apiVersion: *core, kind: *kind, metadata: {name: a}, spec: {replicas: "${COUNT:=1}"}}
