//! The sentences of a plan, which are the same in text and in Markdown.

use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::text::quoted;
use serde_json::Value;

use super::{ClusterPlan, EffectReport, FieldReport, NoteReport, NoteSeverity};
use crate::forecast::effect::{Action, Totals};
use crate::graph::Key;
use crate::repository::unread::Unread;
use crate::words::counted;

/// How a format makes users' text safe.
pub struct Style {
    /// Sets off a name or a value.
    pub code: fn(&str) -> String,
    /// Escapes a sentence that may have users' text in it.
    pub prose: fn(&str) -> String,
}

pub fn totals(
    Totals {
        create,
        replace,
        delete,
        unknown,
    }: Totals,
) -> String {
    format!("{create} to create, {replace} to replace, {delete} to delete, {unknown} unknown")
}

pub fn severity(note: &NoteReport) -> &'static str {
    match note.severity {
        NoteSeverity::Denial => "denial",
        NoteSeverity::Warning => "warning",
    }
}

impl Style {
    pub fn title(&self, cluster: &ClusterPlan) -> String {
        let name = if cluster.name.is_empty() {
            "Outside any cluster".to_owned()
        } else {
            (self.code)(&Key::new(CLUSTER, &cluster.namespace, &cluster.name).to_string())
        };
        format!("{name}: {}", totals(cluster.totals))
    }

    /// What happens, and why.
    pub fn headline(&self, effect: &EffectReport) -> String {
        let machines = effect
            .machines
            .map_or("its machines".to_owned(), |count| counted(count, "machine"));
        let what = match effect.action {
            Action::Create => format!("create {machines}"),
            Action::Replace => format!("replace {machines}"),
            Action::Delete => format!("delete {machines}"),
            Action::InPlace => "change in place".to_owned(),
            Action::Unknown => "unknown".to_owned(),
        };
        format!(
            "{}: {what}; {}",
            (self.code)(effect.object.short().trim_end()),
            (self.prose)(&effect.reason)
        )
    }

    /// A line for each edit behind an effect.
    pub fn details(&self, effect: &EffectReport) -> Vec<String> {
        let edits = [&effect.first].into_iter().chain(&effect.also);
        edits.filter_map(|edit| self.detail(edit)).collect()
    }

    /// Its field, its values and its line, as far as each is known.
    fn detail(&self, edit: &FieldReport) -> Option<String> {
        let code = self.code;
        let mut parts = Vec::new();
        if let (Some(old), Some(new)) = (&edit.old, &edit.new) {
            parts.push(format!(
                "{}: {} -> {}",
                code(&edit.field),
                code(&value(old)),
                code(&value(new))
            ));
        } else if !edit.field.is_empty() {
            parts.push(code(&edit.field));
        }
        match (&edit.file, edit.line) {
            (Some(file), Some(line)) => {
                parts.push(format!("at {}", code(&format!("{file}:{line}"))))
            }
            (Some(file), None) => parts.push(format!("at {}", code(file))),
            (None, _) => {}
        }
        if parts.is_empty() {
            None
        } else {
            Some(parts.join(", "))
        }
    }

    pub fn unread(&self, unread: &Unread) -> String {
        let level = if unread.is_unknown { "unknown; " } else { "" };
        let reason = (self.prose)(&unread.reason.to_string());
        format!("{}: {level}{reason}", (self.code)(&unread.file))
    }

    pub fn note(&self, note: &NoteReport) -> String {
        format!(
            "{}: {}",
            (self.code)(&note.object.short()),
            (self.prose)(&note.message)
        )
    }
}

fn value(value: &Value) -> String {
    match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => quoted(text),
        _ => value.to_string(),
    }
}
