//! What `check` and `plan` share in reading folders as a repository.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use capi_guard_manifests::decode;

use crate::arguments::Reading;
use crate::files::program::{Stopped, output_within};
use crate::files::source::Source;
use crate::render::terminal;
use crate::repository::obstacle::Obstacle;
use crate::repository::renderers::Renderers;
use crate::repository::tree::Tree;
use crate::repository::unread::Unread;

impl Reading {
    pub fn renderers(&self) -> Renderers {
        Renderers::new(self.fetch, self.render_timeout)
    }

    /// What `--render` prints in each folder that is there.
    pub fn own_rendering(&self, tree: &Tree) -> Result<Vec<Source>> {
        let Some(command) = &self.render else {
            return Ok(Vec::new());
        };
        if tree.folders().next().is_none() {
            bail!("--render needs a folder to run in");
        }
        let folders = tree.folders().filter(|folder| folder.is_dir());
        folders
            .map(|it| self.run(command, it, tree.name(it)))
            .collect()
    }

    fn run(&self, command: &str, folder: &Path, name: String) -> Result<Source> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(folder);
        match output_within(&mut shell, self.render_timeout) {
            Ok(output) => Ok(Source::new(
                format!("<--render in {name}>"),
                decode(&output)?,
            )),
            Err(Stopped::NotFound) => bail!("--render needs sh"),
            Err(Stopped::PastTheLimits) => {
                bail!("--render goes past the limit of time or size in {name}")
            }
            Err(Stopped::Failed(said)) => bail!("--render fails in {name}: {said}"),
        }
    }
}

/// A renderer's own words may quote a secret, so they are kept out of the report.
pub fn print_what_renderers_said(unread: &[Unread]) {
    for Unread { file, reason, .. } in unread {
        if let Obstacle::Fails { program, detail } = reason {
            let words: Vec<&str> = detail.split_whitespace().collect();
            terminal::note(&format!("{file}: {program} says: {}", words.join(" ")));
        }
    }
}
