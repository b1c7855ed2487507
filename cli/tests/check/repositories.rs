//! `plan` and `check` at the root of a repository.

use std::process::Command;

use rstest::rstest;
use serde_json::{Value, json};

use crate::fleet::{
    A_CLUSTER_GOES, Fleet, NOTHING, ONE_MORE, UNKNOWN, argo, cluster, flux, object, release,
};

fn config_map(name: &str, data: Value) -> String {
    let metadata = json!({"name": name, "namespace": "prod"});
    format!(
        "{:#}",
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    )
}

fn patch(replicas: u32) -> Value {
    let operation = format!("- {{op: replace, path: /spec/replicas, value: {replicas}}}");
    json!([{"target": {"kind": "MachineDeployment"}, "patch": operation}])
}

#[rstest]
#[case::only_a_list("")]
#[case::rendered("namespace: prod\n")]
fn what_leaves_a_kustomization_is_pruned_and_what_joins_it_is_built(#[case] start: &str) {
    let Some(fleet) = Fleet::new() else { return };
    let list = |entries: &str| format!("{start}resources:\n- a.yaml\n{entries}");
    fleet
        .write("a.yaml", cluster("a"))
        .write("b/all.yaml", cluster("b"));
    fleet.write("b/kustomization.yaml", "resources: [all.yaml]");
    fleet.write("kustomization.yaml", list("- b\n")).commit();
    fleet.write("kustomization.yaml", list(""));
    fleet
        .assert_plan(A_CLUSTER_GOES, &["at HEAD:kustomization.yaml:"])
        .commit();
    fleet.write("kustomization.yaml", list("- b\n"));
    fleet
        .assert_plan([3, 0, 0, 0], &["at ./kustomization.yaml:"])
        .commit();
    fleet.write("unlisted.yaml", cluster("c"));
    fleet.assert_plan(NOTHING, &["unlisted.yaml is not applied"]);
}

#[test]
fn each_overlay_of_a_base_is_planned_by_itself() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write("base/all.yaml", cluster("shop"));
    fleet.write("base/kustomization.yaml", "resources: [all.yaml]");
    for site in ["prod", "test"] {
        let overlay = format!("resources: [../base]\nlabels: [{{pairs: {{site: {site}}}}}]");
        fleet.write(&format!("{site}/kustomization.yaml"), overlay);
    }
    fleet
        .commit()
        .edit("base/all.yaml", "replicas: 2", "replicas: 3");
    fleet
        .assert_plan([2, 0, 0, 0], &["2 -> 3, at ./base/all.yaml:"])
        .commit();
    fleet.remove("test").assert_plan([0, 0, 4, 0], &[]);
}

#[test]
fn a_root_that_goes_is_not_taken_for_its_namesake_that_changes() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write("sync.yaml", flux("live", json!({"path": "live"})));
    fleet
        .write("live/a.yaml", cluster("a"))
        .write("test/a.yaml", cluster("a"))
        .commit();
    fleet.edit("live/a.yaml", "replicas: 2", "replicas: 3");
    fleet.remove("test").assert_plan([1, 0, 3, 0], &[]);
}

#[test]
fn a_class_reaches_the_clusters_of_other_roots() {
    let Some(fleet) = Fleet::new() else { return };
    let all = crate::plan_wording::class_cluster("kind", "kind");
    let (class, cluster) = all.rsplit_once("\n---\n").unwrap();
    for (folder, text) in [
        ("class", class),
        ("a", &cluster.replace("shop", "a")),
        ("b", cluster),
    ] {
        fleet.write(&format!("{folder}/all.yaml"), text);
        fleet.write(
            &format!("{folder}/kustomization.yaml"),
            "namespace: prod\nresources: [all.yaml]",
        );
    }
    fleet.commit().edit(
        "class/all.yaml",
        "      image: first\n",
        "      image: second\n",
    );
    fleet.assert_plan([0, 4, 0, 0], &[]).commit();
    fleet.edit(
        "a/all.yaml",
        "name: owner, value: sales",
        "name: size, value: large",
    );
    fleet.assert_plan([0, 2, 0, 0], &["at ./a/all.yaml:"]);
}

