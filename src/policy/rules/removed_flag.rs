//! A component that is given a flag that it no longer has does not start. Only an object with a
//! version can be judged, so a class's template is judged when a control plane is made from it.

use crate::kubernetes::WrongType;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::providers::flag_lists;
use crate::providers::flags::Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use crate::providers::flags::minor_of;
use crate::providers::flags::{self, Component};

pub const RULE: Rule = Rule {
    id: "removed-flag",
    default: Severity::Warn,
    summary: "A flag that this version of Kubernetes has removed.",
    on: &[On::CreateAndUpdate],
    reads: &[Reads(Kinds::WithFlags, &[&["spec", "version"]])],
    check,
};

const LOGGING: &[&str] = &[
    "add-dir-header",
    "alsologtostderr",
    "log-backtrace-at",
    "log-dir",
    "log-file",
    "log-file-max-size",
    "logtostderr",
    "one-output",
    "skip-headers",
    "skip-log-headers",
    "stderrthreshold",
];

/// The kubelet had these from cAdvisor.
const CADVISOR: &[&str] = &[
    "application-metrics-count-limit",
    "boot-id-file",
    "container-hints",
    "containerd",
    "containerd-namespace",
    "enable-load-reader",
    "event-storage-age-limit",
    "event-storage-event-limit",
    "global-housekeeping-interval",
    "log-cadvisor-usage",
    "machine-id-file",
    "storage-driver-buffer-duration",
    "storage-driver-db",
    "storage-driver-host",
    "storage-driver-password",
    "storage-driver-secure",
    "storage-driver-table",
    "storage-driver-user",
];

/// Each group of flags, with a minor version from which on it is gone.
fn removals(component: Component) -> &'static [(u32, &'static [&'static str])] {
    match component {
        ApiServer => &[
            (
                24,
                &[
                    "address",
                    "enable-swagger-ui",
                    "insecure-bind-address",
                    "insecure-port",
                    "port",
                    "target-ram-mb",
                ],
            ),
            (26, LOGGING),
            (
                29,
                &[
                    "identity-lease-duration-seconds",
                    "identity-lease-renew-interval-seconds",
                    "master-service-namespace",
                ],
            ),
            (31, &["cloud-provider-gce-l7lb-src-cidrs"]),
            (33, &["cloud-config", "cloud-provider"]),
        ],
        ControllerManager => &[
            (24, &["address", "port"]),
            (
                25,
                &["deleting-pods-qps", "experimental-cluster-signing-duration"],
            ),
            (26, LOGGING),
            (27, &["enable-taint-manager", "pod-eviction-timeout"]),
            (
                31,
                &[
                    "volume-host-allow-local-loopback",
                    "volume-host-cidr-denylist",
                ],
            ),
            (37, &["concurrent-service-syncs"]),
        ],
        Scheduler => &[
            (24, &["address", "port"]),
            (26, LOGGING),
            (29, &["lock-object-name", "lock-object-namespace"]),
        ],
        Kubelet => &[
            (
                24,
                &[
                    "cni-bin-dir",
                    "cni-cache-dir",
                    "cni-conf-dir",
                    "docker-endpoint",
                    "dynamic-config-dir",
                ],
            ),
            (
                24,
                &[
                    "image-pull-progress-deadline",
                    "network-plugin",
                    "network-plugin-mtu",
                    "non-masquerade-cidr",
                ],
            ),
            (25, &["experimental-kernel-memcg-notification"]),
            (26, LOGGING),
            (27, &["container-runtime"]),
            (29, &["master-service-namespace"]),
            (30, &["azure-container-registry-config"]),
            (
                31,
                &[
                    "iptables-drop-bit",
                    "iptables-masquerade-bit",
                    "keep-terminated-pod-volumes",
                ],
            ),
            (34, &["cloud-config", "register-schedulable"]),
            (35, &["pod-infra-container-image"]),
            (37, CADVISOR),
        ],
    }
}

fn check(review: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let object = review.object;
    let Some(minor) = object
        .peek(object.spec_keys())
        .get("version")
        .text()
        .and_then(|text| minor_of(&text))
    else {
        return Ok(());
    };
    for list in flag_lists(object.kind()) {
        flags::each(object, list, &mut |flag| {
            let mut gone = removals(list.component)
                .iter()
                .filter(|(since, _)| *since <= minor);
            let found = gone.find_map(|(since, names)| {
                Some((since, *names.iter().find(|name| **name == flag.name)?))
            });
            let Some((since, name)) = found else { return };
            if list.takes_logging_flags && LOGGING.contains(&name) {
                return;
            }
            let is_in_use = review.uses(list);
            report.add_or_doubt(is_in_use, (list.keys, name), || Mistake {
                path: flag.path(name),
                problem: format!(
                    "{} has no --{name} in Kubernetes 1.{since} and later",
                    list.component.program()
                ),
                consequence: if is_in_use {
                    "it will not start"
                } else {
                    "it would not start if these flags came into use"
                },
                fix: "take the flag out".to_owned(),
            });
        });
    }
    Ok(())
}
