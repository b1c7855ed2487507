//! `import` into a management cluster that has no policy.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::cluster::relay::{Fault, Relay};
use capi_guard_e2e::fleet::SECRET_DATA;
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{has_on_path, output_of, path, program};
use capi_guard_e2e::request::text;

use crate::transfer::{Transfer, assert_same_content, with_roles};
use crate::*;

const PROTECT: &str = "capi-guard/protect";

fn give_owner(transfer: &mut Transfer, child: (&str, &str), owner: (&str, &str)) {
    let api = &transfer.source.terminal.cluster.api;
    let owner = api.get(transfer.source.find(owner.0, owner.1)).unwrap();
    let reference = json!({
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": true,
        "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
    });
    let patch = json!({"metadata": {"ownerReferences": [reference]}});
    let child = transfer.source.find(child.0, child.1);
    api.patch(child, &patch).unwrap();
}

#[track_caller]
fn assert_complete(transfer: &Transfer) {
    let copies = transfer.copies();
    assert_eq!(copies.len(), transfer.source.objects.len());
    for copy in &copies {
        let is_holdable = copy["kind"] != "Secret" && !text(copy, "/kind").ends_with("Template");
        let is_paused = copy["metadata"]["annotations"][PAUSED] == "capi-guard";
        assert_eq!(is_paused, is_holdable, "{copy}");
        assert!(!copy.to_string().contains("capi-guard-import"), "{copy}");
    }
    let owner = &transfer.copy_of("Machine", "shop-1")["metadata"]["ownerReferences"][0];
    let set = transfer.copy_of("MachineSet", "shop");
    assert_eq!(owner["uid"], set["metadata"]["uid"]);
}

#[test]
fn all_arrives_held_and_owned_and_a_resume_gives_what_was_exported() {
    let Some(mut transfer) = Transfer::running("import") else {
        return;
    };
    give_owner(&mut transfer, ("Machine", "shop-1"), ("MachineSet", "shop"));
    give_owner(&mut transfer, ("Secret", "shop-ca"), ("Cluster", "shop"));
    transfer.source.cli("protect shop").assert(0, &[]);
    let file = transfer.export("shop");
    transfer
        .in_target(&format!("import {file} till"))
        .assert(2, &["the export has no Cluster till"]);
    transfer
        .in_target(&format!("import {file} --dry-run"))
        .assert(0, &["would create Clusters"]);
    assert_eq!(transfer.copies(), Vec::<Value>::new());

    let importer = with_roles(&transfer.target, &["capi-guard-import"], "create secrets");
    transfer
        .in_target(&format!("import {file} {importer}"))
        .assert(0, &["22 objects created", "resume shop -n import --strict"]);
    assert_complete(&transfer);
    assert_eq!(transfer.copy_of("Cluster", "shop")["spec"]["paused"], true);
    let namespace = named("v1", "Namespace", "", "import");
    let api = &transfer.target.cluster.api;
    assert_eq!(
        api.get(&namespace).unwrap()["metadata"]["labels"][PROTECT],
        "true"
    );

    transfer.in_target("resume shop").assert(0, &["Resumed"]);
    let released = transfer.copies();
    assert_same_content(&released, &transfer.source.stored());
    transfer
        .in_target(&format!("import {file}"))
        .assert(0, &["0 objects created"]);
    assert_eq!(transfer.copies(), released);
}

#[test]
fn an_import_that_is_cut_off_at_any_write_is_finished_by_the_next() {
    let Some(mut transfer) = Transfer::running("import-cut") else {
        return;
    };
    give_owner(&mut transfer, ("Machine", "shop-1"), ("MachineSet", "shop"));
    let import = format!("import {}", transfer.export("shop"));
    let relay = Relay::start(&transfer.target).unwrap();
    let import = format!("{import} --kubeconfig {}", relay.kubeconfig.display());
    let mut runs = 0;
    loop {
        let writes = AtomicUsize::new(0);
        let all_but_three = |request: &str| {
            let is_write = ["POST /", "PATCH /"]
                .iter()
                .any(|verb| request.starts_with(verb));
            let counts = is_write && !request.contains("dryRun");
            (counts && writes.fetch_add(1, Ordering::SeqCst) >= 3).then_some(Fault::Answer(403))
        };
        let printed = relay.serve(&all_but_three, || transfer.target.cli(&import));
        let printed = printed.unwrap();
        if printed.code == Some(0) {
            break;
        }
        printed.assert(2, &["run it again to finish"]);
        runs += 1;
        assert!(runs < 200, "it makes no headway");
    }
    assert!(runs > 10);
    assert_complete(&transfer);
}

