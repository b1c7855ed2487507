//! `removed-flag` and `node-join`.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const ROLE: &str = "node-role.kubernetes.io/worker=";

fn config(kind: &str, version: &str, place: &str, flags: Value) -> Value {
    let api_version = if kind.contains("ControlPlane") {
        CONTROL_PLANE
    } else {
        BOOTSTRAP
    };
    let spec = with(json!({"version": version}), place, flags);
    object(
        api_version,
        kind,
        if kind.ends_with("Template") {
            json!({"template": {"spec": spec}})
        } else {
            spec
        },
    )
}

#[rstest]
#[case(
    "KubeadmControlPlane",
    "kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs",
    json!({"cloud-provider": "external"}),
)]
#[case(
    "KubeadmControlPlane",
    "kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs",
    json!([{"name": "cloud-provider", "value": ""}]),
)]
#[case(
    "RKE2ControlPlane",
    "serverConfig.kubeAPIServer.extraArgs",
    json!(["--v=2", "--cloud-provider=external"]),
)]
#[case(
    "KThreesControlPlane",
    "kthreesConfigSpec.serverConfig.kubeAPIServerArg",
    json!(["cloud-provider=external"]),
)]
#[case(
    "K0sControlPlane",
    "k0sConfigSpec.k0s.spec.api.extraArgs",
    json!({"cloud-provider": "external"}),
)]
#[case(
    "K0smotronControlPlaneTemplate",
    "k0sConfig.spec.api.extraArgs",
    json!({"cloud-provider": "external"}),
)]
#[crate::test]
fn the_api_server_has_no_cloud_provider_from_1_33(
    #[case] kind: &str,
    #[case] place: &str,
    #[case] flags: Value,
) {
    let at = |version| config(kind, version, place, flags.clone());
    create(&at("v1.33.0+rke2r1")).send().assert_warned(
        "spec.",
        "kube-apiserver has no --cloud-provider in Kubernetes 1.33",
    );
    update(&at("v1.32.9"), &at("1.33.0"))
        .send()
        .assert_warned("spec.", "[removed-flag]");
    update(&at("v1.33.0"), &at("v1.33.1"))
        .send()
        .assert_silent();
    for version in ["v1.32.9", "v1.4.0", "${VERSION}", ""] {
        create(&at(version)).send().assert_silent();
    }
}

#[rstest]
#[case(
    "clusterConfiguration.controllerManager.extraArgs",
    "cloud-provider",
    None
)]
#[case(
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
    "cloud-provider",
    None
)]
#[case(
    "clusterConfiguration.controllerManager.extraArgs",
    "pod-eviction-timeout",
    Some("1.27")
)]
#[case("clusterConfiguration.scheduler.extraArgs", "port", Some("1.24"))]
#[case(
    "initConfiguration.nodeRegistration.kubeletExtraArgs",
    "cloud-config",
    Some("1.34")
)]
#[crate::test]
fn each_component_has_its_own_removals(
    #[case] place: &str,
    #[case] flag: &str,
    #[case] since: Option<&str>,
) {
    let verdict = create(&config(
        "KubeadmControlPlane",
        "v1.34.0",
        &format!("kubeadmConfigSpec.{place}"),
        json!({flag: "secret"}),
    ))
    .send();
    assert!(!format!("{verdict:?}").contains("secret"));
    match since {
        Some(version) => {
            verdict.assert_warned(&format!("spec.kubeadmConfigSpec.{place}.{flag}: "), version)
        }
        None => verdict.assert_silent(),
    }
}

#[rstest]
#[case(
    "KubeadmConfig",
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
    json!({"node-labels": format!("a=b, {ROLE}")}),
)]
#[case(
    "KubeadmControlPlaneTemplate",
    "kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs",
    json!([{"name": "node-labels", "value": ROLE}]),
)]
#[case("RKE2ConfigTemplate", "agentConfig.nodeLabels", json!([ROLE]))]
#[case(
    "RKE2ControlPlane",
    "agentConfig.kubelet.extraArgs",
    json!([format!("--node-labels={ROLE}")]),
)]
#[case("KThreesConfigTemplate", "agentConfig.nodeLabels", json!([ROLE]))]
#[case(
    "KThreesControlPlane",
    "kthreesConfigSpec.agentConfig.kubeletArgs",
    json!([format!("node-labels={ROLE}")]),
)]
#[case("K0sWorkerConfigTemplate", "args", json!([format!("--labels=a=b,{ROLE}")]))]
#[case(
    "K0sControlPlane",
    "k0sConfigSpec.args",
    json!([format!(
        "--kubelet-extra-args=\"--v=2 --node-labels={ROLE}\""
    )]),
)]
#[crate::test]
fn a_kubelet_may_not_set_a_role(#[case] kind: &str, #[case] place: &str, #[case] flags: Value) {
    let verdict = create(&config(kind, "v1.33.0", place, flags)).send();
    assert!(
        verdict.accepted
            && verdict.warnings[0].contains("may not set \"node-role.kubernetes.io/worker\""),
        "{verdict:?}"
    );
}

