//! A Machine that would be deleted as soon as its health check or its owner runs.

use capi_guard::internal::contract::status::{RemediationMark, remediation_mark};
use capi_guard::internal::names::REMEDIATE_ANNOTATION;
use serde_json::json;

use super::{Check, Run, Subject};
use crate::checks::mending;
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;

pub const ID: &str = "marked-for-remediation";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let servers = subject.cluster.servers_at_stake();
    servers
        .iter()
        .filter_map(|server| check(subject.with_status(server.machine)))
        .collect()
}

pub fn check(machine: &Resource) -> Option<Problem> {
    if machine.is_being_deleted() {
        return None;
    }
    let text = match remediation_mark(machine.object())? {
        RemediationMark::Annotation => format!(
            "is marked for remediation, so a health check would have it deleted with its server. \
             To keep it, run: {}",
            mending::remove_annotation(&machine.key, REMEDIATE_ANNOTATION)
        ),
        RemediationMark::Condition => format!(
            "has failed a health check, so its owner would delete it with its server. To have it \
             checked again, run: {}",
            mending::patch_status(&machine.key, &json!({"status": {"conditions": null}}))
        ),
    };
    Some(Level::Blocker.problem(ID, &machine.key, text))
}
