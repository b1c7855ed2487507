//! What a Cluster's protection covers. The host's answers are given here; the cluster tests get
//! them from an API server.

use std::cell::RefCell;

use capi_guard::internal::policy::admission::validate_with_lookups;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const FLUX: &str = "system:serviceaccount:flux-system:kustomize-controller";
const GROUP: &str = "cluster.x-k8s.io";

fn cluster() -> Value {
    let spec = json!({"controlPlaneRef": {"kind": "KubeadmControlPlane"}});
    with(
        protected(object(CORE, "Cluster", spec)),
        "metadata.name",
        json!("shop"),
    )
}

fn part(api_version: &str, kind: &str) -> Value {
    let part = object(api_version, kind, json!({"replicas": 6}));
    labelled(part, "cluster.x-k8s.io/cluster-name", "shop")
}

fn control_plane_machine() -> Value {
    labelled(part(CORE, "Machine"), "cluster.x-k8s.io/control-plane", "")
}

fn secret(name: &str) -> Value {
    let named = with(part("v1", "Secret"), "metadata.name", json!(name));
    with(named, "data", json!({"tls.key": "c2VjcmV0"}))
}

/// The verdict, and the API version and kind of each lookup. `answer` is given those two and the
/// name.
fn ask(
    mut request: Request,
    answer: impl Fn(&str, &str, &str) -> Result<Value, String>,
) -> (Verdict, Vec<String>) {
    request.0["settings"]["protect"]["lookups"] = json!(true);
    let asked = RefCell::new(Vec::new());
    let response = validate_with_lookups(request.0.to_string().as_bytes(), &|get| {
        assert!(get.disable_cache && get.namespace.as_deref() == Some("prod"));
        asked
            .borrow_mut()
            .push(format!("{} {}", get.api_version, get.kind));
        answer(&get.api_version, &get.kind, &get.name)
    });
    (read_answer(&response), asked.into_inner())
}

fn among(objects: &[Value], request: Request) -> Verdict {
    let answer = |version: &str, kind: &str, name: &str| {
        let is_it = |found: &&Value| found["kind"] == kind && found["metadata"]["name"] == name;
        let not_found = format!(
            "Callback evaluation failure: Cannot find {version}/{kind} named '{name}' inside"
        );
        objects.iter().find(is_it).cloned().ok_or(not_found)
    };
    ask(request, answer).0
}

#[rstest]
#[case::control_plane_machine(control_plane_machine(), false)]
#[case::server(part(INFRA, "HCloudMachine"), false)]
#[case::pool_of_servers(part(INFRA, "AWSMachinePool"), false)]
#[case::virtual_machine(part(INFRA, "VSphereVM"), false)]
#[case::authority(secret("shop-ca"), true)]
#[case::deployment(part(CORE, "MachineDeployment"), true)]
#[case::by_its_owner(owned_by(object(INFRA, "AWSCluster", json!({})), "Cluster", "shop", "1"), true)]
#[crate::test]
fn a_part_is_deleted_only_if_its_cluster_is_not_protected(
    #[case] part: Value,
    #[case] is_judged_for_programs: bool,
) {
    let verdict = among(&[cluster()], delete(&part).by("alice"));
    verdict.assert_denied(
        "metadata.labels[capi-guard/protect]",
        "protected Cluster \"shop\"",
    );
    assert!(!verdict.message.contains("c2VjcmV0"));
    assert_eq!(
        among(&[cluster()], delete(&part).by(FLUX)).accepted,
        !is_judged_for_programs
    );
    assert!(among(&[cluster()], delete(&part).by(CAPI)).accepted);
    assert!(delete(&part).by("alice").send().accepted);

    let going = |object: Value| {
        with(
            object,
            "metadata.deletionTimestamp",
            json!("2026-01-01T00:00:00Z"),
        )
    };
    for clusters in [
        vec![],
        vec![going(cluster())],
        vec![without(cluster(), "/metadata/labels")],
    ] {
        assert!(among(&clusters, delete(&part).by("alice")).accepted);
    }
    for spared in [
        labelled(part.clone(), "capi-guard/protect", "false"),
        annotated(
            part.clone(),
            "clusterctl.cluster.x-k8s.io/delete-for-move",
            "",
        ),
        going(part),
    ] {
        assert!(among(&[cluster()], delete(&spared).by("alice")).accepted);
    }
}

#[rstest]
#[case("system:admin", true)]
#[case("oidc:alice@example.com", true)]
#[case("system:serviceaccount:argocd:argocd-server", true)]
#[case("system:serviceaccount:argocd:argocd-application-controller", false)]
#[case("system:serviceaccount:kube-system:cluster-autoscaler", false)]
#[case("system:kube-controller-manager", false)]
#[case("system:node:a", false)]
#[crate::test]
fn people_are_all_but_programs(#[case] user: &str, #[case] is_person: bool) {
    let request = delete(&control_plane_machine()).by(user);
    assert_eq!(among(&[cluster()], request).accepted, !is_person);
}

