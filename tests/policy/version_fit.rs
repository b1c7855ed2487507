//! The `version-fit` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn at(kind: &str, minor: u32) -> Value {
    let template = json!({"infrastructureRef": {"kind": "DockerMachineTemplate", "name": "a"}});
    let spec = json!({"version": format!("v1.{minor}.2+a"), "machineTemplate": template});
    object(CONTROL_PLANE, kind, spec)
}

#[rstest]
#[case::next("RKE2ControlPlane", 32, None, 33, None)]
#[case::skip("RKE2ControlPlane", 32, None, 34, Some("go to 1.33 first"))]
#[case::unknown_kind("OtherControlPlane", 32, None, 34, Some("go to 1.33 first"))]
#[case::its_webhook_refuses("KubeadmControlPlane", 32, None, 34, None)]
#[case::back("KubeadmControlPlane", 33, None, 32, Some("stay on 1.33"))]
#[case::stuck_upgrade_taken_back("KubeadmControlPlane", 33, Some("v1.32.2"), 32, None)]
#[case::stuck_upgrade_passed("KubeadmControlPlane", 33, Some("v1.32.2"), 34, Some("1.32 to 1.34"))]
#[case::no_change("RKE2ControlPlane", 34, Some("v1.32.2"), 34, None)]
#[crate::test]
fn a_control_plane_goes_up_one_minor_version_at_a_time(
    #[case] kind: &str,
    #[case] from: u32,
    #[case] running: Option<&str>,
    #[case] to: u32,
    #[case] finding: Option<&str>,
) {
    let old = with(at(kind, from), "status.version", json!(running));
    let verdict = update(&old, &at(kind, to)).send();
    match finding {
        Some(words) => verdict.assert_warned("spec.version: ", words),
        None => verdict.assert_silent(),
    }
}

#[crate::test]
fn a_rollout_does_not_hide_it() {
    let [old, new] = [32, 34].map(|minor| protected(at("RKE2ControlPlane", minor)));
    let warnings = update(&old, &new).send().warnings.concat();
    assert!(
        warnings.contains("[rollout]") && warnings.contains("[version-fit]"),
        "{warnings}"
    );
}
