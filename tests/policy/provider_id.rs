//! The `provider-id` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const UUID: &str = "0b1c2d3e-4f50-6172-8394-A5B6C7D8E9F0";

fn machine(kind: &str, id: &str) -> Value {
    object(INFRA, kind, json!({"providerID": id.replace("UUID", UUID)}))
}

fn pool(ids: Value) -> Value {
    object(INFRA, "AWSMachinePool", json!({"providerIDList": ids}))
}

#[rstest]
#[case::unset("AWSMachine", "")]
#[case::aws("AWSMachine", "aws:///eu-west-1a/i-0abc")]
#[case::pools_own_id(
    "AWSMachinePool",
    "arn:aws-cn:autoscaling:cn-north-1:1:autoScalingGroup:UUID:autoScalingGroupName/a"
)]
#[case::azure_in_lower_case(
    "AzureMachine",
    "azure:///subscriptions/s/resourcegroups/g/providers/microsoft.compute/virtualmachines/a"
)]
#[case::no_region("OpenStackMachine", "openstack:///UUID")]
#[case::upper_case_uuid("VSphereMachine", "vsphere://UUID")]
#[case::nutanix_placeholder("NutanixMachine", "nutanix://vm-uuid")]
#[case::vcd("VCDMachine", "vmware-cloud-director://urn:vcloud:vm:UUID")]
#[case::power_vs("IBMPowerVSMachine", "ibmpowervs://osa/osa21/UUID/UUID")]
#[case::carries_any_id("Metal3Machine", "my-dc://rack/7")]
#[case::unknown_kind_with_node_form("NewMachine", "aws:////i-0abc")]
#[case::unknown_kind_with_ocid("NewMachine", "ocid1.instance.oc1.a")]
#[case::template("AWSMachineTemplate", "anything")]
#[crate::test]
fn a_form_that_the_provider_writes_passes(#[case] kind: &str, #[case] id: &str) {
    create(&machine(kind, id)).send().assert_silent();
}

#[rstest]
#[case::slash_too_few(
    "AWSMachine",
    "aws://eu-west-1a/i-0abc",
    "use \"aws:///eu-west-1a/i-0abc\" (the form is aws:///<zone>/i-<hex>)"
)]
#[case::slash_too_many("LinodeMachine", "linode:///7", "use \"linode://7\"")]
#[case::region_left_out("OpenStackMachine", "openstack://UUID", "use \"openstack:///0b1c")]
#[case::trailing_newline(
    "DOMachine",
    "digitalocean://7\n",
    "\"digitalocean://7\\n\" has white space"
)]
#[case::escape_sequence(
    "NewMachine",
    "x://\u{1b}[2J",
    "\"x://\\u{1b}[2J\" has white space or a control character"
)]
#[case::another_providers_form("AWSMachine", "hcloud://7", "is not a form that AWSMachine writes")]
#[case::past_int64(
    "HCloudMachine",
    "hcloud://9223372036854775808",
    "use the form hcloud://<number>"
)]
#[case::signed_number("HCloudMachine", "hcloud://+7", "use the form hcloud://<number>")]
#[case::both_forms_are_shown(
    "HetznerBareMetalMachine",
    "hcloud://7",
    "hcloud://bm-<number> or hrobot://<number>"
)]
#[case::unexpanded_template(
    "TinkerbellMachine",
    "tinkerbell://a/{{name}}",
    "tinkerbell://<namespace>/<hardware>"
)]
#[case::unknown_kind_known_scheme(
    "NewMachine",
    "gce://a/b",
    "gce://<project>/<zone>/<name>, or add NewMachine to providerID.exemptKinds"
)]
#[case::scheme_alone("NewMachine", "new://", "is not in a known form")]
#[crate::test]
fn another_form_is_denied(#[case] kind: &str, #[case] id: &str, #[case] reason: &str) {
    create(&machine(kind, id))
        .send()
        .assert_denied("spec.providerID", reason);
}

