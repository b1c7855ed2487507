//! The files and the edits that are of no concern to clusters.

use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use regex::bytes::Regex;

const PROSE_AND_PICTURES: [&str; 11] = [
    "adoc",
    "drawio",
    "excalidraw",
    "gif",
    "jpeg",
    "jpg",
    "md",
    "pdf",
    "png",
    "rst",
    "svg",
];
/// The names of files that only editors, linters, bots and compilers read.
const ABOUT_THE_REPOSITORY: [&str; 6] = [
    "{CHANGELOG,CODEOWNERS,DCO,LICENSE,NOTES.txt,NOTICE,OWNERS,OWNERS_ALIASES,README}",
    ".{dockerignore,editorconfig,gitignore,gitkeep,keep,sops.yaml,tool-versions}",
    ".{golangci,goreleaser,markdownlint,mergify,pre-commit-config,prettier,yamlfmt,yamllint}*",
    "{dependabot.y*ml,renovate.json*,.renovaterc*,.releaserc*,*release-please-*.json}",
    "{Cargo,flake,poetry,uv,yarn}.lock",
    "{flake.nix,go.mod,go.sum,package-lock.json,requirements.txt}",
];
const FOLDERS_OF_TOOLS: [&str; 6] = [
    ".devcontainer",
    ".idea",
    ".renovate",
    ".vscode",
    "ISSUE_TEMPLATE",
    "__snapshot__",
];

static LISTED_NAMES: LazyLock<GlobSet> = LazyLock::new(|| {
    let globs = ABOUT_THE_REPOSITORY.map(|names| Glob::new(names).expect("a fixed pattern"));
    GlobSet::new(globs).expect("fixed patterns")
});
static VERSION_OF_AN_ACTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^([ -]+uses: [^@\n]+)@.*$").expect("a fixed pattern"));

/// Whether a file is of a kind that reaches no cluster unless something lists it.
pub fn is_harmless(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    let folder = file.parent().unwrap_or(file);
    PROSE_AND_PICTURES
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        || LISTED_NAMES.is_match(file.file_name().unwrap_or_default())
        || FOLDERS_OF_TOOLS.iter().any(|name| folder.ends_with(name))
}

/// Whether two workflows differ only in the versions of the actions that they use.
pub fn have_the_same_steps(one: &[u8], other: &[u8]) -> bool {
    let [one, other] = [one, other].map(|text| VERSION_OF_AN_ACTION.replace_all(text, b"$1"));
    one == other
}
