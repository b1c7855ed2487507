//! A plan for a pull request's comment, where users' text must make no link, mention, tag or
//! heading.

use capi_guard::text::escaped;

use super::wording::{self, Style};
use super::{ClusterPlan, PlanReport};
use crate::words::counted;

/// GitHub takes comments of up to 65,536 characters.
const MAX_COMMENT_BYTES: usize = 60_000;

const STYLE: Style = Style { code, prose };

pub fn render(plan: &PlanReport) -> String {
    let mut text = format!("### Machines: {}", wording::totals(plan.totals));
    text += &unread(plan);
    for (index, cluster) in plan.clusters.iter().enumerate() {
        let section = section(cluster);
        if text.len() + section.len() > MAX_COMMENT_BYTES {
            let rest = counted(plan.clusters.len() - index, "more cluster");
            return text
                + &format!("\n\nThe totals include {rest}, for which a comment has no room.");
        }
        text += &section;
    }
    text
}

/// This comes first, so that a long plan cannot crowd it out.
fn unread(plan: &PlanReport) -> String {
    let mut text = String::new();
    for (index, file) in plan.unread.iter().enumerate() {
        let line = format!("\n- {}", STYLE.unread(file));
        if index == 0 {
            text += "\n\n#### Unread\n";
        }
        if text.len() + line.len() > MAX_COMMENT_BYTES / 4 {
            return text
                + &format!(
                    "\n- and {}",
                    counted(plan.unread.len() - index, "more file")
                );
        }
        text += &line;
    }
    text
}

fn section(cluster: &ClusterPlan) -> String {
    let mut text = format!("\n\n#### {}\n", STYLE.title(cluster));
    for effect in &cluster.effects {
        text += &format!("\n- {}", STYLE.headline(effect));
        for detail in STYLE.details(effect) {
            text += &format!("\n  - {detail}");
        }
    }
    for note in &cluster.notes {
        text += &format!("\n- **{}:** {}", wording::severity(note), STYLE.note(note));
    }
    text
}

/// Sets text as code, with more backticks around it than any run of them within it.
fn code(text: &str) -> String {
    let text = escaped(text);
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// No escape stops a mention or a bare link, so a word that is not plain is set as code.
fn prose(text: &str) -> String {
    let is_plain = |word: &str| {
        word.trim_end_matches([',', ';', ':'])
            .chars()
            .all(|found| found.is_alphanumeric() || "'-".contains(found))
    };
    let words = text.split(' ').map(|word| {
        if is_plain(word) {
            word.to_owned()
        } else {
            code(word)
        }
    });
    words.collect::<Vec<_>>().join(" ")
}
