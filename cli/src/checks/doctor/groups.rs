//! Providers whose objects the policy never sees.

use std::collections::BTreeMap;

use capi_guard::internal::contract::kinds::is_cluster_api_group;
use capi_guard::internal::providers;

use super::{Check, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::installation::{group_of_definition, is_companion, matches};

const ID: &str = "uncovered-group";
pub const CHECK: Check = Check { ids: &[ID], run };

fn run(Subject { installation, .. }: &Subject<'_>) -> Vec<Problem> {
    let Some(main) = installation.policy.main_webhook() else {
        return Vec::new();
    };
    let definitions = installation.definitions.iter().flatten().rev();
    let first_of_each_group: BTreeMap<_, _> = definitions
        .map(|found| (group_of_definition(found), found))
        .collect();
    let mut problems = Vec::new();
    for (group, definition) in first_of_each_group
        .into_iter()
        .filter(|(group, _)| !is_companion(group))
    {
        let is_known =
            is_cluster_api_group(group) || providers::hosts().any(|host| host.kind.group == group);
        let text = if !is_known {
            format!(
                "the module does not know the group {group}, so its objects are neither held nor \
                 protected; add the provider to src/providers, or pass --accept {ID}"
            )
        } else if !["CREATE", "UPDATE", "DELETE"]
            .iter()
            .all(|operation| matches(main, group, operation))
        {
            format!(
                "the policy's rules leave out the group {group}, so its objects are neither held \
                 nor protected; add it to their apiGroups"
            )
        } else {
            continue;
        };
        problems.push(Level::Blocker.problem(ID, &definition.key, text));
    }
    problems
}
