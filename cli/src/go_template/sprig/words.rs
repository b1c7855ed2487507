//! Sprig's functions that work on words. Each has rules of its own for digits, acronyms and odd
//! spacing, so only plain words get an answer.

use crate::go_template::call::{Answer, Arguments, Functions, as_ascii, as_count, as_int, as_text};
use crate::go_template::values::text;
use crate::go_template::{Failure, budget};

const ELLIPSIS: &str = "...";

pub const FUNCTIONS: Functions = &[
    (&["title"], |given| {
        let is_separator = |found: char| !found.is_ascii_alphanumeric() && found != '_';
        with_first_letters(given, is_separator, char::to_ascii_uppercase)
    }),
    (&["untitle"], |given| {
        with_first_letters(given, char::is_whitespace, char::to_ascii_lowercase)
    }),
    (&["initials"], |given| {
        let words = as_ascii(given.one()?)?.split_whitespace();
        text(words.map(|word| &word[..1]).collect::<String>())
    }),
    (&["swapcase"], |given| {
        let swapped = |letter: char| {
            if letter.is_ascii_uppercase() {
                letter.to_ascii_lowercase()
            } else {
                letter.to_ascii_uppercase()
            }
        };
        let letters = as_ascii(given.one()?)?.chars();
        text(letters.map(swapped).collect::<String>())
    }),
    (&["snakecase"], |given| text(plain_words(given)?.join("_"))),
    (&["kebabcase"], |given| text(plain_words(given)?.join("-"))),
    (&["camelcase"], |given| {
        let capital = |word: &String| word[..1].to_ascii_uppercase() + &word[1..];
        text(plain_words(given)?.iter().map(capital).collect::<String>())
    }),
    (&["abbrev"], |given| {
        let [width, whole] = given.exactly()?;
        abbreviated(as_ascii(whole)?, as_int(width)?)
    }),
    (&["abbrevboth"], |given| {
        let [offset, width, whole] = given.exactly()?;
        if as_int(offset)? != 0 {
            return Err(Failure::Doubtful);
        }
        abbreviated(as_ascii(whole)?, as_int(width)?)
    }),
    (&["wrap"], |given| {
        let [width, whole] = given.exactly()?;
        wrapped(as_ascii(whole)?, as_count(width)?, "\n")
    }),
    (&["wrapWith"], |given| {
        let [width, line_break, whole] = given.exactly()?;
        wrapped(as_ascii(whole)?, as_count(width)?, as_text(line_break)?)
    }),
];

fn with_first_letters(
    given: Arguments<'_>,
    is_separator: fn(char) -> bool,
    change: fn(&char) -> char,
) -> Answer {
    let mut changed = String::new();
    let mut starts_a_word = true;
    for letter in as_ascii(given.one()?)?.chars() {
        changed.push(if starts_a_word {
            change(&letter)
        } else {
            letter
        });
        starts_a_word = is_separator(letter);
    }
    text(changed)
}

/// The words of `first_name`, `first-name`, `first name` or `FirstName`, in lower case.
fn plain_words(given: Arguments<'_>) -> Result<Vec<String>, Failure> {
    let mut words = Vec::new();
    for part in as_ascii(given.one()?)?.split(['_', '-', ' ']) {
        let mut word = String::new();
        for letter in part.chars() {
            if letter.is_ascii_uppercase() && !word.is_empty() {
                words.push(std::mem::take(&mut word));
            }
            word.push(letter.to_ascii_lowercase());
        }
        words.push(word);
    }
    let is_plain =
        |word: &String| word.len() > 1 && word.chars().all(|letter| letter.is_ascii_lowercase());
    if !words.iter().all(is_plain) {
        return Err(Failure::Doubtful);
    }
    Ok(words)
}

fn abbreviated(whole: &str, width: i64) -> Answer {
    match usize::try_from(width) {
        Ok(width) if width > ELLIPSIS.len() && width < whole.len() => {
            text(format!("{}{ELLIPSIS}", &whole[..width - ELLIPSIS.len()]))
        }
        _ => text(whole),
    }
}

fn wrapped(whole: &str, width: usize, line_break: &str) -> Answer {
    let mut lines: Vec<String> = Vec::new();
    for word in whole.split(' ') {
        if word.is_empty() || word.len() > width || line_break.is_empty() {
            return Err(Failure::Doubtful);
        }
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= width => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    budget::pay_for_text(lines.len(), line_break.len())?;
    text(lines.join(line_break))
}
