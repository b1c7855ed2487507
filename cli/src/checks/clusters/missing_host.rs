//! A machine whose host is not there, so that it would take another.

use capi_guard::internal::providers;

use super::missing_ref::ID;
use super::{Check, Run};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Graph, Key, Resource};

pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::StoppedObjects(run),
};

fn run(graph: &Graph, machine: &Resource) -> Vec<Problem> {
    let Some(host) = providers::labelled_host(machine.kind()) else {
        return Vec::new();
    };
    let Key {
        namespace, name, ..
    } = &machine.key;
    let value = format!("{namespace}.{name}");
    let is_its_host =
        |found: &Resource| found.is(host.kind) && found.label(host.label) == Some(&value);
    // The provider looks in every namespace, and its own is by far the likeliest.
    let is_accounted_for = machine.provider_ids().is_empty()
        || graph.beside(host.kind, namespace).any(is_its_host)
        || graph.all().iter().any(is_its_host)
        || graph.coverage.may_hide(&machine.key.beside(host.kind, ""));
    if is_accounted_for {
        return Vec::new();
    }
    let text = format!(
        "no {} has the label {}={value}, so it would take any free host and install it; restore \
         its host, or pass -A if that is in another namespace",
        host.kind.kind, host.label
    );
    vec![Level::Blocker.problem(ID, &machine.key, text)]
}
