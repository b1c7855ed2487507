//! Changes, adds or removes any one field or object. A plan may be silent only about what is on a
//! list.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::edits::{
    self, HARMLESS_TO_CREATE, HARMLESS_TO_REMOVE, IN_A_CLASS, IN_A_TOPOLOGY, IN_AN_ENTRY,
};
use capi_guard::internal::contract::kinds::{
    CLUSTER, CLUSTER_CLASS, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET,
};
use capi_guard::internal::contract::steering;
use capi_guard::internal::providers::drop_empty_parts;
use capi_guard::internal::providers::edits::Meaning::{
    Harmless, HarmlessToSet, HarmlessWithoutPools,
};
use capi_guard::internal::providers::edits::{Listed, find};
use capi_guard_fixtures::project::has_programs;
use capi_guard_fixtures::samples::{self, Sample};
use capi_guard_fixtures::schemas::{Editor, Schemas};
use fastrand::Rng;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use serde_json::{Value, json};

use super::harmless::{RENDERED_FROM, STEERING_KEYS, is_read_and_harmless};
use super::{from_files, lines, manifests};
use crate::forecast::account::{differences, is_in_metadata};
use crate::forecast::topology::rendering::Renderer;
use crate::graph::difference::Difference;
use crate::graph::{Graph, Resource};
use crate::tests::support::Backup;

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| Schemas::of_cluster_api().unwrap());

#[test]
fn no_edit_of_our_own_manifests_goes_unreported() {
    let drills = [super::PLAIN, super::PATCHED].map(|yaml| manifests(yaml).objects);
    let mut files = by_file(samples::own().unwrap());
    files.extend(
        [("plain", 0), ("patched", 1)].map(|(name, at)| (name.to_owned(), drills[at].clone())),
    );
    assert_complete(files, 200);
}

#[test]
#[ignore = "needs ../shared"]
fn no_edit_of_the_shared_corpus_goes_unreported() {
    assert_complete(by_file(samples::corpus().unwrap()), 20);
}

fn by_file(samples: Vec<Sample>) -> BTreeMap<String, Vec<Value>> {
    let mut files: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for Sample { source, object } in samples {
        let resource = Resource::from_value(object.clone()).unwrap();
        let objects = files.entry(source).or_default();
        let is_twin =
            |other: &Value| Resource::from_value(other.clone()).unwrap().key == resource.key;
        if resource.kind().is_guarded() && !objects.iter().any(is_twin) {
            objects.push(object);
        }
    }
    files.retain(|_, objects| !objects.is_empty());
    files
}

/// `EDITS` sets another number of edits for each file.
fn assert_complete(files: BTreeMap<String, Vec<Value>>, edits: u64) {
    if !has_programs(&["go"]) {
        return;
    }
    let edits = std::env::var("EDITS").map_or(edits, |count| count.parse().unwrap());
    LazyLock::force(&SCHEMAS);
    let count = files.len() as u64 * edits;
    let unreported: Vec<String> = files
        .into_par_iter()
        .flat_map_iter(|(file, objects)| {
            let before = graph(&objects);
            let start = Rng::with_seed(objects.len() as u64 + file.len() as u64).u64(..);
            (0..edits).filter_map(move |turn| {
                let mut random = Rng::with_seed(start.wrapping_add(turn));
                let found = try_one_edit(&objects, &before, &mut random)?;
                Some(format!("{found} (edit {turn} of {file})"))
            })
        })
        .collect();
    println!("{count} edits");
    assert!(unreported.is_empty(), "{}", unreported.join("\n"));
}

fn graph(objects: &[Value]) -> Graph {
    from_files(&Backup {
        objects: objects.to_vec(),
        ..Backup::default()
    })
}

/// Says what went unreported, if anything did.
fn try_one_edit(objects: &[Value], before: &Graph, random: &mut Rng) -> Option<String> {
    let mut edited = objects.to_vec();
    let position = random.usize(..objects.len());
    let object = &before.all()[position];
    match random.u8(..12) {
        0 => {
            edited.remove(position);
            let rest = graph(&edited);
            return unreported_removal(object, BeforeAfter::new(before, &rest))
                .or_else(|| unreported_creation(object, BeforeAfter::new(&rest, before)));
        }
        1 | 2 => edit_metadata(&mut edited[position], random),
        _ => {
            let schema = SCHEMAS.for_spec_of(&objects[position]);
            let mut editor = Editor {
                random,
                invents_fields: true,
            };
            editor.edit(&mut edited[position]["spec"], schema);
        }
    }
    let after = graph(&edited);
    let graphs = BeforeAfter::new(before, &after);
    if !is_silent(graphs) {
        return None;
    }
    let objects = BeforeAfter::new(object, &after.all()[position]);
    let mut unlisted = unlisted_differences(objects);
    // What only goes into a topology is judged by what comes out of it.
    if !unlisted.is_empty()
        && unlisted
            .iter()
            .all(|found| is_rendered_from(object, found, before))
    {
        return unreported_in_topologies(graphs);
    }
    Some(format!("{} {:?}", object.key.kind, unlisted.pop()?))
}

/// It adds nothing to what is said of the old manifests by themselves.
fn is_silent(graphs: BeforeAfter<&Graph>) -> bool {
    let said = lines(graphs.before, graphs.after);
    said.is_empty() || said == lines(graphs.before, graphs.before)
}