#[test]
fn what_is_there_is_never_overwritten() {
    let Some(mut transfer) = Transfer::running("import-differs") else {
        return;
    };
    transfer.source.cli("protect shop").assert(0, &[]);
    let import = format!("import {}", transfer.export("shop"));
    let (cluster, api) = (transfer.target.cluster, &transfer.target.cluster.api);
    cluster.create_namespace("import-differs").unwrap();
    let mut secret = transfer.source.find("Secret", "shop-kubeconfig").clone();
    secret["data"]["value"] = json!("b3RoZXI=");
    let secret = api.create(&secret).unwrap();
    let refusal = transfer.in_target(&import);
    refusal.assert(
        1,
        &[
            "shop-kubeconfig: is here with another data.value",
            "--accept differs.",
        ],
    );
    assert!(!refusal.whole().contains(SECRET_DATA) && !refusal.whole().contains("b3RoZXI"));
    assert_eq!(transfer.copies().len(), 1);

    let import = format!("{import} --accept differs");
    transfer
        .in_target(&import)
        .assert(0, &["protect what was here"]);
    assert_eq!(api.get(&secret).unwrap(), secret);
    let namespace = api.get(&named("v1", "Namespace", "", "import-differs"));
    assert_eq!(namespace.unwrap()["metadata"]["labels"][PROTECT], "true");

    let deployment = transfer.copy_of("MachineDeployment", "shop");
    let resize = |size: usize| api.patch(&deployment, &json!({"spec": {"replicas": size}}));
    resize(5).unwrap();
    transfer
        .in_target(&import)
        .assert(1, &["another spec.replicas", "Nothing was changed"]);
    resize(2).unwrap();

    // A Machine that has gone since must not come back into a cluster that runs.
    transfer.in_target("resume shop").assert(0, &[]);
    let machine = object_path(&transfer.copy_of("Machine", "shop-2"));
    api.call("DELETE", &machine, None).unwrap();
    transfer
        .in_target(&import)
        .assert(1, &["[not-held]", "Nothing was changed"]);
}

#[test]
fn a_provider_that_is_missing_or_down_is_a_blocker_before_the_first_write() {
    let Some(transfer) = Transfer::running("import-provider") else {
        return;
    };
    let import = format!("import {}", transfer.export("shop"));
    let cluster = Cluster::start("import-provider", false).unwrap();
    let target = Terminal {
        cluster: &cluster,
        namespace: "import-provider".to_owned(),
    };
    let [core, infrastructure, control_planes, bootstrap, ..] = *crds::COMMON_KINDS else {
        panic!("too few groups");
    };
    crds::install(&cluster.api, &["v1beta2"], &[core, control_planes]).unwrap();
    crds::install(&cluster.api, &["v1beta1"], &[bootstrap]).unwrap();
    target.cli(&import).unwrap().assert(
        1,
        &[
            "AWSMachine: is not served here",
            "KubeadmConfig: is not served here as bootstrap.cluster.x-k8s.io/v1beta2",
        ],
    );

    crds::install(&cluster.api, &["v1beta2"], &[infrastructure]).unwrap();
    let closed = ReservedPort::new().unwrap();
    let admission = "admissionregistration.k8s.io/v1";
    let mut webhooks = named(admission, "ValidatingWebhookConfiguration", "", "capa");
    webhooks["webhooks"] = json!([{
        "name": "capa.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"url": format!("https://{}/", closed.address)},
        "rules": [{
            "apiGroups": [infrastructure.0], "apiVersions": ["*"],
            "resources": ["awsclusters"], "operations": ["CREATE"],
        }],
    }]);
    cluster.api.create(&webhooks).unwrap();
    let is_noticed = || Ok(target.cli(&import)?.stdout.contains("may not be running"));
    capi_guard_e2e::daemon::wait_until("the webhook", is_noticed).unwrap();
    let namespace = named("v1", "Namespace", "", "import-provider");
    assert!(cluster.api.get(&namespace).is_err());
}

#[test]
fn a_host_gets_its_status_back_and_nothing_else_does() {
    let Some(mut transfer) = Transfer::new("import-status") else {
        return;
    };
    let consumer = json!({"apiVersion": INFRA, "kind": "AWSMachine", "name": "shop-1"});
    let spec = json!({"consumerRef": consumer});
    let host = transfer
        .source
        .add("metal3.io/v1beta2", "BareMetalHost", "rack-1", spec);
    let host = host.clone();
    let machine = transfer.source.find("Machine", "shop-1").clone();
    transfer.start();
    let state = json!({"lastUpdated": "2026-01-01T00:00:00Z", "provisioning": {"state": "done"}});
    let mut status = state.clone();
    status["conditions"] = json!([{"type": "Ready", "status": "True"}]);
    for object in [&host, &machine] {
        let subresource = format!("{}/status", object_path(object));
        let api = &transfer.source.terminal.cluster.api;
        api.call("PATCH", &subresource, Some(&json!({"status": status})))
            .unwrap();
    }
    let file = transfer.export("shop");
    let verdict = transfer.in_target(&format!("status --from {file}"));
    assert!(!verdict.assert(0, &[]).stdout.contains("Velero"));
    transfer.in_target(&format!("import {file}")).assert(0, &[]);
    assert_eq!(transfer.copy_of("BareMetalHost", "rack-1")["status"], state);
    assert_eq!(transfer.copy_of("Machine", "shop-1")["status"], Value::Null);
}

