//! What differs between two trees: the objects to compare, and the files that could not be read.

mod files;
mod foreign;
mod obstacles;
pub mod pruning;
mod reach;
mod selection;
mod sides;
mod stakes;
mod successors;
pub mod worlds;

use capi_guard::internal::BeforeAfter;

use super::obstacle::Obstacle;
use super::survey::Survey;
use super::unread::{self, Unread};
use crate::graph::Key;
use pruning::Fates;
use sides::Sides;
use worlds::World;

/// A change, ready to be forecast.
pub struct Change<'a> {
    pub worlds: Vec<World<'a>>,
    pub fates: Fates<'a>,
    /// The objects that are deleted and made again if an edit of theirs is refused.
    pub forced: Vec<&'a Key>,
    pub unread: Vec<Unread>,
    /// The edited manifests of Cluster API that nothing would apply.
    pub unapplied: Vec<String>,
    pub has_cluster_api: bool,
}

/// What the command line says of unread files.
pub struct Judging {
    /// Each one counts as unknown.
    pub is_strict: bool,
    /// The user's own command renders what nothing here can.
    pub has_a_renderer: bool,
}

pub fn between<'a>(surveys: &'a mut BeforeAfter<Survey<'_>>, judging: &Judging) -> Change<'a> {
    let edited = files::that_differ(surveys.as_ref());
    reach::open(surveys, &edited);
    let surveys = surveys.as_ref();
    let all = Sides::new(surveys);
    let has_cluster_api = all.units.both().flatten().any(|unit| {
        let mut items = unit.items().iter();
        items.any(|item| item.resource.kind().is_guarded())
            || (unit.output.is_none() && unit.may_give_cluster_api())
            || (unit.is_a_chart() && unit.names_cluster_api())
    });

    let mut left_over = Vec::new();
    let selected = selection::comparable(&all, &mut left_over);
    let fates = pruning::fates(&selected);
    let mut unread = obstacles::in_units(&all, &fates);
    unread.extend(obstacles::in_objects(&all, &fates));
    unread.extend(files::unread(&all, &edited));
    unread.append(&mut left_over);
    let worlds = worlds::arrange(&selected, &fates, &mut unread);

    if judging.has_a_renderer {
        unread.retain(|file| !is_left_to_the_user(&file.reason));
    }
    for file in &mut unread {
        file.is_unknown |= judging.is_strict || !has_cluster_api;
    }
    unread::put_in_order(&mut unread);
    Change {
        worlds,
        fates,
        forced: stakes::forced(&selected),
        unread,
        unapplied: files::unapplied(&all, &edited),
        has_cluster_api,
    }
}

fn is_left_to_the_user(obstacle: &Obstacle) -> bool {
    matches!(
        obstacle,
        Obstacle::OtherFormat | Obstacle::Template | Obstacle::Plugin | Obstacle::Unsupported(_)
    )
}