#[test]
fn flux_is_followed_from_a_root_that_syncs_and_patches_itself() {
    let Some(fleet) = Fleet::new() else { return };
    let substitution =
        json!([{"op": "add", "path": "/spec/postBuild", "value": {"substitute": {"COUNT": "4"}}}]);
    let own = json!({"target": {"name": "root"}, "patch": substitution.to_string()});
    let kustomization = json!({"resources": ["root.yaml", "sites.yaml"], "patches": [own]});
    let mut sites = json!({"path": "sites", "patches": patch(4)}).to_string();
    sites = sites.replace("value: 4", "value: ${COUNT}");
    fleet.write("sync/kustomization.yaml", format!("{kustomization:#}"));
    fleet.write("sync/root.yaml", flux("root", json!({"path": "sync"})));
    fleet.write("sync/sites.yaml", flux("sites", sites.parse().unwrap()));
    fleet.write("sites/a.yaml", cluster("a")).commit();
    fleet.edit("sync/kustomization.yaml", "\\\"4\\\"", "\\\"5\\\"");
    fleet.assert_plan(ONE_MORE, &["4 -> 5, at ./sync/kustomization.yaml:"]);
}

#[test]
fn each_management_cluster_has_its_own_variables() {
    let Some(fleet) = Fleet::new() else { return };
    let from = json!({"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}]});
    for (site, count) in [("east", "4"), ("west", "7")] {
        fleet.write(
            &format!("{site}/sync.yaml"),
            flux("all", json!({"path": "sites", "postBuild": from})),
        );
        fleet.write(
            &format!("{site}/sizes.yaml"),
            config_map("sizes", json!({"COUNT": count})),
        );
    }
    fleet.write(
        "sites/a.yaml",
        cluster("a").replace("replicas: 2", "replicas: ${COUNT}"),
    );
    fleet.commit().edit("east/sizes.yaml", "4", "5");
    fleet.assert_plan(ONE_MORE, &["4 -> 5, at ./east/sizes.yaml:"]);
    fleet
        .edit("east/sizes.yaml", "5", "ENC[one]")
        .commit()
        .edit("east/sizes.yaml", "one", "two");
    fleet.assert_plan(
        UNKNOWN,
        &["east/sizes.yaml: unknown; it takes values that are encrypted"],
    );
}

#[test]
fn another_branch_or_target_is_unknown() {
    let Some(fleet) = Fleet::new() else { return };
    let spec = json!({"path": "live", "sourceRef": {"kind": "GitRepository", "name": "fleet"}});
    let source = json!({"ref": {"branch": "main"}, "interval": "1m"});
    fleet.write(
        "source.yaml",
        object(
            "source.toolkit.fluxcd.io/v1",
            "GitRepository",
            "fleet",
            source,
        ),
    );
    fleet
        .write("sync.yaml", flux("live", spec))
        .write("live/a.yaml", cluster("a"))
        .commit();
    fleet
        .edit("source.yaml", "1m", "2m")
        .assert_plan(NOTHING, &[]);
    fleet
        .edit("source.yaml", "main", "next")
        .assert_plan(UNKNOWN, &["where it syncs from"]);
}

#[test]
fn a_release_is_rendered_with_all_its_values() {
    let Some(fleet) = Fleet::new() else { return };
    let from = json!([{"kind": "ConfigMap", "name": "sizes"}]);
    fleet
        .with_chart()
        .write("a/release.yaml", release("a", json!({"valuesFrom": from})));
    fleet.write(
        "a/kustomization.yaml",
        "namespace: prod\nresources: [release.yaml]",
    );
    fleet.write("b.yaml", release("b", json!({})));
    fleet
        .write(
            "sizes.yaml",
            config_map("sizes", json!({"values.yaml": "workers: 4"})),
        )
        .commit();
    fleet
        .edit("sizes.yaml", "4", "5")
        .assert_plan(ONE_MORE, &["at ./sizes.yaml:"])
        .commit();
    fleet.edit("charts/site/values.yaml", "2", "3");
    fleet
        .assert_plan(ONE_MORE, &["b-workers", "at ./charts/site/values.yaml:1"])
        .commit();
    fleet.write(
        "b.yaml",
        release(
            "b",
            json!({"postRenderers": [{"kustomize": {"patches": patch(1)}}]}),
        ),
    );
    fleet.assert_plan([0, 0, 2, 0], &["at ./b.yaml:"]).commit();
    fleet.edit("charts/site/templates/all.yaml", "v1.34.0", "v1.34.1");
    fleet.assert_plan([0, 8, 0, 0], &["at ./charts/site/templates/all.yaml:"]);
}

#[test]
fn what_a_chart_draws_at_random_is_no_change_and_hides_none() {
    let Some(fleet) = Fleet::new() else { return };
    let template = "charts/site/templates/all.yaml";
    let commands = "replicas: 1\n  kubeadmConfigSpec: {postKubeadmCommands: ['join --once {{ randAlphaNum 20 }}']}";
    fleet.with_chart().write("a.yaml", release("a", json!({})));
    fleet.edit(template, "replicas: 1", commands).commit();
    fleet
        .edit("charts/site/values.yaml", "2", "3")
        .assert_plan(ONE_MORE, &[])
        .commit();
    fleet
        .edit(template, "--once", "--twice")
        .assert_plan([0, 1, 0, 0], &[]);
}

#[test]
fn a_chart_that_nothing_installs_has_its_own_values() {
    let Some(fleet) = Fleet::new() else { return };
    fleet
        .with_chart()
        .commit()
        .edit("charts/site/values.yaml", "2", "3");
    fleet.assert_plan(ONE_MORE, &[]).commit();
    fleet.write(
        "charts/site/templates/more.yaml",
        format!("{{{{ if .Values.more }}}}\n{}\n{{{{ end }}}}", cluster("b")),
    );
    fleet
        .assert_plan(UNKNOWN, &["no release in this repository"])
        .commit();
    fleet
        .write("by-hand/shop.yaml", "workers: 9")
        .assert_plan(UNKNOWN, &["by-hand/shop.yaml"]);
}

#[test]
fn a_kustomization_may_inflate_a_chart_with_a_local_dependency() {
    let Some(fleet) = Fleet::new() else { return };
    let dependencies =
        json!([{"name": "site", "version": "1.0.0", "repository": "file://../site"}]);
    let chart = json!({"apiVersion": "v2", "name": "outer", "version": "1.0.0", "dependencies": dependencies});
    let entry =
        json!({"name": "outer", "releaseName": "shop", "valuesInline": {"site": {"workers": 4}}});
    fleet
        .with_chart()
        .write("charts/outer/Chart.yaml", chart.to_string());
    fleet
        .write(
            "kustomization.yaml",
            format!("{:#}", json!({"helmCharts": [entry]})),
        )
        .commit();
    fleet
        .edit("kustomization.yaml", "4", "5")
        .assert_plan(ONE_MORE, &["4 -> 5, at ./kustomization.yaml:"]);
}

#[rstest]
#[case::parameter(json!({"path": "charts/site", "helm": {"parameters": [{"name": "workers", "value": "4"}]}}))]
#[case::values(json!({"path": "charts/site", "helm": {"values": "workers: 4"}}))]
#[case::values_object(json!({"path": "charts/site", "helm": {"valuesObject": {"workers": 4}, "values": "workers: 9"}}))]
#[case::kustomize(json!({"path": "live", "kustomize": {"patches": patch(4), "namespace": "prod"}}))]
fn an_applications_options_are_followed(#[case] source: Value) {
    let Some(fleet) = Fleet::new() else { return };
    fleet
        .with_chart()
        .write("live/a.yaml", cluster("a"))
        .write("live/kustomization.yaml", "resources: [a.yaml]");
    fleet
        .write("app.yaml", argo("Application", json!({"source": source})))
        .commit();
    fleet
        .edit("app.yaml", "4", "5")
        .assert_plan(ONE_MORE, &["4 -> 5, at ./app.yaml:"]);
}

#[test]
fn an_applications_encrypted_values_are_unknown() {
    let Some(fleet) = Fleet::new() else { return };
    let source =
        json!({"path": "charts/site", "helm": {"valueFiles": ["secrets://../../sealed.yaml"]}});
    fleet
        .with_chart()
        .write("app.yaml", argo("Application", json!({"source": source})));
    fleet
        .write("sealed.yaml", "workers: ENC[one]")
        .commit()
        .edit("sealed.yaml", "one", "two");
    fleet.assert_plan(
        UNKNOWN,
        &["sealed.yaml: unknown; it takes values that are encrypted"],
    );
}

#[test]
fn an_application_syncs_the_files_of_its_directory() {
    let Some(fleet) = Fleet::new() else { return };
    let source = json!({"path": "live", "directory": {"recurse": true, "exclude": "{old/*,x}"}});
    fleet.write("app.yaml", argo("Application", json!({"source": source})));
    fleet.write("live/east/a.yaml", cluster("a")).commit();
    fleet
        .git("mv live/east live/old")
        .assert_plan(A_CLUSTER_GOES, &[]);
    fleet
        .git("reset --hard")
        .edit("app.yaml", "true", "false")
        .assert_plan(A_CLUSTER_GOES, &[]);
}

#[rstest]
#[case::files(false, json!({"git": {"files": [{"path": "sites/*/size.yaml"}]}}), "{{path.basename}}", "{{ workers }}")]
#[case::go(true, json!({"git": {"files": [{"path": "sites/**/size.yaml"}]}}), "{{ index .path.segments 1 }}", "{{ add .workers 0 }}")]
#[case::matrix(
    false,
    json!({"matrix": {"generators": [
        {"list": {"elements": [{"site": "a"}, {"site": "b"}]}},
        {"git": {"files": [{"path": "sites/{{site}}/size.yaml"}]}},
    ]}}),
    "{{path[1]}}",
    "{{workers}}"
)]
fn an_application_set_has_an_application_for_each_file(
    #[case] uses_go: bool,
    #[case] generator: Value,
    #[case] name: &str,
    #[case] count: &str,
) {
    let Some(fleet) = Fleet::new() else { return };
    let source = json!({"path": "charts/site", "helm": {"parameters": [{"name": "workers", "value": count}]}});
    let template = json!({"metadata": {"name": name}, "spec": {"source": source}});
    let spec = json!({"goTemplate": uses_go, "generators": [generator], "template": template});
    fleet
        .with_chart()
        .write("set.yaml", argo("ApplicationSet", spec));
    fleet
        .write("sites/a/size.yaml", "workers: 4")
        .write("sites/b/size.yaml", "workers: 7")
        .commit();
    fleet
        .edit("sites/a/size.yaml", "4", "5")
        .assert_plan(ONE_MORE, &["a-workers", "at ./sites/a/size.yaml:1"]);
}

