//! A patch's Go template, rendered to YAML and read as Cluster API reads it.

use std::cell::OnceCell;
use std::fmt;

use capi_guard_manifests::read_values;
use gotmpl::Template;
use serde_json::Value;

use super::sprig;
use crate::forecast::reason::PatchError;
use crate::graph::difference::at;

/// An object is at most a few MiB, so a loop that writes more is a mistake.
const MAX_OUTPUT: usize = 4 << 20;

/// A compiled Go template, or why it did not compile.
pub struct GoTemplate(Result<Template, PatchError>);

/// The variables of one of a topology's parts.
pub struct Scope {
    pub variables: Value,
    as_data: OnceCell<gotmpl::Value>,
}

impl Scope {
    pub fn new(variables: Value) -> Self {
        Scope {
            variables,
            as_data: OnceCell::new(),
        }
    }

    /// The value at a path such as `network.subnets[0].name`.
    pub fn variable(&self, name: &str) -> Option<&Value> {
        let steps: Vec<&str> = name
            .split(['.', '[', ']'])
            .filter(|step| !step.is_empty())
            .collect();
        Some(at(&self.variables, &steps)).filter(|value| !value.is_null())
    }
}

impl GoTemplate {
    pub fn compile(source: &str) -> Self {
        let parsed = Template::new("patch")
            .funcs(sprig::functions())
            .max_range_iters(100_000)
            .parse(source);
        GoTemplate(parsed.map_err(|error| cause(&error)))
    }

    pub fn render(&self, scope: &Scope) -> Result<Value, PatchError> {
        let template = self.0.as_ref().map_err(PatchError::clone)?;
        let data = scope
            .as_data
            .get_or_init(|| sprig::from_json(&scope.variables));
        let mut output = Bounded(String::new());
        template
            .execute_fmt(&mut output, data)
            .map_err(|error| cause(&error))?;
        read(&output.0).ok_or(PatchError::NotYaml)
    }
}

/// Reads a template's output. Go gives no final line break to a block scalar that runs to the end
/// of the text, while our reader does. A mark at the end of the text finds that scalar.
fn read(yaml: &str) -> Option<Value> {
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

fn cause(error: &gotmpl::TemplateError) -> PatchError {
    match error {
        gotmpl::TemplateError::UndefinedFunction(name) => {
            PatchError::UnsupportedFunction(name.to_string())
        }
        _ => PatchError::TemplateFails,
    }
}

/// A template's output, which fails once it is too long.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_OUTPUT {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}
