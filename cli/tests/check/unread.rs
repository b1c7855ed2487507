//! What a plan cannot read, and when that counts as unknown.

use rstest::rstest;
use serde_json::{Value, json};

use crate::fleet::{Fleet, NOTHING, ONE_MORE, UNKNOWN, argo, cluster, flux, object, release};

#[test]
fn a_file_that_nothing_reads_is_unknown_if_it_points_to_clusters() {
    let Some(fleet) = Fleet::new() else { return };
    fleet
        .write("live/a.yaml", cluster("a"))
        .commit()
        .write("web/main.tf", "a = 1")
        .write("live/README.md", "Hello");
    fleet.assert_plan(NOTHING, &["Unread:\n  ./web/main.tf: it is no manifest"]);
    fleet.assert_plan_with(&["--strict"], UNKNOWN, &[]);
    fleet
        .assert_plan_with(&["--strict", "--exclude", "web"], NOTHING, &[])
        .commit();
    fleet
        .write("live/sizes.env", "A=1")
        .write("web/main.jsonnet", "{kind: 'MachineDeployment'}");
    let report: Value = serde_json::from_str(&fleet.plan(&["-o", "json"]).stdout).unwrap();
    assert_eq!(
        (&report["unknown"], &report["unread"][0]["file"]),
        (&json!(2), &json!("./live/sizes.env"))
    );
    assert!(
        fleet
            .plan(&["-o", "markdown"])
            .stdout
            .contains("\n- `./web/main.jsonnet`: unknown;")
    );
}

#[rstest]
#[case(".vscode/settings.json")]
#[case(".markdownlint.yaml")]
#[case("tests/__snapshot__/all.snap")]
#[case("requirements.txt")]
fn the_files_of_tools_are_of_no_concern(#[case] file: &str) {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write("a.yaml", cluster("a")).commit();
    fleet.write(file, r#"{"word": "clusterctl"}"#);
    fleet.assert_plan_with(&["--strict"], NOTHING, &[]);
}

#[test]
fn a_workflow_may_update_its_actions() {
    let Some(fleet) = Fleet::new() else { return };
    let file = ".github/workflows/up.yaml";
    let steps =
        "steps:\n  - uses: actions/checkout@v4 # pinned\n  - run: clusterctl generate cluster a\n";
    fleet
        .write("a.yaml", cluster("a"))
        .write(file, steps)
        .commit();
    fleet
        .edit(file, "v4 # pinned", "v5")
        .assert_plan(NOTHING, &[]);
    fleet
        .edit(file, "checkout", "other")
        .assert_plan(UNKNOWN, &[]);
}

#[test]
fn any_file_of_a_language_may_give_values_to_its_clusters() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write("live/a.yaml", cluster("a"));
    fleet
        .write(
            "more/all.jsonnet",
            "{apiVersion: 'cluster.x-k8s.io/v1beta2'}",
        )
        .commit();
    fleet
        .write("lib/sizes.cue", "n: 2")
        .assert_plan(NOTHING, &[]);
    fleet
        .write("lib/sizes.libsonnet", "{n: 2}")
        .assert_plan(UNKNOWN, &[]);
}

#[test]
fn a_remote_chart_is_unknown_for_a_new_version_and_not_for_a_new_interval() {
    let Some(fleet) = Fleet::new() else { return };
    let source = json!({"url": "oci://registry.example/openstack-cluster", "ref": {"tag": "one"}});
    let spec = json!({"chartRef": {"kind": "OCIRepository", "name": "chart"}, "interval": "1m"});
    fleet.write(
        "source.yaml",
        object(
            "source.toolkit.fluxcd.io/v1",
            "OCIRepository",
            "chart",
            source,
        ),
    );
    fleet.write(
        "a.yaml",
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "a", spec),
    );
    fleet.write("b.yaml", cluster("b")).commit();
    fleet.edit("a.yaml", "1m", "2m").assert_plan(NOTHING, &[]);
    fleet.edit("source.yaml", "one", "two");
    fleet.assert_plan(UNKNOWN, &["pass --fetch"]);
}

