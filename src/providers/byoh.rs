//! Bring Your Own Host.

use super::id_form::Form;
use super::provider::{LabelledHost, Machines, Provider};
use crate::kubernetes::GroupKind;
use crate::names::INFRASTRUCTURE_GROUP;

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["ByoMachine"],
        &[Form("byoh://<host>/<suffix>")],
    )],
    understood: &["ByoCluster", "ByoMachine"],
    labelled_host: Some(LabelledHost {
        machine_kind: "ByoMachine",
        kind: GroupKind {
            group: INFRASTRUCTURE_GROUP,
            kind: "ByoHost",
        },
        label: "byoh.infrastructure.cluster.x-k8s.io/byomachine-name",
    }),
    ..Provider::DEFAULT
};
