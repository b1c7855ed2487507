//! The changed units and objects whose effect cannot be known.

use super::reach::Reach;
use super::sides::{Placed, Side, Sides};
use crate::graph::Resource;
use crate::repository::hints;
use crate::repository::obstacle::Obstacle;
use crate::repository::unit::Unit;
use crate::repository::unread::Unread;

pub fn in_units(sides: &Sides<'_>) -> Vec<Unread> {
    let reach = Reach::new(sides);
    let mut unread = Vec::new();
    for (side, unit) in sides.all() {
        let twin = sides.twin(side, unit);
        let points_to_cluster_api = || {
            // Nothing at all is known of what lies behind these.
            if matches!(
                unit.failure(),
                Some(Obstacle::Outside(_) | Obstacle::TooMany)
            ) {
                return true;
            }
            let mut both = [unit].into_iter().chain(twin);
            both.any(|it| it.points_to_cluster_api() || syncs_cluster_api(sides, it))
        };
        let obstacle = if sides.is_changed(side, unit) {
            in_a_changed_unit(unit, twin).or_else(|| in_a_bare_chart(sides, side, unit))
        } else {
            // What is broken and unchanged stops only the objects that it names.
            let is_reached =
                |_: &&Obstacle| !unit.is_a_bare_chart() && reach.may_be_hidden_in(unit);
            unit.failure().filter(is_reached).cloned()
        };
        let is_redirected =
            twin.is_some_and(|it| it.owner.job.unfollowed != unit.owner.job.unfollowed);
        // One entry is enough where both sides have the same obstacle.
        let is_said = side == Side::Before
            && twin.is_some_and(|it| {
                obstacle.is_none() || unit.failure().is_some() == it.failure().is_some()
            });
        if is_said {
            continue;
        }
        if let Some(obstacle) = obstacle {
            unread.push(sides.unread(side, unit, &obstacle, points_to_cluster_api()));
        } else if is_redirected {
            unread.push(sides.unread(side, unit, &Obstacle::NotFollowed, points_to_cluster_api()));
        }
    }
    unread
}

fn in_a_changed_unit(unit: &Unit, twin: Option<&Unit>) -> Option<Obstacle> {
    let gaps = unit.gaps().chain(twin.into_iter().flat_map(Unit::gaps));
    if let Some(obstacle) = unit.failure().into_iter().chain(gaps).next() {
        return Some(obstacle.clone());
    }
    let twin = twin?;
    if unit.owner.job.sealed != twin.owner.job.sealed {
        return Some(Obstacle::OpenValues);
    }
    let (own, others) = (unit.left_open()?, twin.left_open()?);
    let has_another_value =
        |(name, value): (&String, &String)| others.get(name).is_some_and(|other| other != value);
    own.iter()
        .any(has_another_value)
        .then_some(Obstacle::OpenValues)
}

/// Other values than its own may show an edit that these do not.
fn in_a_bare_chart(sides: &Sides<'_>, side: Side, unit: &Unit) -> Option<Obstacle> {
    let twin = sides.twin(side, unit).filter(|_| unit.is_a_bare_chart())?;
    let mut files = unit
        .own_files()
        .filter(|file| Some(file.as_path()) != unit.entry());
    let is_edited = files.any(|file| sides.blame(side).is_edited(file))
        || unit.own_files().count() != twin.own_files().count();
    (is_edited && gives_the_same(unit, twin)).then_some(Obstacle::NoRelease)
}

/// Labels do not count, since a chart writes its version there.
fn gives_the_same(unit: &Unit, twin: &Unit) -> bool {
    let [own, others] = [unit, twin].map(|unit| {
        let objects = unit.items().iter().map(|item| &item.resource);
        let guarded = objects.filter(|resource| resource.kind().is_guarded());
        Vec::from_iter(guarded.map(|resource| (&resource.key, resource.value(&["spec"]))))
    });
    own == others
}

/// Whether what a unit syncs points to Cluster API. For one that has failed, that is not known.
fn syncs_cluster_api(sides: &Sides<'_>, unit: &Unit) -> bool {
    if unit.failure().is_some() && unit.mentions(&hints::SYNCS_A_PATH) {
        return true;
    }
    let mut below = sides
        .all()
        .filter(|(_, other)| other.id.starts_with(&unit.id));
    below.any(|(_, other)| other.may_give_cluster_api())
}

/// The objects from which some other controller may make those of Cluster API.
pub fn in_objects(sides: &Sides<'_>) -> Vec<Unread> {
    let mut unread = Vec::new();
    let mut said = Vec::new();
    for (side, Placed { unit, item }) in sides.differing() {
        let resource = &item.resource;
        let is_followed = side.of(&sides.surveys).followed.contains(&resource.key);
        if is_followed || said.contains(&&resource.key) || !may_make_clusters(resource) {
            continue;
        }
        said.push(&resource.key);
        let mut found = sides.unread(side, unit, &Obstacle::MakesClusters, true);
        if let Some(origin) = &item.origin {
            found.file = origin.source.name.clone();
        } else if let Some(spot) = sides.blame(side).find(unit, resource, &[]) {
            found.file = spot.file;
        }
        unread.push(found);
    }
    unread
}

fn may_make_clusters(resource: &Resource) -> bool {
    let group = resource.key.group.as_str();
    let is_built_in = !group.contains('.') || group.ends_with(".k8s.io");
    let has_values = || {
        let data = resource.value(&["data"]);
        let mut keys = data.as_object().into_iter().flat_map(|data| data.keys());
        resource.kind().is("", "ConfigMap") && keys.any(|key| key.contains("values"))
    };
    if resource.kind().is_guarded() || (is_built_in && !has_values()) {
        return false;
    }
    let mut object = resource.whole();
    // Labels often name the cluster that an add-on is for.
    object["metadata"].take();
    hints::points_to_cluster_api(object.to_string().as_bytes())
}
