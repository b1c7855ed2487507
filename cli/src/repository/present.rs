//! All of Cluster API that one tree gives, where there is no other to compare it with.

use super::hints;
use super::obstacle::Obstacle;
use super::survey::Survey;
use super::unit::Unit;
use super::unread::{self, Unread};

/// Renders whatever may give an object of Cluster API. A chart's own values are nobody's cluster.
pub fn open_all(survey: &mut Survey<'_>) {
    let has_a_chart = |unit: &Unit| unit.is_a_bare_chart() && unit.may_give_cluster_api();
    let any_release_may_matter = survey.may_fetch() || survey.units.iter().any(has_a_chart);
    let is_wanted = |unit: &Unit| {
        let has_a_release = unit.mentions(&hints::INSTALLS_A_CHART)
            && (any_release_may_matter || unit.points_to_cluster_api());
        !unit.is_a_bare_chart() && (has_a_release || unit.may_give_cluster_api())
    };
    while survey.open(&is_wanted) {}
}

/// What points to Cluster API and could not be read whole.
pub fn unread(survey: &Survey<'_>, is_of_interest: impl Fn(&Unit) -> bool) -> Vec<Unread> {
    let mut all = Vec::new();
    for unit in survey.applied().into_iter().filter(|it| is_of_interest(it)) {
        let bare = unit.is_a_bare_chart().then_some(&Obstacle::NoRelease);
        if let Some(obstacle) = unit.obstacle().or(bare)
            && let Some(file) = unit.main_file()
            && unit.points_to_cluster_api()
        {
            all.push(Unread {
                file: survey.tree.name(file),
                reason: obstacle.clone(),
                is_unknown: true,
            });
        }
    }
    unread::put_in_order(&mut all);
    all
}
