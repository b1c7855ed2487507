//! What an edit of a field does to machines, as far as upstream's source shows it. Only `plan`
//! reads this, and it takes whatever is not listed to be unknown.

use serde_json::Value;

use crate::before_after::BeforeAfter;

/// What an edit does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Harmless,
    /// Setting it only holds something back. Taking it away lets that happen.
    HarmlessToSet,
    /// It reaches no Machine, but may replace the instances of a pool.
    HarmlessWithoutPools,
    NewMachinesOnly,
    InPlace,
    HealthCheck,
    /// It replaces the instances of a pool.
    Replaces,
    /// A webhook refuses another value.
    Refused,
    /// Some releases of Cluster API replace machines for it, and others do not.
    DependsOnRelease,
    Unknown,
}

/// Fields that mean the same.
#[derive(Debug)]
pub struct Listed {
    pub meaning: Meaning,
    /// Paths with dots, each of which stands for all that is below it. A `*` is any key or item.
    pub fields: &'static [&'static str],
    /// The repository and the file that show it.
    pub source: &'static str,
}

/// What is known of edits to the spec of some kinds.
pub struct KindEdits {
    pub kinds: &'static [&'static str],
    /// The first that matches counts.
    pub listed: &'static [Listed],
    pub pool: Option<Pool>,
}

/// What a kind of pool does about its MachinePool and its bootstrap config.
#[derive(Clone, Copy)]
pub struct Pool {
    /// Given the pool's spec and the Kubernetes versions.
    pub on_new_version: fn(&Value, BeforeAfter<&str>) -> Meaning,
    pub on_new_bootstrap_data: Meaning,
    /// Whether its spec tells it to keep the instances that are outdated.
    pub keeps_instances: fn(&Value) -> bool,
}

impl Meaning {
    pub const fn of(self, fields: &'static [&'static str], source: &'static str) -> Listed {
        Listed {
            meaning: self,
            fields,
            source,
        }
    }
}

impl KindEdits {
    pub const fn new(kinds: &'static [&'static str], listed: &'static [Listed]) -> Self {
        KindEdits {
            kinds,
            listed,
            pool: None,
        }
    }

    pub const fn as_pool(self, pool: Pool) -> Self {
        KindEdits {
            pool: Some(pool),
            ..self
        }
    }
}

/// The entry that covers the field at this path.
pub fn find<'l>(listed: &'l [Listed], path: &[String]) -> Option<&'l Listed> {
    let covers = |field: &&str| {
        let mut keys = path.iter();
        field
            .split('.')
            .all(|step| keys.next().is_some_and(|key| step == "*" || step == key))
    };
    listed.iter().find(|entry| entry.fields.iter().any(covers))
}

/// A managed pool takes up a higher version, and no other.
pub fn replaces_on_upgrade(versions: BeforeAfter<&str>) -> Meaning {
    let numbers = versions.map(|version| {
        let parts = version.trim_start_matches('v').split(['.', '-', '+']);
        let numbers: Vec<u32> = parts.map_while(|part| part.parse().ok()).collect();
        numbers
    });
    if !numbers.before.is_empty() && numbers.before < numbers.after {
        Meaning::Replaces
    } else {
        Meaning::Unknown
    }
}
