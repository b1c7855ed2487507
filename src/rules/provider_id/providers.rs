//! What each provider writes. To add a provider, add a row.

use super::form::{Form, scheme_of};
use crate::kind::GroupKind;

pub struct Provider {
    kinds: &'static [&'static str],
    /// A machine's ID, or an entry in a pool's list.
    pub writes: &'static [Form],
    /// A pool's own `spec.providerID`.
    pub pool_id: &'static [Form],
}

const fn machines(kinds: &'static [&'static str], writes: &'static [Form]) -> Provider {
    Provider { kinds, writes, pool_id: &[] }
}

const fn pools(kinds: &'static [&'static str], writes: &'static [Form], pool_id: &'static [Form]) -> Provider {
    Provider { kinds, writes, pool_id }
}

macro_rules! azure {
    ($resource:literal) => {
        Form(concat!("azure:///subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Compute/", $resource))
    };
}

const AWS: Form = Form("aws:///<zone>/i-<hex>");
const AWS_GROUP: Form =
    Form("arn:<partition>:autoscaling:<region>:<account>:autoScalingGroup:<id>:autoScalingGroupName/<name>");
const AZURE_VM: Form = azure!("virtualMachines/<name>");
const AZURE_SET: Form = azure!("virtualMachineScaleSets/<set>");
const AZURE_SET_VM: Form = azure!("virtualMachineScaleSets/<set>/virtualMachines/<number>");
const DOCKER: Form = Form("docker:////<name>");
const IN_MEMORY: Form = Form("in-memory://<name>");
const SCALEWAY: Form = Form("scaleway://instance/<zone>/<uuid>");
pub const HCLOUD_BM: Form = Form("hcloud://bm-<number>");
pub const HROBOT: Form = Form("hrobot://<number>");

#[rustfmt::skip]
const PROVIDERS: &[Provider] = &[
    machines(&["AWSMachine", "AWSManagedMachinePool", "ROSAMachinePool"], &[AWS]),
    pools(&["AWSMachinePool"], &[AWS], &[AWS_GROUP]),
    machines(&["AzureMachine"], &[AZURE_VM]),
    machines(&["AzureMachinePoolMachine"], &[AZURE_SET_VM, AZURE_VM]),
    pools(&["AzureMachinePool", "AzureManagedMachinePool", "AzureASOManagedMachinePool"], &[AZURE_SET_VM, AZURE_VM], &[AZURE_SET]),
    machines(&["ByoMachine"], &[Form("byoh://<host>/<suffix>")]),
    machines(&["CloudStackMachine"], &[Form("cloudstack:///<uuid>")]),
    machines(&["DevMachine", "DockerMachine"], &[DOCKER, IN_MEMORY]),
    pools(&["DevMachinePool", "DockerMachinePool"], &[DOCKER, IN_MEMORY], &[Form("dev:////<name>")]),
    machines(&["DOMachine"], &[Form("digitalocean://<number>")]),
    machines(&["ElementalMachine"], &[Form("elemental://<namespace>/<host>")]),
    machines(&["GCPMachine", "GCPMachinePool", "GCPManagedMachinePool"], &[Form("gce://<project>/<zone>/<name>")]),
    machines(&["HCloudMachine"], &[Form("hcloud://<number>")]),
    machines(&["HetznerBareMetalMachine"], &[HCLOUD_BM, HROBOT]),
    machines(&["HivelocityMachine"], &[Form("hivelocity://<number>")]),
    machines(&["IBMPowerVSMachine"], &[Form("ibmpowervs://<region>/<zone>/<workspace>/<id>"), Form("ibmpowervs://<cluster>/<name>")]),
    machines(&["IBMVPCMachine"], &[Form("ibm://<account>///<cluster>/<id>"), Form("ibmvpc://<cluster>/<name>")]),
    machines(&["IonosCloudMachine"], &[Form("ionos://<uuid>")]),
    machines(&["LinodeMachine"], &[Form("linode://<number>")]),
    machines(&["MaasMachine"], &[Form("maas:///<zone?>/<system-id>")]),
    machines(&["MetalMachine"], &[Form("sidero://<uuid>")]),
    machines(&["MicrovmMachine"], &[Form("microvm://<address>:<port>/<uid>")]),
    // Templates preset any placeholder name, which the controller replaces with the UUID.
    machines(&["NutanixMachine"], &[Form("nutanix://<uuid>"), Form("nutanix://<name>")]),
    machines(&["OCIMachine", "OCIMachinePoolMachine", "OCIMachinePool", "OCIManagedMachinePool", "OCIVirtualMachinePool"], &[Form("oci://ocid1.<id>"), Form("ocid1.<id>")]),
    machines(&["OpenStackMachine"], &[Form("openstack://<region?>/<uuid>")]),
    machines(&["OscMachine"], &[AWS]),
    machines(&["PacketMachine"], &[Form("equinixmetal://<uuid>"), Form("packet://<uuid>")]),
    machines(&["ProxmoxMachine"], &[Form("proxmox://<uuid>")]),
    machines(&["ScalewayMachine"], &[SCALEWAY]),
    machines(&["ScalewayManagedMachinePool"], &[SCALEWAY, Form("scaleway://baremetal/<zone>/<uuid>")]),
    machines(&["TinkerbellMachine"], &[Form("tinkerbell://<namespace>/<hardware>")]),
    machines(&["VCDMachine"], &[Form("vmware-cloud-director://urn:vcloud:vm:<uuid>")]),
    machines(&["VSphereMachine"], &[Form("vsphere://<uuid>")]),
    machines(&["VultrMachine"], &[Form("vultr://<uuid>")]),

    // Harvester, k0smotron, KubeVirt, Metal3 and Rancher can carry any Node's ID, so their
    // forms bind no kind.
    machines(&[], &[Form("harvester://<uid>"), Form("remote-machine://<address?>:<port>"), Form("kubevirt://<name>")]),
    machines(&[], &[Form("metal3://<namespace>/<host>/<machine>"), Form("metal3://<uuid>")]),
    // Only cloud controllers and distributions use these, on Nodes.
    machines(&[], &[Form("aws:////i-<hex>"), Form("aws:///<zone>/<id>/fargate-<name>")]),
    machines(&[], &[Form("external-cloudstack://<uuid>"), Form("proxmox://<region>/<number>"), Form("scaleway://<uuid>")]),
    machines(&[], &[Form("k3s://<node>"), Form("rke2://<node>"), Form("kind://<runtime>/<cluster>/<node>")]),
];

/// A ref that leaves out its group is taken at its kind's word.
pub fn of_kind(kind: GroupKind<'_>) -> Option<&'static Provider> {
    let in_table = kind.group.is_empty() || kind.group.ends_with(crate::kind::INFRASTRUCTURE_GROUP);
    PROVIDERS.iter().find(|provider| in_table && provider.kinds.contains(&kind.kind))
}

pub fn forms_of_scheme(scheme: &str) -> impl Iterator<Item = Form> {
    let forms = PROVIDERS.iter().flat_map(|provider| provider.writes.iter().chain(provider.pool_id));
    // The first letter rules out most forms before their scheme is parsed.
    let first = scheme.as_bytes().first();
    forms.copied().filter(move |form| form.0.as_bytes().first() == first && scheme_of(form.0) == Some(scheme))
}