/// Applies a manifest from a folder of the test's, as one of the tools does.
fn apply(tool: &str, terminal: &Terminal<'_>, transfer: &Transfer, manifest: &Value) {
    if tool != "helm" {
        let printed = terminal.kubectl_with(&format!("{tool} -f -"), manifest);
        printed.unwrap().assert(0, &[]);
        return;
    }
    let chart = transfer.folder.join("chart");
    fs::create_dir_all(chart.join("templates")).unwrap();
    let description = "{apiVersion: v2, name: shop, version: 1.0.0}";
    fs::write(chart.join("Chart.yaml"), description).unwrap();
    fs::write(chart.join("templates/object.yaml"), manifest.to_string()).unwrap();
    let mut helm = program("helm").unwrap();
    helm.args(["upgrade", "--install", "shop", "-n", &terminal.namespace]);
    helm.arg(chart).env("HOME", &transfer.folder);
    output_of(helm.env("KUBECONFIG", terminal.cluster.folder.join("kubeconfig"))).unwrap();
}

/// Each tool changes one field and drops another, which it can do only if it still owns them.
#[rstest::rstest]
#[case::client_side("import-csa", "apply")]
#[case::server_side("import-ssa", "apply --server-side")]
#[case::as_argo_cd("import-argo", "apply --server-side --field-manager argocd-controller")]
#[case::helm("import-helm", "helm")]
fn the_tool_that_applied_an_object_goes_on_owning_it(#[case] namespace: &str, #[case] tool: &str) {
    let Some(mut transfer) = Transfer::new(namespace) else {
        return;
    };
    if !has_programs(&["helm"]) {
        return;
    }
    let mut manifest = transfer.source.find("AWSCluster", "shop").clone();
    transfer.source.remove("AWSCluster", "shop");
    transfer.start();
    manifest["spec"]["sshKeyName"] = json!("old");
    manifest["spec"]["bastion"] = json!({"enabled": true});
    apply(tool, &transfer.source.terminal, &transfer, &manifest);
    let file = transfer.export("shop");
    transfer.in_target(&format!("import {file}")).assert(0, &[]);
    transfer.in_target("resume shop").assert(0, &[]);

    manifest["spec"] = json!({"region": "eu-west-1", "sshKeyName": "new"});
    apply(tool, &transfer.target, &transfer, &manifest);
    let stored = transfer.target.cluster.api.get(&manifest).unwrap();
    assert_eq!(stored["spec"], manifest["spec"]);
}

/// The commands are taken from the manual.
#[test]
fn the_manuals_recipe_restores_a_dump_and_client_side_apply_works_afterwards() {
    let Some(mut transfer) = Transfer::new("dump") else {
        return;
    };
    if !has_on_path(&["jq", "kubectl"]) {
        return;
    }
    let mut manifest = transfer.source.find("AWSCluster", "shop").clone();
    transfer.start();
    apply("apply", &transfer.source.terminal, &transfer, &manifest);
    give_owner(&mut transfer, ("Secret", "shop-ca"), ("Cluster", "shop"));
    let source = &transfer.source;
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": source.stored()});
    fs::write(transfer.folder.join("dump.yaml"), dump.to_string()).unwrap();
    source.cli("hold shop").assert(0, &[]);
    source.cli("discard shop --yes").assert(0, &[]);
    let cluster = source.terminal.cluster;
    for object in &source.objects {
        cluster
            .api
            .send("DELETE", &object_path(object), None)
            .unwrap();
    }

    let page = fs::read_to_string(path("docs/restore.md")).unwrap();
    let section = page.split("## A dump made with kubectl").nth(1).unwrap();
    let recipe = section
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("sh");
    let mut shell = Command::new("sh");
    shell.args(["-ec", &recipe.replace("prod", "dump")]);
    shell
        .current_dir(&transfer.folder)
        .env("HOME", &transfer.folder);
    output_of(shell.env("KUBECONFIG", cluster.folder.join("kubeconfig"))).unwrap();
    assert_eq!(source.held().len(), 14);
    source.cli("resume shop").assert(0, &["Resumed 1 cluster."]);
    let is_owned = |object: &Value| !object["metadata"]["ownerReferences"].is_null();
    assert!(!source.stored().iter().any(is_owned));
    manifest["spec"]["sshKeyName"] = json!("new");
    apply("apply", &source.terminal, &transfer, &manifest);
}
