//! The flags that a control plane or a bootstrap config gives to Kubernetes' components.

use std::borrow::Cow;

use crate::kubernetes::{FieldPath, Keys, Object, Step, Type, View};

/// A Kubernetes program that takes flags.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Component {
    ApiServer,
    ControllerManager,
    Scheduler,
    Kubelet,
}

impl Component {
    pub fn program(self) -> &'static str {
        match self {
            Component::ApiServer => "kube-apiserver",
            Component::ControllerManager => "kube-controller-manager",
            Component::Scheduler => "kube-scheduler",
            Component::Kubelet => "kubelet",
        }
    }
}

/// One place in which a kind keeps flags.
pub struct FlagList {
    pub component: Component,
    /// The keys that lead from the spec to the flags.
    pub keys: Keys,
    /// Reads an entry that is text. A mapping, or a list of names and values, needs no reader.
    pub read: ReadFlags,
    /// Whether the flags reach any program that is yet to start.
    pub is_in_use: fn(FlagOwner<'_>) -> bool,
    /// The distribution takes klog's flags out of the list, and obeys them itself.
    pub takes_logging_flags: bool,
}

/// The control plane or bootstrap config that has a list of flags.
#[derive(Clone, Copy)]
pub struct FlagOwner<'a> {
    pub spec: View<'a>,
    /// It is a control plane whose first Machine has come up.
    pub is_initialized: bool,
}

/// Is given the text, and passes on the name and value of each flag in it.
pub type ReadFlags = fn(&str, &mut dyn FnMut(&str, &str));

impl FlagList {
    pub const fn new(component: Component, keys: Keys) -> Self {
        FlagList {
            component,
            keys,
            read: read_argument,
            is_in_use: |_| true,
            takes_logging_flags: false,
        }
    }

    /// Each entry is a label for the Node.
    pub const fn node_labels(keys: Keys) -> Self {
        FlagList {
            read: |label, found| found("node-labels", label),
            ..FlagList::new(Component::Kubelet, keys)
        }
    }
}

/// `--name=value`, with or without the dashes and the value.
pub fn read_argument(argument: &str, found: &mut dyn FnMut(&str, &str)) {
    let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
    found(name.trim().trim_start_matches('-'), value);
}

/// One flag, and where it is written.
pub struct Flag<'a> {
    pub name: &'a str,
    value: View<'a>,
    /// The path of the spec, and from there the path of the flag's list.
    spec_keys: Keys,
    list_keys: Keys,
    index: Option<usize>,
}

impl Flag<'_> {
    pub fn value(&self) -> Cow<'_, str> {
        self.value.text().unwrap_or_default()
    }

    /// Where it is written, given its name.
    pub fn path(&self, name: &'static str) -> FieldPath {
        FieldPath::of(&[self.spec_keys, self.list_keys].concat())
            .join(self.index.map_or(Step::Key(name), Step::Index))
    }
}

/// Visits each flag of one list. Whatever has another shape is left to the provider's schema.
pub fn each(object: &Object<'_>, list: &FlagList, visit: &mut dyn FnMut(Flag<'_>)) {
    let spec_keys = object.spec_keys();
    let list_keys = list.keys;
    let flags = object.peek(spec_keys).at(list_keys);
    flags.each_member(|name, value| {
        visit(Flag {
            name: &name,
            value,
            spec_keys,
            list_keys,
            index: None,
        })
    });
    for (index, entry) in flags.items().into_iter().flatten().enumerate() {
        let mut found = |name: &str, value: View<'_>| {
            visit(Flag {
                name,
                value,
                spec_keys,
                list_keys,
                index: Some(index),
            })
        };
        if entry.type_of() == Type::Mapping {
            let [name, value] = entry.get_all(["name", "value"]);
            found(&name.text().unwrap_or_default(), value);
        } else if let Some(text) = entry.text() {
            (list.read)(&text, &mut |name, value| found(name, View::Text(value)));
        }
    }
}

/// The minor number of a Kubernetes version.
pub fn minor_of(version: &str) -> Option<u32> {
    version
        .trim_start_matches('v')
        .strip_prefix("1.")?
        .split('.')
        .next()?
        .parse()
        .ok()
}
