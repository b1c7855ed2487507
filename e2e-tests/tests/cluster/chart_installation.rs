//! The chart under the real Helm and a real API server. Kubewarden's controller is imitated.

use std::fs;
use std::process::Command;

use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::helm;
use capi_guard_e2e::project::{self, output_of, program};
use capi_guard_e2e::request::text;

use crate::restored::Backup;
use crate::*;

pub const INSTALL: &str = "upgrade --install capi-guard ./chart --values=-";
const MISTAKE: &str = "apply -f examples/duplicate-refs.yaml --dry-run=server";
const REMOVAL: &str = "delete clusteradmissionpolicies,clusterroles,clusterrolebindings -l app.kubernetes.io/part-of=capi-guard";

pub fn cluster_for_helm(name: &str) -> Option<Cluster> {
    let cluster = bare_cluster(name).filter(|_| has_programs(&["helm"]))?;
    helm::install_kinds(&cluster).unwrap();
    Some(cluster)
}

fn stored_policies(cluster: &Cluster) -> Vec<Value> {
    let api = &cluster.api;
    api.list("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", "")
        .unwrap()
}

/// Serves what is stored, as Kubewarden would.
pub fn activate(cluster: &Cluster) -> Installation {
    policies::install(cluster, &stored_policies(cluster)).unwrap()
}

/// The CLI with the arguments of the chart's pod, and with its account's own token.
pub fn as_in_the_pod(
    terminal: &Terminal<'_>,
    pod: &Value,
    edit: impl Fn(&str) -> Option<String>,
) -> Command {
    let account = text(pod, "/serviceAccountName");
    let user = format!("system:serviceaccount:{}:{account}", terminal.namespace);
    let question = format!("auth can-i list secrets --as {user}");
    wait_until("the role", || {
        Ok(terminal.kubectl(&question)?.code == Some(0))
    })
    .unwrap();
    let kubeconfig = terminal
        .cluster
        .kubeconfig_of_account(&terminal.namespace, account);
    let arguments = pod["containers"][0]["args"].as_array().unwrap().iter();
    let mut cli = Command::new(project::cli().unwrap());
    cli.env_clear().env("KUBECONFIG", kubeconfig.unwrap());
    cli.args(arguments.filter_map(|argument| edit(argument.as_str().unwrap())));
    cli
}

