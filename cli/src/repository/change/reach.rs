//! Renders what a change can reach, and no more.

use std::collections::HashSet;
use std::path::PathBuf;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{CLUSTER, CLUSTER_CLASS, is_shared};
use capi_guard::internal::kubernetes::{DEFINITION, NAMESPACE, SECRET};
use regex::bytes::Regex;

use super::files::{Edited, versions};
use super::sides::{Side, Sides, placed};
use crate::graph::{Key, Resource, made_secrets};
use crate::repository::hints;
use crate::repository::recipes::helm::CHART_FILE;
use crate::repository::survey::Survey;
use crate::repository::unit::{Id, Unit};

/// What unchanged units may have to do with the objects that differ.
pub struct Reach {
    /// The names by which other objects of Cluster API would refer to what has changed.
    names: Option<Regex>,
    /// Those of them that any cluster may use.
    shared_names: Option<Regex>,
    /// The kinds and the names of what the changed objects need, and no open unit has.
    needed: Vec<[Regex; 2]>,
    /// The names of changed objects from which a release may take its values or its chart.
    values: Option<Regex>,
    /// The names of the namespaces that may be deleted, with the objects of Flux or Argo CD in them.
    namespaces: Option<Regex>,
    /// The names of the clusters to which a changed Secret may belong.
    owners: Option<Regex>,
}

pub fn open(surveys: &mut BeforeAfter<Survey<'_>>, edited: &[Edited]) {
    let edits_a_chart = edited.iter().flat_map(versions).any(|(side, file)| {
        let tree = side.of(surveys).tree;
        let mut above = file.ancestors().map(|folder| folder.join(CHART_FILE));
        above.any(|chart: PathBuf| tree.is_file(&chart))
    });
    loop {
        let sides = Sides::new(surveys.as_ref());
        let reach = Reach::new(&sides);
        let wanted = sides.all().filter(|(side, unit)| {
            let is_of_releases = unit.mentions(&hints::INSTALLS_A_CHART) && !unit.is_a_bare_chart();
            unit.output.is_none()
                && (sides.is_changed(*side, unit)
                    || sides
                        .twin(*side, unit)
                        .is_some_and(|it| it.output.is_some())
                    || (is_of_releases && (edits_a_chart || reach.has_releases_of(unit)))
                    || (unit.may_give_cluster_api() && reach.has(unit)))
        });
        let wanted: HashSet<Id> = wanted.map(|(_, unit)| unit.id.clone()).collect();
        if wanted.is_empty() {
            return;
        }
        let is_wanted = |unit: &Unit| wanted.contains(&unit.id);
        let BeforeAfter { before, after } = surveys;
        rayon::join(|| before.open(&is_wanted), || after.open(&is_wanted));
    }
}

impl Reach {
    pub fn new(sides: &Sides<'_>) -> Self {
        let differing = sides.differing();
        let changed: Vec<&Resource> = differing.iter().map(|(_, it)| &it.item.resource).collect();
        let open: Vec<&Resource> = sides
            .all()
            .flat_map(|(_, unit)| placed(unit).map(|found| &found.item.resource))
            .collect();
        let present: HashSet<Key> = open.iter().map(|it| it.key.in_no_namespace()).collect();
        let named_outside_classes: HashSet<&Key> = open
            .iter()
            .filter(|resource| !resource.is(CLUSTER_CLASS))
            .flat_map(|resource| resource.links.iter().map(|link| &link.target))
            .collect();
        let is_for_any_cluster = |resource: &&Resource| {
            let kind = resource.kind();
            let is_a_template = kind.is_guarded() && kind.is_template();
            (kind.is_guarded() && is_shared(kind))
                || (is_a_template && !named_outside_classes.contains(&resource.key))
        };

        let namespaces = namespaces_that_leave(sides);
        let mut names = namespaces.clone();
        let secrets = secrets_among(&changed);
        let mut values: HashSet<&str> = secrets.iter().map(String::as_str).collect();
        names.extend(&values);
        // A cluster's own Secrets are named after it, and none of its manifests names them.
        let stems = secrets.iter().filter_map(|name| name.rsplit_once('-'));
        let mut owners: HashSet<&str> = stems.map(|(stem, _)| stem).collect();
        let mut needed = HashSet::new();
        for resource in &changed {
            let name = resource.key.name.as_str();
            if !resource.kind().is_guarded() {
                values.insert(name);
                if [DEFINITION, NAMESPACE].contains(&resource.kind()) {
                    names.insert(name);
                } else if resource.is(SECRET) {
                    owners.extend(resource.cluster.iter().map(|it| it.name.as_str()));
                }
                continue;
            }
            names.insert(name);
            names.extend(resource.cluster.iter().map(|cluster| cluster.name.as_str()));
            let targets = resource.links.iter().map(|link| &link.target);
            needed.extend(targets.filter(|target| {
                target.kind() != CLUSTER && !present.contains(&target.in_no_namespace())
            }));
        }
        let patterns =
            |key: &Key| Some([hints::any_of([&*key.kind])?, hints::any_of([&*key.name])?]);
        let shared = changed.iter().copied().filter(is_for_any_cluster);
        Reach {
            shared_names: hints::any_of(shared.map(|resource| resource.key.name.as_str())),
            names: hints::any_of(names),
            needed: needed.into_iter().filter_map(patterns).collect(),
            values: hints::any_of(values),
            owners: hints::any_of(owners),
            namespaces: hints::any_of(namespaces),
        }
    }

