//! The files of `policies/` and the metadata, and the same policies as one stream.

use super::template::{File, GUARD, LOOKUPS, NAMESPACES, PROTECT, ROLES, filled};
use super::values::{Source, values};

/// Stands until `make push` has written the real one.
const EXAMPLE_MODULE: &str = concat!(
    "registry://registry.example/capi-guard:v",
    env!("CARGO_PKG_VERSION")
);

/// Each file of the project, with its template.
const TEMPLATES: &[(&str, &str)] = &[
    ("policies/base/guard.yaml", GUARD),
    ("policies/base/protect.yaml", PROTECT),
    ("policies/base/namespaces.yaml", NAMESPACES),
    ("policies/base/lookups.yaml", LOOKUPS),
    (
        "policies/base/kustomization.yaml",
        include_str!("templates/base.yaml"),
    ),
    ("metadata.yml", include_str!("templates/metadata.yml")),
    (
        "questions-ui.yml",
        include_str!("templates/questions-ui.yml"),
    ),
    (
        "policies/overlays/audit/policy.yaml",
        include_str!("templates/audit-policy.yaml"),
    ),
    (
        "policies/overlays/audit/rbac.yaml",
        include_str!("templates/audit-rbac.yaml"),
    ),
    (
        "policies/overlays/protect-all/kustomization.yaml",
        include_str!("templates/protect-all.yaml"),
    ),
    (
        "policies/overlays/warn-only/kustomization.yaml",
        include_str!("templates/warn-only.yaml"),
    ),
    ("policies/rbac.yaml", ROLES),
];

pub fn files(source: &Source<'_>) -> Vec<File> {
    let values = values(source, EXAMPLE_MODULE);
    let file = |&(path, template)| File::yaml(path, &filled(template, &values));
    TEMPLATES.iter().map(file).collect()
}

/// The Kubewarden policies and the role that they need, as one YAML stream.
pub fn policies(source: &Source<'_>, module: &str) -> String {
    let mut needed = vec![GUARD, PROTECT];
    // The policy for labelled Namespaces does nothing but hold.
    if source.settings.restore.enabled {
        needed.push(NAMESPACES);
    }
    if source.settings.protect.lookups {
        needed.push(LOOKUPS);
    }
    let values = values(source, module);
    let documents: Vec<String> = needed.iter().map(|text| filled(text, &values)).collect();
    documents.join("---\n")
}
