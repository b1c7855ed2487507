//! Fields, objects and Secrets that the model of a rollout does not read.

use rstest::rstest;
use serde_json::{Value, json};

use super::{PATCHED, PLAIN, autoscaled, offline};
use crate::tests::support::{Backup, Bend, CORE, INFRA};

const WORKERS: &str = "MachineDeployment shop-workers";
const KUBEADM: &str = "KubeadmControlPlane";
const CLASS: &str = "ClusterClass standard";
const POOL: &str = "MachinePool shop-workers";
const VERSION: &str = "spec/template/spec/version";
const PAUSE: &str = "metadata/annotations/cluster.x-k8s.io~1paused";

/// One edit as "Kind name path", with the field's values before and after.
fn edit(yaml: &str, start: Bend, field: &str, old: Value, new: Value) -> Vec<String> {
    let (object, path) = field.rsplit_once(' ').unwrap();
    let both = |objects: &mut Backup| {
        start(objects);
        if !old.is_null() {
            objects.set(object, path, old.clone());
        }
    };
    offline(yaml, both, |objects| {
        _ = objects.set(object, path, new.clone())
    })
}

fn as_it_is(_: &mut Backup) {}

fn add(objects: &mut Backup, api_version: &str, kind: &str, name: &str, spec: Value) {
    objects.add(api_version, kind, name, spec)["metadata"]["namespace"].take();
}

/// Puts another provider's name in place of the drill's.
fn on(objects: &mut Backup, provider: &str) {
    let text = json!(objects.objects)
        .to_string()
        .replace("Drill", provider);
    objects.objects = serde_json::from_str(&text).unwrap();
}

fn on_aws(objects: &mut Backup) {
    on(objects, "AWS");
}

fn with_control_plane(objects: &mut Backup, kind: &str) {
    objects
        .set("Cluster", "spec/controlPlaneRef/kind", kind)
        .set(KUBEADM, "kind", kind);
}

fn with_pool(objects: &mut Backup, kind: &str) {
    objects.set(WORKERS, "kind", "MachinePool");
    objects.set(POOL, "spec/template/spec/infrastructureRef/kind", kind);
    add(objects, INFRA, kind, "shop", json!({}));
}

fn with_aws_pool(objects: &mut Backup) {
    on_aws(objects);
    with_pool(objects, "AWSMachinePool");
}

fn with_eks(objects: &mut Backup) {
    objects.set(KUBEADM, "spec", json!({"version": "v1.34.0"}));
    with_control_plane(objects, "AWSManagedControlPlane");
    with_pool(objects, "AWSManagedMachinePool");
}

