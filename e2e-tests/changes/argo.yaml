# Changes that Argo CD syncs; fixtures/src/changes.rs has the format. Where two Applications race, the new
# one does not sync by itself, so that the old one wins.
parts:
  - &cluster
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: shop}
    spec: {paused: false}
  - &workers
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {name: workers}
    spec: {clusterName: shop, replicas: 2}
  - &shop [*cluster, *workers]
  - &not-pruned
    - {<<: *cluster, metadata: {name: shop, annotations: {argocd.argoproj.io/sync-options: Prune=false}}}
    - {<<: *workers, metadata: {name: workers, annotations: {argocd.argoproj.io/sync-options: Prune=false}}}
  - &not-deleted
    - {<<: *cluster, metadata: {name: shop, annotations: {argocd.argoproj.io/sync-options: Delete=false}}}
    - {<<: *workers, metadata: {name: workers, annotations: {argocd.argoproj.io/sync-options: Delete=false}}}
  - &filler [{apiVersion: v1, kind: ConfigMap, metadata: {name: filler}}]
  - &more-filler [{apiVersion: v1, kind: ConfigMap, metadata: {name: filler}, data: {a: b}}]
  - &by-hand
    project: default
    source: &live {repoURL: ADDRESS, targetRevision: main, path: live}
    destination: {server: https://kubernetes.default.svc, namespace: OWN}
  - &automated {<<: *by-hand, syncPolicy: {automated: {prune: true}}}
  - &a
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: &of-a {name: OWN-a, namespace: default, finalizers: [resources-finalizer.argocd.argoproj.io]}
    spec: *automated
  - &b {<<: *a, metadata: {<<: *of-a, name: OWN-b}, spec: *by-hand}
  - &root {<<: *a, metadata: {name: OWN, namespace: default}, spec: {<<: *automated, source: {<<: *live, path: sync}}}
  - &synced {sync/a.yaml: [*a], live/shop.yaml: *shop, live/filler.yaml: *filler}
  - &set
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {name: OWN, namespace: default}
    spec: &of-the-set
      goTemplate: true
      generators: [{git: {repoURL: ADDRESS, revision: main, directories: [{path: sites/*}]}}]
      template:
        metadata: {name: "OWN-{{ .path.basename }}"}
        spec: {<<: *by-hand, source: {<<: *live, path: "{{ .path.path }}"}}
      templatePatch: |
        {{ if eq .path.basename "a" }}spec: {syncPolicy: {automated: {}}}{{ else }}spec: {}{{ end }}
  - &chart
    live/Chart.yaml: "{apiVersion: v2, name: site, version: 1.0.0}"
    live/values.yaml: "{a: 0, b: 0, c: 0, d: 2}"
    live/templates/cluster.yaml: [*cluster]
    live/templates/workers.yaml: |
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: workers}
      spec:
        clusterName: shop
        replicas: {{ add .Values.a .Values.b .Values.c .Values.d }}

start: {sync/root.yaml: [*root]}

changes:
  - name: renamed
    before: *synced
    after: {sync/a.yaml: [*b]}
    delete: 2
  - name: renamed-with-no-finalizer
    before: {<<: *synced, sync/a.yaml: [{<<: *a, metadata: {<<: *of-a, finalizers: null}}]}
    after: {sync/a.yaml: [*b]}
  - name: renamed-with-objects-that-are-not-deleted
    before: {<<: *synced, live/shop.yaml: *not-deleted}
    after: {sync/a.yaml: [*b]}
  - name: removed-with-objects-that-are-not-pruned
    before: {<<: *synced, live/shop.yaml: *not-pruned}
    after: {sync/a.yaml: null}
    delete: 2
  - name: left-by-objects-that-are-not-pruned
    before: {<<: *synced, live/shop.yaml: *not-pruned}
    after: {live/shop.yaml: null, live/filler.yaml: *more-filler}
  - name: left-by-objects-that-are-not-deleted
    before: {<<: *synced, live/shop.yaml: *not-deleted}
    after: {live/shop.yaml: null}
    delete: 2
  - name: moved-to-another
    before: *synced
    after: &moved
      sync/b.yaml: [{<<: *b, spec: {<<: *by-hand, source: {<<: *live, path: other}}}]
      live/filler.yaml: *more-filler
      live/shop.yaml: null
      other/shop.yaml: *shop
    delete: 2
  - name: moved-from-one-that-does-not-prune
    before: {<<: *synced, sync/a.yaml: [{<<: *a, spec: {<<: *by-hand, syncPolicy: {automated: {}}}}]}
    after: *moved
  - name: moved-below-its-directory
    before: *synced
    after: {live/shop.yaml: null, live/east/shop.yaml: *shop}
    delete: 2
  - name: renamed-folder-of-a-set
    before: {sync/set.yaml: [*set], sites/a/shop.yaml: *shop}
    after: {sites/a/shop.yaml: null, sites/b/shop.yaml: *shop}
    delete: 2
  - name: renamed-folder-of-a-set-that-preserves
    before: {sync/set.yaml: [{<<: *set, spec: {<<: *of-the-set, syncPolicy: {preserveResourcesOnDeletion: true}}}], sites/a/shop.yaml: *shop}
    after: {sites/a/shop.yaml: null, sites/b/shop.yaml: *shop}
  - name: skipped-file
    before: *synced
    after: {live/shop.yaml: [*cluster, {<<: *workers, metadata: {name: workers, annotations: {note: "+argocd:skip-file-rendering"}}}]}
    delete: 2
  - name: forced-object
    before: *synced
    after: {live/shop.yaml: [*workers, {<<: *cluster, metadata: {name: shop, annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}}}]}
    unknown: 1
  - name: made-a-hook
    before: *synced
    after: {live/filler.yaml: *more-filler, live/shop.yaml: [*workers, {<<: *cluster, metadata: {name: shop, annotations: {argocd.argoproj.io/hook: Sync}}}]}
    unknown: 1

  # Each digit of the sum shows which layer has won.
  - name: layers-of-values
    before: {<<: *chart, sync/a.yaml: [*a], sizes.yaml: "{a: 1, b: 10, c: 100}"}
    after:
      sync/a.yaml:
        - <<: *a
          spec:
            <<: *automated
            source:
              <<: *live
              helm: {valueFiles: [/sizes.yaml], values: "{a: 5}", valuesObject: {b: 20, c: 200}, parameters: [{name: c, value: "300"}]}
    create: 321
  - name: overrides-in-git
    before: {<<: *chart, sync/a.yaml: [*a]}
    after: {live/.argocd-source.yaml: "helm: {parameters: [{name: a, value: '4'}]}"}
    create: 4
  - name: kustomize-options
    before: {<<: *synced, live/kustomization.yaml: "resources: [shop.yaml]"}
    after:
      sync/a.yaml:
        - <<: *a
          spec:
            <<: *automated
            source: {<<: *live, kustomize: {patches: [{target: {kind: MachineDeployment}, patch: "- {op: replace, path: /spec/replicas, value: 7}"}]}}
    create: 5
  - name: files-of-a-set
    before:
      <<: *chart
      sites/east/size.yaml: "{extra: {workers: 0}}"
      sync/set.yaml:
        - <<: *set
          spec:
            generators: [{git: {repoURL: ADDRESS, revision: main, files: [{path: sites/*/size.yaml}]}}]
            template:
              metadata: {name: "OWN-{{path.basename}}"}
              spec: {<<: *automated, source: {<<: *live, helm: {parameters: [{name: a, value: "{{extra.workers}}"}]}}}
    after: {sites/east/size.yaml: "{extra: {workers: 6}}"}
    create: 6
