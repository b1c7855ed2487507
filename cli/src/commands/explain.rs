//! `explain`: the manual's entry for a rule or a check.

use anyhow::{Result, bail};

use super::outcome::Outcome;
use crate::manual;
use crate::render::terminal;

pub fn run(id: Option<&str>) -> Result<Outcome> {
    let Some(id) = id.map(|id| id.trim_matches(['[', ']'])) else {
        for id in manual::ids() {
            terminal::print(id);
        }
        return Ok(Outcome::Fine);
    };
    let Some(entry) = manual::entry(id) else {
        let nearest = manual::ids()
            .into_iter()
            .min_by_key(|known| strsim::osa_distance(known, id))
            .unwrap_or_default();
        bail!(
            "no rule or check is called {id:?}; the nearest is {nearest}, and explain with no ID \
             lists them all"
        );
    };
    terminal::print(&entry.text);
    Ok(Outcome::Fine)
}
