//! The paused annotation where it does not do what it seems to say.

use crate::field::WrongType;
use crate::finding::{Mistake, Report};
use crate::hold::markers::{PAUSED, SPEC_PAUSED};
use crate::kind::is_cluster_api_group;
use crate::object::Object;
use crate::settings::Settings;

pub const ID: &str = "ineffective-pause";

pub(super) fn check(object: &Object<'_>, _: &Settings, report: &mut Report) -> Result<(), WrongType> {
    if !is_cluster_api_group(object.kind().group) || object.peek(PAUSED).is_null() {
        return Ok(());
    }
    let annotation = object.at(PAUSED)?;
    let says_false = annotation.text()?.is_some_and(|value| value.eq_ignore_ascii_case("false"));
    let mistake = |problem: &str, consequence, fix: &str| Mistake {
        path: annotation.path.clone(),
        problem: problem.to_owned(),
        consequence,
        fix: fix.to_owned(),
    };
    if says_false {
        report.add("false", || {
            mistake(
                "any value pauses, even \"false\"",
                "this object is not reconciled",
                "remove the annotation to unpause it",
            )
        });
    } else if object.kind().is_core("Cluster") && object.at(SPEC_PAUSED)?.boolean()? != Some(true) {
        report.add("alone", || {
            mistake(
                "pauses the Cluster object alone",
                "its Machines are still created and deleted",
                "set spec.paused: true to pause them too",
            )
        });
    }
    Ok(())
}
