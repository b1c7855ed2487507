# Changes that Flux syncs; fixtures/src/changes.rs has the format. Where two holders race, the new one is
# suspended, so that the old one wins.
parts:
  - &cluster
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: shop, namespace: OWN}
    spec: {paused: false}
  - &workers
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {name: workers, namespace: OWN}
    spec: {clusterName: shop, replicas: 2}
  - &shop [*cluster, *workers]
  - &filler [{apiVersion: v1, kind: ConfigMap, metadata: {name: filler, namespace: OWN}}]
  - &source
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: fleet, namespace: OWN}
    spec: &of-the-source {url: ADDRESS, ref: {branch: main}, interval: 2s}
  - &a
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: a, namespace: OWN}
    spec: &live {path: ./live, prune: true, interval: 1h, sourceRef: &fleet {kind: GitRepository, name: fleet}}
  - &b {<<: *a, metadata: {name: b, namespace: OWN}, spec: {<<: *live, suspend: true}}
  - &root {<<: *a, metadata: {name: root, namespace: OWN}, spec: {<<: *live, path: ./sync}}
  - &parent {<<: *a, metadata: {name: parent, namespace: OWN}, spec: {<<: *live, path: ./children}}
  - &next-parent {<<: *a, metadata: {name: next, namespace: OWN}, spec: {<<: *live, path: ./children, suspend: true}}
  - &release
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: a, namespace: OWN}
    spec: &of-the-release {interval: 1h, chart: {spec: {chart: ./chart, sourceRef: *fleet, reconcileStrategy: Revision}}}
  - &kept {annotations: {helm.sh/resource-policy: keep}, namespace: OWN}
  - &synced {sync/a.yaml: [*a], live/shop.yaml: *shop, live/filler.yaml: *filler}
  - &released
    sync/a.yaml: [*release]
    chart/Chart.yaml: "{apiVersion: v2, name: site, version: 1.0.0}"
    chart/templates/shop.yaml: *shop
  - &with-values
    <<: *released
    chart/values.yaml: "{a: 0, b: 0, c: 0, d: 2}"
    chart/templates/shop.yaml: [*cluster]
    chart/templates/workers.yaml: |
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: workers, namespace: OWN}
      spec:
        clusterName: shop
        replicas: {{ add .Values.a .Values.b .Values.c .Values.d }}
  - &other-chart "{apiVersion: v2, name: other, version: 1.0.0}"

start: {sync/root.yaml: [*source, *root]}

