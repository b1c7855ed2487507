//! `check .` at the root of a repository.

use rstest::rstest;
use serde_json::{Value, json};

use crate::{Run, capi_guard_in, example, folder_of};

const CLUSTER: &str =
    "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: shop\nspec: {}\n";
const WEAK: &str = "  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: shop}}\n";

fn deployment(name: &str, template: &str) -> String {
    format!(
        "apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment\nmetadata:\n  name: \
         {name}\nspec:\n  clusterName: shop\n  template: {{spec: {{infrastructureRef: {{apiGroup: \
         infrastructure.cluster.x-k8s.io, kind: DevMachineTemplate, name: '{template}'}}}}}}\n"
    )
}

fn template(name: &str) -> String {
    format!(
        "apiVersion: infrastructure.cluster.x-k8s.io/v1beta2\nkind: DevMachineTemplate\n\
         metadata:\n  name: {name}\n"
    )
}

fn all(documents: &[&str]) -> String {
    documents.join("---\n")
}

fn check(files: &[(&str, &str)], flags: &[&str]) -> Run {
    capi_guard_in(
        folder_of(files).path(),
        &[&["check", "-o", "json"], flags].concat(),
        "",
    )
}

fn report(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

#[rstest]
#[case::alternatives(
    &[
        ("a.yaml", &*all(&[CLUSTER, &deployment("w", "a")])),
        ("b.yaml", &*all(&[CLUSTER, &deployment("w", "b")])),
    ],
    &[],
)]
#[case::variants(
    &[
        ("a.yaml", &*all(&[&template("a"), &deployment("w", "a")])),
        (
            "b.yaml",
            &*all(&[&template("a"), &(deployment("w", "a") + "  replicas: 2\n")]),
        ),
    ],
    &[],
)]
#[case::variants_with_an_open_namespace(
    &[
        (
            "a.yaml",
            &*all(&[
                &template("a\n  namespace: prod"),
                &deployment("w\n  namespace: prod", "a"),
            ]),
        ),
        (
            "b.yaml",
            &*all(&[
                &template("a\n  namespace: prod"),
                &deployment("w\n  namespace: ${N}", "a"),
            ]),
        ),
    ],
    &[],
)]
#[case::variants_of_which_one_names_a_namespace(
    &[
        ("a.yaml", &*all(&[&template("a"), &deployment("w", "a")])),
        (
            "b.yaml",
            &*all(&[
                &template("a\n  namespace: prod"),
                &(deployment("w", "a") + "  replicas: 2\n"),
            ]),
        ),
    ],
    &[],
)]
#[case::one_folder(
    &[
        ("a.yaml", &*all(&[CLUSTER, &deployment("w", "a")])),
        ("b.yaml", &*deployment("w", "b")),
    ],
    &["duplicate-object"],
)]
#[case::sibling_folders(
    &[
        ("a/w.yaml", &*deployment("w", "a")),
        ("b/w.yaml", &*deployment("w", "b")),
    ],
    &[],
)]
#[case::one_kustomization(
    &[
        ("kustomization.yaml", "resources: [a/w.yaml, b/w.yaml]"),
        ("a/w.yaml", &*deployment("w", "a")),
        ("b/w.yaml", &*deployment("w", "b")),
    ],
    &["duplicate-object"],
)]
#[case::a_patch(
    &[
        (
            "kustomization.yaml",
            "{resources: [a.yaml], patches: [{path: b.yaml}]}",
        ),
        ("a.yaml", &*deployment("w", "a")),
        ("b.yaml", &*deployment("w", "b")),
    ],
    &[],
)]
#[case::a_loose_patch(
    &[
        ("a.yaml", &*deployment("w", "a")),
        (
            "b.yaml",
            &*deployment("w", "b").replace("  clusterName: shop\n", ""),
        ),
    ],
    &[],
)]
#[case::a_bad_value_in_a_patch(
    &[
        ("kustomization.yaml", "patchesStrategicMerge: [a.yaml]"),
        ("a.yaml", &*example("provider-id.yaml")),
    ],
    &["provider-id"],
)]
#[case::a_base_once(
    &[
        (
            "a/kustomization.yaml",
            "{namePrefix: a-, resources: [../c]}",
        ),
        (
            "b/kustomization.yaml",
            "{namePrefix: b-, resources: [../c]}",
        ),
        ("c/kustomization.yaml", "resources: [m.yaml]"),
        ("c/m.yaml", &*example("provider-id.yaml")),
    ],
    &["provider-id"],
)]
#[case::a_circle(
    &[
        ("a/kustomization.yaml", "resources: [../b]"),
        (
            "b/kustomization.yaml",
            "{namePrefix: b, resources: [../b, m.yaml]}",
        ),
        ("b/m.yaml", &*example("provider-id.yaml")),
    ],
    &["provider-id"],
)]
#[case::ref_with_the_suffix(
    &[
        (
            "kustomization.yaml",
            "{nameSuffix: -eu, resources: [a.yaml]}",
        ),
        (
            "a.yaml",
            &*all(&[&deployment("w", "small-eu"), &template("small")]),
        ),
    ],
    &[],
)]
#[case::ref_without_the_suffix(
    &[
        (
            "kustomization.yaml",
            "{nameSuffix: -eu, resources: [a.yaml]}",
        ),
        (
            "a.yaml",
            &*all(&[&deployment("w", "small"), &template("small")]),
        ),
    ],
    &["unresolved-ref"],
)]
#[case::ref_that_kustomize_rewrites(
    &[
        (
            "kustomization.yaml",
            "{nameSuffix: -eu, resources: [a.yaml], configurations: [c.yaml]}",
        ),
        (
            "a.yaml",
            &*all(&[&deployment("w", "small"), &template("small")]),
        ),
    ],
    &[],
)]
#[case::ref_that_a_patch_mends(
    &[
        (
            "kustomization.yaml",
            "{resources: [a.yaml], patches: [{target: {kind: MachineDeployment}, patch: '[{op: \
             replace, path: /spec/template/spec/infrastructureRef/name, value: small}]'}]}",
        ),
        (
            "a.yaml",
            &*all(&[&deployment("w", "smal"), &template("small")]),
        ),
    ],
    &[],
)]
#[case::ref_beside_a_patch_of_another_kind(
    &[
        (
            "kustomization.yaml",
            "{resources: [a.yaml], patches: [{target: {kind: ConfigMap}, patch: '[{op: replace, \
             path: /spec/template/spec/infrastructureRef/name, value: small}]'}]}",
        ),
        (
            "a.yaml",
            &*all(&[&deployment("w", "smal"), &template("small")]),
        ),
    ],
    &["unresolved-ref"],
)]
#[case::ref_beside_a_patch_of_another_object(
    &[
        (
            "kustomization.yaml",
            "{resources: [a.yaml], patches: [{target: {name: x}, patch: '[{op: replace, path: \
             /spec/template/spec/infrastructureRef/name, value: small}]'}]}",
        ),
        (
            "a.yaml",
            &*all(&[&deployment("w", "smal"), &template("small")]),
        ),
    ],
    &["unresolved-ref"],
)]
#[case::ref_beside_a_patch_of_another_path(
    &[
        (
            "kustomization.yaml",
            "{resources: [a.yaml], patches: [{target: {name: w}, patch: '[{op: add, path: \
             /metadata/labels/infrastructureRef, value: name}]'}]}",
        ),
        (
            "a.yaml",
            &*all(&[&deployment("w", "smal"), &template("small")]),
        ),
    ],
    &["unresolved-ref"],
)]
#[case::typo_beside_a_variable(
    &[(
        "a.yaml",
        &*all(&[&deployment("w", "${A}-smal"), &template("${A}-small")]),
    )],
    &["unresolved-ref"],
)]
#[case::another_variable(
    &[(
        "a.yaml",
        &*all(&[&deployment("w", "$A-small"), &template("$B-small")]),
    )],
    &[],
)]
#[case::wrong_cluster_name(
    &[
        ("a.yaml", CLUSTER),
        ("b.yaml", &*deployment("w", "a").replace("shop", "shpo")),
    ],
    &["unresolved-ref"],
)]
#[case::another_cluster(
    &[
        ("a.yaml", CLUSTER),
        ("b.yaml", &*deployment("w", "a").replace("shop", "mail")),
    ],
    &[],
)]
#[case::only_deployment(&[("a.yaml", &*all(&[CLUSTER, &(deployment("w", "a") + WEAK)]))], &[])]
#[case::two_deployments(
    &[(
        "a.yaml",
        &*all(&[
            CLUSTER,
            &(deployment("w", "a") + WEAK),
            &deployment("x", "a"),
        ]),
    )],
    &["machine-selector"],
)]
#[case::a_known_stall(
    &[("a.yaml", &*example("openstack-stall.yaml"))],
    &["externally-managed", "cloud-provider"],
)]
#[case::k0s_alone(
    &[(
        "a.yaml",
        &*example("openstack-stall.yaml").replace("managed-by", "note"),
    )],
    &[],
)]
#[case::k0s_on_docker(
    &[(
        "a.yaml",
        &*example("openstack-stall.yaml").replace("OpenStack", "Docker"),
    )],
    &[],
)]
#[case::bare_variable(
    &[(
        "a.yaml",
        &*example("provider-id.yaml").replace("eu-west-1a", "$ZONE"),
    )],
    &[],
)]
#[case::encrypted_value(
    &[(
        "a.yaml",
        &*example("provider-id.yaml").replace("aws://", "ENC[AES256_GCM,data:"),
    )],
    &[],
)]
#[case::ignored_by_git(
    &[
        (".gitignore", "out/"),
        ("out/a.yaml", &*example("provider-id.yaml")),
    ],
    &[],
)]
#[case::clusterctls_metadata(
    &[(
        "metadata.yaml",
        "apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nreleaseSeries: []",
    )],
    &[],
)]
#[case::tight_comments(
    &[(
        "a.yaml",
        &*(example("provider-id.yaml")
            + "  a: |# b\n    c\n  d: >-#\n    e\n  f: 'g'#h\n  i: [j]#k\n"),
    )],
    &["provider-id"],
)]
fn files_are_checked_with_those_that_belong_to_them(
    #[case] files: &[(&str, &str)],
    #[case] rules: &[&str],
) {
    let run = check(files, &["."]);
    assert_eq!(
        run.findings()
            .iter()
            .map(|found| &found["rule"])
            .collect::<Vec<_>>(),
        rules,
        "{}",
        run.stdout
    );
    assert_eq!(
        run.code,
        i32::from(rules.contains(&"provider-id")),
        "{}",
        run.stderr
    );
}

