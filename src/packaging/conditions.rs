//! The CEL that keeps a request in the API server when it can bring no finding and touch no hold.

use std::collections::{BTreeMap, BTreeSet};

use crate::contract::kinds::CLUSTER;
use crate::names::PAUSED_ANNOTATION;
use crate::policy::hold::READABLE_MARKERS;
use crate::policy::markers::HELD_LABEL;
use crate::policy::rewrite;
use crate::policy::rule::{Kinds, On, Reads};
use crate::policy::rules::RULES;
use crate::policy::settings::Settings;
use crate::providers;

pub fn on_delete() -> String {
    let labels = RULES.iter().flat_map(|rule| rule.on).filter_map(|on| match on {
        On::DeleteOfLabelled(label) => Some(label),
        On::CreateAndUpdate | On::UpdateByRestoreTool => None,
    });
    let tests =
        labels.map(|label| format!("\n|| oldObject.metadata.?labels[?{}].orValue('') == 'true'", literal(label)));
    format!("request.operation != 'DELETE'{}", tests.collect::<String>())
}

pub fn on_update(settings: &Settings) -> String {
    let users: Vec<String> = settings.restore.users.iter().map(|user| format!("\n  {}", literal(user))).collect();
    let mut cel = format!(
        "request.operation != 'UPDATE'\n// A restore tool's every write holds.\n|| request.userInfo.username in [{}]",
        users.join(",")
    );
    cel += "\n// The tests below would fail on a spec that is no mapping.";
    cel += "\n|| [object, oldObject].exists(either, has(either.spec) && type(either.spec) != map)";
    cel += "\n// It changes a trigger, a marker, a pause, or a field that a rule reads.";
    for ((kind, parent), keys) in watched(&settings.restore.label) {
        let keys = keys.into_iter().map(literal).collect::<Vec<_>>().join(", ");
        let changes = format!("[{keys}].exists(key,\n  object{parent}[?key] != oldObject{parent}[?key])");
        cel += &match kind {
            Some(kind) => format!("\n|| (request.kind.kind == {} && {changes})", literal(kind)),
            None => format!("\n|| {changes}"),
        };
    }
    cel + &should_be_held(&settings.restore.label)
}

/// The keys to compare in each mapping, for one kind or for all.
type Watched<'a> = BTreeMap<(Option<&'static str>, String), BTreeSet<&'a str>>;

fn watched(restore_label: &str) -> Watched<'_> {
    let on_update = RULES.iter().chain([&READABLE_MARKERS]).filter(|rule| rule.judges_every_write());
    let declared = on_update.flat_map(|rule| rule.reads).chain([&rewrite::READS]).flat_map(|Reads(kinds, fields)| {
        let kind = if let Kinds::Only(only) = kinds { Some(only.kind) } else { None };
        fields.iter().map(move |field| (kind, *field))
    });
    let trigger = ["metadata", "labels", restore_label];
    let of_holds = providers::hosts().map(|host| (Some(host.kind.kind), host.pause));
    let mut watched = Watched::new();
    for (kind, field) in declared.chain(of_holds).chain([(None, &trigger[..])]) {
        // A deeper field is compared by its part of the spec, since any mapping on the way may have the wrong type.
        let (parent, key) = match field {
            ["metadata", section, key, ..] => (format!(".metadata.?{section}"), *key),
            [section, key, ..] => (format!(".?{section}"), *key),
            [key] => (String::new(), *key),
            [] => continue,
        };
        watched.entry((kind, parent)).or_default().insert(key);
    }
    let for_all = watched.clone();
    watched.retain(|(kind, parent), keys| {
        if let Some(common) = for_all.get(&(None, parent.clone())).filter(|_| kind.is_some()) {
            keys.retain(|key| !common.contains(key));
        }
        !keys.is_empty()
    });
    watched
}

fn should_be_held(restore_label: &str) -> String {
    let host_pauses = providers::hosts().filter_map(|host| {
        Some(format!("request.kind.kind == {}\n      ? {} : ", literal(host.kind.kind), literal(host.pause.last()?)))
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

/// A CEL string. A user's name may have any character.
fn literal(text: &str) -> String {
    let escape = |character: char| match character {
        '\'' | '\\' => format!("\\{character}"),
        ' '..='~' => character.to_string(),
        _ => format!("\\U{:08x}", u32::from(character)),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}
