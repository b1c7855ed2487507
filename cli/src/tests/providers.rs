//! What each provider needs after a restore.

use rstest::rstest;
use serde_json::{Value, json};

use super::support::*;

const RANCHER: &str = "rke.cattle.io/v1";

#[rstest]
#[case::kubeadm_external_etcd(
    "KubeadmControlPlane",
    json!({"kubeadmConfigSpec": {"clusterConfiguration": {"etcd": {"external": {}}}}}),
    &["apiserver-etcd-client", "etcd", "proxy", "sa"],
)]
#[case::rke2("RKE2ControlPlane", json!({}), &["cca", "etcd", "peer-etcd", "token"])]
#[case::k3s("KThreesControlPlane", json!({}), &["cca", "etcd", "token"])]
#[case::k0s_with_a_tunnel(
    "K0sControlPlane",
    json!({"k0sConfigSpec": {"tunneling": {"enabled": true}}}),
    &["etcd", "frp-token", "proxy", "sa"],
)]
#[case::k0smotron("K0smotronControlPlane", json!({}), &["etcd", "proxy", "sa"])]
#[case::k0smotron_with_refs(
    "K0smotronControlPlane",
    json!({"certificateRefs": [{"name": "shop-ca"}, {"name": "shop-own"}]}),
    &["own"],
)]
#[case::k0smotron_hosted_elsewhere(
    "K0smotronControlPlane",
    json!({"remoteHostCluster": {"kubeconfigRef": {"name": "a"}}}),
    &[],
)]
#[case::talos("TalosControlPlane", json!({}), &["talos"])]
#[case::talos_with_its_own_config(
    "TalosControlPlane",
    json!({"controlPlaneConfig": {"controlplane": {"generateType": "none"}}}),
    &["talosconfig"],
)]
#[case::kamaji("KamajiControlPlane", json!({}), &["sa-certificate"])]
#[case::kamaji_hosted_elsewhere("KamajiControlPlane", json!({"deployment": {"externalClusterReference": {}}}), &[])]
#[case::unknown("NewControlPlane", json!({}), &[])]
fn the_secrets_besides_the_ca(#[case] kind: &str, #[case] spec: Value, #[case] purposes: &[&str]) {
    let mut backup = Backup::bent(|b| _ = b.use_control_plane(kind, &["ca"]));
    for (key, value) in spec.as_object().unwrap().iter() {
        backup.find(kind, "shop")["spec"][key] = value.clone();
    }
    let missing = backup
        .problems()
        .into_iter()
        .filter(|problem| problem.blocks())
        .map(|problem| (problem.check, problem.subject.name));
    assert_eq!(
        missing.collect::<Vec<_>>(),
        purposes
            .iter()
            .map(|purpose| ("missing-secret", format!("shop-{purpose}")))
            .collect::<Vec<_>>()
    );
}

fn consumer() -> Value {
    json!({"apiVersion": INFRA, "kind": "AWSMachine", "name": "shop-1"})
}

/// In place of a worker's infrastructure machine.
pub fn machine<'a>(
    backup: &'a mut Backup,
    api_version: &str,
    kind: &str,
    spec: Value,
) -> &'a mut Value {
    backup.remove("AWSMachine shop-1").set(
        "Machine shop-1",
        "spec/infrastructureRef",
        json!({"apiVersion": api_version, "kind": kind, "name": "a"}),
    );
    backup.add_member(api_version, kind, "a", spec)
}

pub fn pooled<'a>(backup: &'a mut Backup, address: &str) -> &'a mut Value {
    machine(
        backup,
        INFRA,
        "RemoteMachine",
        json!({
            "pool": "p",
            "address": "192.0.2.1",
            "port": 22,
            "providerID": "remote-machine://192.0.2.1:22",
        }),
    );
    backup.add(
        INFRA,
        "PooledRemoteMachine",
        "other",
        json!({"pool": "p", "machine": {"address": "192.0.2.2"}}),
    );
    backup.add(
        INFRA,
        "PooledRemoteMachine",
        "entry",
        json!({"pool": "p", "machine": {"address": address}}),
    )
}

pub fn imaged(backup: &mut Backup) -> &mut Value {
    machine(
        backup,
        INFRA,
        "HCloudMachine",
        json!({"imageURL": "oci://a", "providerID": "hcloud://1"}),
    )
}

fn driven(backup: &mut Backup) -> &mut Value {
    machine(
        backup,
        "rke-machine.cattle.io/v1",
        "Amazonec2Machine",
        json!({"providerID": "a://b"}),
    )
}

fn long_bootstrap(backup: &mut Backup, secret: &str) {
    backup.add_member(RANCHER, "RKEBootstrap", &"b".repeat(60), json!({}));
    backup.add("v1", "Secret", secret, Value::Null);
}