#[test]
fn it_installs_and_upgrades_and_only_a_deliberate_delete_removes_the_policies() {
    let Some(cluster) = cluster_for_helm("chart") else {
        return;
    };
    let terminal = Terminal::open(&cluster, "guard").unwrap();
    let helm =
        |arguments: &str, values| helm::run(&terminal, arguments, &helm::values(values)).unwrap();
    // Only a pod that meets the strictest standard gets no warning.
    let restricted = "label namespace guard pod-security.kubernetes.io/warn=restricted";
    terminal.kubectl(restricted).unwrap().assert_silent();
    let everything = json!({
        "monitor": {"enabled": true, "labels": {"release": "prometheus"}},
        "export": {"enabled": true, "recipients": ["age1x"], "volume": {"persistentVolumeClaim": {"claimName": "a"}}},
        "pod": {"tolerations": [{"operator": "Exists"}]},
    });
    helm(INSTALL, everything).assert_silent();
    let prod = Terminal::open(&cluster, "prod").unwrap();
    let first = activate(&cluster);
    prod.kubectl(MISTAKE)
        .unwrap()
        .assert(1, &["[duplicate-refs]"]);
    terminal
        .cli("doctor --strict")
        .unwrap()
        .assert(0, &["Guarded:"]);

    let before = stored_policies(&cluster);
    helm(
        INSTALL,
        json!({"settings": {"rules": {"duplicate-refs": "allow"}}}),
    )
    .assert(1, &["duplicate-refs"]);
    assert_eq!(stored_policies(&cluster), before);
    let lenient =
        json!({"settings": {"rules": {"duplicate-refs": "warn"}}, "monitor": {"enabled": true}});
    let leftover = "delete clusteradmissionpolicy capi-guard-lookups";
    helm(INSTALL, lenient).assert(
        0,
        &["name no restore.users", "lack protect.lookups", leftover],
    );
    terminal.kubectl(leftover).unwrap().assert(0, &[]);
    first.registration.remove().unwrap();
    let _second = activate(&cluster);
    prod.kubectl(MISTAKE)
        .unwrap()
        .assert(0, &["Warning: spec.infrastructure.ref"]);

    helm("get notes capi-guard", json!({})).assert(0, &[REMOVAL]);
    helm("uninstall capi-guard", json!({})).assert(0, &[]);
    assert_eq!(stored_policies(&cluster).len(), 3);
    let left = || {
        let kinds = "clusteradmissionpolicies,clusterroles,clusterrolebindings,roles,deployments,cronjobs,prometheusrules";
        let names = terminal
            .kubectl(&format!("get {kinds} -o name"))
            .unwrap()
            .stdout;
        names
            .lines()
            .filter(|name| name.contains("capi-guard"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    terminal.kubectl(REMOVAL).unwrap().assert(0, &[]);
    assert_eq!(left(), "prometheusrule.monitoring.coreos.com/capi-guard");
}

/// Kubewarden keeps a policy's webhook for as long as the policy is there.
#[rstest::rstest]
#[case::current("chart-takeover", "apply -k policies")]
#[case::server_side("chart-takeover-ssa", "apply -k policies --server-side")]
#[case::overlay("chart-takeover-overlay", "apply -k policies/overlays/hetzner-hrobot")]
#[case::first_release("chart-takeover-old", "apply -f tests/released/d0bef02/policies.yaml")]
fn it_takes_over_from_kubectl_and_no_policy_is_ever_gone(#[case] name: &str, #[case] apply: &str) {
    let Some(cluster) = cluster_for_helm(name) else {
        return;
    };
    let terminal = Terminal::open(&cluster, "guard").unwrap();
    terminal.kubectl(apply).unwrap().assert_silent();
    let before = stored_policies(&cluster);
    let values = helm::values(json!({}));
    helm::run(&terminal, INSTALL, &values)
        .unwrap()
        .assert(1, &["cannot be imported"]);
    let take_over = format!("{INSTALL} --take-ownership --server-side=false --force-replace");
    helm::run(&terminal, &take_over, &values)
        .unwrap()
        .assert(0, &[]);

    let after = stored_policies(&cluster);
    let uid = |policy: &Value| policy["metadata"]["uid"].clone();
    assert!(
        before
            .iter()
            .all(|old| after.iter().any(|new| uid(new) == uid(old)))
    );
    let wanted = helm::render(&values).unwrap();
    assert_eq!(after.len(), 4);
    for policy in &after {
        let is_it = |one: &&Value| {
            one["kind"] == policy["kind"] && one["metadata"]["name"] == policy["metadata"]["name"]
        };
        assert_eq!(policy["spec"], wanted.iter().find(is_it).unwrap()["spec"]);
    }
    let _installation = activate(&cluster);
    terminal
        .cli("doctor --strict")
        .unwrap()
        .assert(0, &["Guarded:"]);

    helm::run(&terminal, INSTALL, &helm::values(json!({"settings": {}})))
        .unwrap()
        .assert(0, &[]);
    assert_eq!(stored_policies(&cluster)[0]["spec"]["settings"], json!({}));
}

/// This is why the manual's takeover has two more flags.
#[test]
fn a_plain_takeover_would_keep_a_setting_that_the_values_lack() {
    let Some(cluster) = cluster_for_helm("chart-plain-takeover") else {
        return;
    };
    let terminal = Terminal::open(&cluster, "guard").unwrap();
    let apply = "apply -k policies/overlays/hold-all";
    terminal.kubectl(apply).unwrap().assert_silent();
    let take_over = format!("{INSTALL} --take-ownership --force-conflicts");
    let printed = helm::run(&terminal, &take_over, &helm::values(json!({})));
    printed.unwrap().assert(0, &[]);
    let settings = &stored_policies(&cluster)[0]["spec"]["settings"];
    assert_eq!(settings["restore"]["holdAll"], true);
}

#[test]
fn its_export_job_keeps_the_newest_and_no_flawed_one_pushes_out_a_sound_one() {
    let Some(cluster) = cluster_for_helm("chart-export") else {
        return;
    };
    if !has_programs(&["age-keygen"]) {
        return;
    }
    let key = cluster.folder.join("age.key");
    output_of(program("age-keygen").unwrap().arg("-o").arg(&key)).unwrap();
    let recipient = output_of(program("age-keygen").unwrap().arg("-y").arg(&key)).unwrap();
    let export = json!({"enabled": true, "recipients": [recipient.trim()], "keep": 2, "volume": {"emptyDir": {}}});
    let terminal = Terminal::open(&cluster, "guard").unwrap();
    helm::run(&terminal, INSTALL, &helm::values(json!({"export": export})))
        .unwrap()
        .assert(0, &[]);
    let shop = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    shop.create_as(ADMIN);

    let volume = cluster.folder.join("volume");
    let job = cluster
        .api
        .get(&named("batch/v1", "CronJob", "guard", "capi-guard-export"))
        .unwrap();
    let pod = &job["spec"]["jobTemplate"]["spec"]["template"]["spec"];
    let mount = text(pod, "/containers/0/volumeMounts/0/mountPath");
    let mut cli = as_in_the_pod(&terminal, pod, |flag| {
        Some(flag.replace(mount, volume.to_str().unwrap()))
    });
    let mut run = || Printed::run(&mut cli, b"").unwrap();
    let files = || {
        let entries = fs::read_dir(&volume).unwrap();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().display().to_string())
            .collect();
        names.sort();
        names
    };
    run().assert(2, &["--to names a folder"]);
    fs::create_dir(&volume).unwrap();
    fs::write(volume.join("capi-guard-mine.tar.gz.age"), "").unwrap();
    run().assert(0, &["It would restore"]);
    let oldest = files().remove(0);
    run().assert(0, &[]);
    run().assert(0, &[]);
    let sound = files();
    assert!(sound.len() == 3 && !sound.contains(&oldest), "{sound:?}");
    let status = format!(
        "status --from {} --identity {}",
        volume.join(&sound[1]).display(),
        key.display()
    );
    shop.cli(&status).assert(0, &["would restore 1 cluster"]);

    shop.terminal
        .kubectl("delete secret shop-ca")
        .unwrap()
        .assert_silent();
    for _ in 0..3 {
        run().assert(1, &["-blocked.tar.gz.age", "[missing-secret]"]);
    }
    let (blocked, others): (Vec<_>, Vec<_>) = files()
        .into_iter()
        .partition(|name| name.contains("-blocked"));
    assert_eq!((blocked.len(), others), (2, sound));
}
