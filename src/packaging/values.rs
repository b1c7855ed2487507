//! What goes into the templates, for some settings.

use serde_json::{Value, json};

use super::conditions::match_conditions;
use super::lookups;
use super::template::Values;
use super::webhook_rules::{self, named_core_resources, yaml_list};
use crate::contract::kinds::{CORE_RESOURCES, is_cluster_api_group};
use crate::policy::finding::Severity;
use crate::policy::rule::Rule;
use crate::policy::rules::RULES;
use crate::policy::settings::{ProtectSettings, Settings};
use crate::providers;

/// The PolicyServer to which Kubewarden gives a policy that names none.
pub const DEFAULT_POLICY_SERVER: &str = "default";

/// What the manifests are generated from.
pub struct Source<'a> {
    pub settings: &'a Settings,
    /// The same settings, as they were written.
    pub written: &'a Value,
    /// The module has no use for a YAML writer, so the caller brings one.
    pub to_yaml: fn(&Value) -> String,
    /// The name of the PolicyServer.
    pub policy_server: &'a str,
    pub policy_server_account: &'a Account,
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

pub fn values(source: &Source<'_>, module: &str) -> Values {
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
    // The field cannot be changed once it is stored, so it is only written when it is asked for.
    let policy_server = match source.policy_server {
        DEFAULT_POLICY_SERVER => String::new(),
        name => format!("policyServer: {}", json!(name)),
    };
    vec![
        ("$POLICY_SERVER", policy_server),
        ("$KEEP", include_str!("templates/keep.yaml").to_owned()),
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
            json!(source.policy_server_account.namespace).to_string(),
        ),
        (
            "$ACCOUNT_NAME",
            json!(source.policy_server_account.name).to_string(),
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