#[rstest]
#[case::endpoint(as_it_is, "Cluster spec/controlPlaneEndpoint/host", json!("a"), json!("b"), &["Unknown ? Cluster shop spec.controlPlaneEndpoint.host"])]
#[case::next_years_field(as_it_is, "MachineDeployment shop-workers spec/next", json!(null), json!(1), &["Unknown ? MachineDeployment shop-workers spec.next"])]
#[case::order_of_deletions(as_it_is, "MachineDeployment shop-workers spec/deletion/order", json!(null), json!("Oldest"), &[])]
#[case::own_label(as_it_is, "Cluster metadata/labels/team", json!("a"), json!("b"), &[])]
#[case::watch_filter(as_it_is, "Cluster metadata/labels/cluster.x-k8s.io~1watch-filter", json!("a"), json!("b"), &["Unknown ? Cluster shop metadata.labels[cluster.x-k8s.io/watch-filter]"])]
#[case::owner(as_it_is, "DrillCluster metadata/ownerReferences", json!(null), json!([{"uid": "a"}]), &["Unknown ? DrillCluster shop metadata.ownerReferences"])]
#[case::pause_set(as_it_is, &format!("{WORKERS} {PAUSE}"), json!(null), json!("true"), &[])]
#[case::pause_lifted(as_it_is, &format!("{WORKERS} {PAUSE}"), json!("true"), json!(null), &["Unknown ? MachineDeployment shop-workers metadata.annotations[cluster.x-k8s.io/paused]"])]
#[case::remediation_of_all(as_it_is, "MachineDeployment shop-workers spec/template/metadata/annotations/cluster.x-k8s.io~1remediate-machine", json!(null), json!(""), &["Unknown ? MachineDeployment shop-workers spec.template.metadata.annotations[cluster.x-k8s.io/remediate-machine]"])]
#[case::bounds_around_the_size(as_it_is, "MachineDeployment shop-workers metadata/annotations", autoscaled(1, 9), autoscaled(2, 3), &[])]
#[case::bounds_above_the_size(as_it_is, "MachineDeployment shop-workers metadata/annotations", autoscaled(1, 9), autoscaled(5, 9), &["Unknown ? MachineDeployment shop-workers metadata.annotations"])]
#[case::timeout_of_v1beta1(as_it_is, "KubeadmControlPlane spec/kubeadmConfigSpec/clusterConfiguration/apiServer/timeoutForControlPlane", json!("4m"), json!("20m"), &["Unknown ? KubeadmControlPlane shop spec.kubeadmConfigSpec.clusterConfiguration.apiServer.timeoutForControlPlane"])]
#[case::skipped_version(as_it_is, "KubeadmControlPlane spec/version", json!(null), json!("v1.36.0"), &["Replace 1 KubeadmControlPlane shop spec.version", "refused KubeadmControlPlane shop"])]
#[case::workers_ahead(as_it_is, &format!("{WORKERS} {VERSION}"), json!(null), json!("v1.35.0"), &["Replace 2 MachineDeployment shop-workers spec.template.spec.version", "preflight MachineDeployment shop-workers"])]
#[case::old_workers_scaled(|objects: &mut Backup| _ = objects.set(WORKERS, VERSION, "v1.33.0"), "MachineDeployment shop-workers spec/replicas", json!(null), json!(3), &["Create 1 MachineDeployment shop-workers spec.replicas", "preflight MachineDeployment shop-workers"])]
#[case::bastion(on_aws, "AWSCluster spec/bastion/enabled", json!(false), json!(true), &[])]
#[case::region(on_aws, "AWSCluster spec/region", json!("a"), json!("b"), &["refused AWSCluster shop"])]
#[case::may_be_the_default(on_aws, "AWSCluster spec/controlPlaneLoadBalancer/scheme", json!(null), json!("internet-facing"), &["Unknown ? AWSCluster shop spec.controlPlaneLoadBalancer.scheme"])]
#[case::refused_endpoint(on_aws, "AWSCluster spec/controlPlaneEndpoint/host", json!("a"), json!("b"), &["Unknown ? AWSCluster shop spec.controlPlaneEndpoint.host", "refused AWSCluster shop"])]
#[case::template_in_place(on_aws, "AWSMachineTemplate spec/template/spec/size", json!("a"), json!("b"), &["refused AWSMachineTemplate shop", "reaches-no-machine AWSMachineTemplate shop"])]
#[case::tags(on_aws, "AWSCluster spec/additionalTags/a", json!("a"), json!("b"), &[])]
#[case::tags_of_a_pool(with_aws_pool, "AWSCluster spec/additionalTags/a", json!("a"), json!("b"), &["Unknown ? AWSCluster shop spec.additionalTags.a"])]
#[case::zones(with_aws_pool, "MachinePool shop-workers spec/failureDomains", json!(["a"]), json!(["b"]), &["Unknown ? MachinePool shop-workers spec.failureDomains[0]"])]
#[case::instance_type(with_aws_pool, "AWSMachinePool spec/awsLaunchTemplate/instanceType", json!("a"), json!("b"), &["Replace 2 MachinePool shop-workers AWSMachinePool.spec.awsLaunchTemplate.instanceType"])]
#[case::no_refresh(|objects: &mut Backup| { with_aws_pool(objects); objects.set("AWSMachinePool", "spec/refreshPreferences/disable", true); }, "AWSMachinePool spec/awsLaunchTemplate/instanceType", json!("a"), json!("b"), &["reaches-no-machine MachinePool shop-workers"])]
#[case::image_by_version(with_aws_pool, &format!("{POOL} {VERSION}"), json!(null), json!("v1.34.1"), &["Replace 2 MachinePool shop-workers spec.template.spec.version"])]
#[case::eks(with_eks, "AWSManagedControlPlane spec/version", json!(null), json!("v1.35.0"), &["InPlace ? AWSManagedControlPlane shop spec.version"])]
#[case::container_image(|objects: &mut Backup| with_pool(objects, "DevMachinePool"), &format!("{POOL} {VERSION}"), json!(null), json!("v1.34.1"), &["Replace 2 MachinePool shop-workers spec.template.spec.version"])]
#[case::node_group(with_eks, &format!("{POOL} {VERSION}"), json!(null), json!("v1.35.0"), &["Replace 2 MachinePool shop-workers spec.template.spec.version"])]
#[case::node_group_patch(with_eks, &format!("{POOL} {VERSION}"), json!(null), json!("v1.34.1"), &["reaches-no-machine MachinePool shop-workers"])]
#[case::talos(|objects: &mut Backup| with_control_plane(objects, "TalosControlPlane"), "TalosControlPlane spec/controlPlaneConfig/controlplane/talosVersion", json!("a"), json!("b"), &["Replace 1 TalosControlPlane shop spec.controlPlaneConfig.controlplane.talosVersion"])]
#[case::talos_init(|objects: &mut Backup| with_control_plane(objects, "TalosControlPlane"), "TalosControlPlane spec/controlPlaneConfig/init/talosVersion", json!("a"), json!("b"), &["Unknown ? TalosControlPlane shop spec.controlPlaneConfig.init.talosVersion"])]
#[case::talos_on_delete(|objects: &mut Backup| { with_control_plane(objects, "TalosControlPlane"); objects.set("TalosControlPlane", "spec/rolloutStrategy/type", "OnDelete"); }, "TalosControlPlane spec/version", json!(null), json!("v1.35.0"), &["reaches-no-machine TalosControlPlane shop"])]
#[case::k3s_deadline(|objects: &mut Backup| with_control_plane(objects, "KThreesControlPlane"), "KThreesControlPlane spec/upgradeAfter", json!(null), json!("2026-01-01T00:00:00Z"), &["Replace 1 KThreesControlPlane shop spec.upgradeAfter"])]
#[case::rke2_empty_mapping(|objects: &mut Backup| with_control_plane(objects, "RKE2ControlPlane"), "RKE2ControlPlane spec/agentConfig/kubelet", json!({}), json!(null), &["Replace 1 RKE2ControlPlane shop spec.agentConfig.kubelet"])]
fn in_a_plain_cluster(
    #[case] start: Bend,
    #[case] field: &str,
    #[case] old: Value,
    #[case] new: Value,
    #[case] expected: &[&str],
) {
    assert_eq!(edit(PLAIN, start, field, old, new), expected);
}