#[crate::test]
fn the_limit_is_512_characters() {
    create(&machine("NewMachine", &format!("x://{}", "é".repeat(508))))
        .send()
        .assert_silent();
    let too_long = machine("NewMachine", &format!("x://{}", "a".repeat(509)));
    create(&too_long)
        .send()
        .assert_denied("spec.providerID", "longer than 512");
}

#[rstest]
#[case::v1beta1(json!({"apiVersion": INFRA, "kind": "HCloudMachine"}))]
#[case::v1beta2(json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "HCloudMachine"}))]
#[crate::test]
fn core_kinds_are_judged_by_their_infrastructure(#[case] reference: Value) {
    let machine = object(
        CORE,
        "Machine",
        json!({"providerID": "hrobot://7", "infrastructureRef": reference}),
    );
    create(&machine)
        .send()
        .assert_denied("spec.providerID", "that HCloudMachine writes");
    create(&machine)
        .settings(json!({"providerID": {"exemptKinds": ["HCloudMachine"]}}))
        .send()
        .assert_silent();

    let spec = json!({
        "providerIDList": ["hcloud://1", "hrobot://7"],
        "template": {"spec": {"infrastructureRef": reference}},
    });
    create(&object(CORE, "MachinePool", spec))
        .send()
        .assert_denied("spec.providerIDList[1]", "that HCloudMachine writes");
}

#[rstest]
#[case::number(object(INFRA, "AWSMachine", json!({"providerID": 7})), "spec.providerID")]
#[case::list_is_a_string(pool(json!("aws:///a/i-1")), "spec.providerIDList")]
#[case::entry_is_a_list(pool(json!([null, "", []])), "spec.providerIDList[2]")]
#[crate::test]
fn a_wrong_type_is_a_finding(#[case] object: Value, #[case] path: &str) {
    create(&object).send().assert_denied(path, "cannot be read");
    update(&object, &object).send().assert_silent();
}

#[crate::test]
fn only_new_entries_of_a_list_are_judged() {
    let old = pool(json!(["old-and-bad", "aws:///a/i-1"]));
    update(&old, &pool(json!(["aws:///a/i-2", "old-and-bad"])))
        .send()
        .assert_silent();
    let verdict = update(&old, &pool(json!(["old-and-bad", "new-and-bad"]))).send();
    verdict.assert_denied("spec.providerIDList[1]", "new-and-bad");
    assert!(!verdict.message.contains("old-and-bad"));
}

#[crate::test]
fn schemes_limit_what_is_allowed() {
    let only = json!({"providerID": {"schemes": ["hrobot", "oci"]}});
    create(&machine("OCIMachine", "ocid1.instance.a"))
        .settings(only.clone())
        .send()
        .assert_silent();
    create(&machine("HCloudMachine", "hcloud://7"))
        .settings(only)
        .send()
        .assert_denied("spec.providerID", "use one of hrobot, oci");
}

#[rstest]
#[case::deny("deny")]
#[case::warn("warn")]
#[crate::test]
fn ten_thousand_bad_ids_get_a_short_answer(#[case] action: &str) {
    let ids: Vec<String> = (0..10_000)
        .map(|n| format!("{n}{}", "\u{1}".repeat(100)))
        .collect();
    let request = create(&pool(json!(ids))).settings(json!({"rules": {"provider-id": action}}));
    let response =
        String::from_utf8(capi_guard::validate(request.0.to_string().as_bytes())).unwrap();
    assert!(
        response.len() < 4096 && response.contains("and 999"),
        "{response}"
    );
    assert!(
        request
            .send()
            .warnings
            .iter()
            .all(|warning| warning.len() <= 256)
    );
}

fn rewriting_to(form: &str) -> Value {
    json!({"providerID": {"hetznerBareMetal": form}})
}

fn bare_metal(id: &str) -> Value {
    machine("HetznerBareMetalMachine", id)
}

