//! Seeded property tests. A failure prints its seed.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::*;

const MODE: &str = "capi-guard/restore-mode";
const HELD: &str = "capi-guard/held";
const PAUSED_SPEC: &str = "capi-guard/paused-spec";
const PAUSED: &str = "cluster.x-k8s.io/paused";

const KINDS: [(&str, &str); 8] = [
    (CORE, "Cluster"),
    (CORE, "ClusterClass"),
    (CORE, "Machine"),
    (CORE, "MachineDeployment"),
    (CORE, "MachinePool"),
    (INFRA, "HetznerBareMetalMachine"),
    (INFRA, "AWSCluster"),
    (
        "controlplane.cluster.x-k8s.io/v1beta1",
        "KubeadmControlPlane",
    ),
];

/// Keys and values that the rules look for, so that random JSON reaches them.
const WORDS: &str = "request object oldObject settings metadata labels annotations spec paused \
    providerID providerIDList infrastructureRef infrastructure controlPlane ref templateRef \
    workers machineDeployments class template selector matchLabels machineTemplate \
    kubeadmConfigSpec kind name apiVersion true false on-create capi-guard capi-guard/held \
    capi-guard/restore-mode cluster.x-k8s.io/paused cluster.x-k8s.io/cluster-name \
    cluster.x-k8s.io/managed-by hcloud://bm-7 aws://a/i-1 AWSMachineTemplate é\u{0}\"\\😀";

fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

fn any_json(rng: &mut Rng, depth: u8) -> Value {
    let words: Vec<&str> = WORDS.split(' ').collect();
    match rng.u8(..if depth == 0 { 6 } else { 14 }) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!(rng.i64(..)),
        3..=5 => json!(pick(rng, &words)),
        6 => (0..rng.usize(..4))
            .map(|_| any_json(rng, depth - 1))
            .collect(),
        _ => (0..rng.usize(..7))
            .map(|_| (pick(rng, &words), any_json(rng, depth - 1)))
            .collect(),
    }
}

fn any_request(rng: &mut Rng) -> Request {
    let (api_version, kind) = pick(rng, &KINDS);
    let any_object = |rng: &mut Rng| {
        let mut object = object(api_version, kind, any_json(rng, 3));
        object["metadata"]["labels"] = any_json(rng, 1);
        object["metadata"]["annotations"] = any_json(rng, 1);
        object
    };
    let old = any_object(rng);
    let new = any_object(rng);
    let request = match rng.u8(..5) {
        0 => delete(&old),
        1 | 2 => create(&new),
        _ => update(&old, &new),
    };
    let request = request.settings(json!({"providerID": {"hetznerBareMetal": "hrobot"}}));
    if rng.bool() {
        request.by_velero()
    } else {
        request
    }
}

/// Runs a property for each seed, naming the seed of a failure.
fn for_seeds(count: u64, property: impl Fn(&mut Rng, &str)) {
    for seed in 0..count {
        property(&mut Rng::with_seed(seed), &format!("seed {seed}"));
    }
}

#[crate::test]
fn any_json_gets_a_bounded_printable_answer() {
    for_seeds(1500, |rng, seed| {
        let payload = if rng.u8(..4) == 0 {
            any_json(rng, 4)
        } else {
            any_request(rng).0
        };
        let verdict = send(payload.to_string().as_bytes());
        assert_eq!(verdict.accepted, verdict.message.is_empty(), "{seed}");
        assert!(
            verdict.message.len() < 4096
                && verdict.warnings.iter().all(|warning| warning.len() <= 256),
            "{seed}"
        );
        assert!(
            !(verdict.message + &verdict.warnings.concat()).contains(char::is_control),
            "{seed}"
        );
    });
}

/// The object without the fields that the design lets a patch touch.
fn outside_the_design(object: &Value) -> Value {
    let touchable = [
        "/metadata/labels/capi-guard~1held",
        "/metadata/labels/capi-guard~1paused-spec",
        "/metadata/annotations/cluster.x-k8s.io~1paused",
        if object["kind"] == "Cluster" {
            "/spec/paused"
        } else {
            "/none"
        },
        if object["kind"] == "HetznerBareMetalMachine" {
            "/spec/providerID"
        } else {
            "/none"
        },
    ];
    let mut rest = touchable.into_iter().fold(object.clone(), without);
    for parent in ["/metadata/labels", "/metadata/annotations", "/spec"] {
        if rest
            .pointer(parent)
            .is_some_and(|value| value.is_null() || *value == json!({}))
        {
            rest = without(rest, parent);
        }
    }
    rest
}

#[crate::test]
fn a_patch_touches_only_the_designs_fields() {
    let patched = std::cell::Cell::new(0);
    for_seeds(1500, |rng, seed| {
        let request = any_request(rng);
        if let Some(mutated) = request.send().mutated_object {
            patched.set(patched.get() + 1);
            assert_eq!(
                outside_the_design(&mutated),
                outside_the_design(&request.0["request"]["object"]),
                "{seed}"
            );
        }
    });
    assert!(
        patched.get() > 300,
        "only {} requests were patched",
        patched.get()
    );
}

