//! `discard`, and the prune that must not do the same.

use capi_guard_e2e::cluster::VELERO;
use capi_guard_e2e::cluster::api::object_path;
use serde_json::json;

use crate::access::as_user;
use crate::restored::Backup;
use crate::*;

fn with_finalizers(namespace: &str) -> Option<Backup<'static>> {
    let mut backup = terminal(namespace).map(Backup::take)?;
    for object in backup
        .objects
        .iter_mut()
        .filter(|object| object["kind"] != "Secret")
    {
        object["metadata"]["finalizers"] = json!(["example.com/controller"]);
    }
    Some(backup)
}

#[test]
fn discard_asks_and_then_drops_all_but_secrets_and_templates() {
    let Some(mut backup) = with_finalizers("discard") else {
        return;
    };
    backup.create_as("operator");
    let api = backup.terminal.cluster.api.clone();
    let secret = backup.find("Secret", "shop-ca").clone();
    let uid = api.get(backup.find("Cluster", "shop")).unwrap()["metadata"]["uid"].take();
    api.patch(
        &secret,
        &json!({
            "metadata": {
                "ownerReferences": [{
                    "apiVersion": CORE,
                    "kind": "Cluster",
                    "name": "shop",
                    "uid": uid,
                }],
            },
        }),
    )
    .unwrap();
    backup.assert_refused(
        "discard shop --yes --force",
        &["Cluster discard/shop: is not held"],
    );

    backup.cli("hold shop").assert(0, &[]);
    backup.assert_refused(
        "discard shop",
        &["To drop 14 records of shop with no terminal to ask on, pass --yes."],
    );
    backup.cli("discard shop --dry-run").assert(
        0,
        &["would discard Clusters", "     Machine discard/shop-1"],
    );
    backup
        .on_a_terminal("discard shop", "no\n")
        .assert(1, &["Drop 14 records of shop?"]);
    assert_eq!(backup.held().len(), 14);

    // A run that is cut short after the first annotation is finished by the next.
    backup
        .cli(&format!(
            "discard shop --yes {}",
            as_user(&backup.terminal, "discarder", 2, "")
        ))
        .assert(2, &["run it again", "cannot delete"]);
    backup
        .on_a_terminal("discard shop", "y\n")
        .assert(0, &["Discarded 14 records of shop."]);
    let is_kept = |object: &Value| {
        object["kind"] == "Secret" || object["kind"].as_str().unwrap().ends_with("Template")
    };
    assert!(
        backup
            .objects
            .iter()
            .all(|object| api.get(object).is_ok() == is_kept(object))
    );
    backup.objects.retain(is_kept);
    backup.assert_as_backed_up();
}

#[test]
fn the_shipped_roles_discard_what_has_lost_its_cluster() {
    let Some(mut backup) = with_finalizers("discard-rest") else {
        return;
    };
    backup.remove("Cluster", "shop");
    backup.restore();
    let report = backup.cli(&format!(
        "discard shop --yes -o json {}",
        as_user(&backup.terminal, "rest", 3, "")
    ));
    report.assert(0, &[r#""ok": true"#]);
    backup
        .cli("status")
        .assert(0, &["No Cluster, and nothing held"]);
}

/// As Rancher's operator prunes: delete, take off the finalizers, delete again.
#[test]
fn a_prune_can_neither_strip_nor_delete_what_is_held() {
    let Some(mut backup) = with_finalizers("prune") else {
        return;
    };
    backup.restore();
    let api = backup.terminal.cluster.api.clone();
    let cluster = backup.find("Cluster", "shop").clone();
    let tool = api.impersonating(VELERO);
    let strip = json!({"metadata": {"finalizers": null}});
    let delete =
        |api: &capi_guard_e2e::cluster::api::Api| api.call("DELETE", &object_path(&cluster), None);
    assert!(
        delete(&tool)
            .unwrap_err()
            .to_string()
            .contains("[held-deletion]")
    );
    assert!(
        tool.patch(&cluster, &strip)
            .unwrap_err()
            .to_string()
            .contains("restore with prune: false")
    );
    api.patch(&cluster, &strip).unwrap();
    assert!(
        delete(&tool)
            .unwrap_err()
            .to_string()
            .contains("[held-deletion]")
    );
    delete(&api).unwrap();
}
