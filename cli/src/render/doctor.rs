//! The last line of `doctor`.

use crate::checks::doctor::accidents::Accident;
use crate::checks::doctor::guards::Standing;
use crate::checks::problem::Problem;
use crate::words::counted;

pub fn summary(problems: &[Problem], standings: &[(Accident, Standing)]) -> String {
    let blockers = problems.iter().filter(|problem| problem.blocks()).count();
    let warnings = counted(problems.len() - blockers, "warning");
    let mut line = match blockers {
        0 if problems.is_empty() => {
            "Guarded: the policy answers, holds and denies, and every cluster is protected."
                .to_owned()
        }
        0 => format!("No blocker, and {warnings}."),
        _ => format!(
            "Not fully guarded: {}, {warnings}.",
            counted(blockers, "blocker")
        ),
    };
    for (standing, heading) in [
        (Standing::RefusedInADryRun, "Refused in a dry run"),
        (
            Standing::RefusedBySettings,
            "Not tried, but refused by the settings",
        ),
        (Standing::NotGuarded, "Not guarded against"),
    ] {
        let accidents: Vec<&str> = standings
            .iter()
            .filter(|(_, found)| *found == standing)
            .map(|(accident, _)| accident.in_words())
            .collect();
        if !accidents.is_empty() {
            line += &format!(" {heading}: {}.", accidents.join(", "));
        }
    }
    line
}