changes:
  - name: renamed-kustomization
    before: *synced
    after: {sync/a.yaml: [*b]}
    delete: 2
  - name: renamed-kustomization-that-does-not-prune
    before: {<<: *synced, sync/a.yaml: [{<<: *a, spec: {<<: *live, prune: false}}]}
    after: {sync/a.yaml: [*b]}
  - name: moved-to-another-kustomization
    before: *synced
    after: {sync/b.yaml: [{<<: *b, spec: {<<: *live, path: ./other, suspend: true}}], live/shop.yaml: null, other/shop.yaml: *shop}
    delete: 2
  - name: moved-within-its-kustomization
    before: *synced
    after: {live/shop.yaml: null, live/east/shop.yaml: *shop}
  - name: renamed-path
    before: *synced
    after: {sync/a.yaml: [{<<: *a, spec: {<<: *live, path: ./other}}], live/shop.yaml: null, live/filler.yaml: null, other/shop.yaml: *shop}
  - name: path-that-moves-down
    before: *synced
    after: {sync/a.yaml: [{<<: *a, spec: {<<: *live, path: ./live/east}}], live/shop.yaml: null, live/east/shop.yaml: *shop}
  - name: path-that-moves-and-leaves-its-folder-behind
    before: {sync/shop.yaml: *shop}
    after:
      sync/root.yaml: &moved-root [*source, {<<: *root, spec: {<<: *live, path: ./next}}]
      sync/shop.yaml: null
      next/root.yaml: *moved-root
      next/shop.yaml: *shop
    delete: 2
  - name: renamed-parent
    before: {sync/parent.yaml: [*parent], children/a.yaml: [*a], live/shop.yaml: *shop}
    after: {sync/parent.yaml: [*next-parent]}
    delete: 2
  - name: renamed-parent-of-one-that-orphans
    before: {sync/parent.yaml: [*parent], children/a.yaml: [{<<: *a, spec: {<<: *live, deletionPolicy: Orphan}}], live/shop.yaml: *shop}
    after: {sync/parent.yaml: [*next-parent]}
  - name: namespace-that-changes-hands
    before: {sync/shop.yaml: *shop, sync/a.yaml: [*a], live/filler.yaml: *filler, live/namespace.yaml: &own [{apiVersion: v1, kind: Namespace, metadata: {name: OWN}}]}
    after: {sync/b.yaml: [{<<: *b, spec: {<<: *live, path: ./other, suspend: true}}], live/namespace.yaml: null, other/namespace.yaml: *own}
    delete: 2
  - name: removed-namespace-of-a-kustomization
    before:
      live/shop.yaml: *shop
      sync/namespace.yaml: [{apiVersion: v1, kind: Namespace, metadata: {name: OWN-sync}}]
      sync/a.yaml: [{<<: *a, metadata: {name: a, namespace: OWN-sync}, spec: {<<: *live, sourceRef: {<<: *fleet, namespace: OWN}}}]
    after: {sync/namespace.yaml: null}
    delete: 2
  - name: pruning-turned-off-too-late
    before: {sync/shop.yaml: *shop}
    after: {sync/root.yaml: [*source, {<<: *root, spec: {<<: *live, path: ./sync, prune: false}}], sync/shop.yaml: null}
    delete: 2

  - name: renamed-release
    before: *released
    after: {sync/a.yaml: [{<<: *release, metadata: {name: b, namespace: OWN}, spec: {<<: *of-the-release, releaseName: a, suspend: true}}]}
    delete: 2
  - name: release-in-another-file
    before: *released
    after: {sync/a.yaml: null, sync/b.yaml: [*release]}
  - name: release-that-is-no-longer-synced
    before: {<<: *released, sync/a.yaml: [*a], live/release.yaml: [*release]}
    after: {sync/a.yaml: null}
    delete: 2
  - name: another-release-name
    before: *released
    after: {sync/a.yaml: [{<<: *release, spec: {<<: *of-the-release, releaseName: b}}]}
    delete: 2
  - name: release-name-written-out
    before: *released
    after: {sync/a.yaml: [{<<: *release, spec: {<<: *of-the-release, releaseName: a, targetNamespace: OWN, storageNamespace: OWN}}]}
  - name: another-release-name-with-kept-objects
    before: {<<: *released, chart/templates/shop.yaml: [{<<: *cluster, metadata: {<<: *kept, name: shop}}, {<<: *workers, metadata: {<<: *kept, name: workers}}]}
    after: {sync/a.yaml: [{<<: *release, spec: {<<: *of-the-release, releaseName: b}}]}
  - name: renamed-chart
    before: *released
    after: {chart/Chart.yaml: *other-chart}
    delete: 2
  - name: renamed-chart-that-is-updated-in-place
    before: {<<: *released, sync/a.yaml: [{<<: *release, spec: {<<: *of-the-release, upgrade: {chartNameChangeStrategy: InPlaceUpdate}}}]}
    after: {chart/Chart.yaml: *other-chart}
  - name: made-a-hook
    before: *released
    after: {chart/templates/shop.yaml: [{<<: *cluster, metadata: {name: shop, namespace: OWN, annotations: {helm.sh/hook: post-install}}}, *workers]}
    unknown: 1

  # Each digit of the sum shows which layer has won.
  - name: layers-of-values
    before:
      <<: *with-values
      sync/values.yaml:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: OWN}, data: {values.yaml: "{a: 1, b: 10, c: 100}", c: "400"}}
        - {apiVersion: v1, kind: Secret, metadata: {name: two, namespace: OWN}, stringData: {other.yaml: "{a: 3, b: 30}"}}
    after:
      sync/a.yaml:
        - <<: *release
          spec:
            <<: *of-the-release
            valuesFrom: [{kind: ConfigMap, name: one}, {kind: Secret, name: two, valuesKey: other.yaml}, {kind: ConfigMap, name: one, valuesKey: c, targetPath: c}]
            values: {b: 20}
    create: 423
  - name: literal-value
    before:
      <<: *with-values
      chart/templates/workers.yaml: |
        apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: workers, namespace: OWN}
        spec:
          clusterName: shop
          replicas: {{ len (.Values.word | default "ab") }}
      sync/values.yaml: [{apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: OWN}, data: {word: '{a,b}\'}}]
    after: {sync/a.yaml: [{<<: *release, spec: {<<: *of-the-release, valuesFrom: [{kind: ConfigMap, name: one, valuesKey: word, targetPath: word, literal: true}]}}]}
    create: 4
  - name: files-of-values
    before: {<<: *with-values, sizes.yaml: "{a: 1, d: 4}"}
    after:
      sync/a.yaml:
        - <<: *release
          spec: {interval: 1h, chart: {spec: {chart: ./chart, sourceRef: *fleet, reconcileStrategy: Revision, valuesFiles: [./chart/values.yaml, ./sizes.yaml]}}}
    create: 3
  - name: post-renderer
    before: *released
    after:
      sync/a.yaml:
        - <<: *release
          spec:
            <<: *of-the-release
            postRenderers: [{kustomize: {patches: [{target: {kind: MachineDeployment}, patch: "- {op: replace, path: /spec/replicas, value: 7}"}]}}]
    create: 5

  - name: moved-below-a-sourceignore
    before: {<<: *synced, live/.sourceignore: "# Parked\nold/\n"}
    after: {live/shop.yaml: null, live/old/shop.yaml: *shop}
    delete: 2
  - name: moved-to-what-a-sourceignore-takes-back
    before: {<<: *synced, .sourceignore: "/*\n!/sync\n!/live/*.yaml\n!/live/east\n"}
    after: {live/shop.yaml: null, live/east/shop.yaml: *shop}
  - name: moved-below-a-pattern-that-a-bom-spoils
    before: {<<: *synced, .sourceignore: "\uFEFFold/\r\n"}
    after: {live/shop.yaml: null, live/old/shop.yaml: *shop}
  - name: renamed-to-what-the-source-ignores
    before: {<<: *synced, live/.sourceignore: "!*.yaml", sync/root.yaml: [{<<: *source, spec: {<<: *of-the-source, ignore: "*.off.yaml"}}, *root]}
    after: {live/shop.yaml: null, live/shop.off.yaml: *shop}
    delete: 2
  - name: moved-to-what-flux-ignores-by-default
    before: *synced
    after: {live/shop.yaml: null, live/.github/shop.yaml: *shop}
    delete: 2
  - name: made-local
    before: *synced
    after: {live/shop.yaml: [*cluster, {<<: *workers, metadata: {name: workers, namespace: OWN, annotations: {config.kubernetes.io/local-config: "true"}}}]}
    delete: 2
  - name: refused-edit-under-force
    before: {<<: *synced, sync/a.yaml: [{<<: *a, spec: {<<: *live, force: true}}]}
    after: {live/shop.yaml: [*cluster, {<<: *workers, spec: {clusterName: shop, replicas: 2, template: {spec: {clusterName: other}}}}]}
    unknown: 1
