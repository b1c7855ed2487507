//! `make demo`: applies manifests through the built module, and prints what it says.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use capi_guard::text::escaped;
use capi_guard_e2e::host::{Policy, Verdict};
use capi_guard_e2e::module::Module;
use capi_guard_e2e::project::{self, read_objects};
use capi_guard_e2e::request::text;
use capi_guard_e2e::store::{EXAMPLES, Store};
use json_patch::PatchOperation;
use serde_json::{Value, json};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", escaped(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<()> {
    let mut files: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let mut settings = None;
    if files.len() >= 2 && files[0].as_os_str() == "--settings" {
        settings = files.drain(..2).next_back();
    }
    if files.is_empty() {
        std::env::set_current_dir(project::path(""))?;
        files = EXAMPLES
            .iter()
            .map(|name| Path::new("examples").join(name))
            .collect();
        settings.get_or_insert_with(|| "examples/settings.yaml".into());
    }
    let settings = settings
        .map(|file| read_objects(&file))
        .transpose()?
        .and_then(|mut documents| documents.pop());
    let policy = Policy::new(
        Module::load(&project::path("policy.wasm"))?,
        settings.unwrap_or(json!({})),
        true,
    )?;

    let mut store = Store::default();
    let mut out = io::stdout().lock();
    for file in files {
        let manifests = read_objects(&file)?;
        ensure!(!manifests.is_empty(), "{} holds no object", file.display());
        writeln!(out, "{}", escaped(&file.display().to_string()))?;
        for (number, manifest) in (1..).zip(&manifests) {
            let is_object =
                !text(manifest, "/apiVersion").is_empty() && !text(manifest, "/kind").is_empty();
            ensure!(
                is_object,
                "{}: object {number} has no apiVersion and kind",
                file.display()
            );
            let (request, verdict) = store.apply(&policy, manifest)?;
            for line in describe(&request, &verdict) {
                writeln!(out, "  {}", escaped(&line))?;
            }
        }
    }
    Ok(())
}

fn describe(request: &Value, verdict: &Verdict) -> Vec<String> {
    let [operation, kind, name] = ["/operation", "/kind/kind", "/name"].map(|at| text(request, at));
    let outcome = if verdict.allowed {
        "accepted"
    } else {
        "DENIED"
    };
    let mut lines = vec![format!("{operation} {kind} {name}: {outcome}")];
    lines.extend((!verdict.allowed).then(|| format!("  {}", verdict.message)));
    lines.extend(
        verdict
            .warnings
            .iter()
            .map(|warning| format!("  warning: {warning}")),
    );
    for change in verdict.patch.iter() {
        let path = change
            .path()
            .tokens()
            .map(|token| token.decoded().into_owned())
            .collect::<Vec<_>>()
            .join(" > ");
        lines.push(match change {
            PatchOperation::Add(add) => format!("  patch: add {path} = {}", add.value),
            PatchOperation::Replace(replace) => format!("  patch: set {path} = {}", replace.value),
            _ => format!("  patch: remove {path}"),
        });
    }
    lines
}