#[rstest]
#[case::next_years_field(as_it_is, "ClusterClass standard spec/controlPlane/next", json!(1), &["Unknown ? KubeadmControlPlane shop ClusterClass.spec.controlPlane.next"])]
#[case::description(as_it_is, "ClusterClass standard spec/patches/0/description", json!("a"), &[])]
#[case::health_check(as_it_is, "Cluster spec/topology/controlPlane/healthCheck/checks/nodeStartupTimeoutSeconds", json!(60), &["health-check KubeadmControlPlane shop"])]
#[case::providers_annotation(as_it_is, "DrillClusterTemplate standard spec/template/metadata/annotations/capi.syself.com~1a", json!("a"), &["Unknown ? DrillCluster shop DrillClusterTemplate.spec.template.metadata.annotations[capi.syself.com/a]"])]
#[case::harmless_infrastructure(on_aws, "AWSClusterTemplate standard spec/template/spec/bastion/enabled", json!(true), &["refused AWSClusterTemplate standard"])]
#[case::skipped_version(as_it_is, "Cluster spec/topology/version", json!("v1.36.0"), &["Replace 1 KubeadmControlPlane shop spec.version", "Replace 2 MachineDeployment shop-workers spec.template.spec.version", "refused Cluster shop"])]
#[case::chained_upgrade(|objects: &mut Backup| _ = objects.set(CLASS, "spec/kubernetesVersions", json!(["v1.34.0", "v1.35.0", "v1.36.0"])), "Cluster spec/topology/version", json!("v1.36.0"), &["Replace 1 KubeadmControlPlane shop spec.version", "Replace 2 MachineDeployment shop-workers spec.template.spec.version", "chained-upgrade Cluster shop"])]
#[case::labelled_template(
    |objects: &mut Backup| _ = objects.set("DrillMachineTemplate workers", "metadata/labels/cluster.x-k8s.io~1cluster-name", "other"),
    "DrillMachineTemplate workers spec/template/spec/image",
    json!("b"),
    &["Replace 2 MachineDeployment shop-workers DrillMachineTemplate.spec.template.spec.image"],
)]
fn in_a_class_cluster(
    #[case] start: Bend,
    #[case] field: &str,
    #[case] new: Value,
    #[case] expected: &[&str],
) {
    assert_eq!(edit(PATCHED, start, field, Value::Null, new), expected);
}

