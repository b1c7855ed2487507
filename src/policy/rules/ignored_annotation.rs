//! Annotations that look as if they steer Cluster API or the autoscaler, and that neither obeys.

use crate::contract::entry::WORKER_LISTS;
use crate::contract::kinds::{CLUSTER, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL};
use crate::contract::size::{AUTOSCALER_MAX, AUTOSCALER_MIN, MANAGED_BY_THE_CLOUD};
use crate::kubernetes::{Field, Keys, Object, Step, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::quoted;

/// A key that was once obeyed, and the one that took its place.
struct Retired {
    key: &'static str,
    current: &'static str,
    consequence: &'static str,
}

const NOT_AUTOSCALED: &str = "the autoscaler leaves this group alone";

const ON_GROUPS: [Retired; 2] = [
    Retired {
        key: "cluster.k8s.io/cluster-api-autoscaler-node-group-min-size",
        current: AUTOSCALER_MIN,
        consequence: NOT_AUTOSCALED,
    },
    Retired {
        key: "cluster.k8s.io/cluster-api-autoscaler-node-group-max-size",
        current: AUTOSCALER_MAX,
        consequence: NOT_AUTOSCALED,
    },
];

const ON_MACHINES: [Retired; 2] = [
    Retired {
        key: "cluster.k8s.io/delete-machine",
        current: "cluster.x-k8s.io/delete-machine",
        consequence: "a scale-down may destroy another Machine in its place",
    },
    Retired {
        key: "machine.cluster.x-k8s.io.io/exclude-node-draining",
        current: "machine.cluster.x-k8s.io/exclude-node-draining",
        consequence: "its deletion still waits for its Node to drain",
    },
];

const OF_GROUPS: &[Keys] = &[
    &["metadata", "annotations", ON_GROUPS[0].key],
    &["metadata", "annotations", ON_GROUPS[1].key],
    &["metadata", "annotations", AUTOSCALER_MIN],
    &["metadata", "annotations", AUTOSCALER_MAX],
    &["metadata", "annotations", MANAGED_BY_THE_CLOUD],
];

/// The current keys are left out, so that the autoscaler's marking of a Machine stays in the API
/// server.
const OF_MACHINES: &[Keys] = &[
    &["metadata", "annotations", ON_MACHINES[0].key],
    &["metadata", "annotations", ON_MACHINES[1].key],
];

const TOPOLOGY_WORKERS: Keys = &["spec", "topology", "workers"];

pub const RULE: Rule = Rule {
    id: "ignored-annotation",
    default: Severity::Warn,
    summary: "An annotation that neither Cluster API nor the autoscaler obeys.",
    on: &[On::CreateAndUpdate],
    reads: &[
        Reads(Kinds::Only(CLUSTER), &[TOPOLOGY_WORKERS]),
        Reads(Kinds::Only(MACHINE_DEPLOYMENT), OF_GROUPS),
        Reads(Kinds::Only(MACHINE_POOL), OF_GROUPS),
        Reads(Kinds::Only(MACHINE), OF_MACHINES),
    ],
    check,
};

/// The annotations of an object or of a topology's entry.
struct Annotations<'a> {
    field: Field<'a>,
    /// The name of the entry. It is empty for an object's own.
    entry: &'a str,
}

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    if object.kind() == CLUSTER {
        check_topology(object, report);
        return Ok(());
    }
    let Some(own) = object
        .at(&[])
        .ok()
        .and_then(|root| Annotations::read(&root, ""))
    else {
        return Ok(());
    };
    if object.kind() == MACHINE {
        own.check_retired(&ON_MACHINES, report);
    } else {
        own.check_group(object.kind() == MACHINE_POOL, report);
        own.check_lone_minimum(report);
    }
    Ok(())
}

/// An entry may get one of its bounds from its class.
fn check_topology(cluster: &Object<'_>, report: &mut Report) {
    let Ok(workers) = cluster.at(TOPOLOGY_WORKERS) else {
        return;
    };
    for list in WORKER_LISTS {
        let entries = workers.get(list.field).and_then(|entries| entries.items());
        for entry in entries.into_iter().flatten() {
            let name = entry.view.get("name").text().unwrap_or_default();
            if let Some(annotations) = Annotations::read(&entry, &name) {
                annotations.check_group(list.kind == MACHINE_POOL, report);
            }
        }
    }
}

impl<'a> Annotations<'a> {
    fn read(owner: &Field<'a>, entry: &'a str) -> Option<Self> {
        if owner.view.at(&["metadata", "annotations"]).is_null() {
            return None;
        }
        let field = owner.at(&["metadata", "annotations"]).ok()?;
        Some(Annotations { field, entry })
    }

    fn has(&self, key: &str) -> bool {
        !self.field.view.get(key).is_null()
    }

    fn report(
        &self,
        report: &mut Report,
        key: &'static str,
        problem: &str,
        consequence: &'static str,
        fix: &str,
    ) {
        report.add((self.entry, key), || Mistake {
            path: self.field.path.join(Step::Key(key)),
            problem: problem.to_owned(),
            consequence,
            fix: fix.to_owned(),
        });
    }

    fn check_retired(&self, all: &[Retired], report: &mut Report) {
        for retired in all {
            if self.has(retired.key) && !self.has(retired.current) {
                let fix = format!("use {}", retired.current);
                self.report(report, retired.key, "is retired", retired.consequence, &fix);
            }
        }
    }

    fn check_group(&self, is_pool: bool, report: &mut Report) {
        self.check_retired(&ON_GROUPS, report);
        let [min, max] = [AUTOSCALER_MIN, AUTOSCALER_MAX].map(|key| self.bound(key, report));
        if let Some((min, max)) = min.zip(max)
            && min > max
        {
            let problem = format!("{min} is above the maximum of {max}");
            self.report(
                report,
                AUTOSCALER_MIN,
                &problem,
                NOT_AUTOSCALED,
                "swap or mend them",
            );
        }
        let manager = self.field.view.get(MANAGED_BY_THE_CLOUD).text();
        if !is_pool && manager.is_some_and(|manager| manager != "false") {
            self.report(
                report,
                MANAGED_BY_THE_CLOUD,
                "only a MachinePool honours this",
                "replicas still decides how many Machines there are",
                "take it out",
            );
        }
    }

    /// The autoscaler takes a missing maximum for 0.
    fn check_lone_minimum(&self, report: &mut Report) {
        if self.has(AUTOSCALER_MIN) && !self.has(AUTOSCALER_MAX) && !self.has(ON_GROUPS[1].key) {
            let fix = format!("add {AUTOSCALER_MAX}");
            self.report(
                report,
                AUTOSCALER_MIN,
                "has no maximum beside it",
                NOT_AUTOSCALED,
                &fix,
            );
        }
    }

    /// Reports a bound that is no count.
    fn bound(&self, key: &'static str, report: &mut Report) -> Option<u64> {
        let text = self.field.view.get(key).text()?;
        let count = text.parse().ok();
        if count.is_none() {
            let problem = format!("{} is no count", quoted(&text));
            self.report(
                report,
                key,
                &problem,
                NOT_AUTOSCALED,
                "write a whole number",
            );
        }
        count
    }
}
