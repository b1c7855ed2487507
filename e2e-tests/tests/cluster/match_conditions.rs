//! The API server's own CEL against the module: whatever is skipped, the module would have let
//! pass.

use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::cluster::{ADMIN, CONTROLLERS, VELERO, policies};
use capi_guard_e2e::host::{Policy, Verdict};
use capi_guard_e2e::module::Module;
use capi_guard_e2e::request;
use rstest::rstest;
use serde_json::{Value, json};

use crate::*;

const SUBJECTS: [(&str, &str); 13] = [
    (CORE, "Cluster"),
    (CORE, "ClusterClass"),
    (CORE, "MachineDeployment"),
    (CORE, "MachineSet"),
    (CORE, "Machine"),
    (CORE, "MachinePool"),
    (INFRA, "AWSCluster"),
    (INFRA, "AWSMachineTemplate"),
    (INFRA, "HetznerBareMetalMachine"),
    (CONTROL_PLANE, "KubeadmControlPlane"),
    (CONTROL_PLANE, "RKE2ControlPlane"),
    ("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfig"),
    ("metal3.io/v1beta1", "BareMetalHost"),
];

fn nested(path: &[&str], value: Value) -> Value {
    path.iter().rfold(value, |inner, key| json!({*key: inner}))
}

/// Merge patches for every field that a rule or a hold reads: good values, bad ones, and removal.
fn changes() -> Vec<Value> {
    let reference = |kind: &str| {
        json!({
            "apiGroup": "infrastructure.cluster.x-k8s.io",
            "kind": kind,
            "name": "a",
        })
    };
    let machines = || {
        vec![
            reference("AWSMachine"),
            reference("HetznerBareMetalMachine"),
        ]
    };
    let external = json!([{"name": "cloud-provider", "value": "external"}]);
    let texts = |values: &[&str]| values.iter().map(|value| json!(value)).collect::<Vec<_>>();
    let fields: [(&[&str], Vec<Value>); 34] = [
        (
            &["metadata", "labels", "capi-guard/protect"],
            texts(&["true", "true", "false"]),
        ),
        (
            &["metadata", "labels", "cluster.x-k8s.io/deployment-name"],
            texts(&["a"]),
        ),
        (
            &["metadata", "ownerReferences"],
            ["1", "2"]
                .map(
                    |uid| json!([{"apiVersion": CORE, "kind": "Cluster", "name": "a", "uid": uid}]),
                )
                .into(),
        ),
        (
            &["metadata", "annotations", "cluster.k8s.io/delete-machine"],
            texts(&["yes"]),
        ),
        (
            &[
                "metadata",
                "annotations",
                "cluster.x-k8s.io/replicas-managed-by",
            ],
            texts(&["a"]),
        ),
        (
            &["spec", "controlPlaneEndpoint", "host"],
            texts(&["a", "b"]),
        ),
        (
            &[
                "spec",
                "selector",
                "matchLabels",
                "cluster.x-k8s.io/deployment-name",
            ],
            texts(&["other"]),
        ),
        (&["spec", "version"], texts(&["v1.32.0", "v1.34.0"])),
        (
            &["spec", "topology", "version"],
            texts(&["v1.32.0", "v1.34.0"]),
        ),
        (
            &["spec", "topology", "workers", "machineDeployments"],
            vec![json!([{"name": "a", "replicas": 3}])],
        ),
        (
            &["spec", "clusterNetwork", "services", "cidrBlocks"],
            vec![json!(["10.0.0.0/24", "10.1.0.0/24"])],
        ),
        (
            &["spec", "joinConfiguration"],
            vec![
                json!({"nodeRegistration": {"kubeletExtraArgs": {"register-node": "false"}}}),
                json!([1]),
            ],
        ),
        (
            &["spec", "agentConfig", "nodeLabels"],
            vec![json!(["node-role.kubernetes.io/worker=a"])],
        ),
        (
            &[
                "spec",
                "kubeadmConfigSpec",
                "clusterConfiguration",
                "apiServer",
                "extraArgs",
            ],
            vec![external.clone()],
        ),
        (
            &["metadata", "labels", RESTORE_MODE],
            texts(&["true", "", "on-create", "fAlse"]),
        ),
        (
            &["metadata", "labels", "capi-guard/held"],
            texts(&["true", "false"]),
        ),
        (
            &["metadata", "labels", "capi-guard/paused-spec"],
            texts(&["true"]),
        ),
        (
            &["metadata", "annotations", PAUSED],
            texts(&["capi-guard", "false", ""]),
        ),
        (
            &["metadata", "annotations", "baremetalhost.metal3.io/paused"],
            texts(&["capi-guard"]),
        ),
        (
            &["metadata", "annotations", "cluster.x-k8s.io/managed-by"],
            texts(&["x"]),
        ),
        (
            &["spec", "paused"],
            vec![json!(true), json!(false), json!("yes")],
        ),
        (&["spec", "providerID"], texts(&["hcloud://bm-7", "bad"])),
        (
            &["spec", "providerIDList"],
            vec![json!(["hrobot://7"]), json!(["bad"])],
        ),
        (&["spec", "infrastructureRef"], machines()),
        (
            &["spec", "template", "spec", "infrastructureRef"],
            machines(),
        ),
        (
            &[
                "spec",
                "selector",
                "matchLabels",
                "cluster.x-k8s.io/cluster-name",
            ],
            texts(&["a"]),
        ),
        (
            &[
                "spec",
                "selector",
                "matchLabels",
                "cluster.x-k8s.io/set-name",
            ],
            texts(&["other"]),
        ),
        (
            &["spec", "controlPlane", "templateRef"],
            vec![reference("ATemplate"), reference("BTemplate")],
        ),
        (
            &["spec", "infrastructure", "templateRef"],
            vec![reference("ATemplate"), reference("BTemplate")],
        ),
        (
            &["spec", "workers", "machinePools"],
            vec![json!([{"class": "a"}, {"class": "a"}])],
        ),
        (
            &["spec", "machineTemplate", "infrastructureRef"],
            vec![reference("AWSMachineTemplate")],
        ),
        (
            &[
                "spec",
                "kubeadmConfigSpec",
                "initConfiguration",
                "nodeRegistration",
                "kubeletExtraArgs",
            ],
            vec![external],
        ),
        (&["spec", "replicas"], vec![json!(3), json!(0)]),
        (&["spec"], Vec::new()),
    ];
    let each = fields.into_iter().flat_map(|(path, values)| {
        values
            .into_iter()
            .chain([Value::Null])
            .map(move |value| nested(path, value))
    });
    each.collect()
}

