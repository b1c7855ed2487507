//! What the manual shows of a command, compared with what the command printed.

use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::project::path;

/// Stands in for the random ends of generated names, in the order in which they first appear.
const SUFFIXES: [&str; 12] =
    ["b7xkq", "c4mzt", "d9wnr", "f2hvs", "g8plj", "h5rcx", "j6tbw", "k2ndz", "l9fgm", "m4qsv", "n7zhk", "p5wcd"];

#[derive(Default)]
pub struct Transcript(String);

impl Transcript {
    pub fn add(&mut self, command: &str, streams: [&str; 2]) -> &mut Self {
        self.0 += &format!("$ {command}\n{}", streams.concat());
        self
    }

    /// For a test's own namespace or folder.
    pub fn rename(&mut self, own: &str, shown: &str) -> &mut Self {
        self.0 = self.0.replace(own, shown);
        self
    }

    /// Each block that follows `<!-- transcript NAME -->` has to be this. With `UPDATE_DOCS` set, it is made so.
    pub fn compare(&self, name: &str) -> Result<()> {
        static EDITING: Mutex<()> = Mutex::new(());
        let _turn = EDITING.lock().unwrap_or_else(PoisonError::into_inner);
        let (start, wanted) = (format!("<!-- transcript {name} -->\n```console\n"), self.regular());
        let mut pages = vec![path("README.md")];
        pages.extend(fs::read_dir(path("docs"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?);
        let mut is_shown = false;
        for page in pages {
            let text = fs::read_to_string(&page)?.replace("\r\n", "\n");
            let Some((before, (shown, after))) =
                text.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once("```")?)))
            else {
                continue;
            };
            is_shown = true;
            if shown != wanted {
                ensure!(
                    env::var_os("UPDATE_DOCS").is_some(),
                    "{} should show this; UPDATE_DOCS=1 writes it:\n{wanted}",
                    page.display()
                );
                fs::write(&page, format!("{before}{start}{wanted}```{after}"))?;
            }
        }
        ensure!(is_shown, "no page shows the transcript {name}");
        Ok(())
    }

    fn regular(&self) -> String {
        let (mut seen, mut text, mut follows_a_dash) = (Vec::new(), String::new(), false);
        for piece in self.0.split_inclusive(|next: char| !next.is_ascii_alphanumeric()) {
            let word = piece.trim_end_matches(|last: char| !last.is_ascii_alphanumeric());
            if follows_a_dash
                && word.len() == 5
                && word.chars().all(|next| "bcdfghjklmnpqrstvwxz2456789".contains(next))
            {
                let position = seen.iter().position(|known| *known == word).unwrap_or_else(|| {
                    seen.push(word);
                    seen.len() - 1
                });
                text += &piece.replacen(word, SUFFIXES[position % SUFFIXES.len()], 1);
            } else {
                text += piece;
            }
            follows_a_dash = piece.ends_with('-');
        }
        text.trim_end().lines().map(|line| line.trim_end().to_owned() + "\n").collect()
    }
}
