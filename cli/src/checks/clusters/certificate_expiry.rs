//! Certificates that will soon expire, and that nothing renews.

use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::status::certificates_expiry;
use capi_guard::internal::kubernetes::View;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "certificate-expiry";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

const NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let mut problems = of_machines(subject);
    for (secret, pair) in &subject.workload.key_pairs {
        let expiry = pair.as_ref().ok().and_then(|pair| pair.expiry());
        if let Some(when) = expiry.and_then(|expiry| if_soon(expiry, subject.context.now)) {
            let text = format!("its certificate {when}, and Cluster API never renews it");
            problems.push(Level::Warning.problem(ID, secret, text));
        }
    }
    problems
}

fn of_machines(subject: &Subject<'_>) -> Vec<Problem> {
    let Some(group) = subject.cluster.control_plane_group() else {
        return Vec::new();
    };
    if group.resource.group().rollout.days_before_expiry.is_some() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for machine in &group.machines {
        let config = machine
            .link(Purpose::Bootstrap)
            .and_then(|key| subject.graph.get(key));
        let config = config.map_or(View::NULL, |config| config.object().peek(&[]));
        let expiry = certificates_expiry(subject.with_status(machine).object(), config);
        if let Some(when) = expiry.and_then(|expiry| if_soon(expiry.0, subject.context.now)) {
            let text = format!(
                "its API server's certificate {when}, and nothing renews it; replace the Machine, \
                 or set certificatesExpiryDays on {}",
                group.key().short()
            );
            problems.push(Level::Warning.problem(ID, &machine.key, text));
        }
    }
    problems
}

/// Such as "expires on 2027-01-31".
fn if_soon(expiry: Timestamp, now: Timestamp) -> Option<String> {
    if expiry.duration_since(now) > NOTICE {
        return None;
    }
    let verb = if expiry < now { "expired" } else { "expires" };
    Some(format!("{verb} on {}", expiry.strftime("%F")))
}