#[rstest]
#[case(
    "node-labels",
    "node.kubernetes.io/pool=a,gpu.node.kubernetes.io/b=c,kubelet.kubernetes.io/d=e",
    true
)]
#[case(
    "node-labels",
    "topology.kubernetes.io/zone={{ ds.zone }},kubernetes.io/os=linux",
    true
)]
#[case(
    "node-labels",
    "node.cluster.x-k8s.io/a=b,notkubernetes.io/c=d,e=kubernetes.io/f",
    true
)]
#[case("node-labels", "kubernetes.io/role=worker", false)]
#[case("node-labels", "autoscaler.k8s.io/a=b", false)]
#[case("register-node", "true", true)]
#[case("register-node", "False", false)]
#[crate::test]
fn a_node_must_be_able_to_register(#[case] flag: &str, #[case] value: &str, #[case] passes: bool) {
    let template = config(
        "KubeadmConfigTemplate",
        "",
        "joinConfiguration.nodeRegistration.kubeletExtraArgs",
        json!({flag: value}),
    );
    let verdict = create(&template).send();
    assert!(
        verdict.accepted && verdict.warnings.is_empty() == passes,
        "{verdict:?}"
    );
    assert!(
        verdict
            .warnings
            .iter()
            .all(|warning| warning.ends_with("[node-join]")),
        "{verdict:?}"
    );
}

#[rstest]
#[case(
    "clusterConfiguration.controllerManager.extraArgs",
    "concurrent-service-syncs",
    true
)]
#[case(
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
    "containerd",
    true
)]
#[case(
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
    "housekeeping-interval",
    false
)]
#[crate::test]
fn more_flags_go_in_1_37(#[case] place: &str, #[case] flag: &str, #[case] is_gone: bool) {
    let place = format!("kubeadmConfigSpec.{place}");
    let at = |version| config("KubeadmControlPlane", version, &place, json!({flag: "a"}));
    create(&at("v1.36.4")).send().assert_silent();
    assert_eq!(
        create(&at("v1.37.0")).send().warnings.len(),
        usize::from(is_gone)
    );
}

#[crate::test]
fn rke2_obeys_the_kubelets_logging_flags_itself() {
    let with_flags = |place| {
        config(
            "RKE2ControlPlane",
            "v1.33.1+rke2r1",
            place,
            json!(["log-file=/a"]),
        )
    };
    create(&with_flags("agentConfig.kubelet.extraArgs"))
        .send()
        .assert_silent();
    create(&with_flags("serverConfig.kubeAPIServer.extraArgs"))
        .send()
        .assert_warned("spec.serverConfig", "has no --log-file");
}

#[rstest]
#[case::first_machine_only(
    config(
        "KubeadmControlPlane",
        "v1.34.0",
        "kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs",
        json!({"cloud-config": "a"}),
    ),
    "status.initialized",
    json!(true),
)]
#[case::no_kubelet(
    config(
        "K0sControlPlane",
        "v1.34.0",
        "k0sConfigSpec.args",
        json!(["--kubelet-extra-args=--cloud-config=a", "--enable-worker"]),
    ),
    "spec.k0sConfigSpec.args.1",
    json!("--debug"),
)]
#[case::no_scheduler(
    config("RKE2ControlPlane", "v1.34.0", "serverConfig.kubeScheduler.extraArgs", json!(["port=1"])),
    "spec.serverConfig.disableComponents.kubernetesComponents",
    json!(["scheduler"]),
)]
#[crate::test]
fn a_flag_that_no_program_will_get_is_never_denied(
    #[case] in_use: Value,
    #[case] field: &str,
    #[case] value: Value,
) {
    let upgrade_to = |new: &Value| {
        let old = with(new.clone(), "spec.version", json!("v1.23.0"));
        let new = without(new.clone(), "/status");
        let rules = json!({"rules": {"removed-flag": "deny", "version-fit": "ignore"}});
        update(&old, &new).settings(rules).send()
    };
    assert!(upgrade_to(&in_use).message.ends_with("[removed-flag]"));
    upgrade_to(&with(in_use, field, value)).assert_warned("spec.", "if these flags came into use");
}
