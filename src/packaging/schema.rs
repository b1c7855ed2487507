//! A JSON Schema that accepts just the settings that the policy accepts.

use serde_json::{Map, Value, json};

use crate::policy::markers::{HELD_LABEL, PAUSED_SPEC_LABEL};
use crate::policy::rules::RULES;
use crate::policy::settings::IN_ANY_NAMESPACE;
use crate::policy::settings::shape::{ACTION, Expected, SETTINGS, TextKind, TextRule};

/// Neither an asterisk nor white space.
const EDGE_OF_A_USER: &str = r"[^*\t-\r\x85\p{Z}]";
const DNS_LABEL: &str = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";
const LABEL_NAME: &str = "[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?";
const TOO_LONG_A_PREFIX: &str = "^[^/]{254}";

pub fn settings() -> Value {
    of_setting(SETTINGS)
}

/// Any setting may be `null`, which keeps its default.
fn of_setting(expected: Expected) -> Value {
    match expected {
        Expected::Section(settings) => of_section(settings.iter().copied()),
        Expected::Rules => of_section(RULES.iter().map(|rule| (rule.id, ACTION))),
        Expected::Boolean => json!({"type": ["boolean", "null"]}),
        Expected::Percentage => json!({"type": ["integer", "null"], "minimum": 0, "maximum": 100}),
        Expected::OneOf(choices) => {
            let mut allowed: Vec<Value> = choices.iter().map(|choice| json!(choice)).collect();
            allowed.push(Value::Null);
            json!({"enum": allowed})
        }
        Expected::Text(rule) => {
            let mut schema = of_text(rule);
            schema["type"] = json!(["string", "null"]);
            schema
        }
        Expected::ListOf(rule) => json!({"type": ["array", "null"], "items": of_text(rule)}),
    }
}

fn of_section(settings: impl Iterator<Item = (&'static str, Expected)>) -> Value {
    let properties: Map<String, Value> = settings
        .map(|(key, expected)| (key.to_owned(), of_setting(expected)))
        .collect();
    json!({"type": ["object", "null"], "additionalProperties": false, "properties": properties})
}

fn of_text(rule: TextRule) -> Value {
    let user = format!("{EDGE_OF_A_USER}([^*]*{EDGE_OF_A_USER})?");
    let pattern = match rule.kind {
        TextKind::Scheme => "[A-Za-z][A-Za-z0-9+._-]*".to_owned(),
        TextKind::Kind => "[A-Z][A-Za-z0-9]*".to_owned(),
        TextKind::User => user,
        TextKind::Controller => format!("({})?{user}", IN_ANY_NAMESPACE.replace('*', r"\*")),
        TextKind::RestoreLabel => format!(r"({DNS_LABEL}(\.{DNS_LABEL})*/)?{LABEL_NAME}"),
    };
    let mut schema = json!({
        "description": rule.description,
        "type": "string",
        "pattern": format!("^{pattern}$"),
    });
    if let TextKind::RestoreLabel = rule.kind {
        let refused = format!("{TOO_LONG_A_PREFIX}|^{HELD_LABEL}$|^{PAUSED_SPEC_LABEL}$");
        schema["not"] = json!({"type": "string", "pattern": refused});
    }
    schema
}