fn with_secret(objects: &mut Backup, name: &str) {
    add(objects, "v1", "Secret", name, Value::Null);
    objects.set(&format!("Secret {name}"), "data/key", "YQ==");
}

fn with_a_file_from_a_secret(objects: &mut Backup) {
    with_secret(objects, "file");
    let files = json!([{"contentFrom": {"secret": {"name": "file"}}}]);
    objects.set("KubeadmConfigTemplate", "spec/template/spec/files", files);
}

fn with_a_token(objects: &mut Backup) {
    on(objects, "Hetzner");
    with_secret(objects, "token");
    objects.set("HetznerCluster", "spec/hetznerSecretRef/name", "token");
}

#[rstest]
#[case::authority(|objects: &mut Backup| with_secret(objects, "shop-ca"), "Secret shop-ca", &["Unknown ? Secret shop-ca"])]
#[case::token(with_a_token, "Secret token", &["Unknown ? Secret token"])]
#[case::file(with_a_file_from_a_secret, "Secret file", &["Unknown ? Secret file"])]
#[case::other_secret(|objects: &mut Backup| with_secret(objects, "other"), "Secret other", &[])]
#[case::template_in_use(as_it_is, "DrillMachineTemplate", &["Unknown ? DrillMachineTemplate shop"])]
#[case::old_template(|objects: &mut Backup| add(objects, INFRA, "DrillMachineTemplate", "old", json!({})), "DrillMachineTemplate old", &[])]
#[case::host(|objects: &mut Backup| add(objects, "metal3.io/v1alpha1", "BareMetalHost", "a", json!({})), "BareMetalHost a", &["Unknown ? BareMetalHost a"])]
#[case::health_check(as_it_is, "MachineHealthCheck shop-workers", &[])]
#[case::next_years_kind(|objects: &mut Backup| add(objects, CORE, "Next", "a", json!({})), "Next a", &["Unknown ? Next a"])]
#[case::managed_control_plane(with_eks, "AWSManagedControlPlane", &["Delete 0 AWSManagedControlPlane shop", "Unknown ? AWSManagedControlPlane shop"])]
#[case::lone_cluster(|objects: &mut Backup| _ = objects.keep_kinds(&["Cluster"]), "Cluster", &["Unknown ? Cluster shop"])]
fn what_is_pruned(#[case] start: Bend, #[case] object: &str, #[case] expected: &[&str]) {
    assert_eq!(
        offline(PLAIN, start, |objects| _ = objects.remove(object)),
        expected
    );
}

#[rstest]
#[case::token(with_a_token, "Secret token", &["Unknown ? Secret token data.key"])]
#[case::file(with_a_file_from_a_secret, "Secret file", &["reaches-no-machine Secret file"])]
fn a_secret_that_changes(#[case] start: Bend, #[case] secret: &str, #[case] expected: &[&str]) {
    let field = format!("{secret} data/key");
    assert_eq!(
        edit(PLAIN, start, &field, Value::Null, json!("Yg==")),
        expected
    );
}

#[rstest]
#[case::health_check("MachineHealthCheck shop-workers", &["health-check MachineHealthCheck shop-workers"])]
#[case::template("DrillMachineTemplate", &[])]
#[case::cluster_of_waiting_groups("Cluster", &["Unknown ? Cluster shop"])]
fn what_is_new(#[case] object: &str, #[case] expected: &[&str]) {
    let whole = |objects: &mut Backup| *objects = super::manifests(PLAIN);
    assert_eq!(
        offline(PLAIN, |objects| _ = objects.remove(object), whole),
        expected
    );
}
