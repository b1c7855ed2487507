//! The changed units and objects whose effect cannot be known.

use std::path::Path;

use super::foreign;
use super::pruning::Fates;
use super::reach::Reach;
use super::sides::{Placed, Side, Sides};
use super::stakes::{is_at_stake, is_remade_by_a_sync};
use crate::repository::harmless::is_harmless;
use crate::repository::hints;
use crate::repository::obstacle::Obstacle;
use crate::repository::recipes::helm::own_values;
use crate::repository::unit::{Arrival, Unit};
use crate::repository::unread::Unread;

pub fn in_units(sides: &Sides<'_>, fates: &Fates<'_>) -> Vec<Unread> {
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
                || foreign::is_a_release_of_clusters(sides, side.of(&sides.surveys).tree, unit)
        };
        let obstacle = if sides.is_changed(side, unit) || fates.ends_the_holder_of(unit) {
            in_a_changed_unit(unit, twin)
                .or_else(|| in_a_bare_chart(sides, side, unit))
                .or_else(|| {
                    starts_to_be_synced(sides, side, unit).then_some(Obstacle::NotSyncedBefore)
                })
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

/// Whether the object that asks for a unit only lay in a file before, and is now synced itself.
fn starts_to_be_synced(sides: &Sides<'_>, side: Side, unit: &Unit) -> bool {
    let is_its_past = |other: &Unit| {
        other.arrival() == Some(Arrival::ByHand)
            && other.has_the_holder_of(unit)
            && sides.twin(Side::Before, other).is_none()
    };
    side == Side::After
        && unit.arrival() == Some(Arrival::Synced)
        && sides.twin(side, unit).is_none()
        && sides.units.before.iter().any(|other| is_its_past(other))
}

fn in_a_changed_unit(unit: &Unit, twin: Option<&Unit>) -> Option<Obstacle> {
    if let Some(obstacle) = unit.obstacle().or_else(|| twin?.gaps().next()) {
        return Some(obstacle.clone());
    }
    if unit.is_synced() && depends_on_its_cluster(unit) {
        return Some(Obstacle::AsksTheCluster);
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

/// Whether a chart of clusters gives none here, and may do so where it can ask the API server.
fn depends_on_its_cluster(unit: &Unit) -> bool {
    let mut kinds = unit.items().iter().map(|item| item.resource.kind());
    unit.is_a_chart()
        && unit.names_cluster_api()
        && unit.mentions(&hints::ASKS_THE_CLUSTER)
        && !kinds.any(|kind| kind.is_guarded())
}

/// Other values than its own may show an edit that these do not.
fn in_a_bare_chart(sides: &Sides<'_>, side: Side, unit: &Unit) -> Option<Obstacle> {
    let twin = sides.twin(side, unit).filter(|_| unit.is_a_bare_chart())?;
    let mut files = unit
        .own_files()
        .filter(|file| Some(file.as_path()) != unit.entry());
    let is_edited = files.any(|file| !is_harmless(file) && is_edited_for_helm(sides, side, file))
        || unit.own_files().count() != twin.own_files().count();
    (is_edited && gives_the_same(unit, twin)).then_some(Obstacle::NoRelease)
}

fn is_edited_for_helm(sides: &Sides<'_>, side: Side, file: &Path) -> bool {
    let [tree, other] = [side, side.other()].map(|side| side.of(&sides.surveys).tree);
    let values = own_values(tree, file);
    let counterpart = other.counterpart(tree, file);
    let has_the_same_values =
        values.is_some() && values == counterpart.and_then(|it| own_values(other, &it));
    sides.blame(side).is_edited(file) && !has_the_same_values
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

/// The objects from which some other controller may make those of Cluster API, and those that a sync
/// makes anew.
pub fn in_objects(sides: &Sides<'_>, fates: &Fates<'_>) -> Vec<Unread> {
    let dropped = fates.dropped.iter();
    let dropped = dropped.map(|it| (Side::After, it.versions.after));
    let mut unread = Vec::new();
    let mut said = Vec::new();
    for (side, Placed { unit, item }) in sides.differing().into_iter().chain(dropped) {
        let resource = &item.resource;
        let survey = side.of(&sides.surveys);
        if survey.followed.contains(&resource.key) || said.contains(&&resource.key) {
            continue;
        }
        let is_remade = side == Side::After
            && resource.kind().is_guarded()
            && is_at_stake(resource)
            && is_remade_by_a_sync(resource);
        let obstacle = if is_remade {
            Obstacle::Remade
        } else if foreign::may_make_clusters(survey.tree, resource) {
            Obstacle::MakesClusters
        } else if foreign::gives_values_to_clusters(sides, resource) {
            Obstacle::GivesValues
        } else {
            continue;
        };
        said.push(&resource.key);
        let mut found = sides.unread(side, unit, &obstacle, true);
        if let Some(origin) = &item.origin {
            found.file = origin.source.name.clone();
        } else if let Some(spot) = sides.blame(side).find(unit, resource, &[]) {
            found.file = spot.file;
        }
        unread.push(found);
    }
    for found in &fates.adopted {
        unread.push(sides.unread(Side::After, found.unit, &Obstacle::NotSyncedBefore, true));
    }
    unread
}