#[rstest]
#[case::of_kubeadm("KubeadmControlPlane", "shop-apiserver-etcd-client", false)]
#[case::of_another_kind("KubeadmControlPlane", "shop-token", true)]
#[case::of_rke2("RKE2ControlPlane", "shop-token", false)]
#[case::of_an_unknown_kind("OtherControlPlane", "shop-token", false)]
#[crate::test]
fn the_control_plane_says_which_secrets_count(
    #[case] kind: &str,
    #[case] name: &str,
    #[case] passes: bool,
) {
    let cluster = with(cluster(), "spec.controlPlaneRef.kind", json!(kind));
    assert_eq!(among(&[cluster], delete(&secret(name))).accepted, passes);
}

#[rstest]
#[case::worker(delete(&part(CORE, "Machine")))]
#[case::kubeconfig(delete(&secret("shop-kubeconfig")))]
#[case::template(delete(&part(INFRA, "AWSMachineTemplate")))]
#[case::create(create(&part(CORE, "MachineDeployment")))]
#[case::small_scale_down(scale(GROUP, "machinedeployments", 6, 3))]
#[case::autoscaler(scale(GROUP, "machinedeployments", 6, 0).by("system:serviceaccount:a:b"))]
#[case::pods(scale("controlplane.cluster.x-k8s.io", "kamajicontrolplanes", 2, 0))]
#[case::no_such_name(delete(&with(part(CORE, "MachinePool"), "spec.clusterName", json!("../a"))))]
#[crate::test]
fn what_is_harmless_needs_no_lookup(#[case] request: Request) {
    let (verdict, asked) = ask(request, |_, _, _| Err("down".to_owned()));
    verdict.assert_silent();
    assert_eq!(asked, [""; 0]);
}

#[crate::test]
fn a_part_with_no_label_shrinks_only_with_an_approval() {
    let old = part(CORE, "MachineDeployment");
    let new = with(
        old.clone(),
        "spec",
        json!({"replicas": 0, "clusterName": "other"}),
    );
    among(&[cluster()], update(&old, &new).by(FLUX)).assert_denied("spec.replicas", "[scale-down]");
    let approved = annotated(new, "capi-guard/approved", "1");
    among(&[cluster()], update(&old, &approved)).assert_silent();
}

#[rstest]
#[crate::test]
fn a_person_may_not_give_a_part_a_stale_owner(
    #[values(
        part(CORE, "Machine"),
        part(CORE, "MachineSet"),
        part(INFRA, "AWSMachine")
    )]
    part: Value,
) {
    let [old, new] = ["1", "2"].map(|uid| owned_by(part.clone(), "Owner", "a", uid));
    let send = |user| among(&[cluster()], update(&old, &new).by(user));
    assert!(send("alice").warnings.concat().contains("[fixed-field]"));
    send("system:serviceaccount:capv-system:default").assert_silent();
}

#[rstest]
#[case::by_its_cluster(part(CORE, "MachinePool"), true, false)]
#[case::by_itself(protected(part(CORE, "MachinePool")), false, false)]
#[case::by_nothing(part(CORE, "MachinePool"), false, true)]
#[case::exempt(
    labelled(part(CORE, "MachinePool"), "capi-guard/protect", "false"),
    true,
    true
)]
#[case::left_to_the_cloud(
    annotated(part(CORE, "MachinePool"), "cluster.x-k8s.io/replicas-managed-by", "a"),
    true,
    true
)]
#[crate::test]
fn a_scale_is_judged_by_what_it_scales(
    #[case] pool: Value,
    #[case] has_cluster: bool,
    #[case] passes: bool,
) {
    let stored: Vec<Value> = [pool]
        .into_iter()
        .chain(has_cluster.then(cluster))
        .collect();
    assert_eq!(
        among(&stored, scale(GROUP, "machinepools", 6, 0)).accepted,
        passes
    );
}

#[rstest]
#[case("error finding resource cluster.x-k8s.io/v1beta2 / Cluster: ApiError: 404 page not found")]
#[case("Cannot find resource cluster.x-k8s.io/v1beta2/Cluster")]
#[crate::test]
fn a_version_that_is_not_served_is_not_taken_for_a_cluster_that_is_gone(#[case] error: &str) {
    let answer = |version: &str, _: &str, _: &str| {
        if version == CORE {
            Ok(cluster())
        } else {
            Err(format!("Callback evaluation failure: {error}"))
        }
    };
    let (verdict, asked) = ask(delete(&secret("shop-ca")), answer);
    assert!(verdict.message.contains("protected Cluster"), "{verdict:?}");
    assert_eq!(
        asked,
        [
            "cluster.x-k8s.io/v1beta2 Cluster",
            "cluster.x-k8s.io/v1beta1 Cluster"
        ]
    );
}

#[rstest]
#[crate::test]
fn a_failed_lookup_denies_and_says_what_failed(
    #[values(delete(&secret("shop-ca")), scale(GROUP, "machinedeployments", 6, 0))]
    request: Request,
) {
    let (verdict, asked) = ask(request, |_, _, _| {
        Err(format!("forbidden\n{}", "a".repeat(9000)))
    });
    assert!(!verdict.accepted && asked.len() == 1 && verdict.message.len() < 1000);
    assert!(
        verdict
            .message
            .contains("whether it is protected (forbidden\\n"),
        "{verdict:?}"
    );
}