fn rancher(backup: &mut Backup, spec: Value) -> &mut Value {
    backup.remove("KubeadmControlPlane").set(
        "Cluster",
        "spec/controlPlaneRef",
        json!({"apiVersion": RANCHER, "kind": "RKEControlPlane", "name": "shop"}),
    );
    backup.add("v1", "Secret", "shop-rke-state", Value::Null);
    backup.add_member(RANCHER, "RKEControlPlane", "shop", spec)
}

#[rstest]
#[case::pool_entry_is_certain(
    |b: &mut Backup| _ = pooled(b, "192.0.2.1"),
    &["Warning lost-status RemoteMachine a: resume writes"],
)]
#[case::no_entry_matches(
    |b: &mut Backup| _ = pooled(b, "192.0.2.9"),
    &["Blocker lost-status RemoteMachine a"],
)]
#[case::entry_is_anothers(
    |b: &mut Backup| pooled(b, "192.0.2.1")["status"] = json!({"machineRef": {"name": "b"}}),
    &["Blocker lost-status RemoteMachine a"],
)]
#[case::entry_has_its_status(
    |b: &mut Backup| pooled(b, "192.0.2.1")["status"] = json!({"machineRef": {"name": "a"}}),
    &[],
)]
#[case::remote_machine_of_no_pool(
    |b: &mut Backup| _ = machine(b, INFRA, "RemoteMachine", json!({"providerID": "a://b"})),
    &["Warning lost-status RemoteMachine a"],
)]
#[case::image_url(
    |b: &mut Backup| _ = imaged(b),
    &["Warning lost-status HCloudMachine a: resume writes"],
)]
#[case::boot_state_is_there(
    |b: &mut Backup| imaged(b)["status"] = json!({"bootState": "Initializing"}),
    &[],
)]
#[case::hetzner_host(
    |b: &mut Backup| {
        _ = b.add(
            INFRA,
            "HetznerBareMetalHost",
            "a",
            json!({"consumerRef": consumer()}),
        )
    },
    &["Blocker lost-status HetznerBareMetalHost a"],
)]
#[case::hetzner_host_in_v1beta1(
    |b: &mut Backup| {
        _ = b.add(
            INFRA,
            "HetznerBareMetalHost",
            "a",
            json!({"consumerRef": consumer(), "status": {"provisioningState": "provisioned"}}),
        )
    },
    &[],
)]
#[case::metal3_host(
    |b: &mut Backup| {
        _ = b.add(
            "metal3.io/v1alpha1",
            "BareMetalHost",
            "a",
            json!({"consumerRef": consumer()}),
        )
    },
    &["Blocker host-status BareMetalHost a"],
)]
#[case::provisioned_externally(
    |b: &mut Backup| {
        _ = b.add(
            "metal3.io/v1alpha1",
            "BareMetalHost",
            "a",
            json!({"consumerRef": consumer(), "externallyProvisioned": true}),
        )
    },
    &[],
)]
#[case::driver(
    |b: &mut Backup| _ = driven(b),
    &[
        "Blocker lost-status Amazonec2Machine a",
        "Blocker missing-secret Secret a-machine-state",
    ],
)]
#[case::driver_is_ready(
    |b: &mut Backup| {
        driven(b)["status"] = json!({"conditions": [{"type": "Ready"}]});
        b.add("v1", "Secret", "a-machine-state", Value::Null);
    },
    &[],
)]
#[case::shortened_name(
    |b: &mut Backup| long_bootstrap(b, &format!("{}-1a2b3", "b".repeat(57))),
    &[],
)]
#[case::etcd_restore(
    |b: &mut Backup| _ = rancher(b, json!({"etcdSnapshotRestore": {"name": "old"}})),
    &["Blocker lost-status RKEControlPlane shop: restored over the live etcd"],
)]
#[case::etcd_restore_was_done(
    |b: &mut Backup| {
        rancher(b, json!({"etcdSnapshotRestore": {"name": "old"}}))["status"] =
            json!({"etcdSnapshotRestore": {}})
    },
    &[],
)]
#[case::rancher_state(
    |b: &mut Backup| {
        rancher(b, json!({}));
        b.remove("Secret shop-rke-state");
    },
    &["Blocker missing-secret Secret shop-rke-state"],
)]
#[case::k3s_never_adopts(
    |b: &mut Backup| {
        _ = b.use_control_plane("KThreesControlPlane", &["ca", "cca", "etcd", "token"])
    },
    &["Warning ownerless KThreesControlPlane shop"],
)]
#[case::sidero(
    |b: &mut Backup| _ = machine(b, INFRA, "MetalMachine", json!({})),
    &["Risk unpausable Cluster shop: MetalMachine"],
)]
fn state_that_a_restore_loses(#[case] bend: Bend, #[case] expected: &[&str]) {
    assert_problems(&Backup::bent(bend).problems(), expected);
}
