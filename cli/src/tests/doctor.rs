//! `doctor`'s checks. Each case bends a management cluster that is guarded.

use std::time::Duration;

use capi_guard::internal::packaging::match_conditions;
use capi_guard::settings::Settings;
use rstest::rstest;
use serde_json::{Value, json};

use super::support::*;
use crate::checks::doctor::{Subject, long_hold, problems};
use crate::graph::Resource;
use crate::graph::cluster::Clusters;
use crate::graph::installation::{Answer, Installation, InstalledPolicy, Objector, Refusal};
use crate::graph::selection::{Selection, Wanted};

/// A management cluster, as `doctor` would read it.
struct Setup {
    backup: Backup,
    settings: Value,
    webhooks: Value,
    deployments: Result<Vec<Value>, String>,
    definitions: Vec<&'static str>,
    mistake: Answer,
    restore: Answer,
    held_since: &'static str,
}

fn accepted(is_held: bool) -> Answer {
    Answer::Accepted {
        is_held,
        warned_by: Vec::new(),
    }
}

fn refused(by: Objector, message: &str) -> Answer {
    Answer::Refused(Refusal {
        by,
        message: message.to_owned(),
    })
}

impl Setup {
    fn guarded() -> Self {
        let settings = json!({"restore": {"users": ["system:serviceaccount:velero:velero"]}});
        let conditions =
            match_conditions(&Settings::parse(settings.to_string().as_bytes()).unwrap());
        let conditions =
            conditions.map(|(name, expression)| json!({"name": name, "expression": expression}));
        let rules = |groups: [&str; 2]| json!([{"apiGroups": groups, "operations": ["*"]}]);
        Setup {
            backup: Backup::bent(|backup| _ = backup.protect_shop()),
            settings,
            webhooks: json!([
                {
                    "rules": rules(["cluster.x-k8s.io", "infrastructure.cluster.x-k8s.io"]),
                    "matchConditions": conditions,
                },
                {"rules": rules(["", "apiextensions.k8s.io"])},
            ]),
            deployments: Ok(Vec::new()),
            definitions: vec!["awsclusters.infrastructure.cluster.x-k8s.io"],
            mistake: refused(Objector::Rule("provider-id"), "denied"),
            restore: accepted(true),
            held_since: "2026-05-31T01:00:00Z",
        }
    }

    fn run(&mut self, namespace: &str, image: &str, account: &str) {
        let pod =
            json!({"serviceAccountName": account, "containers": [{"name": "a", "image": image}]});
        let spec = json!({"selector": {}, "template": {"spec": pod}});
        self.deployments = Ok(vec![
            json!({"metadata": {"name": "a", "namespace": namespace}, "spec": spec}),
        ]);
    }
}

