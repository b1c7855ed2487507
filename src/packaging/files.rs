//! Fills the templates beside this file.

use serde_json::{Value, json};

use super::conditions::match_conditions;
use super::lookups;
use super::webhook_rules::{self, named_core_resources, yaml_list};
use crate::contract::kinds::{CORE_RESOURCES, is_cluster_api_group};
use crate::policy::finding::Severity;
use crate::policy::rule::Rule;
use crate::policy::rules::RULES;
use crate::policy::settings::{ProtectSettings, Settings};
use crate::providers;

const NOTICE: &str = "# Written by `make policies` from the rules and policies/settings.yaml.\n";

/// A generated file.
pub struct File {
    /// From the project's root.
    pub path: &'static str,
    pub text: String,
}

/// What the manifests are generated from.
pub struct Source<'a> {
    pub settings: &'a Settings,
    /// The same settings, as they were written.
    pub written: &'a Value,
    /// The module has no use for a YAML writer, so the caller brings one.
    pub to_yaml: fn(&Value) -> String,
    pub policy_server: &'a Account,
}

/// A service account.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    pub namespace: String,
    pub name: String,
}

impl Default for Account {
    /// policy-server's, as Kubewarden's charts install it.
    fn default() -> Self {
        Account {
            namespace: "kubewarden".to_owned(),
            name: "policy-server".to_owned(),
        }
    }
}

impl Source<'_> {
    /// No policy but one may make lookups, or a hold could come to wait for one.
    fn for_other_policies(&self) -> String {
        let mut written = self.written.clone();
        if let Some(Value::Object(protect)) = written.get_mut("protect") {
            protect.remove("lookups");
        }
        if let Value::Object(sections) = &mut written {
            sections.retain(|name, section| name != "protect" || *section != json!({}));
        }
        (self.to_yaml)(&written)
    }

    /// That policy cannot mutate, so it must not hold.
    fn for_lookups(&self) -> String {
        let mut written = self.written.clone();
        written["protect"]["lookups"] = json!(true);
        written["restore"]["enabled"] = json!(false);
        (self.to_yaml)(&written)
    }

    fn policies(&self) -> Vec<Template> {
        let mut needed = vec![GUARD, PROTECT];
        // The policy for labelled Namespaces does nothing but hold.
        if self.settings.restore.enabled {
            needed.push(NAMESPACES);
        }
        if self.settings.protect.lookups {
            needed.push(LOOKUPS);
        }
        needed
    }
}

/// A file of the project, and the text from which it is generated.
struct Template {
    path: &'static str,
    text: &'static str,
}

const GUARD: Template = Template {
    path: "policies/base/guard.yaml",
    text: include_str!("templates/guard.yaml"),
};
const PROTECT: Template = Template {
    path: "policies/base/protect.yaml",
    text: include_str!("templates/protect.yaml"),
};
const NAMESPACES: Template = Template {
    path: "policies/base/namespaces.yaml",
    text: include_str!("templates/namespaces.yaml"),
};

const LOOKUPS: Template = Template {
    path: "policies/base/lookups.yaml",
    text: include_str!("templates/lookups.yaml"),
};

const TEMPLATES: &[Template] = &[
    GUARD,
    PROTECT,
    NAMESPACES,
    LOOKUPS,
    Template {
        path: "policies/base/kustomization.yaml",
        text: include_str!("templates/base.yaml"),
    },
    Template {
        path: "metadata.yml",
        text: include_str!("templates/metadata.yml"),
    },
    Template {
        path: "questions-ui.yml",
        text: include_str!("templates/questions-ui.yml"),
    },
    Template {
        path: "policies/overlays/audit/policy.yaml",
        text: include_str!("templates/audit-policy.yaml"),
    },
    Template {
        path: "policies/overlays/audit/rbac.yaml",
        text: include_str!("templates/audit-rbac.yaml"),
    },
    Template {
        path: "policies/overlays/protect-all/kustomization.yaml",
        text: include_str!("templates/protect-all.yaml"),
    },
    Template {
        path: "policies/overlays/warn-only/kustomization.yaml",
        text: include_str!("templates/warn-only.yaml"),
    },
    Template {
        path: "policies/rbac.yaml",
        text: include_str!("templates/rbac.yaml"),
    },
];

pub fn files(source: &Source<'_>) -> Vec<File> {
    let values = values(
        source,
        concat!(
            "registry://registry.example/capi-guard:v",
            env!("CARGO_PKG_VERSION")
        ),
    );
    let file = |template: &Template| File {
        path: template.path,
        text: NOTICE.to_owned() + &filled(template.text, &values),
    };
    TEMPLATES.iter().map(file).collect()
}

/// The Kubewarden policies and the role that they need, as one YAML stream.
pub fn policies(source: &Source<'_>, module: &str) -> String {
    let values = values(source, module);
    source
        .policies()
        .iter()
        .map(|template| filled(template.text, &values))
        .collect::<Vec<_>>()
        .join("---\n")
}

fn filled(template: &str, values: &[(&str, String)]) -> String {
    template.lines().map(|line| fill(line, values)).collect()
}

fn conditions(by_name: [(&str, String); 3]) -> String {
    let entry = |(name, cel): (&str, String)| {
        format!(
            "- name: {name}\n  expression: |-\n    {}\n",
            cel.replace('\n', "\n    ")
        )
    };
    by_name.map(entry).concat()
}

