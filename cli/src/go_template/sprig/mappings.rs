//! Sprig's functions for mappings. `set`, `unset` and the merges change their argument, and are
//! left out.

use std::collections::HashSet;

use gotmpl::Value;

use crate::go_template::Failure;
use crate::go_template::call::{Answer, Arguments, Functions, as_members, as_text};
use crate::go_template::format::display;
use crate::go_template::values::{list, mapping, text_value};

pub const FUNCTIONS: Functions = &[
    (&["dict"], |given| {
        mapping(given.0.chunks(2).map(|pair| {
            let value = pair.get(1).cloned().unwrap_or_else(|| text_value(""));
            (display(&pair[0]), value)
        }))
    }),
    (&["get"], |given| {
        let [members, key] = given.exactly()?;
        let found = as_members(members)?.get(as_text(key)?);
        Ok(found.cloned().unwrap_or_else(|| text_value("")))
    }),
    (&["hasKey"], |given| {
        let [members, key] = given.exactly()?;
        Ok(Value::Bool(
            as_members(members)?.contains_key(as_text(key)?),
        ))
    }),
    (&["pluck"], |given| {
        let (key, mappings) = given.first_and_rest()?;
        let mut found = Vec::new();
        for members in mappings {
            found.extend(as_members(members)?.get(as_text(key)?).cloned());
        }
        list(found)
    }),
    (&["pick"], |given| filtered(given, true)),
    (&["omit"], |given| filtered(given, false)),
    (&["keys"], |given| {
        in_a_known_order(keys_in_any_order(given)?)
    }),
    (&["values"], |given| {
        in_a_known_order(list(as_members(given.one()?)?.values().cloned())?)
    }),
    (&["dig"], dig),
];

pub fn keys_in_any_order(given: Arguments<'_>) -> Answer {
    let mut keys = Vec::new();
    for members in given.0 {
        keys.extend(as_members(members)?.keys().map(text_value));
    }
    list(keys)
}

/// Go goes through a mapping in a random order.
fn in_a_known_order(items: Value) -> Answer {
    if items.len() > Some(1) {
        return Err(Failure::Doubtful);
    }
    Ok(items)
}

fn filtered(given: Arguments<'_>, keeps_the_named: bool) -> Answer {
    let (members, names) = given.first_and_rest()?;
    let names = names.iter().map(as_text);
    let names = names.collect::<Result<HashSet<&str>, _>>()?;
    let kept = as_members(members)?
        .iter()
        .filter(|(key, _)| names.contains(&***key) == keeps_the_named);
    mapping(kept.map(|(key, value)| (key.clone(), value.clone())))
}

fn dig(given: Arguments<'_>) -> Answer {
    let [keys @ .., fallback, root] = given.0 else {
        return Err(Failure::Certain);
    };
    if keys.is_empty() {
        return Err(Failure::Certain);
    }
    let mut found = root;
    for key in keys {
        let Value::Map(members) = found else {
            return Err(Failure::Certain);
        };
        match members.get(as_text(key)?) {
            Some(member) => found = member,
            None => return Ok(fallback.clone()),
        }
    }
    Ok(found.clone())
}
