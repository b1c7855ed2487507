//! The checks that need the workload cluster, or the keys to it.

use capi_guard::internal::kubernetes::SECRET;
use capi_guard::internal::providers::Content;
use rcgen::{BasicConstraints, CertificateParams, IsCa};
use rstest::rstest;
use serde_json::{Value, json};

use super::support::*;
use crate::graph::Key;
use crate::graph::workload::{Unreachable, Workload};
use crate::pki::{Flaw, KeyPair};

fn control_plane_node(backup: &mut Backup) -> &mut Value {
    let node = backup.add_node(7);
    node["metadata"]["labels"]["node-role.kubernetes.io/control-plane"] = json!("");
    node
}

fn pool_node(backup: &mut Backup) {
    backup.add_node(7)["metadata"]["annotations"] = json!({
        "cluster.x-k8s.io/owner-kind": "MachinePool",
        "cluster.x-k8s.io/owner-name": "spot",
    });
}

fn booting(backup: &mut Backup) {
    backup
        .set("Machine shop-0", "spec/providerID", Value::Null)
        .nodes[0]["metadata"]["annotations"]
        .take();
}

#[rstest]
#[case::newer_worker(
    |b: &mut Backup| _ = b.add_node(7),
    &["Blocker stale-backup Cluster shop: Node shop-7"],
)]
#[case::newer_control_plane(
    |b: &mut Backup| _ = control_plane_node(b),
    &[
        "Blocker node-without-machine Cluster shop: etcd member",
        "Blocker stale-backup Cluster shop",
    ],
)]
#[case::joined_by_hand(
    |b: &mut Backup| _ = b.add_node(7)["metadata"]["annotations"].take(),
    &["Warning node-without-machine Cluster shop"],
)]
#[case::in_a_running_cluster(
    |b: &mut Backup| _ = b.release("*").add_node(7),
    &["Warning node-without-machine Cluster shop"],
)]
#[case::of_a_lost_pool(pool_node, &["Blocker stale-backup Cluster shop"])]
#[case::of_a_pool_that_grew(
    |b: &mut Backup| {
        pool_node(b);
        b.add_member(CORE, "MachinePool", "spot", json!({}));
    },
    &["Warning node-without-machine Cluster shop"],
)]
#[case::id_yet_to_be_copied(booting, &[])]
#[case::id_yet_to_be_set(
    |b: &mut Backup| {
        booting(b);
        b.set("AWSMachine shop-0", "spec/providerID", Value::Null);
    },
    &["Warning machine-without-node Machine shop-0"],
)]
#[case::gone(|b: &mut Backup| _ = b.nodes.pop(), &["Warning machine-without-node Machine shop-2"])]
#[case::misspelled(
    |b: &mut Backup| b.nodes[1]["spec"]["providerID"] = json!("aws:////i-0001"),
    &["Warning id-spelling Machine shop-1"],
)]
#[case::no_id(
    |b: &mut Backup| b.add_node(7)["spec"] = json!({}),
    &["Warning node-without-id Cluster shop"],
)]
fn nodes_against_machines(#[case] bend: Bend, #[case] expected: &[&str]) {
    assert_problems(&Backup::bent(bend).problems(), expected);
}

#[rstest]
#[case::held("", Some(Unreachable::NoAnswer), &["Risk unreachable Cluster shop: is unreachable"])]
#[case::no_way_in("", None, &["Risk unreachable Cluster shop: no kubeconfig Secret"])]
#[case::only_the_cluster_runs(
    "Cluster shop",
    Some(Unreachable::NoAnswer),
    &["Risk unreachable Cluster shop"],
)]
#[case::running("*", Some(Unreachable::NoAnswer), &["Warning unreachable Cluster shop"])]
#[case::running_with_no_way_in("*", None, &[])]
fn nodes_that_cannot_be_compared(
    #[case] running: &str,
    #[case] cause: Option<Unreachable>,
    #[case] expected: &[&str],
) {
    let backup = Backup::bent(|b| _ = b.release(running));
    assert_problems(
        &backup.problems_in(
            &backup.graph(),
            &Workload {
                nodes: cause.map(Err),
                ..Workload::default()
            },
        ),
        expected,
    );
}