#[crate::test]
fn an_update_that_changes_nothing_is_never_denied() {
    for_seeds(1000, |rng, seed| {
        let (api_version, kind) = pick(rng, &KINDS);
        let object = object(api_version, kind, any_json(rng, 3));
        assert_eq!(
            update(&object, &object).send(),
            Verdict {
                accepted: true,
                ..Verdict::default()
            },
            "{seed}"
        );
    });
}

/// The same JSON with its keys shuffled and some characters escaped.
fn respelled(value: &Value, rng: &mut Rng) -> String {
    let string = |text: &str, rng: &mut Rng| {
        let spell = |unit: u16| match char::from_u32(unit.into()) {
            Some('/') if rng.bool() => "\\/".to_owned(),
            Some(plain @ ('#'..='[' | 'a'..='z')) if rng.u8(..4) > 0 => plain.to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        format!("\"{}\"", text.encode_utf16().map(spell).collect::<String>())
    };
    match value {
        Value::String(text) => string(text, rng),
        Value::Array(items) => {
            format!(
                "[ {} ]",
                items
                    .iter()
                    .map(|item| respelled(item, rng))
                    .collect::<Vec<_>>()
                    .join(" , ")
            )
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members
                .iter()
                .map(|(key, value)| format!("{} : {}", string(key, rng), respelled(value, rng)))
                .collect();
            rng.shuffle(&mut members);
            format!("{{\n{}\n}}", members.join(","))
        }
        other => other.to_string(),
    }
}

#[crate::test]
fn key_order_and_escapes_never_change_a_verdict() {
    for_seeds(1000, |rng, seed| {
        let request = any_request(rng);
        assert_eq!(
            send(respelled(&request.0, rng).as_bytes()),
            request.send(),
            "{seed}"
        );
    });
}

fn any_write(current: &Value, original: &Value, rng: &mut Rng) -> Request {
    let mut next = current.clone();
    for _ in 0..rng.usize(1..4) {
        next = match rng.u8(..8) {
            0 => original.clone(),
            1 => without(
                next,
                pick(
                    rng,
                    &["/metadata/labels", "/metadata/annotations", "/spec/paused"],
                ),
            ),
            2 => labelled(next, HELD, pick(rng, &["", "False", "no", "true"])),
            3 => labelled(next, MODE, pick(rng, &["", "false", "on-create", "true"])),
            4 => labelled(next, PAUSED_SPEC, "false"),
            5 => annotated(next, PAUSED, pick(rng, &["", "false", "theirs"])),
            6 => {
                next["spec"]["paused"] = json!(false);
                next
            }
            _ => {
                next["metadata"]["finalizers"] = json!(["controller"]);
                next
            }
        };
    }
    let request = update(current, &next);
    if rng.bool() {
        request.by_velero()
    } else {
        request
    }
}

#[crate::test]
fn a_held_object_stays_paused_through_any_writes_until_its_release() {
    for_seeds(200, |rng, seed| {
        let kind = pick(rng, &["Cluster", "MachineSet"]);
        let original = object(CORE, kind, json!({"x": 1}));
        let mut current = create(&original).by_velero().stored();
        for _ in 0..12 {
            current = any_write(&current, &original, rng).stored();
            assert_eq!(current["metadata"]["labels"][HELD], "true", "{seed}");
            assert!(
                current["metadata"]["annotations"][PAUSED].is_string(),
                "{seed}"
            );
            assert!(
                kind != "Cluster" || current["spec"]["paused"] == true,
                "{seed}"
            );
        }
        let asked = labelled(labelled(current.clone(), MODE, "false"), HELD, "false");
        let released = update(&current, &asked).stored();
        assert_eq!(released["metadata"]["labels"][HELD], Value::Null, "{seed}");
        assert_ne!(
            released["metadata"]["annotations"][PAUSED], "capi-guard",
            "{seed}"
        );
        assert_ne!(released["spec"]["paused"], true, "{seed}");
    });
}

#[crate::test]
fn release_undoes_hold_and_leaves_others_pauses() {
    for_seeds(500, |rng, seed| {
        let (api_version, kind) = pick(rng, &KINDS);
        let mut spec = Map::from_iter([("other".to_owned(), any_json(rng, 3))]);
        spec.extend(rng.bool().then(|| ("paused".to_owned(), json!(true))));
        let mut original = object(api_version, kind, spec.into());
        if rng.bool() {
            original = annotated(original, PAUSED, pick(rng, &["", "true", "false"]));
        }
        let held = create(&original).by_velero().stored();
        assert_eq!(
            update(&held, &labelled(held.clone(), HELD, "false")).stored(),
            original,
            "{seed}"
        );
    });
}
