//! A class's Go template, rendered to YAML and read as Cluster API reads it.
//!
//! A pull request can bring any template, so all work is counted against a budget. Wherever the
//! result could differ from Go's there is none.

pub mod budget;
mod call;
mod format;
mod output;
mod rewrite;
mod sprig;
mod values;

use std::cell::OnceCell;
use std::sync::{Arc, LazyLock};

use gotmpl::parse::Parser;
use gotmpl::{FuncMap, Template, TemplateError};
use serde_json::Value;

use budget::Budget;
use call::{Arguments, Function};

/// The name of a template's own text among those that it defines. No `define` can spell it.
const MAIN: &str = "\0main";

static FUNCTIONS: LazyLock<FuncMap> = LazyLock::new(|| {
    let all = sprig::functions()
        .chain(format::FUNCTIONS)
        .chain(rewrite::FUNCTIONS);
    let mut functions = FuncMap::new();
    for (names, function) in all {
        for name in *names {
            functions.insert((*name).to_owned(), counted(name, *function));
        }
    }
    functions
});

/// A compiled Go template, or why it did not compile.
pub struct GoTemplate(Result<Template, Failure>);

/// Why a template gives no value. None quotes a template or a value, since either may be bootstrap
/// data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// It fails in Go too.
    Certain,
    /// Go may give a value.
    Doubtful,
    UnsupportedFunction(String),
    OverBudget,
    NotYaml,
}

/// The variables of one of a topology's parts, and what its patches may still spend.
pub struct Scope {
    pub variables: Value,
    pub budget: Budget,
    as_data: OnceCell<gotmpl::Value>,
}

impl Scope {
    pub fn new(variables: Value, budget: Budget) -> Self {
        Scope {
            variables,
            budget,
            as_data: OnceCell::new(),
        }
    }

    /// The value at a path such as `network.subnets[0].name`.
    pub fn variable(&self, name: &str) -> Option<&Value> {
        let mut value = &self.variables;
        for step in name.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
            value = match (value, step.parse::<usize>()) {
                (Value::Array(items), Ok(index)) => items.get(index)?,
                _ => value.get(step)?,
            };
        }
        Some(value).filter(|value| !value.is_null())
    }
}

impl GoTemplate {
    pub fn compile(source: &str) -> Self {
        GoTemplate(parse(source).map_err(|_| Failure::Doubtful))
    }

    pub fn render(&self, scope: &Scope) -> Result<Value, Failure> {
        output::read(&self.render_text(scope)?).ok_or(Failure::NotYaml)
    }

    pub fn render_text(&self, scope: &Scope) -> Result<String, Failure> {
        let template = self.0.as_ref().map_err(Failure::clone)?;
        let data = scope
            .as_data
            .get_or_init(|| values::from_json(&scope.variables));
        let mut text = String::new();
        let (result, failure) = scope
            .budget
            .lend(|| template.execute_template_fmt(&mut text, MAIN, data));
        match (result, failure) {
            (Ok(()), _) => Ok(text),
            (Err(_), Some(failure)) => Err(failure),
            (Err(TemplateError::UndefinedFunction(name)), None) => {
                Err(Failure::UnsupportedFunction(name))
            }
            (Err(TemplateError::RecursionLimit), None) => Err(Failure::OverBudget),
            (Err(_), None) => Err(Failure::Doubtful),
        }
    }
}

fn parse(source: &str) -> gotmpl::Result<Template> {
    let (main, definitions) = Parser::new(source, "{{", "}}")?.parse()?;
    let mut template = Template::new("")
        .funcs(FUNCTIONS.clone())
        .add_parse_tree(MAIN, rewrite::for_counting(main));
    for definition in definitions {
        let body = rewrite::for_counting(definition.body);
        template = template.add_parse_tree(&definition.name, body);
    }
    Ok(template)
}

/// The function, made to pay for what it reads and for what it makes.
fn counted(name: &'static str, function: Function) -> gotmpl::ValueFunc {
    let call = move |given: &[gotmpl::Value]| {
        for value in given {
            budget::pay_for(value)?;
        }
        let result = function(Arguments(given))?;
        budget::pay_for(&result)?;
        Ok(result)
    };
    Arc::new(move |given| {
        call(given).map_err(|failure| {
            budget::note_failure(failure);
            TemplateError::Exec(name.to_owned())
        })
    })
}
