//! `doctor`'s checks. Each case bends a management cluster that is guarded.

use std::time::Duration;

use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::packaging::match_conditions;
use capi_guard::internal::policy::protection::LOOKUP_FAILED;
use capi_guard::settings::Settings;
use rstest::rstest;
use serde_json::{Value, json};

use super::support::*;
use crate::checks::doctor::accidents::{Accident, Attempt, Destructive, Trial};
use crate::checks::doctor::{Subject, guards, long_hold, problems};
use crate::checks::problem::Problem;
use crate::graph::cluster::Clusters;
use crate::graph::installation::{
    Answer, Installation, InstalledPolicy, Objector, PolicySpec, Refusal,
};
use crate::graph::selection::{Selection, Wanted};
use crate::graph::{Key, Resource};
use crate::render::doctor::summary;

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
    enforces_lookups: bool,
    trials: Vec<Trial>,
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
        let settings = json!({
            "rules": {"fixed-field": "deny"},
            "restore": {"users": ["system:serviceaccount:velero:velero"]},
            "protect": {"lookups": true},
        });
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
                {"name": "clusterwide-capi-guard-lookups", "rules": rules(["", "cluster.x-k8s.io"])},
            ]),
            deployments: Ok(Vec::new()),
            definitions: vec!["awsclusters.infrastructure.cluster.x-k8s.io"],
            mistake: refused(Objector::Rule("provider-id"), "denied"),
            restore: accepted(true),
            held_since: "2026-05-31T01:00:00Z",
            enforces_lookups: true,
            trials: Vec::new(),
        }
    }

    fn tried(&mut self, accident: Accident, refusal: Option<(Objector, &str)>) {
        self.trials.push(Trial {
            attempt: Attempt {
                accident,
                object: Key::new(CLUSTER, "prod", "shop"),
                write: Destructive::Delete,
            },
            refusal: refusal.map(|(by, message)| Refusal {
                by,
                message: message.to_owned(),
            }),
        });
    }

    /// The Cluster was made at this time, and has come up.
    fn ran_since(&mut self, time: &str) {
        let initialized = json!({"initialization": {"controlPlaneInitialized": true}});
        self.backup
            .set("Cluster shop", "metadata/creationTimestamp", time)
            .set("Cluster shop", "status", initialized);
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
        (s.mistake, s.settings["rules"]["provider-id"]) = (accepted(false), json!("ignore"))
    },
    &["Risk policy-denies POLICY: no dry run can show"],
)]
#[case::patched_by_hand(
    |s: &mut Setup| s.settings["protect"]["all"] = json!(true),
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
#[case::left_held_by_a_backup(
    |s: &mut Setup| s.ran_since("2026-01-01T00:00:00Z"),
    &["Blocker long-hold Cluster shop: held for 23h"],
)]
#[case::restored_with_its_status(|s: &mut Setup| s.ran_since("2026-05-31T00:59:00Z"), &[])]
#[case::deletion_only_warns(
    |s: &mut Setup| s.settings["rules"]["protected-deletion"] = json!("warn"),
    &[
        "Blocker weak-rule POLICY: protected-deletion below deny",
    ],
)]
#[case::scale_down_is_ignored(
    |s: &mut Setup| s.settings["rules"]["scale-down"] = json!("ignore"),
    &["Blocker weak-rule POLICY: scale-down",],
)]
#[case::released_severity(
    |s: &mut Setup| s.settings["rules"] = json!({}),
    &["Risk weak-rule POLICY: fixed-field"],
)]
#[case::no_lookups(|s: &mut Setup| s.webhooks[2] = json!({}), &["Risk no-lookups POLICY"])]
#[case::lookups_only_monitor(
    |s: &mut Setup| s.enforces_lookups = false,
    &["Blocker weak-rule POLICY-lookups: protect mode"],
)]
#[case::lookups_miss_requests(
    |s: &mut Setup| s.webhooks[2]["matchConditions"] = json!([{"expression": "false"}]),
    &["Blocker stale-manifests POLICY-lookups"],
)]
#[case::lookups_are_forbidden(
    |s: &mut Setup| {
        let denial = (Objector::Rule("protected-deletion"), LOOKUP_FAILED);
        s.tried(Accident::DeleteSecret, Some(denial));
        s.tried(Accident::DeleteServer, Some(denial));
    },
    &["Blocker lookups-fail POLICY-lookups: could not look up"],
)]
#[case::a_dry_run_passes(
    |s: &mut Setup| s.tried(Accident::DeleteCluster, None),
    &["Blocker unguarded-write Cluster shop: deleting a Cluster passed"],
)]
#[case::a_dry_run_is_forbidden(
    |s: &mut Setup| s.tried(Accident::DeleteCluster, Some((Objector::Authorization, "forbidden"))),
    &[],
)]
fn gaps(#[case] bend: fn(&mut Setup), #[case] expected: &[&str]) {
    let expected: Vec<String> = expected
        .iter()
        .map(|line| line.replace("POLICY", "ClusterAdmissionPolicy capi-guard"))
        .collect();
    assert_problems(
        &examine(bend).0,
        &expected.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

#[test]
fn the_last_line_tells_what_was_tried_from_what_was_read() {
    let (_, line) = examine(|s| {
        s.webhooks[2] = json!({});
        s.tried(Accident::Shrink, Some((Objector::Rule("scale-down"), "")));
        s.tried(Accident::DeleteCluster, Some((Objector::Other, "")));
    });
    assert_eq!(
        line,
        "No blocker, and 1 warning. Refused in a dry run: setting replicas to 0. Not tried, but \
         refused by the settings: deleting a Cluster, deleting its Namespace, changing the \
         endpoint. Not guarded against: deleting a CRD, deleting a control plane Machine, \
         deleting an infrastructure machine, deleting the CA, kubectl scale to 0."
    );
    let (_, line) = examine(|s| s.mistake = accepted(false));
    assert!(!line.contains("efused"), "{line}");
}

/// The problems, and the last line.
fn examine(bend: fn(&mut Setup)) -> (Vec<Problem>, String) {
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
        lookups_policy: Ok(PolicySpec {
            settings: settings.clone(),
            is_enforced: setup.enforces_lookups,
        }),
        containers_policy: Ok(PolicySpec {
            settings: settings.clone(),
            is_enforced: true,
        }),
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
        max_backup_hold: Duration::from_secs(3600),
        trials: &setup.trials,
    };
    let found = problems(&subject);
    let line = summary(&found, &guards::standings(&subject, &found));
    (found, line)
}