    /// Whether a unit that cannot be read may have objects that the change acts on. A cluster's
    /// name is in much that surrounds it, so that counts only beside Cluster API's own objects.
    pub fn may_be_hidden_in(&self, unit: &Unit) -> bool {
        let names_what_is_shared = self.shared_names.iter().any(|it| unit.mentions(it));
        (names_what_is_shared && unit.may_give_cluster_api())
            || (unit.names_cluster_api() && self.is_named_in(unit))
    }

    fn is_named_in(&self, unit: &Unit) -> bool {
        self.names.as_ref().is_some_and(|it| unit.mentions(it))
    }

    fn may_own_a_secret(&self, unit: &Unit) -> bool {
        self.owners.as_ref().is_some_and(|it| unit.mentions(it))
    }

    fn may_lose_its_holder(&self, unit: &Unit) -> bool {
        let is_on_its_way = |name: &Regex| unit.id.iter().any(|it| name.is_match(it.as_bytes()));
        unit.is_synced() && self.namespaces.as_ref().is_some_and(is_on_its_way)
    }

    fn may_be_touched(&self, unit: &Unit) -> bool {
        self.shared_names.is_some()
            || self.is_named_in(unit)
            || self.may_own_a_secret(unit)
            || self.may_lose_its_holder(unit)
    }

    fn has(&self, unit: &Unit) -> bool {
        let may_have = |patterns: &[Regex; 2]| patterns.iter().all(|it| unit.mentions(it));
        !unit.is_a_bare_chart() && (self.may_be_touched(unit) || self.needed.iter().any(may_have))
    }

    fn has_releases_of(&self, unit: &Unit) -> bool {
        self.values.as_ref().is_some_and(|it| unit.mentions(it)) || self.may_be_touched(unit)
    }
}

/// The names of the Secrets that these are, or make.
fn secrets_among(resources: &[&Resource]) -> Vec<String> {
    let name = |resource: &&Resource| match made_secrets::key_of_its_secret(resource) {
        Some(made) => Some(made.name),
        None => resource.is(SECRET).then(|| resource.key.name.clone()),
    };
    resources.iter().filter_map(name).collect()
}

/// Those that a unit, with its holder, no longer has. They may have moved to another.
fn namespaces_that_leave<'a>(sides: &Sides<'a>) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    for unit in sides.changed(Side::Before) {
        let twin = sides.twin(Side::Before, unit);
        let remaining = twin.filter(|twin| twin.has_the_holder_of(unit));
        let remaining = remaining.map(Unit::items).unwrap_or_default();
        for key in unit.items().iter().map(|item| &item.resource.key) {
            if key.kind() == NAMESPACE && !remaining.iter().any(|it| it.resource.key == *key) {
                names.insert(key.name.as_str());
            }
        }
    }
    names
}
