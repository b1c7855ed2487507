//! Address ranges with which a cluster is built and then cannot route. `check` adds the machines'
//! subnets.

use std::net::IpAddr;

use crate::contract::kinds::CLUSTER;
use crate::contract::network::{PODS, SERVICES, ranges};
use crate::kubernetes::{FieldPath, Keys, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};

const HOST: Keys = &["spec", "controlPlaneEndpoint", "host"];

pub const RULE: Rule = Rule {
    id: "cluster-network",
    default: Severity::Warn,
    summary: "Pod, service and endpoint addresses that collide.",
    on: &[On::CreateAndUpdate],
    reads: &[Reads(Kinds::Only(CLUSTER), &[PODS, SERVICES, HOST])],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let pods = ranges(object, PODS);
    let services = ranges(object, SERVICES);
    if let [first, second] = &services[..]
        && first.addresses.addr().is_ipv4() == second.addresses.addr().is_ipv4()
    {
        report.add("family", || Mistake {
            path: second.field.clone(),
            problem: format!(
                "{} is of the same family as {}",
                second.addresses, first.addresses
            ),
            consequence: "the API server will not start",
            fix: "keep one range, or one IPv4 and one IPv6".to_owned(),
        });
    }
    let endpoint = object
        .peek(HOST)
        .text()
        .and_then(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().ok());
    for pods in pods {
        // A Service range inside the Pod range works, since Services are translated before Pods are
        // routed.
        if let Some(services) = services
            .iter()
            .find(|services| services.addresses.contains(&pods.addresses))
        {
            report.add((pods.addresses, services.addresses), || Mistake {
                path: pods.field.clone(),
                problem: format!(
                    "{} lies within the service range {}",
                    pods.addresses, services.addresses
                ),
                consequence: "Pods and Services get the same addresses",
                fix: "give each a range of its own".to_owned(),
            });
        }
        if let Some(endpoint) = endpoint.filter(|endpoint| pods.addresses.contains(endpoint)) {
            report.add((pods.addresses, endpoint), || Mistake {
                path: FieldPath::of(HOST),
                problem: format!("{endpoint} lies within the pod range {}", pods.addresses),
                consequence: "Nodes can lose the API server once the pod network is up",
                fix: "move the pod range".to_owned(),
            });
        }
    }
    Ok(())
}
