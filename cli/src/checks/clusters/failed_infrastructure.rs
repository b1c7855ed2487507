//! A server or an infrastructure cluster that its provider has given up on, or cannot find.

use capi_guard::internal::contract::provider_status::{self, Failure};

use super::{Check, Run, Subject};
use crate::checks::mending;
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;

pub const ID: &str = "failed-infrastructure";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let cluster = subject.cluster;
    let mut objects = Vec::from_iter(
        cluster
            .infrastructure()
            .filter(|found| cluster.has_stopped(found)),
    );
    for server in cluster
        .servers_at_stake()
        .iter()
        .filter(|server| server.is_built())
    {
        objects.extend(server.objects());
    }
    objects
        .into_iter()
        .filter_map(|object| check(subject.with_status(object)))
        .collect()
}

pub fn check(resource: &Resource) -> Option<Problem> {
    given_up(resource).or_else(|| not_found(resource))
}

pub fn given_up(resource: &Resource) -> Option<Problem> {
    let Failure { cause, undo } = provider_status::failure(resource.object())?;
    let text = format!(
        "its provider has given up on it, with {cause}. If it is really gone, accept this check. \
         If not, correct the credentials, and then let the provider look again: {}",
        mending::patch_status(&resource.key, &undo)
    );
    Some(Level::Blocker.problem(ID, &resource.key, text))
}

pub fn not_found(resource: &Resource) -> Option<Problem> {
    let condition = provider_status::not_found(resource.object())?;
    let text = format!(
        "its provider cannot find its server, and says {}. Correct the credentials, and then \
         resume with --accept {ID}, which lets the provider look again. If the server is really \
         gone, accept timeout too",
        condition.describe()
    );
    Some(Level::Blocker.problem(ID, &resource.key, text))
}
