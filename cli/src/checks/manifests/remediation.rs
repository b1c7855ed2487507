//! Health checks whose percentage rounds down to no machine, so that they never repair one.

use std::collections::{BTreeMap, HashMap};

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::contract::class::ClusterClass;
use capi_guard::internal::contract::health_check::{PercentLimit, has_its_own};
use capi_guard::internal::contract::kinds::{HEALTH_CHECK, MACHINE_DEPLOYMENT, MACHINE_POOL};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::selector::requirements;
use capi_guard::internal::contract::topology::Entry;
use capi_guard::internal::names::{
    CLUSTER_NAME_LABEL, CONTROL_PLANE_LABEL, CONTROL_PLANE_NAME_LABEL, DEPLOYMENT_NAME_LABEL,
    POOL_NAME_LABEL,
};
use kube_core::SelectorExt;

use super::{Check, Input, Mistakes};
use crate::graph::{Graph, Key, Resource};
use crate::words::counted;

pub const CHECK: Check = Check {
    id: "remediation",
    severity: |input| input.settings.capped(Severity::Warn),
    run,
};

fn run<'a>(Input { graph, .. }: &Input<'a>) -> Mistakes<'a> {
    let groups = groups_by_cluster(graph);
    let mut classes = HashMap::new();
    let mut mistakes = Vec::new();
    for resource in graph.guarded() {
        if resource.is(HEALTH_CHECK) {
            let groups = resource.cluster.as_ref().and_then(|key| groups.get(key));
            let found = groups.and_then(|groups| of_health_check(resource, groups));
            mistakes.extend(found.map(|mistake| (resource, mistake)));
        } else if resource.link(Purpose::Class).is_some()
            && let Some(topology) = resource.topology()
        {
            let class = resource.link(Purpose::Class).and_then(|key| graph.get(key));
            let class = class.map(|class| {
                let spec = classes.entry(&class.key);
                (
                    class,
                    &*spec.or_insert_with(|| ClusterClass::from_object(class.object())),
                )
            });
            for entry in [&topology.control_plane]
                .into_iter()
                .chain(&topology.workers)
            {
                mistakes.extend(of_entry(resource, entry, class).map(|found| (resource, found)));
            }
        }
    }
    mistakes
}

fn groups_by_cluster(graph: &Graph) -> HashMap<&Key, Vec<&Resource>> {
    let mut groups: HashMap<&Key, Vec<&Resource>> = HashMap::new();
    for resource in graph.guarded() {
        let is_workers = resource.is(MACHINE_DEPLOYMENT) || resource.is(MACHINE_POOL);
        if is_workers && let Some(cluster) = &resource.cluster {
            groups.entry(cluster).or_default().push(resource);
        }
        if let Some(control_plane) = resource
            .link(Purpose::ControlPlane)
            .and_then(|key| graph.get(key))
            && control_plane.is_control_plane_with_machines()
        {
            groups.entry(&resource.key).or_default().push(control_plane);
        }
    }
    groups
}

fn of_health_check(check: &Resource, groups: &[&Resource]) -> Option<Mistake> {
    let limit = PercentLimit::from_spec(check.object().peek(&["spec"]), &FieldPath::of(&["spec"]))?;
    let selector = check.selector.as_ref()?;
    let cluster = &check.cluster.as_ref()?.name;
    let mut machines: usize = 0;
    for group in groups {
        if selector.matches(&labels_of_machines(group, cluster)) {
            let spec = group.group();
            machines = machines.saturating_add(spec.scaling.greatest_size(&spec.replicas)?);
        }
    }
    limit
        .rounds_to_none(machines)
        .then(|| describe(&limit, limit.field.clone(), machines))
}

fn labels_of_machines(group: &Resource, cluster: &str) -> BTreeMap<String, String> {
    let mut labels = group.group().in_place.metadata.labels.clone();
    let mut set = |key: &str, value: &str| labels.insert(key.to_owned(), value.to_owned());
    for wanted in requirements(group.object()) {
        set(&wanted.key, &wanted.value);
    }
    set(CLUSTER_NAME_LABEL, cluster);
    if group.is(MACHINE_DEPLOYMENT) {
        set(DEPLOYMENT_NAME_LABEL, &group.key.name);
    } else if group.is(MACHINE_POOL) {
        set(POOL_NAME_LABEL, &group.key.name);
    } else {
        set(CONTROL_PLANE_NAME_LABEL, &group.key.name);
        set(CONTROL_PLANE_LABEL, "");
    }
    labels
}

/// A class serves clusters of any size, so its limit is reported at the entry.
fn of_entry(
    cluster: &Resource,
    entry: &Entry,
    class: Option<(&Resource, &ClusterClass)>,
) -> Option<Mistake> {
    let path = entry.path();
    let written = path.find(cluster.object().peek(&[]));
    let (limit, field) = if has_its_own(written) {
        let limit = PercentLimit::from_entry(written, &path)?;
        let field = limit.field.clone();
        (limit, field)
    } else {
        let (class, spec) = class?;
        let part = spec.part_for(entry)?.path();
        (
            PercentLimit::from_entry(part.find(class.object().peek(&[])), &part)?,
            path,
        )
    };
    let machines = entry.scaling().greatest_size(&entry.replicas)?;
    limit
        .rounds_to_none(machines)
        .then(|| describe(&limit, field, machines))
}

fn describe(limit: &PercentLimit, path: FieldPath, machines: usize) -> Mistake {
    Mistake {
        path,
        problem: format!(
            "the health check's limit of {}% of {} rounds down to none",
            limit.percent,
            counted(machines, "machine")
        ),
        consequence: "it never repairs one",
        fix: "write the limit as a count, such as 1, or as 0 if that is meant".to_owned(),
    }
}
