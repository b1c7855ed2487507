//! Sprig's functions for lists.

use gotmpl::Value;

use super::numbers::to_integer;
use crate::go_template::call::{Answer, Arguments, Functions, as_count, as_items, as_text};
use crate::go_template::format::display;
use crate::go_template::values::{is_equal, list, list_or_nil, text, text_value};
use crate::go_template::{Failure, budget};

pub const FUNCTIONS: Functions = &[
    (&["list", "tuple"], |given| list(given.0.iter().cloned())),
    (&["first", "mustFirst"], |given| {
        let items = as_items(given.one()?)?;
        Ok(items.first().cloned().unwrap_or(Value::Nil))
    }),
    (&["last", "mustLast"], |given| {
        let items = as_items(given.one()?)?;
        Ok(items.last().cloned().unwrap_or(Value::Nil))
    }),
    (&["rest", "mustRest"], |given| {
        match as_items(given.one()?)? {
            [] => list_or_nil(Vec::new()),
            [_, rest @ ..] => list(rest.to_vec()),
        }
    }),
    (&["initial", "mustInitial"], |given| {
        match as_items(given.one()?)? {
            [] => list_or_nil(Vec::new()),
            [initial @ .., _] => list(initial.to_vec()),
        }
    }),
    (&["append", "push", "mustAppend", "mustPush"], |given| {
        let [items, last] = given.exactly()?;
        list(as_items(items)?.iter().chain([last]).cloned())
    }),
    (&["prepend", "mustPrepend"], |given| {
        let [items, first] = given.exactly()?;
        list([first].into_iter().chain(as_items(items)?).cloned())
    }),
    (&["concat"], |given| {
        let mut all = Vec::new();
        for items in given.0 {
            all.extend_from_slice(as_items(items)?);
        }
        list_or_nil(all)
    }),
    (&["reverse", "mustReverse"], |given| {
        list(as_items(given.one()?)?.iter().rev().cloned())
    }),
    (&["compact", "mustCompact"], |given| {
        let items = as_items(given.one()?)?;
        list(items.iter().filter(|item| item.is_truthy()).cloned())
    }),
    (&["uniq", "mustUniq"], |given| {
        let mut kept = Vec::new();
        for item in as_items(given.one()?)? {
            if !contains(&kept, item)? {
                kept.push(item.clone());
            }
        }
        list(kept)
    }),
    (&["without", "mustWithout"], |given| {
        let (items, unwanted) = given.first_and_rest()?;
        let mut kept = Vec::new();
        for item in as_items(items)? {
            if !contains(unwanted, item)? {
                kept.push(item.clone());
            }
        }
        list(kept)
    }),
    (&["has", "mustHas"], |given| match given.exactly()? {
        [_, Value::Nil] => Ok(Value::Bool(false)),
        [wanted, items] => Ok(Value::Bool(contains(as_items(items)?, wanted)?)),
    }),
    (&["slice", "mustSlice"], slice),
    (&["chunk", "mustChunk"], |given| {
        let [size, items] = given.exactly()?;
        let size = as_count(size)?;
        if size == 0 {
            return Err(Failure::Doubtful);
        }
        let chunks = as_items(items)?.chunks(size);
        list(chunks.map(|chunk| Value::List(chunk.into())))
    }),
    (&["toStrings"], |given| {
        list(as_texts(given.one()?).iter().map(text_value))
    }),
    (&["sortAlpha"], |given| {
        if matches!(given.one()?, Value::Nil) {
            return Err(Failure::Doubtful);
        }
        let mut texts = as_texts(given.one()?);
        texts.sort();
        list(texts.iter().map(text_value))
    }),
    (&["join"], |given| {
        let [separator, items] = given.exactly()?;
        let separator = as_text(separator)?;
        let texts = as_texts(items);
        budget::pay_for_text(texts.len(), separator.len())?;
        text(texts.join(separator))
    }),
];

fn contains(items: &[Value], wanted: &Value) -> Result<bool, Failure> {
    for item in items {
        budget::pay_for(wanted)?;
        if is_equal(item, wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Anything but a list counts as a list of itself.
fn as_texts(value: &Value) -> Vec<String> {
    let items = as_items(value).unwrap_or(std::slice::from_ref(value));
    let set = items.iter().filter(|item| !matches!(item, Value::Nil));
    set.map(display).collect()
}

/// It takes the place of Go's own `slice`, and so cuts no text.
fn slice(given: Arguments<'_>) -> Answer {
    let (items, bounds) = given.first_and_rest()?;
    let items = as_items(items)?;
    if items.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |index: usize, default: usize| match bounds.get(index) {
        Some(bound) => usize::try_from(to_integer(bound)?).map_err(|_| Failure::Certain),
        None => Ok(default),
    };
    // Go can reach past a list's length, into its capacity.
    let part = items.get(bound(0, 0)?..bound(1, items.len())?);
    list(part.ok_or(Failure::Doubtful)?.to_vec())
}
