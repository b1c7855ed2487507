//! A patch's Go template, rendered to YAML and read as Cluster API reads it.

use std::cell::OnceCell;
use std::fmt;

use capi_guard_manifests::read_values;
use gotmpl::Template;
use serde_json::Value;

use super::sprig;
use crate::graph::difference::at;

/// An object is at most a few MiB, so a loop that writes more is a mistake.
const MAX_OUTPUT: usize = 4 << 20;

pub struct GoTemplate(Result<Template, String>);

/// The variables of one of a topology's parts.
pub struct Scope {
    pub variables: Value,
    as_data: OnceCell<gotmpl::Value>,
}

impl Scope {
    pub fn new(variables: Value) -> Self {
        Scope { variables, as_data: OnceCell::new() }
    }

    /// By a path such as `network.subnets[0].name`.
    pub fn variable(&self, name: &str) -> Option<&Value> {
        let steps: Vec<&str> = name.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect();
        Some(at(&self.variables, &steps)).filter(|value| !value.is_null())
    }
}

impl GoTemplate {
    pub fn compile(source: &str) -> Self {
        let parsed = Template::new("patch").funcs(sprig::functions()).max_range_iters(100_000).parse(source);
        GoTemplate(parsed.map_err(|error| cause(&error)))
    }

    /// No error quotes the template or a value, since either may be bootstrap data.
    pub fn render(&self, scope: &Scope) -> Result<Value, String> {
        let (template, mut output) = (self.0.as_ref()?, Bounded(String::new()));
        let data = scope.as_data.get_or_init(|| sprig::from_json(&scope.variables));
        template.execute_fmt(&mut output, data).map_err(|error| cause(&error))?;
        read(&output.0).ok_or_else(|| "it does not give YAML".to_owned())
    }
}

/// A block scalar that runs to the end of the text gets no final line break in Go, and one here. A mark finds it.
fn read(yaml: &str) -> Option<Value> {
    const MARK: &str = "\u{e000}";
    let parse = |yaml: &str| {
        // Under a key, so that a list is one value and not a stream of documents.
        let nested: String = yaml.split('\n').flat_map(|line| ["\n ", line]).collect();
        Some(read_values(format!("value:{nested}").as_bytes()).ok()?.first()?["value"].clone())
    };
    let may_end_in_a_block = !yaml.ends_with('\n') && yaml.contains(['|', '>']);
    let marked = may_end_in_a_block.then(|| parse(&format!("{yaml}{MARK}"))).flatten().map(|value| value.to_string());
    match marked.as_ref().and_then(|json| json.split_once(&format!("{MARK}\\n\""))) {
        Some((before, after)) => serde_json::from_str(&format!("{before}\"{after}")).ok(),
        None => parse(yaml),
    }
}

fn cause(error: &gotmpl::TemplateError) -> String {
    match error {
        gotmpl::TemplateError::UndefinedFunction(name) => {
            format!("the function {} is not supported", capi_guard::text::plain(name))
        }
        _ => "its Go template fails".to_owned(),
    }
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_OUTPUT { Err(fmt::Error) } else { Ok(()) }
    }
}