#[rstest]
#[case::published_from_here("site", "workers: 4", UNKNOWN)]
#[case::syncing_a_path("apps", "{path: live, retries: 4}", UNKNOWN)]
#[case::unrelated("web", "workers: 4", NOTHING)]
fn the_repository_may_tell_what_a_remote_chart_is_about(
    #[case] chart: &str,
    #[case] values: &str,
    #[case] totals: [u32; 4],
) {
    let Some(fleet) = Fleet::new() else { return };
    let source =
        json!({"repoURL": "https://charts.example", "chart": chart, "helm": {"values": values}});
    fleet.with_chart().write("live/a.yaml", cluster("a"));
    fleet
        .write("app.yaml", argo("Application", json!({"source": source})))
        .commit();
    fleet
        .edit("app.yaml", "4", "5")
        .assert_plan(totals, &["pass --fetch"]);
}

#[test]
fn the_older_list_of_dependencies_is_followed() {
    let Some(fleet) = Fleet::new() else { return };
    let list = |repository: &str| {
        json!({"dependencies": [{"name": "site", "version": "1.0.0", "repository": repository}]})
            .to_string()
    };
    fleet.with_chart().write(
        "outer/Chart.yaml",
        "{apiVersion: v1, name: outer, version: 1.0.0}",
    );
    fleet.write("outer/requirements.yaml", list("file://../charts/site"));
    fleet
        .write("outer/values.yaml", "site: {workers: 4}")
        .commit();
    fleet
        .edit("outer/values.yaml", "4", "5")
        .assert_plan(ONE_MORE, &[]);
    fleet.write("outer/requirements.yaml", list("https://charts.example"));
    let printed = fleet.plan(&[]).stdout;
    assert!(
        printed.contains("unknown; it has a remote chart"),
        "{printed}"
    );
}

#[test]
fn a_comment_in_a_charts_values_is_no_edit_and_prose_that_it_reads_is_one() {
    let Some(fleet) = Fleet::new() else { return };
    let from_a_file = r#"replicas: {{ .Files.Get "files/size.md" }}"#;
    fleet
        .with_chart()
        .edit("charts/site/templates/all.yaml", "replicas: 1", from_a_file);
    fleet.write("charts/site/files/size.md", "2").commit();
    fleet.write("charts/site/values.yaml", "# How many.\nworkers: 2\n");
    fleet
        .write("charts/site/README.md", "Hello")
        .assert_plan(NOTHING, &[]);
    fleet
        .write("charts/site/files/size.md", "3")
        .assert_plan(ONE_MORE, &[]);
}

#[rstest]
#[case(r#".Capabilities.APIVersions.Has "cluster.x-k8s.io/v1beta2""#)]
#[case(r#"lookup "v1" "Namespace" "" "prod""#)]
fn a_chart_that_asks_before_it_gives_a_cluster_is_unknown(#[case] question: &str) {
    let Some(fleet) = Fleet::new() else { return };
    let template = format!("{{{{ if {question} }}}}\n{}\n{{{{ end }}}}", cluster("a"));
    fleet
        .with_chart()
        .write("charts/site/templates/all.yaml", template)
        .commit();
    fleet.write("a.yaml", release("a", json!({})));
    fleet.assert_plan(UNKNOWN, &["asks the API server"]);
}