#[test]
fn a_weak_selector_that_the_policy_would_deny_is_denied() {
    let files = [
        ("a.yaml", &*all(&[CLUSTER, &(deployment("w", "a") + WEAK)])),
        ("settings", "rules: {machine-selector: deny}"),
    ];
    assert_eq!(check(&files, &[".", "--settings", "settings"]).code, 1);
}

#[rstest]
#[case::helm(
    "c/templates/a.yaml",
    &CLUSTER.replace("{}", "{{ .Values.spec }}"),
    Some("helm-template"),
)]
#[case::jinja("a.yaml", &format!("{{% if a %}}\n{CLUSTER}"), Some("template"))]
#[case::go("a.yaml", &CLUSTER.replace("shop", "{{ .Name }}"), Some("template"))]
#[case::whole_lines("a.yaml", &format!("{CLUSTER}${{MORE}}\n"), Some("template"))]
#[case::ytt(
    "a.yaml",
    &CLUSTER.replace("kind: Cluster", "kind: #@ data.values.kind"),
    Some("template"),
)]
#[case::json_with_comments("tsconfig.json", "{\n// a\n\"b\": [1,]]}", Some("unrelated"))]
#[case::binary("a.json", "\0", Some("unrelated"))]
#[case::broken("a.yaml", &format!("{CLUSTER} a: b\n"), None)]
#[case::broken_by_cloud_init("a.yaml", &format!("{CLUSTER}a: {{{{ ds.meta_data.name }}}}\n"), None)]
#[case::broken_beside_a_classs_template(
    "a.yaml",
    &format!("{CLUSTER}a: |\n  {{{{- if .b }}}}\nc: [\n"),
    None,
)]
fn a_search_passes_over_all_but_broken_manifests(
    #[case] name: &str,
    #[case] text: &str,
    #[case] reason: Option<&str>,
) {
    let files = [(name, text), ("c/Chart.yaml", "name: c")];
    let searched = check(&files, &[".", "--list-skipped"]);
    let named = check(&files, &[name]);
    assert_eq!(
        (searched.code, &report(&searched)["skipped"][0]["reason"]),
        (if reason.is_some() { 0 } else { 2 }, &json!(reason))
    );
    assert_eq!(
        searched.stderr.contains(&format!("skipped ./{name}: ")),
        reason.is_some()
    );
    assert_eq!(
        (named.code, &report(&named)["errors"][0]["file"]),
        (2, &json!(name))
    );
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_an_error_only_if_a_kustomization_lists_it() {
    for (resources, code) in [("resources: []", 0), ("resources: [a.yaml]", 2)] {
        let folder = folder_of(&[("kustomization.yaml", resources)]);
        std::os::unix::fs::symlink("absent/a.yaml", folder.path().join("a.yaml")).unwrap();
        assert_eq!(capi_guard_in(folder.path(), &["check", "."], "").code, code);
    }
}

#[rstest]
#[case(&[".", "--exclude", "old"], 0)]
#[case(&["a", "--exclude", "a/old/**"], 0)]
#[case(&["a", "--exclude", "*.yaml"], 0)]
#[case(&[".", "--exclude", "new"], 1)]
#[case(&["a/old/m.yaml", "--exclude", "old"], 1)]
#[case(&[".", "--exclude", "a{"], 2)]
fn exclude_applies_to_searches(#[case] flags: &[&str], #[case] code: i32) {
    assert_eq!(
        check(&[("a/old/m.yaml", &example("provider-id.yaml"))], flags).code,
        code
    );
}

#[test]
fn an_overlay_brings_its_base() {
    let files = [
        (
            "prod/kustomization.yaml",
            "resources: [../m.yaml, https://example.invalid/a]",
        ),
        ("m.yaml", &example("provider-id.yaml")),
    ];
    assert_eq!(check(&files, &["prod"]).findings()[0]["file"], "m.yaml");
}

#[test]
fn a_dump_is_read_whole_and_must_hold_something() {
    let owned = CLUSTER.replace(
        "  name: shop\n",
        "  name: shop\n  namespace: a\n  ownerReferences: [{uid: b}]\n",
    );
    let code = |files: &[(&str, &str)]| check(files, &[".", "--restore"]).code;
    assert_eq!(code(&[(".gitignore", "*.yaml"), ("dump.yaml", &owned)]), 1);
    assert_eq!(code(&[("Cluster_a_shop.yaml", &owned)]), 0);
    assert_eq!(code(&[("a.tar.gz", ""), ("a.json", "{}")]), 2);
}

#[test]
fn a_patch_of_another_object_excuses_no_finding() {
    let notes = "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {a: b}}";
    let workers = deployment("w", "a").replace("MachineTemplate", "Machine");
    let files = [
        (
            "kustomization.yaml",
            "{resources: [a.yaml, notes.yaml], patches: [{path: patch.yaml}]}",
        ),
        ("a.yaml", &workers),
        ("notes.yaml", notes),
        ("patch.yaml", notes),
    ];
    let findings = check(&files, &["."]).findings();
    assert_eq!(findings.len(), 1, "{findings:?}");
    assert_eq!(findings[0]["rule"], "template-ref");
}
