//! The templates beside this file, and how they are filled.

const NOTICE: &str = "# Written by `make policies` from the rules and policies/settings.yaml.\n";

/// Each `$NAME` with its text. Where a name stands twice, the first counts.
pub type Values = Vec<(&'static str, String)>;

/// A generated file.
pub struct File {
    /// From the project's root.
    pub path: &'static str,
    pub text: String,
}

impl File {
    /// A YAML file, which starts by saying that it is generated.
    pub(super) fn yaml(path: &'static str, text: &str) -> Self {
        File {
            path,
            text: NOTICE.to_owned() + text,
        }
    }
}

pub const GUARD: &str = include_str!("templates/guard.yaml");
pub const PROTECT: &str = include_str!("templates/protect.yaml");
pub const NAMESPACES: &str = include_str!("templates/namespaces.yaml");
pub const LOOKUPS: &str = include_str!("templates/lookups.yaml");
pub const ROLES: &str = include_str!("templates/rbac.yaml");

pub fn filled(template: &str, values: &[(&str, String)]) -> String {
    template.lines().map(|line| fill(line, values)).collect()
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
