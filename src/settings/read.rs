//! Reads settings strictly, reporting every problem with its key and the valid choices.

use std::fmt;

use super::{HetznerForm, Settings};
use crate::finding::Severity;
use crate::hold::markers::{HELD_LABEL, PAUSED_SPEC_LABEL};
use crate::json::{Type, View};
use crate::kind::is_kind;
use crate::rules::RULES;
use crate::rules::provider_id::is_scheme;
use crate::text::{plain, quoted};

const PROBLEMS_SHOWN: usize = 10;

const ACTIONS: [(&str, Option<Severity>); 3] =
    [("deny", Some(Severity::Deny)), ("warn", Some(Severity::Warn)), ("ignore", None)];

const HETZNER_FORMS: [(&str, Option<HetznerForm>); 3] =
    [("keep", None), ("hrobot", Some(HetznerForm::Hrobot)), ("hcloud-bm", Some(HetznerForm::HcloudBm))];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InvalidSettings(Vec<String>);

impl fmt::Display for InvalidSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0[..self.0.len().min(PROBLEMS_SHOWN)].join("; "))?;
        match self.0.len().saturating_sub(PROBLEMS_SHOWN) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl std::error::Error for InvalidSettings {}

impl Settings {
    /// An absent or `null` value keeps its default.
    pub fn read(json: View<'_>) -> Result<Self, InvalidSettings> {
        let mut settings = Settings::default();
        if json.is_null() || json.members().is_some_and(|members| members.is_empty()) {
            return Ok(settings);
        }
        let mut check = InvalidSettings::default();
        let root = Entry { section: "", key: "", value: json };
        let [rules, refs, ids, restore] = check.section(root, ["rules", "duplicateRefs", "providerID", "restore"]);

        if !rules.value.is_null() {
            let actions = check.section(rules, RULES.each_ref().map(|rule| rule.id));
            for (action, severity) in actions.into_iter().zip(&mut settings.severities) {
                check.choice(action, &ACTIONS, severity);
            }
        }

        let [strict] = check.section(refs, ["strict"]);
        check.flag(strict, &mut settings.strict_duplicate_refs);

        let [schemes, exempt, hetzner] = check.section(ids, ["schemes", "exemptKinds", "hetznerBareMetal"]);
        settings.provider_id.schemes = check.list(schemes, "a scheme without ://, such as aws", is_scheme);
        settings.provider_id.exempt_kinds = check.list(exempt, "a kind, such as AWSMachine", is_kind);
        check.choice(hetzner, &HETZNER_FORMS, &mut settings.provider_id.hetzner_bare_metal);

        let [enabled, label, users, hold_all] = check.section(restore, ["enabled", "label", "users", "holdAll"]);
        check.flag(enabled, &mut settings.restore.enabled);
        check.flag(hold_all, &mut settings.restore.hold_all);
        settings.restore.users = check.list(users, "an exact user name, without wildcards", is_user_name);
        if !label.value.is_null() {
            let expected = "a label key other than the hold markers, such as capi-guard/restore-mode";
            settings.restore.label = check.text(label, expected, is_trigger_label).unwrap_or_default();
        }

        if check.0.is_empty() { Ok(settings) } else { Err(check) }
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    section: &'static str,
    key: &'static str,
    value: View<'a>,
}

impl InvalidSettings {
    fn section<'a, const N: usize>(&mut self, section: Entry<'a>, keys: [&'static str; N]) -> [Entry<'a>; N] {
        let mut entries = keys.map(|key| Entry { section: section.key, key, value: View::NULL });
        if !section.value.is_null() {
            self.fill(section, &keys, &mut entries);
        }
        entries
    }

    fn fill<'a>(&mut self, section: Entry<'a>, keys: &[&str], entries: &mut [Entry<'a>]) {
        let Some(members) = section.value.members() else {
            return self.refuse(section, &format!("a mapping with the keys {}", keys.join(", ")));
        };
        for (key, value) in members {
            match entries.iter_mut().find(|entry| entry.key == key) {
                Some(entry) => entry.value = value,
                None => {
                    let name = dotted(section.key, &plain(&key));
                    self.0.push(format!("{name}: unknown key, use one of {}", keys.join(", ")));
                }
            }
        }
    }

    fn flag(&mut self, entry: Entry<'_>, flag: &mut bool) {
        match entry.value.boolean() {
            Some(value) => *flag = value,
            None if entry.value.is_null() => {}
            None => self.refuse(entry, "true or false"),
        }
    }

    fn choice<T: Copy>(&mut self, entry: Entry<'_>, choices: &[(&str, T)], chosen: &mut T) {
        if entry.value.is_null() {
            return;
        }
        let text = entry.value.text();
        match choices.iter().find(|(name, _)| text.as_deref() == Some(name)) {
            Some((_, value)) => *chosen = *value,
            None => {
                let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
                self.refuse(entry, &format!("one of {}", names.join(", ")));
            }
        }
    }

    fn list(&mut self, entry: Entry<'_>, expected: &str, is_valid: fn(&str) -> bool) -> Vec<String> {
        let Some(items) = entry.value.items() else {
            if !entry.value.is_null() {
                self.refuse(entry, &format!("a list, each entry {expected}"));
            }
            return Vec::new();
        };
        items.filter_map(|value| self.text(Entry { value, ..entry }, expected, is_valid)).collect()
    }

    fn text(&mut self, entry: Entry<'_>, expected: &str, is_valid: fn(&str) -> bool) -> Option<String> {
        let valid = entry.value.text().filter(|text| is_valid(text));
        if valid.is_none() {
            self.refuse(entry, expected);
        }
        valid.map(String::from)
    }

    fn refuse(&mut self, entry: Entry<'_>, expected: &str) {
        let name = if entry.key.is_empty() { "settings".to_owned() } else { dotted(entry.section, entry.key) };
        let found = match entry.value.type_of() {
            Type::String => quoted(&entry.value.text().unwrap_or_default()),
            other => other.name().to_owned(),
        };
        self.0.push(format!("{name}: {found} is not valid, use {expected}"));
    }
}

fn dotted(section: &str, key: &str) -> String {
    if section.is_empty() { key.to_owned() } else { format!("{section}.{key}") }
}

/// A wildcard would match nobody, and the restore would run unprotected.
fn is_user_name(text: &str) -> bool {
    !text.is_empty() && text.trim() == text && !text.bytes().any(|byte| byte == b'*')
}

fn is_trigger_label(key: &str) -> bool {
    let is_word = |word: &str, limit: usize, is_allowed: fn(u8) -> bool| {
        let is_edge = |edge: char| edge.is_ascii_alphanumeric();
        word.len() <= limit && word.starts_with(is_edge) && word.ends_with(is_edge) && word.bytes().all(is_allowed)
    };
    let is_name = |name| is_word(name, 63, |byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let is_dns_label = |part| is_word(part, 63, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let is_label_key = match key.split_once('/') {
        Some((prefix, name)) => prefix.len() <= 253 && prefix.split('.').all(is_dns_label) && is_name(name),
        None => is_name(key),
    };
    is_label_key && key != HELD_LABEL && key != PAUSED_SPEC_LABEL
}