#[test]
fn an_application_set_has_an_application_for_each_folder() {
    let Some(fleet) = Fleet::new() else { return };
    let generator = json!({"git": {"directories": [{"path": "sites/*"}, {"path": "sites/old", "exclude": true}]}});
    let template = json!({"metadata": {"name": "{{path.basename}}"}, "spec": {"source": {"path": "{{path}}"}}});
    fleet.write(
        "set.yaml",
        argo(
            "ApplicationSet",
            json!({"generators": [generator], "template": template}),
        ),
    );
    fleet
        .write("sites/a/all.yaml", cluster("a"))
        .write("sites/b/all.yaml", cluster("b"))
        .commit();
    fleet
        .git("mv sites/a sites/old")
        .assert_plan(A_CLUSTER_GOES, &[])
        .commit();
    fleet
        .edit("set.yaml", "\"git\"", "\"clusters\"")
        .assert_plan(UNKNOWN, &["clusters generator"]);
}

#[test]
fn what_is_broken_stops_only_what_it_can_affect() {
    let Some(fleet) = Fleet::new() else { return };
    fleet
        .write("a.yaml", cluster("a"))
        .write("b.yaml", cluster("b"))
        .write("web.yaml", "kind: [");
    fleet
        .commit()
        .edit("a.yaml", "replicas: 2", "replicas: 3")
        .edit("b.yaml", "replicas: 2", "replicas: [");
    fleet.assert_plan([1, 0, 0, 1], &["b.yaml: unknown; it is broken at line"]);
    assert_eq!(fleet.plan(&["--fail-on", "unknown"]).code, 1);
    fleet
        .commit()
        .edit("a.yaml", "replicas: 3", "replicas: 4")
        .assert_plan(ONE_MORE, &[])
        .commit();
    fleet
        .write("copy.yaml", cluster("a"))
        .assert_plan([3, 0, 0, 1], &["copy.yaml: unknown; it defines an object"]);
}

