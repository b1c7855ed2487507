//! A pull request can bring any repository.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;
use serde_json::{Value, json};

use crate::fleet::{Fleet, argo, cluster, release};

const UNKNOWN: [u32; 4] = [0, 0, 0, 1];

/// One cluster in a kustomization, and another beside the repository.
fn fleet() -> Option<Fleet> {
    let fleet = Fleet::new()?;
    fleet.write("../private/all.yaml", cluster("private"));
    fleet.write("live/a.yaml", cluster("a"));
    fleet
        .write("live/kustomization.yaml", "resources: [a.yaml]")
        .commit();
    Some(fleet)
}

fn kustomize(fleet: &Fleet, mut fields: Value) -> &Fleet {
    let mut resources = fields["resources"].as_array().cloned().unwrap_or_default();
    resources.push(json!("a.yaml"));
    fields["resources"] = json!(resources);
    fleet.write("live/kustomization.yaml", fields.to_string())
}

#[rstest]
#[case::resource(json!({"resources": ["../../private/all.yaml"]}))]
#[case::linked_resource(json!({"resources": ["link/all.yaml"]}))]
#[case::gits_own(json!({"configMapGenerator": [{"name": "a", "files": ["key=../.git/config"]}]}))]
#[case::patch(json!({"patches": [{"PATH": "../../private/all.yaml"}]}))]
#[case::built_in(json!({"transformers": ["apiVersion: builtin\nkind: PatchTransformer\npath: ../../private/all.yaml"]}))]
#[case::chart(json!({"helmGlobals": {"chartHome": "../.."}, "helmCharts": [{"name": "private"}]}))]
fn nothing_outside_the_repository_is_read(#[case] fields: Value) {
    let Some(fleet) = fleet() else { return };
    symlink("../../private", fleet.path("live/link")).unwrap();
    kustomize(fleet.commit(), fields).assert_plan(UNKNOWN, &["is outside the repository"]);
}

#[test]
fn no_link_or_values_file_leads_outside() {
    let Some(fleet) = fleet() else { return };
    symlink("../private/all.yaml", fleet.path("link.yaml")).unwrap();
    fleet
        .assert_plan(UNKNOWN, &["is outside the repository"])
        .with_chart()
        .commit();
    let source =
        json!({"path": "charts/site", "helm": {"valueFiles": ["../../../private/all.yaml"]}});
    fleet.write("app.yaml", argo("Application", json!({"source": source})));
    fleet.assert_plan(UNKNOWN, &["is outside the repository"]);
}

#[test]
fn no_plugin_is_run() {
    let Some(fleet) = fleet() else { return };
    let mark = fleet.path("../ran");
    fleet.write(
        "tools/plugin",
        format!("#!/bin/sh\ntouch {}\ncat", mark.display()),
    );
    std::fs::set_permissions(fleet.path("tools/plugin"), PermissionsExt::from_mode(0o755)).unwrap();
    let function = format!("exec: {{path: {}}}", fleet.path("tools/plugin").display());
    let metadata = json!({"name": "a", "annotations": {"config.kubernetes.io/function": function}});
    fleet.write(
        "live/plugin.yaml",
        json!({"apiVersion": "example.com/v1", "kind": "A", "metadata": metadata}).to_string(),
    );
    kustomize(fleet.commit(), json!({"transformers": ["plugin.yaml"]}));
    fleet.assert_plan_with(&["--fetch"], UNKNOWN, &["it needs a plugin"]);
    assert!(!mark.exists());
}

#[test]
fn an_address_is_reached_only_with_fetch() {
    let Some(fleet) = fleet() else { return };
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/b.yaml", server.local_addr().unwrap());
    fleet
        .with_chart()
        .write(
            "charts/site/values.schema.json",
            json!({"$ref": url}).to_string(),
        )
        .commit();
    fleet.write("c.yaml", release("c", json!({})));
    kustomize(&fleet, json!({"resources": [url]})).assert_plan([3, 0, 0, 1], &["pass --fetch"]);
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    server.set_nonblocking(false).unwrap();
    std::thread::spawn(move || {
        for mut connection in server.incoming().flatten() {
            let _ = connection.read(&mut [0; 4096]);
            write!(connection, "HTTP/1.0 200 OK\r\n\r\n{}", cluster("b")).unwrap();
        }
    });
    fleet.assert_plan_with(&["--fetch"], [6, 0, 0, 0], &[]);
}

#[test]
fn a_chart_with_no_end_is_stopped() {
    let Some(fleet) = fleet() else { return };
    let endless = "{{ $all := until 99999 }}{{ range $all }}{{ range $all }}{{ end }}{{ end }}";
    fleet
        .with_chart()
        .write("charts/site/templates/endless.yaml", endless);
    fleet.assert_plan_with(&["--render-timeout", "200ms"], UNKNOWN, &["past the limit"]);
}

#[test]
fn what_includes_itself_is_unknown() {
    let Some(fleet) = fleet() else { return };
    symlink(".", fleet.path("live/again")).unwrap();
    fleet.write("other/kustomization.yaml", "resources: [../live]");
    let printed =
        kustomize(&fleet, json!({"resources": ["../other"]})).plan(&["--fail-on", "unknown"]);
    assert_eq!(printed.code, 1, "{}", printed.stdout);
}

#[test]
fn a_renderers_words_stay_out_of_the_report() {
    let Some(fleet) = fleet() else { return };
    fleet
        .with_chart()
        .write("charts/site/templates/loud.yaml", "{{ fail \"hunter2\" }}");
    let run = fleet.plan(&["-o", "markdown"]);
    assert!(
        run.stdout.contains("helm fails") && !run.stdout.contains("hunter2"),
        "{}",
        run.stdout
    );
    assert!(run.stderr.contains("hunter2"));
}
