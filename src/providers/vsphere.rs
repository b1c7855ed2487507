//! vSphere. Its supervisor mode has an API group of its own.

use super::id_form::Form;
use super::provider::{Machines, Need, Provider};
use crate::kubernetes::GroupKind;
use crate::names::INFRASTRUCTURE_GROUP;

const ZONE: GroupKind<'static> = GroupKind { group: INFRASTRUCTURE_GROUP, kind: "VSphereDeploymentZone" };

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(&["VSphereMachine"], &[Form("vsphere://<uuid>")]).needing_a_cloud_controller()],
    groups: &["vmware.infrastructure.cluster.x-k8s.io"],
    needs: &[
        Need {
            users: &["VSphereCluster"],
            kind: ZONE,
            is_needed: |cluster, zone| {
                !cluster.peek(&["spec", "failureDomainSelector"]).is_null()
                    && cluster.peek(&["spec", "server"]).text() == zone.peek(&["spec", "server"]).text()
            },
        },
        Need {
            users: &[ZONE.kind],
            kind: GroupKind { kind: "VSphereFailureDomain", ..ZONE },
            is_needed: |zone, domain| zone.peek(&["spec", "failureDomain"]).text() == domain.name(),
        },
    ],
    ..Provider::DEFAULT
};
