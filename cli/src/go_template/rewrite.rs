//! Rewrites a parsed template, so that it pays for each step and prints as Go does.

use gotmpl::Value;
use gotmpl::parse::{ActionNode, CommandNode, Expr, ListNode, Node, Number, PipeNode, Pos};

use super::call::{Functions, as_count};
use super::sprig::mappings;
use super::values::text;
use super::{budget, format};

// No template can spell these names.
const PAY: &str = "\0pay";
const OUTPUT: &str = "\0output";
const NOTHING: &str = "\0nothing";
const SORTED_KEYS: &str = "\0keys";

pub const FUNCTIONS: Functions = &[
    (&[PAY], |given| {
        budget::pay(as_count(given.one()?)?)?;
        text("")
    }),
    (&[OUTPUT], |given| text(format::as_output(given.one()?))),
    (&[NOTHING], |_| Ok(Value::Nil)),
    (&[SORTED_KEYS], mappings::keys_in_any_order),
];

/// The list starts by paying for all that is directly in it.
pub fn for_counting(mut list: ListNode) -> ListNode {
    rewrite_list(&mut list);
    list
}

fn rewrite_list(list: &mut ListNode) {
    let steps: usize = list.nodes.iter_mut().map(rewrite_node).sum();
    let steps = Number::Int(steps.try_into().unwrap_or(i64::MAX));
    let mut payment = call(list.pos, PAY);
    payment.args.push(Expr::Number(list.pos, steps));
    let action = ActionNode {
        pos: list.pos,
        pipe: pipe_of(payment),
    };
    list.nodes.insert(0, Node::Action(action));
}

/// Returns the steps that the node takes, apart from the lists within it.
fn rewrite_node(node: &mut Node) -> usize {
    match node {
        Node::Text(text) => budget::steps_for(text.text.len()),
        Node::Action(action) => {
            if action.pipe.decl.is_empty() {
                action.pipe.commands.push(call(action.pos, OUTPUT));
            }
            rewrite_pipe(&mut action.pipe)
        }
        Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
            rewrite_list(&mut branch.body);
            if let Some(otherwise) = &mut branch.else_body {
                rewrite_list(otherwise);
            }
            rewrite_pipe(&mut branch.pipe)
        }
        Node::Template(used) => {
            // gotmpl would pass the dot, where Go passes nothing.
            let nothing = pipe_of(call(used.pos, NOTHING));
            rewrite_pipe(used.pipe.get_or_insert(nothing))
        }
        Node::List(list) => {
            rewrite_list(list);
            1
        }
        Node::Define(_) | Node::Break(_) | Node::Continue(_) => 1,
    }
}

fn rewrite_pipe(pipe: &mut PipeNode) -> usize {
    allow_keys_that_are_sorted(pipe);
    let arguments = pipe
        .commands
        .iter_mut()
        .flat_map(|command| &mut command.args);
    arguments.map(rewrite_expression).sum()
}

fn rewrite_expression(expression: &mut Expr) -> usize {
    match expression {
        Expr::Pipe(_, pipe) => rewrite_pipe(pipe),
        Expr::Chain(_, inner, fields) => rewrite_expression(inner) + fields.len(),
        Expr::Field(_, fields) | Expr::Variable(_, _, fields) => 1 + fields.len(),
        _ => 1,
    }
}

/// Go's `keys` has a random order, which does not matter if `sortAlpha` or `len` comes next.
fn allow_keys_that_are_sorted(pipe: &mut PipeNode) {
    for index in 0..pipe.commands.len() {
        let (earlier, later) = pipe.commands.split_at_mut(index);
        let source = match &mut later[0].args[..] {
            [Expr::Identifier(_, name), rest @ ..] if name == "sortAlpha" || name == "len" => {
                match rest {
                    [] => earlier.last_mut(),
                    [Expr::Pipe(_, inner)] => inner.commands.last_mut(),
                    _ => None,
                }
            }
            _ => None,
        };
        if let Some(Expr::Identifier(_, name)) = source.and_then(|source| source.args.first_mut())
            && name == "keys"
        {
            *name = SORTED_KEYS.into();
        }
    }
}

fn call(pos: Pos, function: &str) -> CommandNode {
    CommandNode {
        pos,
        args: vec![Expr::Identifier(pos, function.into())],
    }
}

fn pipe_of(command: CommandNode) -> PipeNode {
    PipeNode {
        pos: command.pos,
        decl: Vec::new(),
        commands: vec![command],
        is_assign: false,
    }
}
