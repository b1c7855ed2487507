//! The CEL that keeps a request in the API server when it can bring no finding and touch no hold.

use super::cel::{
    KIND, USER, all_of, any_of, is_not_by_controller, kind_test, label_of, list, literal,
};
use super::watched::Watched;
use crate::contract::kinds::CLUSTER;
use crate::names::PAUSED_ANNOTATION;
use crate::policy::hold::READABLE_MARKERS;
use crate::policy::markers::HELD_LABEL;
use crate::policy::protection::PROTECT_LABEL;
use crate::policy::rewrite;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::policy::rules::RULES;
use crate::policy::settings::Settings;
use crate::providers;

/// The main policy's `matchConditions`, by name. They depend on no rule's severity.
pub fn match_conditions(settings: &Settings) -> [(&'static str, String); 3] {
    [
        ("delete-that-matters", on_delete(settings)),
        ("update-that-matters", on_update(settings)),
        ("no-template-comparison", no_template_comparison()),
    ]
}

fn no_template_comparison() -> String {
    format!(
        "// The topology controller compares templates by dry runs. A real change is a create, which is judged.
!(request.operation == 'UPDATE' && request.dryRun && {KIND}.endsWith('Template')
  && object.metadata.?annotations[?'topology.cluster.x-k8s.io/dry-run'].hasValue())"
    )
}

fn on_delete(settings: &Settings) -> String {
    let condition = |rule: &Rule, on: &On| {
        let kinds = || {
            any_of(
                rule.reads
                    .iter()
                    .filter_map(|Reads(kinds, _)| kind_test(*kinds)),
            )
        };
        match on {
            On::DeleteOfLabelled(label) => {
                Some(format!("{} == 'true'", label_of("oldObject", label)))
            }
            On::DeleteOfProtected => Some(all_of([was_protected(settings), kinds()])),
            On::DeleteOfOwned => Some(all_of([
                "has(oldObject.metadata.ownerReferences)".to_owned(),
                kinds(),
                is_not_by_controller(settings),
            ])),
            On::CreateAndUpdate
            | On::Update
            | On::UpdateByRestoreTool
            | On::UpdateOfProtected
            | On::ScaleOfControlPlane
            | On::DeleteOfCovered
            | On::UpdateOfCovered
            | On::ScaleOfCovered
            | On::UpdateOfCoveredByPerson => None,
        }
    };
    let conditions = RULES
        .iter()
        .flat_map(|rule| rule.on.iter().filter_map(|on| condition(rule, on)));
    conditions.fold(
        "request.operation != 'DELETE'".to_owned(),
        |cel, condition| cel + "\n|| " + &condition,
    )
}

fn on_update(settings: &Settings) -> String {
    let read_on = |on: On| {
        RULES
            .iter()
            .chain([&READABLE_MARKERS])
            .filter(move |rule| rule.on.contains(&on))
            .flat_map(|rule| rule.reads)
    };
    let on_any_update = read_on(On::CreateAndUpdate).chain(read_on(On::Update));
    let mut always = Watched::from_reads(on_any_update.chain([&rewrite::READS]));
    always.add(
        Kinds::Holdable,
        &["metadata", "labels", &settings.restore.label],
    );
    for host in providers::hosts() {
        always.add(Kinds::Only(host.kind), host.pause);
    }
    let when_protected = Watched::from_reads(read_on(On::UpdateOfProtected));

    let mut lines = vec![
        "request.operation != 'UPDATE'".to_owned(),
        "// A restore tool's every write holds.".to_owned(),
        format!("|| {USER} in {}", list(&settings.restore.users, "\n  ")),
        "// The tests below would fail on a spec that is no mapping.".to_owned(),
        "|| [object, oldObject].exists(either, has(either.spec) && type(either.spec) != map)"
            .to_owned(),
        "// It changes a trigger, a marker, a pause, or a field that a rule reads.".to_owned(),
    ];
    lines.extend(always.changes().iter().map(|change| format!("|| {change}")));
    lines.push("// It may shrink, replace or rewire what is protected.".to_owned());
    let changes = any_of(when_protected.changes().into_iter());
    lines.push(format!(
        "|| {}",
        all_of([
            was_protected(settings),
            changes,
            is_not_by_controller(settings)
        ])
    ));
    if settings.protect.all {
        lines.push(format!(
            "|| {}",
            all_of([format!("{KIND} == 'Scale'"), is_not_by_controller(settings)])
        ));
    }
    lines.join("\n") + &should_be_held(&settings.restore.label)
}

fn was_protected(settings: &Settings) -> String {
    format!(
        "{} {}",
        label_of("oldObject", PROTECT_LABEL),
        if settings.protect.all {
            "!= 'false'"
        } else {
            "== 'true'"
        }
    )
}

fn should_be_held(restore_label: &str) -> String {
    let host_pauses = providers::hosts().filter_map(|host| {
        Some(format!(
            "request.kind.kind == {}\n      ? {} : ",
            literal(host.kind.kind),
            literal(host.pause.last()?)
        ))
    });
    let pause = host_pauses.collect::<String>() + &literal(PAUSED_ANNOTATION);
    let [held, cluster, trigger] = [HELD_LABEL, CLUSTER.kind, restore_label].map(literal);
    format!(
        "
// It should be held and is not, having been stored while the policy was away.
|| (object.metadata.?labels[?{held}].orValue('') == 'true'
  ? !object.metadata.?annotations[?({pause})].hasValue()
    || (request.kind.kind == {cluster} && object.?spec.?paused.orValue(false) != true)
  : !object.metadata.?labels[?{trigger}].orValue('false').matches('^(on-create|(?i:false))$'))"
    )
}
