//! `export`, and what `age`, `tar` and `status --from` make of its file.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use capi_guard_e2e::cluster::relay::Relay;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::{output_of, path, program};

use crate::transfer::{Transfer, with_roles};
use crate::*;

const ADD_ONS: &str = "addons.cluster.x-k8s.io/v1beta2";

/// Makes a private key, and returns its file and its public key.
fn new_key(transfer: &Transfer, name: &str, flags: &[&str]) -> (String, String) {
    let file = transfer.folder.join(name);
    let keygen = || program("age-keygen").unwrap();
    output_of(keygen().args(flags).arg("-o").arg(&file)).unwrap();
    let public = output_of(keygen().arg("-y").arg(&file)).unwrap();
    (transfer.file(name), public.trim().to_owned())
}

fn entries(file: &str) -> String {
    output_of(Command::new("tar").arg("-tzf").arg(path(file))).unwrap()
}

/// Runs the CLI from a shell script, in which it is `"$@"`.
fn from_a_shell(transfer: &Transfer, script: &str, arguments: &str) -> Printed {
    let cli = transfer.source.terminal.cli_command(arguments).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh"]).current_dir(path(""));
    shell.arg(cli.get_program()).args(cli.get_args());
    let kubeconfig = transfer.source.terminal.cluster.folder.join("kubeconfig");
    Printed::run(shell.env("KUBECONFIG", kubeconfig), b"").unwrap()
}

#[rstest::rstest]
#[case::classic("export-age", &[])]
#[case::post_quantum("export-age-pq", &["-pq"])]
fn an_export_writes_nothing_to_the_cluster_and_age_opens_it(
    #[case] namespace: &str,
    #[case] key_flags: &[&str],
) {
    let Some(transfer) = Transfer::running(namespace) else {
        return;
    };
    if !has_programs(&["age", "age-keygen"]) {
        return;
    }
    let source = &transfer.source;
    let (identity, recipient) = new_key(&transfer, "key", key_flags);
    let (_, second) = new_key(&transfer, "second-key", key_flags);
    let (stranger, _) = new_key(&transfer, "other-key", key_flags);
    let file = transfer.file("nightly");
    fs::write(path(&file), "last night's").unwrap();
    let before = source.stored();
    let roles = ["capi-guard-read", "capi-guard-export"];
    let reader = with_roles(&source.terminal, &roles, "list configmaps");
    let keys = format!("--recipient {second} --recipient {recipient}");
    source
        .cli(&format!("export shop --to {file} {keys} {reader}"))
        .assert(0, &["Exported 1 cluster, 22 objects", "It would restore"]);
    assert_eq!(source.stored(), before);
    let mode = fs::metadata(path(&file)).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    let opened = transfer.file("opened");
    let mut age = program("age").unwrap();
    age.current_dir(path(""));
    output_of(age.args(["-d", "-i", &identity, "-o", &opened, &file])).unwrap();
    let listed = entries(&opened);
    assert_eq!(listed.lines().count(), 23);
    assert_eq!(listed.lines().next(), Some("index.yaml"));
    assert!(listed.contains(&format!("objects/{namespace}/Secret/shop-ca.yaml")));

    let whole = fs::read(path(&file)).unwrap();
    let cut = transfer.file("cut");
    for command in ["status --from", "import"] {
        let run = |rest: String| transfer.in_target(&format!("{command} {rest}"));
        run(file.clone()).assert(2, &["it is encrypted; pass --identity"]);
        run(format!("{file} --identity {stranger}")).assert(2, &["not encrypted to any key"]);
        for length in [30, 150, whole.len() / 2, whole.len() - 1] {
            fs::write(path(&cut), &whole[..length]).unwrap();
            run(format!("{cut} --identity {identity}")).assert(2, &["ends too early"]);
        }
    }
    assert_eq!(transfer.copies(), Vec::<Value>::new());
    transfer
        .in_target(&format!("status --from {file} --identity {identity}"))
        .assert(0, &["This backup would restore 1 cluster"]);
}

