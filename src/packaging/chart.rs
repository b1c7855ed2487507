//! The generated part of `chart/`.
//!
//! Its policies come from the code that writes `policies/`. That is run on settings that hold
//! placeholders, and each placeholder then gives way to what Helm works out from the values.

use super::cel::literal;
use super::template::{File, GUARD, LOOKUPS, NAMESPACES, PROTECT, ROLES, Values, filled};
use super::values::{DEFAULT_POLICY_SERVER, Source, values};
use crate::policy::settings::{IN_ANY_NAMESPACE, ProtectSettings, Settings};

const RESTORE_LABEL: &str = "<label>";
const RESTORE_USERS: &str = "<users>";
const EXACT_CONTROLLERS: &str = "<controllers>";
const CONTROLLER_ACCOUNTS: &str = "<accounts>";

/// `chart/templates/_settings.tpl` says what it holds.
const READ_SETTINGS: &str = "{{- $read := include \"capi-guard.read\" . | fromJson }}\n";

/// `shipped` has the settings that count when the values have none.
pub fn files(shipped: &Source<'_>) -> Vec<File> {
    let values = values_for_helm(shipped);
    let policy = |path, template: &str| {
        let text: String = filled(template, &values).lines().map(for_helm).collect();
        File::yaml(path, &(READ_SETTINGS.to_owned() + &text))
    };
    let only_if = |condition: &str, template: &str| {
        format!("{{{{- if {condition} }}}}\n{template}{{{{- end }}}}")
    };
    let plain = |path, template: &str| File::yaml(path, &filled(template, &values));
    vec![
        policy("chart/templates/policies/guard.yaml", GUARD),
        policy("chart/templates/policies/protect.yaml", PROTECT),
        policy(
            "chart/templates/policies/namespaces.yaml",
            &only_if("$read.holds", NAMESPACES),
        ),
        policy(
            "chart/templates/policies/lookups.yaml",
            &only_if("$read.looksUp", LOOKUPS),
        ),
        plain("chart/Chart.yaml", include_str!("templates/chart.yaml")),
        plain("chart/files/keep.yaml", "$KEEP"),
        plain("chart/files/roles.yaml", ROLES),
        File::yaml("chart/files/defaults.yaml", &(shipped.to_yaml)(&defaults())),
        File::yaml(
            "chart/files/settings.yaml",
            &(shipped.to_yaml)(shipped.written),
        ),
    ]
}

/// Those of the policy's own defaults that the conditions need.
fn defaults() -> serde_json::Value {
    serde_json::json!({
        "label": Settings::default().restore.label,
        "controllers": ProtectSettings::default().controllers,
    })
}

fn values_for_helm(shipped: &Source<'_>) -> Values {
    let policy_server = format!(
        "{{{{- if ne .Values.policyServer \"{DEFAULT_POLICY_SERVER}\" }}}}\n\
         policyServer: {{{{ toJson .Values.policyServer }}}}\n{{{{- end }}}}"
    );
    let from_helm = [
        ("$MODULE", "{{ toJson $read.module }}"),
        ("$POLICY_SERVER", &policy_server),
        (
            "$SETTINGS",
            "{{- toYaml $read.forOtherPolicies | nindent 4 }}",
        ),
        (
            "$LOOKUP_SETTINGS",
            "{{- toYaml $read.forLookups | nindent 4 }}",
        ),
        ("$RESTORE_LABEL", "{{ toJson $read.label }}"),
        ("$ACCOUNT_NAMESPACE", "{{ toJson $read.accountNamespace }}"),
        ("$ACCOUNT_NAME", "{{ toJson $read.accountName }}"),
    ];
    let mut all: Values = from_helm.map(|(name, text)| (name, text.to_owned())).into();
    let protecting_all = values_with_placeholders(shipped, true);
    let protecting_labelled = values_with_placeholders(shipped, false);
    for ((name, if_all), (_, otherwise)) in protecting_all.into_iter().zip(protecting_labelled) {
        if if_all == otherwise {
            all.push((name, otherwise));
        } else {
            let either = format!(
                "{{{{- if $read.protectsAll }}}}\n{if_all}{{{{- else }}}}\n{otherwise}{{{{- end }}}}"
            );
            all.push((name, either));
        }
    }
    all
}

fn values_with_placeholders(shipped: &Source<'_>, protects_all: bool) -> Values {
    let mut settings = Settings::default();
    settings.restore.label = RESTORE_LABEL.to_owned();
    settings.restore.users = vec![RESTORE_USERS.to_owned()];
    let account = format!("{IN_ANY_NAMESPACE}{CONTROLLER_ACCOUNTS}");
    settings.protect.controllers = vec![EXACT_CONTROLLERS.into(), account.into()].into();
    settings.protect.all = protects_all;
    let source = Source {
        settings: &settings,
        ..*shipped
    };
    values(&source, "")
}

/// `doctor` compares conditions word for word, so Helm has to lay each list out as `cel` does.
fn for_helm(line: &str) -> String {
    let indent = line.len() - line.trim_start().len();
    let one_to_a_line = |list: &str| {
        format!("{{{{- with {list} }}}}{{{{ join \",\\n\" . | nindent {indent} }}}}{{{{ end }}}}")
    };
    let label = literal(RESTORE_LABEL);
    let accounts = literal(&format!(":{CONTROLLER_ACCOUNTS}"));
    let line = with_sorted_keys(line, &label).unwrap_or_else(|| line.to_owned());
    line.replace(&literal(RESTORE_USERS), &one_to_a_line("$read.cel.users"))
        .replace(
            &literal(EXACT_CONTROLLERS),
            &one_to_a_line("$read.cel.controllers"),
        )
        .replace(&accounts, "{{ join \", \" $read.cel.accounts }}")
        .replace(&label, "{{ $read.cel.label }}")
        + "\n"
}

/// The label stands in a sorted list of keys, where its placeholder comes first.
fn with_sorted_keys(line: &str, label: &str) -> Option<String> {
    let (before, rest) = line.split_once(&format!("[{label}, "))?;
    let (others, after) = rest.split_once(']')?;
    let keys = format!("append (splitList \", \" \"{others}\") $read.cel.label");
    Some(format!(
        "{before}[{{{{ {keys} | sortAlpha | join \", \" }}}}]{after}"
    ))
}
