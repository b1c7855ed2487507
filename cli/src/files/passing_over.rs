//! Which files a folder search passes over, and why.

use std::path::Path;

use capi_guard::internal::contract::kinds::is_cluster_api_group;
use capi_guard::internal::kubernetes::{Json, group_of};
use capi_guard::internal::providers;
use capi_guard_manifests::{ENCRYPTED, has_variable};
use serde::Serialize;

use super::source::Source;

/// Why a file is not checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    HelmTemplate,
    Template,
    Encrypted,
    Unrelated,
    DanglingLink,
    Unrendered,
}

/// A file that is not checked.
#[derive(Debug, Clone, Serialize)]
pub struct PassedOver {
    pub file: String,
    pub reason: Reason,
}

impl Reason {
    pub fn in_words(self) -> &'static str {
        match self {
            Reason::HelmTemplate => "a Helm template",
            Reason::Template => "a template",
            Reason::Encrypted => "encrypted",
            Reason::Unrelated => "neither readable nor about Cluster API",
            Reason::DanglingLink => "a link that leads nowhere",
            Reason::Unrendered => "not rendered, or only in part",
        }
    }
}

/// `None` for a file that is to be checked, whether it is sound or broken.
pub fn reason(file: &Path, source: &Source) -> Option<Reason> {
    let text = source.text();
    let is_broken = source.documents.iter().any(Result::is_err);
    let has_identity_with = |mark: &str| {
        text.contains(mark)
            && source.documents.iter().flatten().any(|manifest| {
                let json = Json::parse(manifest.json().as_bytes()).unwrap_or(Json::NULL);
                let [version, kind, metadata] =
                    ["apiVersion", "kind", "metadata"].map(|key| json.view().get(key));
                [
                    version,
                    kind,
                    metadata.get("name"),
                    metadata.get("namespace"),
                ]
                .iter()
                .any(|part| part.text().is_some_and(|text| text.contains(mark)))
            })
    };
    if text.contains("{{") && is_in_a_chart(file) {
        return Some(Reason::HelmTemplate);
    }
    let may_have_template_lines = is_broken || text.contains("#@");
    if has_identity_with("{{") || (may_have_template_lines && structure(text).any(is_template_line))
    {
        return Some(Reason::Template);
    }
    if has_identity_with(ENCRYPTED) {
        return Some(Reason::Encrypted);
    }
    if is_broken && !names_cluster_api(text) {
        return Some(Reason::Unrelated);
    }
    None
}

fn is_in_a_chart(file: &Path) -> bool {
    file.ancestors()
        .any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").exists())
}

/// Whether an API version of Cluster API or a provider is anywhere in it.
pub fn names_cluster_api(text: &str) -> bool {
    let is_ours = |group: &str| {
        is_cluster_api_group(group) || providers::hosts().any(|host| host.kind.group == group)
    };
    text.split("apiVersion").skip(1).any(|rest| {
        let value = rest.trim_start_matches([':', '"', '\'', ' ', '\t']);
        is_ours(group_of(
            value
                .split(|next: char| !next.is_ascii_alphanumeric() && !"./-".contains(next))
                .next()
                .unwrap_or_default(),
        ))
    })
}

/// The lines outside block scalars. Inside them, a plain manifest has cloud-init's and a class's
/// own templates.
fn structure(text: &str) -> impl Iterator<Item = &str> {
    let mut block_owner = None;
    text.lines().filter_map(move |line| {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        if content.is_empty() || block_owner.is_some_and(|owner| indent > owner) {
            return None;
        }
        let header = content
            .split(" #")
            .next()
            .unwrap_or_default()
            .trim_end_matches(|last: char| last.is_ascii_digit() || "+- ".contains(last));
        block_owner = header.ends_with(['|', '>']).then_some(indent);
        Some(content)
    })
}

fn is_template_line(line: &str) -> bool {
    /// cloud-init fills these in on the server, so a manifest that is broken by one is just broken.
    const CLOUD_INIT: [&str; 4] = ["ds.", "v1.", "local_hostname", "instance_id"];
    let is_directive = |text: &str| {
        let is_for_the_server = |inner: &str| {
            CLOUD_INIT
                .iter()
                .any(|name| inner.trim_start().starts_with(name))
        };
        text.strip_prefix("{{")
            .is_some_and(|inner| !is_for_the_server(inner))
            || ["{%", "<%", "%{"]
                .iter()
                .any(|start| text.starts_with(start))
    };
    let item = line.trim_start_matches("- ");
    let value = item
        .split_once(": ")
        .map_or("", |(_, value)| value.trim_start_matches([' ', '[']));
    let is_ytt = ["#@ ", "#@overlay", "#@data"]
        .iter()
        .any(|mark| item.starts_with(mark) || value.starts_with(mark));
    // A variable that stands for whole lines.
    let is_placeholder = line.starts_with('$') && has_variable(line) && !line.starts_with("$patch");
    is_directive(item) || is_directive(value) || is_ytt || is_placeholder
}
