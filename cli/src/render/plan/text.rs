//! A plan for a terminal.

use capi_guard::text::escaped;

use super::wording::{self, Style};
use super::{ClusterPlan, NoteSeverity, PlanReport};
use crate::render::terminal::{BAD, NOTABLE, styled};

const STYLE: Style = Style {
    code: escaped,
    prose: escaped,
};

pub fn render(plan: &PlanReport) -> String {
    let mut text = format!("Machines: {}.", wording::totals(plan.totals));
    for cluster in &plan.clusters {
        text += &format!("\n\n{}", effects(cluster));
        for note in &cluster.notes {
            let colour = match note.severity {
                NoteSeverity::Denial => BAD,
                NoteSeverity::Warning => NOTABLE,
            };
            text += &format!(
                "\n  {}: {}",
                styled(colour, wording::severity(note)),
                STYLE.note(note)
            );
        }
    }
    if !plan.unread.is_empty() {
        text += "\n\nUnread:";
    }
    for file in &plan.unread {
        text += &format!("\n  {}", STYLE.unread(file));
    }
    text
}

/// What a release would do to one cluster, as `status` and `resume` show it.
pub fn forecast(cluster: &ClusterPlan) -> String {
    format!("Forecast for {}", effects(cluster))
}

fn effects(cluster: &ClusterPlan) -> String {
    let mut text = STYLE.title(cluster);
    for effect in &cluster.effects {
        text += &format!("\n  {}", STYLE.headline(effect));
        for detail in STYLE.details(effect) {
            text += &format!("\n      {detail}");
        }
    }
    text
}
