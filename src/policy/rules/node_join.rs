//! Kubelet flags with which a server is built and never becomes a Node.

use crate::kubernetes::{WrongType, is_within};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::providers::flag_lists;
use crate::providers::flags::{self, Component};
use crate::text::quoted;

/// The labels in Kubernetes' own domains that a kubelet may set, outside [`OPEN_DOMAINS`].
const ALLOWED: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];
const OPEN_DOMAINS: [&str; 2] = ["kubelet.kubernetes.io", "node.kubernetes.io"];

pub const RULE: Rule = Rule {
    id: "node-join",
    default: Severity::Warn,
    summary: "A bootstrap config with which no Node can register.",
    on: &[On::CreateAndUpdate],
    reads: &[Reads(Kinds::WithFlags, &[])],
    check,
};

fn check(review: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let object = review.object;
    for list in flag_lists(object.kind())
        .iter()
        .filter(|list| list.component == Component::Kubelet)
    {
        flags::each(object, list, &mut |flag| match flag.name {
            "register-node"
                if matches!(
                    flag.value().as_ref(),
                    "0" | "f" | "F" | "false" | "False" | "FALSE"
                ) =>
            {
                report.add_or_doubt(review.uses(list), (list.keys, flag.name), || Mistake {
                    path: flag.path("register-node"),
                    problem: "register-node is false".to_owned(),
                    consequence: "no Node appears, and the Machine waits for ever",
                    fix: "take the flag out".to_owned(),
                });
            }
            "node-labels" => {
                let labels = flag.value();
                let keys = labels
                    .split(',')
                    .filter_map(|label| label.split('=').next())
                    .map(str::trim);
                for key in keys.filter(|key| is_forbidden(key)) {
                    report.add_or_doubt(review.uses(list), (list.keys, key), || Mistake {
                        path: flag.path("node-labels"),
                        problem: format!("a kubelet may not set {}", quoted(key)),
                        consequence: "it will not start",
                        fix: "use a domain of your own, or label the Machine, from which Cluster \
                            API copies roles"
                            .to_owned(),
                    });
                }
            }
            _ => {}
        });
    }
    Ok(())
}

fn is_forbidden(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else {
        return false;
    };
    let is_in = |parents: [&str; 2]| parents.iter().any(|parent| is_within(domain, parent));
    is_in(["kubernetes.io", "k8s.io"]) && !is_in(OPEN_DOMAINS) && !ALLOWED.contains(&key)
}