fn authority() -> (KeyPair, String) {
    let mut request = CertificateParams::default();
    let key = rcgen::KeyPair::generate().unwrap();
    request.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = request.self_signed(&key).unwrap().pem().into_bytes();
    (
        KeyPair {
            certificate,
            key: Some(key.serialize_pem().into_bytes()),
        },
        key.public_key_pem(),
    )
}

#[test]
fn certificates_against_their_keys_and_the_cluster() {
    let (own, public_key) = authority();
    let (other, _) = authority();
    let bundle = [&other.certificate[..], &own.certificate].concat();
    let with = |certificate: &[u8], key: Option<&[u8]>| {
        let mut values = json!({"tls.crt": str::from_utf8(certificate).unwrap()});
        if let Some(key) = key {
            values["tls.key"] = json!(str::from_utf8(key).unwrap());
        }
        KeyPair::from_secret(&secret_data(&values), Content::KeyPair)
    };
    let whole_key = String::from_utf8(own.key.clone().unwrap()).unwrap();
    let mut lines: Vec<&str> = whole_key.lines().collect();
    lines.remove(2);
    let without_a_line = lines.join("\n");
    let broken = |key: &str, expected| {
        (
            with(&own.certificate, Some(key.as_bytes())),
            &own.certificate,
            false,
            Some(expected),
        )
    };
    let cases = [
        broken(
            "",
            "Blocker wrong-certificate Secret shop-ca: its tls.key is empty",
        ),
        broken(
            &whole_key[..100],
            "Blocker wrong-certificate Secret shop-ca: cut short",
        ),
        broken(
            &without_a_line,
            "Blocker wrong-certificate Secret shop-ca: cut short",
        ),
        broken(
            "ENC[AES256_GCM]",
            "Risk wrong-certificate Secret shop-ca: SOPS",
        ),
        (Ok(own.clone()), &own.certificate, false, None),
        (
            with(&bundle, own.key.as_deref()),
            &own.certificate,
            false,
            None,
        ),
        (with(&own.certificate, None), &bundle, false, None),
        (
            with(public_key.as_bytes(), own.key.as_deref()),
            &Vec::new(),
            false,
            None,
        ),
        (
            with(&own.certificate, other.key.as_deref()),
            &own.certificate,
            false,
            Some("Blocker wrong-certificate Secret shop-ca: does not fit"),
        ),
        (
            Ok(other.clone()),
            &own.certificate,
            false,
            Some("Blocker wrong-certificate Secret shop-ca: is not the CA"),
        ),
        (
            Ok(other.clone()),
            &Vec::new(),
            true,
            Some("Blocker wrong-certificate Secret shop-ca: is not the CA"),
        ),
        (
            with(b"ENC[AES256_GCM]", None),
            &own.certificate,
            false,
            Some("Risk wrong-certificate Secret shop-ca"),
        ),
        (
            Err(Flaw::NotFetched),
            &own.certificate,
            false,
            Some("Risk wrong-certificate Secret shop-ca"),
        ),
    ];
    let backup = Backup::bent(|_| {});
    let secret = Key::new(SECRET, "prod", "shop-ca");
    for (pair, trusted, has_another_authority, expected) in cases {
        let key_pairs = [(secret.clone(), pair)].into();
        let trusted = [(secret.clone(), trusted.clone())].into();
        let workload = Workload {
            key_pairs,
            trusted,
            has_another_authority,
            ..backup.workload()
        };
        assert_problems(
            &backup.problems_in(&backup.graph(), &workload),
            expected.as_slice(),
        );
    }
}

#[test]
fn an_issued_certificate_is_short_lived_and_needs_the_authoritys_own_key() {
    let (own, _) = authority();
    let (other, _) = authority();
    let issued = own.issue_client().unwrap();
    assert_eq!(issued.fits(), Some(true));
    let pem = x509_parser::pem::parse_x509_pem(&issued.certificate)
        .unwrap()
        .1;
    let validity = pem.parse_x509().unwrap().validity().clone();
    assert!(
        validity.is_valid()
            && validity.not_after.timestamp() - validity.not_before.timestamp() <= 601
    );
    assert!(
        KeyPair {
            key: None,
            ..own.clone()
        }
        .issue_client()
        .is_none()
            && KeyPair {
                key: other.key,
                ..own
            }
            .issue_client()
            .is_none()
    );
}