#[test]
fn encryption_has_to_be_chosen_or_declined_and_a_private_key_is_never_quoted() {
    let Some(transfer) = Transfer::running("export-keys") else {
        return;
    };
    let export = format!("export shop --to {}", transfer.file("export"));
    let source = &transfer.source;
    source
        .cli(&export)
        .assert(2, &["--recipient", "--plaintext"]);
    let refusal = source.cli(&format!("{export} --recipient AGE-SECRET-KEY-1HUNTER2"));
    refusal.assert(2, &["is not one of age's public keys"]);
    assert!(!refusal.whole().contains("HUNTER2"));
    assert_eq!(fs::read_dir(&transfer.folder).unwrap().count(), 0);
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let Some(transfer) = Transfer::running("export-full") else {
        return;
    };
    let file = transfer.export("shop");
    let old = fs::read(path(&file)).unwrap();
    let export = |to: &str| format!("export shop --plaintext --to {to}");
    // As on a disk that fills up, the first block can be written and the second cannot.
    from_a_shell(
        &transfer,
        r#"trap '' XFSZ; ulimit -f 1; "$@""#,
        &export(&file),
    )
    .assert(2, &["cannot write", "File too large"]);
    // Here the signal kills it in the middle of its write.
    let killed = from_a_shell(
        &transfer,
        r#"ulimit -c 0; ulimit -f 1; exec "$@""#,
        &export(&file),
    );
    assert_eq!(killed.code, None);
    assert_eq!(fs::read(path(&file)).unwrap(), old);
    assert_eq!(fs::read_dir(&transfer.folder).unwrap().count(), 1);

    from_a_shell(&transfer, r#""$@" >/dev/full"#, &export("-")).assert(2, &["No space left"]);
    let folder = transfer.file("");
    transfer
        .source
        .cli(&export(&folder))
        .assert(2, &["not a regular file"]);
    from_a_shell(&transfer, r#""$@" | "$1" status --from -"#, &export("-"))
        .assert(0, &["to standard output", "This backup would restore"]);
}

#[test]
fn one_bad_cluster_keeps_no_other_out_and_a_blind_user_writes_nothing() {
    let Some(mut transfer) = Transfer::new("export-bad") else {
        return;
    };
    transfer.source.add_cluster("till", "v1beta2", 1);
    transfer.source.remove("Secret", "till-ca");
    transfer.start();
    let file = transfer.file("export");
    let export = format!("export --all --plaintext --to {file}");
    let source = &transfer.source;
    let reader = with_roles(&source.terminal, &["capi-guard-read"], "list secrets");
    source
        .cli(&format!("{export} {reader}"))
        .assert(1, &["ConfigMap", "[forbidden]", "Nothing was written"]);
    assert!(!path(&file).exists());
    source
        .cli(&export)
        .assert(1, &["Exported 2 clusters", "till-ca: missing", "1 blocker"]);
    source
        .cli(&format!("status --from {file} shop"))
        .assert(0, &["would restore 1 cluster"]);
}

#[test]
fn an_export_has_what_its_clusters_name_and_nothing_of_others() {
    let Some(mut transfer) = Transfer::new("export-named") else {
        return;
    };
    let source = &mut transfer.source;
    source.add_cluster("till", "v1beta2", 0);
    let resources = json!([{"kind": "ConfigMap", "name": "cni"}]);
    let selector = json!({"matchLabels": {"cluster.x-k8s.io/cluster-name": "shop"}});
    let set = json!({"clusterSelector": selector, "resources": resources, "strategy": "Reconcile"});
    source.add(ADD_ONS, "ClusterResourceSet", "cni", set);
    source.add(CORE, "ClusterClass", "unused", json!({}));
    let from_a_secret = json!({"secret": {"name": "registry", "key": "token"}});
    let template = source.find("KubeadmConfigTemplate", "shop");
    template["spec"]["template"]["spec"]["files"] = json!([{"contentFrom": from_a_secret}]);
    source.find("AWSCluster", "shop")["spec"]["dnsSecretRef"] =
        json!({"name": "dns", "namespace": "export-named-far"});
    source.find("Secret", "shop-ca")["metadata"]["labels"] = json!({});
    let cluster = source.terminal.cluster;
    cluster.create_namespace("export-named-far").unwrap();
    let far = named("v1", "Secret", "export-named-far", "dns");
    cluster.api.create(&far).unwrap();
    for (kind, name) in [
        ("ConfigMap", "cni"),
        ("ConfigMap", "unrelated"),
        ("Secret", "registry"),
        ("Secret", "unrelated"),
    ] {
        source.objects.push(named("v1", kind, "export-named", name));
    }
    transfer.start();

    let listed = entries(&transfer.export("shop"));
    for wanted in [
        "ClusterResourceSet.addons.cluster.x-k8s.io/cni.",
        "ConfigMap/cni.",
        "Secret/registry.",
        "Secret/shop-ca.",
        "export-named-far/Secret/dns.",
        "_cluster/Namespace/export-named-far.",
    ] {
        assert!(listed.contains(wanted), "{wanted} is not in {listed}");
    }
    for unwanted in ["unrelated", "till", "unused"] {
        assert!(!listed.contains(unwanted), "{unwanted} is in {listed}");
    }
    let of_all = entries(&transfer.export("--all"));
    assert!(of_all.contains("unused") && !of_all.contains("unrelated"));
}

#[test]
fn a_cluster_that_changes_is_read_again() {
    let Some(mut transfer) = Transfer::new("export-changing") else {
        return;
    };
    let late = transfer.source.find("Machine", "shop-2").clone();
    transfer.source.remove("Machine", "shop-2");
    transfer.start();
    let source = &transfer.source;
    let api = &source.terminal.cluster.api;
    let relay = Relay::start(&source.terminal).unwrap();
    let file = transfer.file("export");
    let export = |flags: &str, during_each_read: &(dyn Fn(usize) + Sync)| {
        let reads = AtomicUsize::new(0);
        let inject = |request: &str| {
            if request.contains("/clusters/shop") {
                during_each_read(reads.fetch_add(1, Ordering::SeqCst));
            }
            None
        };
        let kubeconfig = relay.kubeconfig.display();
        let arguments = format!("export shop --plaintext --to {file} --kubeconfig {kubeconfig}");
        let run = || source.terminal.cli(&format!("{arguments} {flags}"));
        (relay.serve(&inject, run).unwrap(), reads.into_inner())
    };

    let write_a_status = |number| {
        let cluster = format!("/apis/{CORE}/namespaces/export-changing/clusters/shop/status");
        let status = json!({"status": {"beat": number}});
        api.call("PATCH", &cluster, Some(&status)).unwrap();
    };
    let (printed, reads) = export("--strict", &write_a_status);
    printed.assert(1, &["[mid-rollout]"]);
    assert_eq!(reads, 1);

    let add_once = |number| {
        if number == 0 {
            api.create(&late).unwrap();
        }
    };
    let (printed, reads) = export("--strict", &add_once);
    assert!(!printed.assert(0, &[]).stdout.contains("[mid-rollout]"));
    assert_eq!(reads, 2);
    assert!(entries(&file).contains("/Machine.cluster.x-k8s.io/shop-2."));

    let relabel = |number: usize| {
        let labels = json!({"metadata": {"labels": {"beat": number.to_string()}}});
        api.patch(&late, &labels).unwrap();
    };
    let (printed, _) = export("--strict --timeout 1s", &relabel);
    printed.assert(1, &["[unsettled]", "Exported 1 cluster"]);
}
