//! Fields that Cluster API lets anyone change, and on which a running cluster depends.

use std::collections::{BTreeMap, BTreeSet};

use crate::before_after::BeforeAfter;
use crate::contract::kinds::CLUSTER;
use crate::contract::network::{PODS, SERVICES, ranges};
use crate::contract::status::is_initialized;
use crate::kubernetes::{Field, FieldPath, Keys, OWNERS, Object, Reference, View, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::protection::{Cover, HOW_TO_APPROVE};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::{plain, quoted};

const HOST: Keys = &["spec", "controlPlaneEndpoint", "host"];
const PORT: Keys = &["spec", "controlPlaneEndpoint", "port"];
const CONTROL_PLANE: Keys = &["spec", "controlPlaneRef"];
const INFRASTRUCTURE: Keys = &["spec", "infrastructureRef"];

pub const RULE: Rule = Rule {
    id: "fixed-field",
    default: Severity::Warn,
    summary: "Changing the endpoint, a ref, an address range or an owner of what is protected.",
    on: &[On::UpdateOfProtected, On::UpdateOfCoveredByPerson],
    reads: &[
        Reads(
            Kinds::Only(CLUSTER),
            &[HOST, PORT, CONTROL_PLANE, INFRASTRUCTURE, PODS, SERVICES],
        ),
        Reads(Kinds::InfrastructureClusters, &[HOST, PORT]),
        Reads(Kinds::Protectable, &[OWNERS]),
    ],
    check,
};

/// A field that has one value before a write, and another after it.
struct Change {
    path: FieldPath,
    values: BeforeAfter<String>,
    consequence: &'static str,
}

fn check(
    Review {
        object, old, cover, ..
    }: &Review<'_>,
    report: &mut Report,
) -> Result<(), WrongType> {
    let Some(old) = old else { return Ok(()) };
    let objects = BeforeAfter::new(*old, *object);
    check_owners(objects, cover, report);
    // Its Cluster's protection keeps a part from being deleted, and from nothing else.
    if **cover != Cover::None {
        return Ok(());
    }
    let mut changes = Vec::new();
    if object.kind() == CLUSTER && is_initialized(old) {
        changes.extend(other_endpoint(objects));
        changes.extend(other_ref(
            objects,
            CONTROL_PLANE,
            "a second control plane would start a new cluster",
        ));
        changes.extend(other_ref(
            objects,
            INFRASTRUCTURE,
            "a second network would be built, and the servers would not be found in it",
        ));
        changes.extend(other_ranges(objects, PODS));
        changes.extend(other_ranges(objects, SERVICES));
    } else if object.kind().is_infrastructure_cluster() {
        changes.extend(other_endpoint(objects));
    }
    for change in changes {
        report.add(&change.path, || Mistake {
            path: change.path.clone(),
            problem: format!(
                "goes from {} to {}",
                change.values.before, change.values.after
            ),
            consequence: change.consequence,
            fix: format!("put it back; {HOW_TO_APPROVE}"),
        });
    }
    Ok(())
}

fn other_endpoint(objects: BeforeAfter<&Object<'_>>) -> Option<Change> {
    // Providers write an empty host until they have an address, and may default the port meanwhile.
    let hosts = objects
        .map(|object| object.peek(HOST).text().filter(|host| !host.is_empty()))
        .on_both_sides()?;
    let (keys, values) = if hosts.before.eq_ignore_ascii_case(&hosts.after) {
        let ports = objects
            .map(|object| object.peek(PORT).count().filter(|port| *port != 0))
            .on_both_sides()
            .filter(BeforeAfter::differs)?;
        (PORT, ports.map(|port| port.to_string()))
    } else {
        (HOST, hosts.map(|host| quoted(&host)))
    };
    Some(Change {
        path: FieldPath::of(keys),
        values,
        consequence: "new machines and kubeconfigs would use an address that the cluster was not \
            built for",
    })
}

fn other_ref(
    clusters: BeforeAfter<&Object<'_>>,
    keys: Keys,
    consequence: &'static str,
) -> Option<Change> {
    let targets = clusters
        .map(|cluster| reference(cluster.peek(keys)).filter(|target| !target.name.is_empty()))
        .on_both_sides()
        .filter(BeforeAfter::differs)?;
    Some(Change {
        path: FieldPath::of(keys),
        values: targets.map(|target| format!("{} {}", plain(&target.kind), quoted(&target.name))),
        consequence,
    })
}

/// A range of a second family may be added, since Kubernetes can take one up.
fn other_ranges(clusters: BeforeAfter<&Object<'_>>, list: Keys) -> Option<Change> {
    let BeforeAfter { before, after } = clusters.map(|cluster| ranges(cluster, list));
    let mut pairs = before.into_iter().zip(after);
    let (old, new) = pairs.find(|(old, new)| old.addresses != new.addresses)?;
    Some(Change {
        path: new.field,
        values: BeforeAfter::new(old.addresses, new.addresses).map(|range| range.to_string()),
        consequence: "new machines would disagree with the running ones about addresses",
    })
}

fn check_owners(objects: BeforeAfter<&Object<'_>>, cover: &Cover, report: &mut Report) {
    // Almost every write leaves the owners alone.
    if !objects
        .map(|object| object.peek(OWNERS).to_value())
        .differs()
    {
        return;
    }
    let BeforeAfter { before, after } = objects.map(uids_by_owner);
    for (owner, uids) in &after {
        // The garbage collector spares an object for as long as one of its owners exists.
        if before.get(owner).is_some_and(|had| had.is_disjoint(uids)) {
            report.add(owner, || {
                cover.explain(Mistake {
                    path: FieldPath::of(OWNERS),
                    problem: format!(
                        "its owner {} {} gets another UID, as from an old dump",
                        plain(&owner.kind),
                        quoted(&owner.name)
                    ),
                    consequence: "the garbage collector would delete it",
                    fix: format!("take ownerReferences out of the manifest; {HOW_TO_APPROVE}"),
                })
            });
        }
    }
}

fn uids_by_owner(object: &Object<'_>) -> BTreeMap<Reference, BTreeSet<String>> {
    let mut uids: BTreeMap<Reference, BTreeSet<String>> = BTreeMap::new();
    for entry in object.peek(OWNERS).items().into_iter().flatten() {
        if let Some((owner, uid)) = reference(entry).zip(entry.get("uid").text()) {
            uids.entry(owner).or_default().insert(uid.into_owned());
        }
    }
    uids
}

fn reference(field: View<'_>) -> Option<Reference> {
    Reference::read(&Field::root(field)).ok()?
}