#[rstest]
#[case::values("sizes", UNKNOWN, "clusters take values from the Secret")]
#[case::variables("variables", UNKNOWN, "clusters take values from the Secret")]
#[case::keys("b-ca", UNKNOWN, "the cluster needs this Secret")]
#[case::unrelated("web", NOTHING, "")]
fn what_makes_a_secret_counts_as_that_secret(
    #[case] name: &str,
    #[case] totals: [u32; 4],
    #[case] reason: &str,
    #[values(true, false)] is_sealed: bool,
) {
    let Some(fleet) = Fleet::new() else { return };
    let maker = if is_sealed {
        object(
            "bitnami.com/v1alpha1",
            "SealedSecret",
            name,
            json!({"encryptedData": {"a": "hidden-one"}}),
        )
    } else {
        let spec =
            json!({"target": {"name": name}, "dataFrom": [{"extract": {"key": "hidden-one"}}]});
        object("external-secrets.io/v1", "ExternalSecret", "maker", spec)
    };
    let from = |name: &str| json!([{"kind": "Secret", "name": name}]);
    let spec = json!({"path": "live", "targetNamespace": "prod", "postBuild": {"substituteFrom": from("variables")}});
    fleet
        .with_chart()
        .write("a.yaml", release("a", json!({"valuesFrom": from("sizes")})));
    fleet
        .write("sync.yaml", flux("live", spec))
        .write("live/b.yaml", cluster("b"));
    fleet.write("secret.yaml", maker).commit();
    fleet.edit("secret.yaml", "hidden-one", "hidden-two");
    fleet.assert_plan(totals, &[reason]);
    assert!(!fleet.plan(&["-o", "json"]).stdout.contains("hidden"));
}

#[test]
fn a_template_of_weave_gitops_makes_no_cluster() {
    let Some(fleet) = Fleet::new() else { return };
    let spec = json!({"resourcetemplates": [{"apiVersion": "cluster.x-k8s.io/v1beta2"}]});
    fleet.write("a.yaml", cluster("a")).commit();
    fleet.write(
        "b.yaml",
        object("capi.weave.works/v1alpha2", "CAPITemplate", "b", spec),
    );
    fleet.assert_plan(NOTHING, &[]);
    fleet
        .edit("b.yaml", "capi.weave.works", "other.example")
        .assert_plan(UNKNOWN, &[]);
}

#[test]
fn a_value_that_a_release_sets_twice_is_unknown() {
    let Some(fleet) = Fleet::new() else { return };
    let sizes = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "sizes"}, "data": {"n": "7"}});
    let from =
        json!([{"kind": "ConfigMap", "name": "sizes", "valuesKey": "n", "targetPath": "workers"}]);
    fleet.with_chart().write("sizes.yaml", sizes.to_string());
    fleet.write(
        "a.yaml",
        release("a", json!({"valuesFrom": from, "values": {"workers": 4}})),
    );
    fleet.commit().edit("a.yaml", "4", "0");
    fleet.assert_plan(UNKNOWN, &["targetPath that later values also set"]);
}

#[test]
fn a_chart_that_fails_for_want_of_a_dependency_asks_for_fetch() {
    let Some(fleet) = Fleet::new() else { return };
    let library =
        json!({"name": "common", "version": "1.0.0", "repository": "https://charts.example"});
    let chart =
        json!({"apiVersion": "v2", "name": "site", "version": "1.0.0", "dependencies": [library]});
    fleet
        .with_chart()
        .write("charts/site/Chart.yaml", chart.to_string());
    fleet.write(
        "charts/site/templates/more.yaml",
        r#"{{ include "common.all" . }}"#,
    );
    fleet.commit().edit("charts/site/values.yaml", "2", "3");
    fleet.assert_plan(UNKNOWN, &["pass --fetch"]);
}

#[test]
fn a_chart_that_needs_values_is_planned_with_a_sample_of_them() {
    let Some(fleet) = Fleet::new() else { return };
    let template = "charts/site/templates/all.yaml";
    fleet.with_chart().edit(
        template,
        ".Values.workers",
        r#"required "a size" .Values.size"#,
    );
    fleet
        .write("charts/site/ci/values.yaml", "size: 4")
        .commit();
    fleet
        .edit(template, "v1.34.0", "v1.34.1")
        .assert_plan(UNKNOWN, &["helm fails on it"]);
    let command = "helm template sample charts/site -f charts/site/ci/values.yaml";
    fleet.assert_plan_with(
        &["--exclude", "charts/site", "--render", command],
        [0, 5, 0, 0],
        &[],
    );
}
