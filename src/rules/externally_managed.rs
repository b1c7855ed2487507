//! With `managed-by`, an infrastructure cluster's provider builds nothing and says nothing.

use crate::field::WrongType;
use crate::finding::{Mistake, Report};
use crate::object::Object;
use crate::settings::Settings;

pub const ID: &str = "externally-managed";

pub(super) fn check(object: &Object<'_>, _: &Settings, report: &mut Report) -> Result<(), WrongType> {
    if !object.kind().is_infrastructure_cluster() {
        return Ok(());
    }
    let annotation = object.at(&["metadata", "annotations", "cluster.x-k8s.io/managed-by"])?;
    let Some(manager) = annotation.text()? else { return Ok(()) };
    // Any value has the same effect, so changing it brings in nothing new.
    report.add((), || {
        let (consequence, fix) = if manager == "k0smotron" {
            (
                "Machines get no network (recent k0smotron sets readiness itself, nothing more)",
                "remove it unless the network exists",
            )
        } else {
            (
                "Machines wait until another party marks it ready",
                "remove it unless something else manages this infrastructure",
            )
        };
        Mistake {
            path: annotation.path,
            problem: "the provider will build nothing".to_owned(),
            consequence,
            fix: fix.to_owned(),
        }
    });
    Ok(())
}