#[rstest]
fn nothing_that_matters_is_skipped(#[values("hetzner-hrobot", "protect-all")] overlay: &str) {
    let Some(cluster) = bare_cluster(&format!("conditions-{overlay}")) else {
        return;
    };
    let changes = changes();
    let mut random = fastrand::Rng::with_seed(1);
    // Stored before the policy is there, so that every state exists, the forbidden ones too.
    let mut stored = Vec::new();
    for (api_version, kind) in SUBJECTS {
        for (number, count) in [0, 6, 12, 40, 80].into_iter().enumerate() {
            let mut object = named(api_version, kind, "default", &format!("a{number}"));
            for _ in 0..count {
                json_patch::merge(&mut object, random.choice(&changes).unwrap());
            }
            stored.push(cluster.api.create(&object).unwrap());
        }
    }
    // An error in a condition would count as a denial.
    for (name, spec) in [
        ("text", json!("not a mapping")),
        ("list", json!([{"paused": true}])),
    ] {
        let mut odd = named(CORE, "Machine", "default", name);
        odd["spec"] = spec;
        stored.push(cluster.api.create(&odd).unwrap());
    }

    let mut manifests = policies::build(&format!("policies/overlays/{overlay}")).unwrap();
    // This is about the main policy. The one for lookups has a test of its own.
    manifests.retain(|manifest| manifest["metadata"]["name"] != policies::LOOKUPS);
    let installation = policies::install(&cluster, &manifests).unwrap();
    let policy = Policy::new(
        Module::annotated().unwrap(),
        manifests[0]["spec"]["settings"].take(),
        true,
    )
    .unwrap();
    let mut skipped = 0;
    let mut mattered = 0;
    let mut compare = |user: &str, method: &str, patch: Option<&Value>, mut request: Value| {
        let before = installation.server.arrivals().len();
        let path = format!("{}?dryRun=All", object_path(&request["oldObject"]));
        let reply = cluster
            .api
            .impersonating(user)
            .send(method, &path, patch)
            .unwrap();
        request["userInfo"]["username"] = json!(user);
        let verdict = policy.review(&request);
        assert_eq!(
            reply.status < 300,
            verdict.allowed,
            "{}: {request}",
            reply.body
        );
        if installation.server.arrivals().len() == before {
            assert_eq!(verdict, Verdict::silent(), "skipped: {request}");
            skipped += 1;
        }
        mattered += usize::from(verdict != Verdict::silent());
    };
    for old in &stored {
        for user in [ADMIN, CONTROLLERS] {
            compare(user, "DELETE", None, request::delete(old));
        }
        compare(VELERO, "PATCH", Some(&json!({})), request::update(old, old));
        for change in &changes {
            let mut object = old.clone();
            json_patch::merge(&mut object, change);
            compare(
                if random.bool() { ADMIN } else { CONTROLLERS },
                "PATCH",
                Some(change),
                request::update(old, &object),
            );
        }
    }
    assert!(
        skipped > 500 && mattered > 500,
        "too few cases to prove anything: {skipped} and {mattered}"
    );
}

#[test]
fn routine_updates_of_a_held_object_stay_in_the_api_server() {
    let Some(terminal) = terminal("routine") else {
        return;
    };
    let machine = with(
        object(&terminal, CORE, "Machine", "a", json!({})),
        "labels",
        RESTORE_MODE,
        "true",
    );
    let controller = terminal.cluster.api.impersonating(CONTROLLERS);
    controller.create(&machine).unwrap();
    for patch in [
        json!({"metadata": {"finalizers": ["machine.cluster.x-k8s.io"]}}),
        json!({
            "metadata": {"labels": {"cluster.x-k8s.io/set-name": "a"}, "annotations": {"a": "b"}},
        }),
        json!({"spec": {"bootstrap": {"dataSecretName": "a"}}}),
    ] {
        controller.patch(&machine, &patch).unwrap();
    }
    controller
        .call(
            "PATCH",
            &format!("{}/status", object_path(&machine)),
            Some(&json!({"status": {"phase": "Running"}})),
        )
        .unwrap();
    let arrivals = guarded()
        .unwrap()
        .1
        .server
        .arrivals()
        .into_iter()
        .filter(|arrival| arrival.namespace == "routine");
    assert_eq!(
        arrivals
            .map(|arrival| arrival.operation)
            .collect::<Vec<_>>(),
        ["CREATE"]
    );
}