#[test]
fn what_a_broken_root_syncs_is_neither_deleted_nor_built() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write(
        "sync/all.yaml",
        flux(
            "live",
            json!({"path": "live", "prune": true, "targetNamespace": "prod"}),
        ),
    );
    fleet
        .write("sync/kustomization.yaml", "resources: [all.yaml]")
        .write("live/a.yaml", cluster("a"))
        .commit();
    fleet.write(
        "sync/kustomization.yaml",
        "resources: [all.yaml, absent.yaml]",
    );
    fleet.assert_plan(UNKNOWN, &["absent.yaml is not there"]);
}

#[test]
fn the_users_own_command_renders_each_side() {
    let Some(fleet) = Fleet::new() else { return };
    fleet
        .write(
            "all.in",
            cluster("a").replace("replicas: 2", "replicas: COUNT"),
        )
        .write("count", "4")
        .commit();
    let command = ["--render", "sed s/COUNT/$(cat count)/ all.in"];
    fleet
        .write("count", "5")
        .assert_plan(UNKNOWN, &[])
        .assert_plan_with(&command, ONE_MORE, &[]);
    let failed = fleet.plan(&["--render", "echo oh no >&2; false"]);
    assert!(
        failed.code == 2 && failed.stderr.contains("oh no"),
        "{}",
        failed.stderr
    );
}

