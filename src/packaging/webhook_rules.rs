//! The resources and operations for which the API server calls the policy.

use crate::contract::kinds::{CORE_RESOURCES, EXTENSION_CONFIG, PROVIDER_GROUPS};
use crate::names::{CONTROL_PLANE_GROUP, CORE_GROUP};
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::policy::rules::RULES;
use crate::policy::settings::Settings;
use crate::providers;

/// The resources of one webhook rule.
pub struct Resources {
    pub groups: Vec<&'static str>,
    pub resources: Vec<&'static str>,
    pub is_namespaced: bool,
}

/// All that a rule judges or a hold pauses.
pub fn guarded() -> Vec<Resources> {
    let namespaced = |groups, resources| Resources {
        groups,
        resources,
        is_namespaced: true,
    };
    let mut all = vec![
        namespaced(
            vec![CORE_GROUP],
            CORE_RESOURCES.map(|(_, resource)| resource).into(),
        ),
        namespaced(
            PROVIDER_GROUPS
                .into_iter()
                .chain(providers::groups())
                .collect(),
            vec!["*"],
        ),
        Resources {
            groups: vec![EXTENSION_CONFIG.group],
            resources: vec!["extensionconfigs"],
            is_namespaced: false,
        },
    ];
    all.extend(
        providers::hosts().map(|host| namespaced(vec![host.kind.group], vec![host.resource])),
    );
    all
}

/// The main policy's rules, as a YAML list.
pub fn for_main_policy(settings: &Settings) -> String {
    let mut rules: String = guarded()
        .iter()
        .map(|of| of.to_yaml("CREATE, UPDATE, DELETE"))
        .collect();
    if settings.protect.all
        && RULES
            .iter()
            .any(|rule| rule.on.contains(&On::ScaleOfControlPlane))
    {
        rules += &Resources {
            groups: vec![CONTROL_PLANE_GROUP],
            resources: vec!["*/scale"],
            is_namespaced: true,
        }
        .to_yaml("UPDATE");
    }
    rules
}

/// The core resources whose kind a rule names outright, for writes.
pub fn named_core_resources(rule: &Rule) -> impl Iterator<Item = &'static str> {
    let is_named = |kind| {
        rule.reads
            .iter()
            .any(|Reads(kinds, _)| matches!(kinds, Kinds::Only(only) if *only == kind))
    };
    CORE_RESOURCES
        .into_iter()
        .filter(move |(kind, _)| rule.judges_every_write() && is_named(*kind))
        .map(|(_, resource)| resource)
}

impl Resources {
    /// An entry of a YAML list of webhook rules.
    pub fn to_yaml(&self, operations: &str) -> String {
        let groups = yaml_list(&self.groups);
        let resources = yaml_list(&self.resources);
        format!(
            "- apiGroups:{groups}\n  apiVersions: [\"*\"]\n  resources:{resources}\n  operations: \
             [{operations}]\n"
        )
    }
}

/// The value of a key in a list's entry: on the key's line if it is short.
pub fn yaml_list(names: &[impl AsRef<str>]) -> String {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let quoted = |name: &&str| {
        if name.is_empty() || name.starts_with('*') {
            format!("\"{name}\"")
        } else {
            (*name).to_owned()
        }
    };
    match names.iter().map(quoted).collect::<Vec<_>>().join(", ") {
        short if short.len() <= 110 => format!(" [{short}]"),
        _ => names.iter().flat_map(|name| ["\n    - ", name]).collect(),
    }
}