/// A line has at most one `$NAME`. If nothing else is on it, each line of the value gets its
/// indent.
fn fill(line: &str, values: &[(&str, String)]) -> String {
    match values
        .iter()
        .find_map(|(name, value)| Some((line.split_once(name)?, value)))
    {
        Some(((indent, ""), value)) if indent.trim().is_empty() => value
            .lines()
            .flat_map(|line| [indent, line, "\n"])
            .collect(),
        Some(((before, after), value)) => format!("{before}{value}{after}\n"),
        None => format!("{line}\n"),
    }
}

fn values(source: &Source<'_>, module: &str) -> Vec<(&'static str, String)> {
    let settings = source.settings;
    let guarded = webhook_rules::guarded();
    let namespaced = guarded.iter().filter(|resources| resources.is_namespaced);
    let is_audited = |resource: &&str| {
        RULES
            .iter()
            .flat_map(named_core_resources)
            .any(|named| named == *resource)
    };
    let audited: Vec<&str> = CORE_RESOURCES
        .map(|(_, resource)| resource)
        .into_iter()
        .filter(is_audited)
        .collect();
    let raised = RULES
        .iter()
        .filter(|rule| rule.default == Severity::Warn && named_core_resources(rule).count() > 0);
    let mut protecting_all = settings.clone();
    protecting_all.protect.all = true;
    let rbac = |verbs: &str| {
        let entry = |groups: &[&str], resources: &[&str]| {
            format!(
                "- apiGroups:{}\n  resources:{}\n  verbs: [{verbs}]\n",
                yaml_list(groups),
                yaml_list(resources)
            )
        };
        // The CLI lists every kind that it discovers in these groups.
        let groups: Vec<&str> = guarded
            .iter()
            .flat_map(|of| &of.groups)
            .copied()
            .filter(|group| is_cluster_api_group(group))
            .collect();
        providers::hosts().fold(entry(&groups, &["*"]), |text, host| {
            text + &entry(&[host.kind.group], &[host.resource])
        })
    };
    // The overlays patch the policy for Namespaces, so it is there whatever the settings say.
    let mut base_files = "- guard.yaml\n- protect.yaml\n- namespaces.yaml\n".to_owned();
    if settings.protect.lookups {
        base_files += "- lookups.yaml\n";
    }
    vec![
        ("$VERSION", env!("CARGO_PKG_VERSION").to_owned()),
        ("$MODULE", json!(module).to_string()),
        ("$SETTINGS", source.for_other_policies()),
        ("$RESTORE_LABEL", json!(settings.restore.label).to_string()),
        ("$WEBHOOK_RULES", webhook_rules::for_main_policy(settings)),
        (
            "$RULES_TO_PROTECT_ALL",
            webhook_rules::for_main_policy(&protecting_all),
        ),
        (
            "$CREATE_RULES",
            namespaced
                .map(|of| of.to_yaml("CREATE") + "  scope: Namespaced\n")
                .collect(),
        ),
        ("$CONDITIONS", conditions(match_conditions(settings))),
        (
            "$TO_PROTECT_ALL",
            conditions(match_conditions(&protecting_all)),
        ),
        ("$BASE_FILES", base_files),
        ("$LOOKUP_SETTINGS", source.for_lookups()),
        ("$LOOKUP_RULES", lookups::webhook_rules()),
        (
            "$LOOKUP_CONDITIONS",
            conditions(lookups::match_conditions(settings)),
        ),
        (
            "$LOOKUPS_TO_PROTECT_ALL",
            conditions(lookups::match_conditions(&protecting_all)),
        ),
        ("$LOOKUP_ACCESS", lookups::access()),
        ("$READABLE_KINDS", lookups::readable_kinds()),
        // This name must come before the one that it starts with.
        (
            "$ACCOUNT_NAMESPACE",
            json!(source.policy_server.namespace).to_string(),
        ),
        (
            "$ACCOUNT_NAME",
            json!(source.policy_server.name).to_string(),
        ),
        (
            "$CONTROLLERS",
            ProtectSettings::default()
                .controllers
                .iter()
                .map(|user| format!("- {}\n", json!(user)))
                .collect(),
        ),
        (
            "$RAISE_AUDITED",
            raised.map(|rule| format!("{}: deny\n", rule.id)).collect(),
        ),
        ("$AUDITED", audited.join(", ")),
        ("$READ_ACCESS", rbac("get, list")),
        ("$WRITE_ACCESS", rbac("get, patch")),
        ("$ADOPT_ACCESS", rbac("get, list, create, patch, delete")),
        ("$DISCARD_ACCESS", rbac("delete")),
        ("$IMPORT_ACCESS", rbac("get, list, create, patch")),
        ("$RULE_QUESTIONS", RULES.iter().map(question).collect()),
    ]
}

fn question(
    Rule {
        id,
        default,
        summary,
        ..
    }: &Rule,
) -> String {
    let default = if *default == Severity::Deny {
        "deny"
    } else {
        "warn"
    };
    format!(
        "- variable: rules.{id}\n  label: {id}\n  group: Rules\n  type: enum\n  options: [deny, \
         warn, ignore]\n  default: {default}\n  required: false\n  tooltip: {}\n",
        json!(summary)
    )
}
