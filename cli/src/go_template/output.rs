//! Reads the YAML that a template has written.

use capi_guard_manifests::read_values;
use serde_json::Value;

/// Go gives no final line break to a block scalar that runs to the end
/// of the text, while our reader does. A mark at the end of the text finds that scalar.
pub fn read(yaml: &str) -> Option<Value> {
    const MARK: &str = "\u{e000}";
    let may_end_in_a_block = !yaml.ends_with('\n') && yaml.contains(['|', '>']);
    if may_end_in_a_block
        && let Some(mut marked) = parse(&format!("{yaml}{MARK}"))
        && remove_ending(&mut marked, &format!("{MARK}\n"))
    {
        return Some(marked);
    }
    parse(yaml)
}

fn parse(yaml: &str) -> Option<Value> {
    // The text goes under a key, so that a list is one value and not a stream of documents.
    let nested: String = yaml.split('\n').flat_map(|line| ["\n ", line]).collect();
    Some(
        read_values(format!("value:{nested}").as_bytes())
            .ok()?
            .first()?["value"]
            .clone(),
    )
}

/// Cuts the ending off the first string that has it, and says whether one did.
fn remove_ending(value: &mut Value, ending: &str) -> bool {
    match value {
        Value::String(text) if text.ends_with(ending) => {
            text.truncate(text.len() - ending.len());
            true
        }
        Value::Array(items) => items.iter_mut().any(|item| remove_ending(item, ending)),
        Value::Object(members) => members
            .values_mut()
            .any(|member| remove_ending(member, ending)),
        _ => false,
    }
}