#[rstest]
#[case::guarded(|_: &mut Setup| (), &[])]
#[case::no_policy(
    |s: &mut Setup| (s.mistake, s.restore) = (accepted(false), accepted(false)),
    &["Blocker policy-answers POLICY: nothing is guarded"],
)]
#[case::outage(
    |s: &mut Setup| {
        s.mistake = refused(
            Objector::UnreachablePolicy,
            "failed calling webhook clusterwide-capi-guard",
        )
    },
    &["Blocker policy-answers POLICY: bring policy-server back"],
)]
#[case::another_webhook_denies(
    |s: &mut Setup| s.mistake = refused(Objector::Other, "no"),
    &["Blocker policy-answers POLICY: mend that"],
)]
#[case::no_hold(
    |s: &mut Setup| s.restore = accepted(false),
    &["Blocker policy-holds POLICY: second fleet"],
)]
#[case::no_denial(
    |s: &mut Setup| s.mistake = accepted(false),
    &["Blocker policy-denies POLICY: protect mode"],
)]
#[case::lowered_rule(
    |s: &mut Setup| {
        (s.mistake, s.settings["rules"]) = (accepted(false), json!({"provider-id": "ignore"}))
    },
    &["Risk policy-denies POLICY: no dry run can show"],
)]
#[case::patched_by_hand(
    |s: &mut Setup| s.settings["protect"] = json!({"all": true}),
    &["Blocker stale-manifests POLICY: capi-guard manifests"],
)]
#[case::one_policy(
    |s: &mut Setup| s.webhooks[1] = json!({}),
    &["Blocker stale-manifests POLICY: DELETE of a Namespace"],
)]
#[case::fails_open(
    |s: &mut Setup| s.webhooks[0]["failurePolicy"] = json!("Ignore"),
    &["Risk fails-open POLICY"],
)]
#[case::excluded(
    |s: &mut Setup| s.webhooks[0]["namespaceSelector"] = json!({"matchLabels": {"a": "b"}}),
    &["Blocker excluded-namespace Namespace prod"],
)]
#[case::listed_tool(
    |s: &mut Setup| {
        s.run(
            "velero",
            "mirror.example:5000/velero/velero:v1.18",
            "velero",
        )
    },
    &[],
)]
#[case::tool_elsewhere(
    |s: &mut Setup| s.run("backup", "velero/velero@sha256:0", "velero"),
    &["Blocker restore-user Deployment a: runs as system:serviceaccount:backup:velero"],
)]
#[case::tools_plugin(|s: &mut Setup| s.run("backup", "velero/velero-ui", "ui"), &[])]
#[case::controller_elsewhere(
    |s: &mut Setup| {
        s.run(
            "cattle-capi-system",
            "a/cluster-api-controller:v1",
            "capi-manager",
        )
    },
    &[],
)]
#[case::renamed_controller(
    |s: &mut Setup| s.run("capi-system", "a/cluster-api-controller:v1", "core"),
    &["Blocker controller-user Deployment a: protect.controllers"],
)]
#[case::unlisted_deployments(
    |s: &mut Setup| s.deployments = Err("forbidden".to_owned()),
    &["Blocker unread POLICY: its users are not checked"],
)]
#[case::group_left_out(
    |s: &mut Setup| s.definitions.push("as.ipam.cluster.x-k8s.io"),
    &[
        "Blocker uncovered-group CustomResourceDefinition as.ipam.cluster.x-k8s.io: add it to \
         their apiGroups",
    ],
)]
#[case::unknown_group(
    |s: &mut Setup| s.definitions.push("as.example.io"),
    &["Blocker uncovered-group CustomResourceDefinition as.example.io: does not know the group"],
)]
#[case::unprotected(
    |s: &mut Setup| s.backup = Backup::bent(|b| _ = b.release("*")),
    &["Risk unprotected Cluster shop: protect shop -n prod"],
)]
#[case::held_in_an_open_namespace(
    |s: &mut Setup| _ = s.backup.set("Namespace prod", PROTECT, "false"),
    &[
        "Risk namespace-deletable Namespace prod",
        "Risk partly-protected Cluster shop",
    ],
)]
#[case::forgotten(
    |s: &mut Setup| s.held_since = "2026-05-30T00:00:00Z",
    &["Blocker long-hold Cluster shop: held for 2days"],
)]
fn gaps(#[case] bend: fn(&mut Setup), #[case] expected: &[&str]) {
    let mut setup = Setup::guarded();
    bend(&mut setup);
    let graph = setup.backup.graph();
    let settings = Settings::parse(setup.settings.to_string().as_bytes()).unwrap();
    let clusters = Clusters::find(&graph);
    let selection = Selection::select(&graph, &clusters, &Wanted::Everything).unwrap();
    let definition = |name| {
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": name},
        })
    };
    let held = long_hold::witnesses(&selection)
        .into_iter()
        .map(|held| (held.key.clone(), setup.held_since.parse().unwrap()));
    let installation = Installation {
        policy: InstalledPolicy {
            settings: Ok(settings.clone()),
            webhooks: Ok(serde_json::from_value(setup.webhooks).unwrap()),
        },
        deployments: setup
            .deployments
            .map(|found| serde_json::from_value(json!(found)).unwrap()),
        definitions: Ok(setup
            .definitions
            .iter()
            .map(|name| Resource::from_value(definition(name)).unwrap())
            .collect()),
        mistake: setup.mistake,
        restore: setup.restore,
        held_since: held.collect(),
    };
    let now = "2026-06-01T00:00:00Z".parse().unwrap();
    let max_hold = Duration::from_secs(24 * 3600);
    let subject = Subject {
        graph: &graph,
        selection: &selection,
        installation: &installation,
        settings: &settings,
        now,
        max_hold,
    };
    let expected: Vec<String> = expected
        .iter()
        .map(|line| line.replace("POLICY", "ClusterAdmissionPolicy capi-guard"))
        .collect();
    assert_problems(
        &problems(&subject),
        &expected.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}
