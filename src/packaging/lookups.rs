//! What the policy that makes lookups is sent, and what it may read.

use std::collections::BTreeMap;

use super::cel::{
    KIND, USER, all_of, any_of, indented, is_not_by_controller, label_of, list, literal,
};
use super::webhook_rules::{Resources, yaml_list};
use crate::contract::kinds::{
    MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, SERVER_ENDINGS,
};
use crate::contract::served::{self, CLUSTERS, Served};
use crate::contract::size::MANAGED_BY_THE_CLOUD;
use crate::kubernetes::SECRET;
use crate::names::{
    CLUSTER_NAME_LABEL, CONTROL_PLANE_GROUP, CONTROL_PLANE_LABEL, CORE_GROUP,
    DELETE_FOR_MOVE_ANNOTATION, INFRASTRUCTURE_GROUP,
};
use crate::policy::parts::{Judged, Part};
use crate::policy::protection::PROTECT_LABEL;
use crate::policy::settings::{ARGO_CD_SERVER, PROGRAMS, Settings};
use crate::providers;

const GROUP: &str = "request.kind.group";

/// Its `matchConditions`, by name.
pub fn match_conditions(settings: &Settings) -> [(&'static str, String); 3] {
    let parts = [
        Part::ControlPlaneMachine,
        Part::Server,
        Part::Secret,
        Part::Protectable,
        Part::Scale,
        Part::Owned,
    ];
    let by = |judged: Judged| {
        let parts = parts.iter().filter(|part| part.judged() == judged);
        let tests = parts.filter_map(|part| part_test(*part, settings));
        all_of([any_of(tests), user_test(judged, settings)])
    };
    let is_covered = format!(
        "{}\n|| {}",
        by(Judged::People),
        by(Judged::AllButControllers)
    );
    let is_not_exempt = format!("{} != 'false'", label_of("oldObject", PROTECT_LABEL));
    [
        ("may-cost-servers", may_cost_servers()),
        ("not-exempt", is_not_exempt),
        ("part-that-a-cluster-covers", is_covered),
    ]
}

fn may_cost_servers() -> String {
    let moved = literal(DELETE_FOR_MOVE_ANNOTATION);
    let manager = literal(MANAGED_BY_THE_CLOUD);
    let pool = literal(MACHINE_POOL.kind);
    format!(
        "request.operation == 'DELETE'
? !has(oldObject.metadata.deletionTimestamp)
  && !oldObject.metadata.?annotations[?{moved}].hasValue()
// It shrinks. A provider copies the size of a pool that the cloud scales.
: (object.?spec.?replicas != oldObject.?spec.?replicas
  && object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(1)
  && !({KIND} == {pool}
    && object.metadata.?annotations[?{manager}].orValue('false') != 'false'))
// An owner keeps its name and gets another UID.
|| object.metadata.?ownerReferences.orValue([]).exists(now,
  oldObject.metadata.?ownerReferences.orValue([]).exists(was,
    was.kind == now.kind && was.name == now.name && was.uid != now.uid))"
    )
}

/// `None` for a part that the main policy protects already.
fn part_test(part: Part, settings: &Settings) -> Option<String> {
    let has_label =
        |label: &str| format!("oldObject.metadata.?labels[?{}].hasValue()", literal(label));
    let is_core = format!("{GROUP} == {}", literal(CORE_GROUP));
    let test = match part {
        Part::ControlPlaneMachine => all_of([
            format!("{is_core} && {KIND} == {}", literal(MACHINE.kind)),
            has_label(CONTROL_PLANE_LABEL),
        ]),
        // An UPDATE of a server passes the test for servers.
        Part::Owned => format!(
            "(request.operation == 'UPDATE' && {KIND} in {})",
            list([MACHINE.kind, MACHINE_SET.kind], "")
        ),
        Part::Server => all_of([
            format!("!({is_core})"),
            indented(&format!(
                "({}.exists(end, {KIND}.endsWith(end))\n|| {KIND} in {})",
                list(SERVER_ENDINGS, ""),
                list(providers::other_servers(), "")
            )),
            has_label(CLUSTER_NAME_LABEL),
        ]),
        Part::Secret => all_of([
            format!("{KIND} == {}", literal(SECRET.kind)),
            has_label(CLUSTER_NAME_LABEL),
            format!(
                "{}.exists(end,\n  oldObject.metadata.name == {} + end)",
                list(providers::secret_endings(None), ""),
                label_of("oldObject", CLUSTER_NAME_LABEL)
            ),
        ]),
        Part::Protectable if settings.protect.all => return None,
        Part::Protectable => all_of([
            indented(&format!(
                "({KIND} in {}\n|| {KIND}.endsWith('ControlPlane') || {KIND}.endsWith('Cluster'))",
                list([MACHINE_DEPLOYMENT.kind, MACHINE_POOL.kind], "")
            )),
            format!("{} != 'true'", label_of("oldObject", PROTECT_LABEL)),
        ]),
        Part::Scale => format!("{KIND} == 'Scale'"),
    };
    Some(test)
}

fn user_test(judged: Judged, settings: &Settings) -> String {
    let is_no_controller = is_not_by_controller(settings);
    match judged {
        Judged::AllButControllers => is_no_controller,
        Judged::People => format!(
            "({USER}.endsWith({})\n  || !{}.exists(start,\n    {USER}.startsWith(start)))\n&& \
             {is_no_controller}",
            literal(ARGO_CD_SERVER),
            list(PROGRAMS, "")
        ),
    }
}

/// Its webhook rules, as a YAML list.
pub fn webhook_rules() -> String {
    let rule = |groups: Vec<&'static str>, resources: Vec<&'static str>, operations: &str| {
        let of = Resources {
            groups,
            resources,
            is_namespaced: true,
        };
        of.to_yaml(operations)
    };
    let of_providers = [CONTROL_PLANE_GROUP, INFRASTRUCTURE_GROUP]
        .into_iter()
        .chain(providers::groups());
    let scales = for_each_group(served::groups_of_machines(), |group, resources| {
        let scales: Vec<String> = resources
            .iter()
            .map(|name| format!("{name}/scale"))
            .collect();
        format!(
            "- apiGroups: [{group}]\n  apiVersions: [\"*\"]\n  resources:{}\n  operations: [UPDATE]\n",
            yaml_list(&scales)
        )
    });
    [
        rule(vec![CORE_GROUP], vec!["machinesets"], "UPDATE"),
        rule(
            vec![CORE_GROUP],
            vec!["machinedeployments", "machinepools", "machines"],
            "UPDATE, DELETE",
        ),
        rule(of_providers.collect(), vec!["*"], "UPDATE, DELETE"),
        scales,
        rule(vec![SECRET.group], vec!["secrets"], "DELETE"),
    ]
    .concat()
}

/// Its `contextAwareResources`, as a YAML list.
pub fn readable_kinds() -> String {
    let mut entries = String::new();
    for served in looked_up() {
        for api_version in served.api_versions() {
            entries += &format!(
                "- {{apiVersion: {api_version}, kind: {}}}\n",
                served.kind.kind
            );
        }
    }
    entries
}

/// The rules of policy-server's role, as a YAML list.
pub fn access() -> String {
    for_each_group(looked_up(), |group, resources| {
        format!(
            "- apiGroups: [{group}]\n  resources:{}\n  verbs: [get]\n",
            yaml_list(resources)
        )
    })
}

fn looked_up() -> impl Iterator<Item = Served> {
    [CLUSTERS].into_iter().chain(served::groups_of_machines())
}

/// Joins the entries that `entry` writes for each API group and its resources.
fn for_each_group(
    kinds: impl Iterator<Item = Served>,
    entry: impl Fn(&str, &[String]) -> String,
) -> String {
    let mut by_group: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for served in kinds {
        by_group
            .entry(served.kind.group)
            .or_default()
            .push(served.resource());
    }
    by_group
        .iter()
        .map(|(group, resources)| entry(group, resources))
        .collect()
}
