//! What keeps the list of a job's objects, and deletes them: a Kustomization, a release or an Application.

use crate::graph::{Key, Resource};

/// One such list, and when what is on it is deleted.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Holder {
    /// The object of Flux or Argo CD.
    pub key: Key,
    /// With another name, the same object drops its list and starts a new one.
    pub name: String,
    /// The same goes for a release with another chart. `None` where that does not matter.
    pub chart: Option<String>,
    /// For an object that leaves the list.
    pub on_leaving: Pruning,
    /// For all of them, when the holder itself is deleted.
    pub on_ending: Pruning,
    /// Whether it deletes an object whose edit is refused, and creates it again.
    pub forces: bool,
}

/// Whether objects are deleted on one occasion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pruning {
    pub when: When,
    pub exemptions: &'static [Mark],
}

/// From the least certain to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum When {
    Never,
    IfAPersonAsks,
    Always,
}

/// A key and its value. An annotation may have the value in a list with commas.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    Annotation(&'static str, &'static str),
    Label(&'static str, &'static str),
}

pub const KEPT_BY_HELM: Mark = Mark::Annotation("helm.sh/resource-policy", "keep");
pub const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";

impl Holder {
    pub fn is(&self, other: &Holder) -> bool {
        let charts = self.chart.as_ref().zip(other.chart.as_ref());
        self.key.may_be(&other.key)
            && self.name == other.name
            && charts.is_none_or(|(own, other)| own == other)
    }
}

impl Pruning {
    pub fn of(&self, resource: &Resource) -> When {
        if self.exemptions.iter().any(|mark| mark.is_on(resource)) {
            When::Never
        } else {
            self.when
        }
    }
}

impl Mark {
    pub fn is_on(self, resource: &Resource) -> bool {
        match self {
            Mark::Label(key, wanted) => resource.label(key) == Some(wanted),
            Mark::Annotation(key, wanted) => {
                let annotation = resource.object().annotation(key).unwrap_or_default();
                annotation.split(',').any(|option| option.trim() == wanted)
            }
        }
    }
}
