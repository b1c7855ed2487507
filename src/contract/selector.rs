//! The labels that a deployment or a set asks of its Machines.

use std::borrow::Cow;

use crate::kubernetes::{Field, FieldPath, Keys, Object, Step, View};
use crate::names::CLUSTER_NAME_LABEL;

pub const SELECTOR: Keys = &["spec", "selector"];
/// Cluster API hashes a longer name to make it fit a label.
pub const MAX_LABEL_LENGTH: usize = 63;

/// A label that a selector asks for.
pub struct Requirement<'a> {
    pub key: Cow<'a, str>,
    pub value: Cow<'a, str>,
    /// Its place among the `matchExpressions`, if it is one of them.
    expression: Option<usize>,
}

impl Requirement<'_> {
    /// Where its value is written, given its key.
    pub fn path(&self, key: &'static str) -> FieldPath {
        let steps = match self.expression {
            None => vec![Step::Key("matchLabels"), Step::Key(key)],
            Some(index) => vec![
                Step::Key("matchExpressions"),
                Step::Index(index),
                Step::Key("values"),
                Step::Index(0),
            ],
        };
        steps
            .into_iter()
            .fold(FieldPath::of(SELECTOR), |path, step| path.join(step))
    }
}

/// A set's controller works only with selectors that ask for one value of each label. The cluster's
/// name is left out, since Cluster API's webhook overwrites it.
pub fn requirements<'a>(group: &'a Object<'_>) -> Vec<Requirement<'a>> {
    let [labels, expressions] = group
        .peek(SELECTOR)
        .get_all(["matchLabels", "matchExpressions"]);
    let mut all = Vec::new();
    labels.each_member(|key, value| {
        if key != CLUSTER_NAME_LABEL {
            all.extend(value.text().map(|value| Requirement {
                key,
                value,
                expression: None,
            }));
        }
    });
    all.extend(
        expressions
            .items()
            .into_iter()
            .flatten()
            .enumerate()
            .filter_map(single_valued),
    );
    all
}

/// The expressions that ask for anything but one value. With one of these, the controller of a
/// deployment or a set fails before it does anything.
pub fn unusable_expressions<'a>(group: &'a Object<'_>) -> Vec<Field<'a>> {
    let expressions = group
        .at(&["spec", "selector", "matchExpressions"])
        .and_then(|list| list.items());
    let is_unusable = |expression: &Field<'_>| {
        let [operator, values] = expression.view.get_all(["operator", "values"]);
        match operator.text().as_deref() {
            Some("In") => values.items().is_some_and(|values| values.count() > 1),
            Some("NotIn" | "Exists" | "DoesNotExist") => true,
            _ => false,
        }
    };
    expressions
        .into_iter()
        .flatten()
        .filter(is_unusable)
        .collect()
}

fn single_valued((index, expression): (usize, View<'_>)) -> Option<Requirement<'_>> {
    let [key, operator, values] = expression.get_all(["key", "operator", "values"]);
    let [value] = values.items()?.collect::<Vec<_>>()[..] else {
        return None;
    };
    let requirement = Requirement {
        key: key.text()?,
        value: value.text()?,
        expression: Some(index),
    };
    (operator.text()? == "In" && requirement.key != CLUSTER_NAME_LABEL).then_some(requirement)
}
