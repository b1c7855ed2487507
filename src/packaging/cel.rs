//! The pieces of CEL from which the conditions are put together.

use crate::policy::protection::PROTECTABLE_CORE_KINDS;
use crate::policy::rule::Kinds;
use crate::policy::settings::{IN_ANY_NAMESPACE, Settings};

pub const KIND: &str = "request.kind.kind";
pub const USER: &str = "request.userInfo.username";

/// A CEL string. A user's name may have any character.
pub fn literal(text: &str) -> String {
    let escape = |character: char| match character {
        '\'' | '\\' => format!("\\{character}"),
        ' '..='~' => character.to_string(),
        _ => format!("\\U{:08x}", u32::from(character)),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}

/// A list of strings, with `line_break` before each.
pub fn list(texts: impl IntoIterator<Item = impl AsRef<str>>, line_break: &str) -> String {
    let entries: Vec<String> = texts
        .into_iter()
        .map(|text| line_break.to_owned() + &literal(text.as_ref()))
        .collect();
    format!(
        "[{}]",
        entries.join(if line_break.is_empty() { ", " } else { "," })
    )
}

pub fn indented(cel: &str) -> String {
    cel.replace('\n', "\n  ")
}

pub fn any_of(tests: impl Iterator<Item = String>) -> String {
    indented(&format!("({})", tests.collect::<Vec<_>>().join("\n|| ")))
}

pub fn all_of<const N: usize>(tests: [String; N]) -> String {
    indented(&format!("({})", tests.join("\n&& ")))
}

pub fn label_of(object: &str, label: &str) -> String {
    format!("{object}.metadata.?labels[?{}].orValue('')", literal(label))
}

/// A test that all these kinds pass, and perhaps some others. `None` if the test would exclude too
/// few requests to be worth its cost.
pub fn kind_test(kinds: Kinds) -> Option<String> {
    match kinds {
        Kinds::Only(only) => Some(format!("{KIND} == {}", literal(only.kind))),
        Kinds::ControlPlanes => Some(format!("{KIND}.endsWith('ControlPlane')")),
        Kinds::InfrastructureClusters => Some(format!("{KIND}.endsWith('Cluster')")),
        Kinds::Protectable => {
            let core = list(PROTECTABLE_CORE_KINDS.map(|kind| kind.kind), "");
            let by_name = [Kinds::ControlPlanes, Kinds::InfrastructureClusters]
                .into_iter()
                .filter_map(kind_test);
            Some(by_name.fold(format!("{KIND} in {core}"), |test, other| {
                test + "\n|| " + &other
            }))
        }
        Kinds::Infrastructure | Kinds::WithFlags | Kinds::ClusterApi | Kinds::Holdable => None,
    }
}

pub fn is_not_by_controller(settings: &Settings) -> String {
    let controllers = || settings.protect.controllers.iter();
    let exact: Vec<_> = controllers()
        .filter(|user| !user.starts_with(IN_ANY_NAMESPACE))
        .collect();
    let accounts: Vec<_> = controllers()
        .filter_map(|user| Some(format!(":{}", user.strip_prefix(IN_ANY_NAMESPACE)?)))
        .collect();
    format!(
        "!({USER} in {})\n&& !({USER}.startsWith('system:serviceaccount:')\n  && {}.exists(name, \
         {USER}.endsWith(name)))",
        list(&exact, "\n  "),
        list(&accounts, ""),
    )
}