#[rstest]
#[case::to_hrobot("hrobot", "hcloud://bm-7", "hrobot://7")]
#[case::to_hcloud("hcloud-bm", "hrobot://7", "hcloud://bm-7")]
#[crate::test]
fn hetzner_ids_are_rewritten_when_first_set(
    #[case] form: &str,
    #[case] written: &str,
    #[case] stored: &str,
) {
    let request = update(
        &without(bare_metal(""), "/spec/providerID"),
        &bare_metal(written),
    )
    .settings(rewriting_to(form));
    request
        .send()
        .assert_warned("spec.providerID: rewritten", stored);
    assert_eq!(request.stored(), bare_metal(stored));
}

#[crate::test]
fn the_rewritten_id_is_the_one_judged() {
    let settings = json!({"providerID": {"hetznerBareMetal": "hrobot", "schemes": ["hrobot"]}});
    assert_eq!(
        update(&bare_metal(""), &bare_metal("hcloud://bm-7"))
            .settings(settings)
            .stored(),
        bare_metal("hrobot://7")
    );
}

#[rstest]
#[case::on_create(create(&bare_metal("hcloud://bm-7")))]
#[case::later(update(&bare_metal("hcloud://bm-7"), &bare_metal("hcloud://bm-7")))]
#[case::already_right(update(&bare_metal(""), &bare_metal("hrobot://7")))]
#[case::another_kind(update(&machine("NewMachine", ""), &machine("NewMachine", "hcloud://bm-7")))]
#[crate::test]
fn hetzner_ids_are_otherwise_left_alone(#[case] request: Request) {
    request
        .settings(rewriting_to("hrobot"))
        .send()
        .assert_silent();
}

#[crate::test]
fn a_restore_tools_id_is_never_rewritten() {
    let request = update(&bare_metal(""), &bare_metal("hcloud://bm-7"))
        .settings(rewriting_to("hrobot"))
        .by_velero();
    assert_eq!(request.stored()["spec"]["providerID"], "hcloud://bm-7");
}

#[rstest]
#[case("rke.cattle.io/v1", "CustomMachine")]
#[case("rke-machine.cattle.io/v1", "Amazonec2Machine")]
#[case(INFRA, "HarvesterMachine")]
#[case(INFRA, "RemoteMachine")]
#[case(INFRA, "Metal3Machine")]
#[crate::test]
fn a_kind_that_carries_any_id_is_judged_on_length_and_characters(
    #[case] api_version: &str,
    #[case] kind: &str,
) {
    let reference = json!({"apiVersion": api_version, "kind": kind, "name": "a"});
    for (id, passes) in [
        ("cn-hangzhou.i-bp1a2b", true),
        ("metal3://node-0", true),
        ("aws://a/b", true),
        ("a b", false),
        (&"a".repeat(513), false),
    ] {
        for holder in [
            object(api_version, kind, json!({"providerID": id})),
            object(
                CORE,
                "Machine",
                json!({"providerID": id, "infrastructureRef": reference}),
            ),
        ] {
            let verdict = create(&holder).send();
            assert!(
                verdict.accepted == passes && verdict.warnings.is_empty(),
                "{id}: {verdict:?}"
            );
        }
    }
}

#[crate::test]
fn on_an_unknown_kind_an_id_with_no_scheme_is_only_a_warning() {
    let machine = object(
        INFRA,
        "RackMachine",
        json!({"providerID": "cn-hangzhou.i-bp1a2b"}),
    );
    create(&machine)
        .send()
        .assert_warned("spec.providerID", "has no scheme");
    create(&machine)
        .settings(json!({"providerID": {"schemes": ["rack"]}}))
        .send()
        .assert_denied("spec.providerID", "providerID.schemes");

    let mut ids = vec!["bare"; 30];
    ids.push("a b");
    let verdict = create(&object(
        INFRA,
        "RackMachinePool",
        json!({"providerIDList": ids}),
    ))
    .send();
    verdict.assert_denied("spec.providerIDList[30]", "white space");
    assert!(
        !verdict.message.contains("more not shown")
            && verdict.warnings.last().unwrap() == "and 20 more not shown",
        "{verdict:?}"
    );
}
