//! One object defined twice with different content.

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::kubernetes::Keys;
use capi_guard::text::plain;
use serde_json::Value;

use super::{Check, Input, Mistakes};
use crate::graph::Resource;

pub const CHECK: Check = Check {
    id: "duplicate-object",
    severity: |_| Some(Severity::Warn),
    run,
};

const NAME: Keys = &["metadata", "name"];

fn run<'a>(Input { graph, place, .. }: &Input<'a>) -> Mistakes<'a> {
    let content = |resource: &Resource| resource.object().peek(&[]).typed::<Value>();
    let conflict = |resource: &'a Resource| {
        let first = graph.first_with_key(&resource.key)?;
        (first.number != resource.number && content(first) != content(resource)).then(|| {
            let mistake = Mistake {
                path: FieldPath::of(NAME),
                problem: format!(
                    "{} is also defined at {}, differently",
                    plain(&first.key.short()),
                    place(first, NAME)
                ),
                consequence: "whichever is applied last overwrites the other",
                fix: "keep one, or rename one".to_owned(),
            };
            (resource, mistake)
        })
    };
    graph
        .guarded()
        .filter(|resource| !resource.key.name.is_empty())
        .filter_map(conflict)
        .collect()
}