fn edit_metadata(object: &mut Value, random: &mut Rng) {
    let section = random.choice(["labels", "annotations"]).unwrap();
    let places = [
        "",
        "/spec/template",
        "/spec/machineTemplate",
        "/spec/topology/controlPlane",
    ];
    let places: Vec<&str> = places
        .into_iter()
        .filter(|place| object.pointer(place).is_some_and(Value::is_object))
        .collect();
    let members =
        &mut object.pointer_mut(random.choice(places).unwrap()).unwrap()["metadata"][section];
    let present = members
        .as_object()
        .into_iter()
        .flat_map(|members| members.keys().cloned());
    let keys: Vec<String> = present
        .chain(STEERING_KEYS.iter().map(ToString::to_string))
        .collect();
    let key = random.choice(keys).unwrap();
    if members[&key].is_null() {
        members[&key] = json!("a");
    } else {
        members.as_object_mut().unwrap().remove(&key);
    }
}

fn unlisted_differences(objects: BeforeAfter<&Resource>) -> Vec<Difference> {
    let values = objects.map(Resource::whole);
    let mut all = differences(&[], values.as_ref());
    all.retain(|difference| !is_listed(objects, difference));
    all
}

fn is_listed(objects: BeforeAfter<&Resource>, difference: &Difference) -> bool {
    let kind = objects.before.kind();
    let values = difference.values.clone().unwrap();
    let is_empty = |value: &Value| {
        let mut value = value.clone();
        drop_empty_parts(&mut value);
        value.is_null()
    };
    let is_harmless = |entry: Option<&Listed>| match entry.map(|entry| entry.meaning) {
        Some(Harmless | HarmlessWithoutPools) => true,
        Some(HarmlessToSet) => !values.after.is_null(),
        _ => false,
    };
    let below = |skipped: usize| difference.path.get(skipped..).unwrap_or_default();
    if values.both().all(is_empty) || is_read_and_harmless(objects, difference) {
        return true;
    }
    if is_in_metadata(difference) {
        let key = difference.path.last().unwrap();
        // Any other key that reaches Machines is a change in place.
        let is_own = difference.path.len() == 3;
        return (is_own && !steering::may_steer(key)) || is_harmless(steering::listed(key));
    }
    let keys: Vec<&str> = difference.path.iter().map(String::as_str).collect();
    let entry = match (kind, &keys[..]) {
        (CLUSTER, ["spec", "topology", "workers", ..]) => find(IN_AN_ENTRY, below(5)),
        (CLUSTER, ["spec", "topology", "controlPlane", ..]) => find(IN_AN_ENTRY, below(3)),
        (CLUSTER, ["spec", "topology", ..]) => find(IN_A_TOPOLOGY, below(2)),
        (CLUSTER_CLASS, ["spec", "workers", ..]) => find(IN_AN_ENTRY, below(4)),
        (CLUSTER_CLASS, ["spec", "controlPlane" | "infrastructure", ..]) => {
            find(IN_AN_ENTRY, below(2))
        }
        (CLUSTER_CLASS, ["spec", ..]) => find(IN_A_CLASS, below(1)),
        (_, ["spec", ..]) => edits::in_spec(kind, below(1)),
        _ => None,
    };
    is_harmless(entry)
}

fn is_rendered_from(object: &Resource, difference: &Difference, graph: &Graph) -> bool {
    if object.kind().is_template() {
        let mut classes = graph.guarded().filter(|class| class.is(CLUSTER_CLASS));
        return difference.is_within(&["spec"]) && classes.any(|class| class.names(&object.key));
    }
    let is_an_input = object.is(CLUSTER) || object.is(CLUSTER_CLASS);
    is_an_input && find(RENDERED_FROM, &difference.path).is_some()
}

fn unreported_in_topologies(graphs: BeforeAfter<&Graph>) -> Option<String> {
    let rendered = graphs.map(|graph| {
        let renderer = Renderer::new(graph);
        let all = graph
            .guarded()
            .flat_map(|cluster| renderer.render(cluster).objects);
        let certain = all.filter(|found| found.doubt.is_none());
        self::graph(&certain.map(|found| found.object).collect::<Vec<_>>())
    });
    for object in rendered.both().flat_map(Graph::all) {
        let versions = rendered
            .as_ref()
            .map(|graph| graph.first_with_key(&object.key));
        let Some(objects) = versions.on_both_sides() else {
            if object.replicas() == Some(0) || object.kind().is_template() {
                continue;
            }
            return Some(format!("rendered {} comes or goes", object.key));
        };
        if let Some(difference) = unlisted_differences(objects).pop() {
            return Some(format!("rendered {} {difference:?}", object.key.kind));
        }
    }
    None
}

fn unreported_removal(object: &Resource, graphs: BeforeAfter<&Graph>) -> Option<String> {
    let is_named = graphs.after.guarded().any(|user| user.names(&object.key));
    let is_listed = HARMLESS_TO_REMOVE
        .iter()
        .any(|entry| (entry.contains)(object.kind()))
        || object.replicas() == Some(0)
        || (object.kind().is_template() && !is_named);
    if is_listed || !is_silent(graphs) {
        return None;
    }
    if graphs
        .after
        .guarded()
        .any(|class| class.is(CLUSTER_CLASS) && class.names(&object.key))
    {
        return unreported_in_topologies(graphs);
    }
    Some(format!("removal of {}", object.key.kind))
}

fn unreported_creation(object: &Resource, graphs: BeforeAfter<&Graph>) -> Option<String> {
    let is_listed = HARMLESS_TO_CREATE
        .iter()
        .any(|entry| (entry.contains)(object.kind()))
        || object.replicas() == Some(0)
        // With no group that has machines, a Cluster builds none.
        || (object.is(CLUSTER) && !graphs.after.guarded().any(may_have_machines));
    (!is_listed && is_silent(graphs)).then(|| format!("creation of {}", object.key.kind))
}

fn may_have_machines(object: &Resource) -> bool {
    let kind = object.kind();
    let is_a_group =
        kind.is_control_plane() || [MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET].contains(&kind);
    is_a_group && object.replicas() != Some(0)
}