#[test]
fn a_missing_renderer_is_named_and_leaves_its_objects_unknown() {
    let Some(fleet) = Fleet::new() else { return };
    for (side, count) in [("old", 4), ("new", 5)] {
        fleet.write(&format!("{side}/a.yaml"), cluster("a"));
        let kustomization = json!({"resources": ["a.yaml"], "patches": patch(count)});
        fleet.write(
            &format!("{side}/kustomization.yaml"),
            kustomization.to_string(),
        );
    }
    let mut plan = Command::new(env!("CARGO_BIN_EXE_capi-guard"));
    plan.args(["plan", "--base", "old", "new"])
        .current_dir(fleet.path(""))
        .env("PATH", fleet.path("none"));
    let printed = String::from_utf8(plan.output().unwrap().stdout).unwrap();
    assert!(
        printed.contains("1 unknown.") && printed.contains("neither kustomize nor kubectl"),
        "{printed}"
    );
}

#[test]
fn hidden_folders_and_tracked_files_are_read_whatever_git_ignores() {
    let Some(fleet) = Fleet::new() else { return };
    fleet
        .write(".live/a.yaml", cluster("a"))
        .write("out/b.yaml", cluster("b"))
        .commit();
    fleet
        .write(".gitignore", "out/")
        .write("out/c.yaml", cluster("c"));
    fleet
        .edit(".live/a.yaml", "replicas: 2", "replicas: 3")
        .edit("out/b.yaml", "replicas: 2", "replicas: 3");
    fleet.assert_plan([2, 0, 0, 0], &[]);
    let checked = fleet.run(&["check", "."]).stderr;
    assert!(checked.contains("objects in 1 file"), "{checked}");
}

#[test]
fn a_submodule_has_its_old_side() {
    let (Some(fleet), Some(inner)) = (Fleet::new(), Fleet::new()) else {
        return;
    };
    inner.write("a.yaml", cluster("a")).commit();
    fleet
        .git(&format!("submodule add {} inner", inner.path("").display()))
        .commit();
    fleet.assert_plan(NOTHING, &[]);
    fleet
        .edit("inner/a.yaml", "replicas: 2", "replicas: 3")
        .git("-C inner commit -am b");
    fleet
        .assert_plan(ONE_MORE, &[])
        .git("add inner")
        .git("submodule deinit -f inner");
    fleet.assert_plan(UNKNOWN, &["the submodule is not checked out"]);
}

#[test]
fn a_misspelled_list_is_not_empty() {
    let objects = capi_guard_manifests::read_values(cluster("a").as_bytes()).unwrap();
    let run = crate::check(
        json!({"apiVersion": "v1", "kind": "list", "items": objects}).to_string(),
        &[],
    );
    assert!(
        run.code == 2 && run.stderr.contains("does not end in List"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_default_namespace_written_out_moves_nothing() {
    let Some(fleet) = Fleet::new() else { return };
    fleet
        .write("a.yaml", cluster("a"))
        .write("kustomization.yaml", "resources: [a.yaml]")
        .commit();
    fleet
        .write(
            "kustomization.yaml",
            "resources: [a.yaml]\nnamespace: default",
        )
        .assert_plan(NOTHING, &[]);
}

#[test]
fn check_judges_what_a_release_gives_and_points_to_its_values() {
    let Some(fleet) = Fleet::new() else { return };
    let machine = crate::example("provider-id.yaml");
    let id = "aws://eu-west-1a/i-0a1b2c3d4e5f60718";
    fleet.with_chart().write(
        "charts/site/templates/machine.yaml",
        machine.replace(id, "{{ .Values.id }}"),
    );
    fleet.write("a.yaml", release("a", json!({"values": {"id": id}})));
    let run = fleet.run(&["check", ".", "-o", "json"]);
    run.assert_one(
        "deny provider-id AWSMachine worker-1 spec.providerID",
        "is not a form",
    );
    let text = std::fs::read_to_string(fleet.path("a.yaml")).unwrap();
    let line = text.lines().position(|line| line.contains(id)).unwrap() + 1;
    assert_eq!(
        (&run.findings()[0]["file"], &run.findings()[0]["line"]),
        (&json!("./a.yaml"), &json!(line))
    );
    fleet
        .edit("a.yaml", "aws://", "aws:///")
        .run(&["check", ".", "-o", "json"])
        .assert_silent();
}
