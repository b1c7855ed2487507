//! The functions of Sprig that Cluster API allows, as far as each gives the same answer every time
//! and changes none of its arguments.

mod cryptography;
mod durations;
mod encodings;
mod lists;
mod logic;
pub mod mappings;
mod numbers;
mod paths;
mod patterns;
mod texts;
mod versions;
mod words;

use super::call::Function;

pub fn functions() -> impl Iterator<Item = &'static (&'static [&'static str], Function)> {
    [
        cryptography::FUNCTIONS,
        durations::FUNCTIONS,
        encodings::FUNCTIONS,
        lists::FUNCTIONS,
        logic::FUNCTIONS,
        mappings::FUNCTIONS,
        numbers::FUNCTIONS,
        paths::FUNCTIONS,
        patterns::FUNCTIONS,
        texts::FUNCTIONS,
        versions::FUNCTIONS,
        words::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}
