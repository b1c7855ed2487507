//! k0smotron: k0s control planes and configs, and RemoteMachines, which can be preset to any ID.

use serde_json::{Value, json};

use super::edits::KindEdits;
use super::edits::Meaning::Harmless;
use super::flags::Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use super::flags::{FlagList, read_argument};
use super::id_form::Form;
use super::provider::{
    Bootstrap, Content, ControlPlane, Gap, Identity, LostStatus, Neighbours, NodeConfig, Provider,
    Remedy, SIGNS_OF_A_PROVIDER_ID, Secret, noted_on,
};
use crate::kubernetes::{Field, GroupKind, Object, View, WrongType};
use crate::names::INFRASTRUCTURE_GROUP;

/// As the value of `managed-by`, this makes it mark an infrastructure cluster as ready.
pub const AS_MANAGER: &str = "k0smotron";
const POOL_ENTRY: GroupKind<'static> = GroupKind {
    group: INFRASTRUCTURE_GROUP,
    kind: "PooledRemoteMachine",
};
const SECRETS: &[&str] = &["ca", "etcd", "sa", "proxy"];

pub const PROVIDER: Provider = Provider {
    companion_groups: &["k0smotron.io"],
    other_ids: &[Form("remote-machine://<address?>:<port>")],
    takes_any_id: |kind| kind.kind == "RemoteMachine",
    identify: |id| {
        id.starts_with("remote-machine:")
            .then_some(Identity::WithinItsCluster)
    },
    control_planes: &[
        ControlPlane {
            // The hosted control plane has the same controller.
            controller_user: Some("system:serviceaccount:*:k0smotron-controller-manager"),
            optional_secrets: &["frp-token"],
            refuses_a_skipped_version: true,
            // By default a new version is installed in place.
            version_replaces: |spec| {
                spec.get("updateStrategy")
                    .text()
                    .is_some_and(|name| name.starts_with("Recreate"))
            },
            upgrades_in_place_while: Some("Available"),
            config: &[&["spec", "k0sConfigSpec"]],
            uncompared: &["/k0s"],
            defaults: &[
                ("/k0sInstallDir", "/usr/local/bin"),
                ("/downloadURL", "https://get.k0s.sh"),
                ("/provisioner/type", "cloud-config"),
                ("/provisioner/platform", "linux"),
                ("/tunneling/serverNodePort", "31700"),
                ("/tunneling/tunnelingNodePort", "31443"),
                ("/tunneling/mode", "tunnel"),
            ],
            respell,
            built_from,
            replaces_machines_of_no_template: true,
            in_place: &[&["spec", "version"], &["spec", "k0sConfigSpec", "k0s"]],
            flags: &[
                FlagList::new(
                    ApiServer,
                    &["k0sConfigSpec", "k0s", "spec", "api", "extraArgs"],
                ),
                FlagList::new(
                    ControllerManager,
                    &[
                        "k0sConfigSpec",
                        "k0s",
                        "spec",
                        "controllerManager",
                        "extraArgs",
                    ],
                ),
                FlagList::new(
                    Scheduler,
                    &["k0sConfigSpec", "k0s", "spec", "scheduler", "extraArgs"],
                ),
                FlagList {
                    read: read_kubelet_flags,
                    is_in_use: |owner| runs_a_kubelet(owner.spec),
                    ..FlagList::new(Kubelet, &["k0sConfigSpec", "args"])
                },
            ],
            cloud_provider_gap: control_plane_gap,
            ..ControlPlane::new("K0sControlPlane", secrets)
        },
        ControlPlane {
            flags: &[
                FlagList::new(ApiServer, &["k0sConfig", "spec", "api", "extraArgs"]),
                FlagList::new(
                    ControllerManager,
                    &["k0sConfig", "spec", "controllerManager", "extraArgs"],
                ),
                FlagList::new(Scheduler, &["k0sConfig", "spec", "scheduler", "extraArgs"]),
            ],
            runs_as_pods: true,
            refuses_a_skipped_version: true,
            ..ControlPlane::new("K0smotronControlPlane", hosted_secrets)
        },
    ],
    bootstrap: Some(Bootstrap {
        cloud_provider_gap: |config| gap(&config.spec),
        ..Bootstrap::new(
            "K0sWorkerConfig",
            &[FlagList {
                read: read_kubelet_flags,
                ..FlagList::new(Kubelet, &["args"])
            }],
        )
    }),
    sets_node_ids: true,
    never_held: &[POOL_ENTRY.kind],
    lost_status,
    understood: &["RemoteCluster", "RemoteMachine"],
    ..Provider::DEFAULT
};

pub const EDITS: &[KindEdits] = &[KindEdits::new(
    &["K0sControlPlane"],
    &[Harmless.of(
        &["kubeconfigSecretMetadata", "updateStrategy"],
        "k0smotron internal/controller/controlplane/helper.go",
    )],
)];

fn secrets(cluster: &str, control_plane: View<'_>) -> Vec<Secret> {
    let mut secrets = Secret::generated(cluster, SECRETS);
    if control_plane
        .get("spec")
        .get("k0sConfigSpec")
        .get("tunneling")
        .get("enabled")
        .boolean()
        == Some(true)
    {
        secrets.push(Secret::other(
            format!("{cluster}-frp-token"),
            "a new token would be generated, which the running tunnel does not have",
        ));
    }
    secrets
}

fn hosted_secrets(cluster: &str, control_plane: View<'_>) -> Vec<Secret> {
    let [refs, remote, remote_up_to_v1beta1] = control_plane.get("spec").get_all([
        "certificateRefs",
        "remoteHostCluster",
        "kubeconfigRef",
    ]);
    // Its certificates are in the cluster that hosts it.
    if !remote.get("kubeconfigRef").is_null() || !remote_up_to_v1beta1.is_null() {
        return Vec::new();
    }
    let names = refs
        .items()
        .into_iter()
        .flatten()
        .filter_map(|reference| reference.get("name").typed());
    let named = |name| Secret {
        name,
        content: Content::KeyPair,
        if_missing: "the control plane's pods could not start",
    };
    match names.map(named).collect::<Vec<_>>() {
        none if none.is_empty() => Secret::generated(cluster, SECRETS),
        named => named,
    }
}

/// k0s has a flag of its own for labels, and one whose value is more flags for the kubelet.
fn read_kubelet_flags(argument: &str, found: &mut dyn FnMut(&str, &str)) {
    let (name, value) = argument.trim().split_once(['=', ' ']).unwrap_or_default();
    let value = value.trim_matches(['"', '\'']);
    match name {
        "--labels" => found("node-labels", value),
        "--kubelet-extra-args" => {
            for flag in value
                .split_whitespace()
                .filter(|word| word.starts_with("--"))
            {
                read_argument(flag, found);
            }
        }
        _ => {}
    }
}

/// Only an entry's status says which server of a pool a RemoteMachine has.
fn lost_status(machine: &Object<'_>, neighbours: Neighbours<'_>) -> Option<LostStatus> {
    let spec = machine.peek(&["spec"]);
    let has_server = spec
        .get("providerID")
        .text()
        .is_some_and(|id| !id.is_empty());
    if !has_server || !machine.kind().is(INFRASTRUCTURE_GROUP, "RemoteMachine") {
        return None;
    }
    let Some(pool) = spec.get("pool").text().filter(|pool| !pool.is_empty()) else {
        let is_true = |keys: &[&str]| machine.peek(keys).boolean() == Some(true);
        if is_true(&["status", "ready"]) || is_true(&["status", "initialization", "provisioned"]) {
            return None;
        }
        let harm = "has lost its status, so it will never count as provisioned again";
        return Some(LostStatus {
            harm,
            remedy: Remedy::NoneNeeded,
        });
    };
    let mut entries = neighbours(POOL_ENTRY);
    entries.retain(|entry| entry.peek(&["spec", "pool"]).text().as_ref() == Some(&pool));
    let holder = |entry: &Object<'_>| {
        entry
            .peek(&["status", "machineRef", "name"])
            .typed::<String>()
            .filter(|name| !name.is_empty())
    };
    if entries
        .iter()
        .any(|entry| holder(entry).as_deref() == machine.name().as_deref())
    {
        return None;
    }
    let server = |of: View<'_>| {
        Some((
            of.get("address").typed::<String>()?,
            of.get("port").typed::<u16>().unwrap_or(22),
        ))
    };
    entries.retain(|entry| {
        server(spec).is_some() && server(entry.peek(&["spec", "machine"])) == server(spec)
    });
    let remedy = match entries[..] {
        [entry] if holder(entry).is_none() => Remedy::Write {
            kind: POOL_ENTRY,
            name: entry.name()?.into_owned(),
            status: json!({
                "reserved": true,
                "machineRef": {"name": machine.name(), "namespace": machine.namespace()},
            }),
        },
        _ => Remedy::RestoreIt,
    };
    Some(LostStatus {
        harm: "no PooledRemoteMachine's status names it, so it would take the first free server \
            for its own",
        remedy,
    })
}

fn runs_a_kubelet(control_plane_spec: View<'_>) -> bool {
    control_plane_spec
        .at(&["k0sConfigSpec", "args"])
        .mentions(&["--enable-worker", "--single"])
}

fn control_plane_gap(control_plane: &NodeConfig<'_>) -> Result<Option<Gap>, WrongType> {
    let config = control_plane.spec.get("k0sConfigSpec")?;
    if runs_a_kubelet(control_plane.spec.view) {
        gap(&config)
    } else {
        Ok(None)
    }
}

fn gap(config: &Field<'_>) -> Result<Option<Gap>, WrongType> {
    let arguments = config.get("args")?;
    let is_enabled = arguments.view.mentions(&["--enable-cloud-provider"])
        && !arguments.view.mentions(&["--enable-cloud-provider=false"]);
    let is_set = is_enabled || config.view.mentions(SIGNS_OF_A_PROVIDER_ID);
    let fix = "add --enable-cloud-provider and run a cloud controller (recent k0smotron sets the \
        providerID itself)";
    Ok((!is_set).then_some(Gap::new(arguments.path, fix)))
}

fn respell(config: &mut Value) {
    let Value::Object(members) = config else {
        return;
    };
    for (old, new) in [
        ("preStartCommands", "preK0sCommands"),
        ("postStartCommands", "postK0sCommands"),
    ] {
        if let Some(commands) = members.remove(old) {
            members.insert(new.to_owned(), commands);
        }
    }
    if !members.contains_key("provisioner") {
        let ignition = members.remove("ignition");
        let user_data = members.remove("customUserDataRef");
        let format = ignition.as_ref().map(|_| "ignition");
        members.insert(
            "provisioner".to_owned(),
            json!({"type": format, "ignition": ignition, "customUserDataRef": user_data}),
        );
    }
}

fn built_from(_: &ControlPlane, spec: &Value, machine: View<'_>, _: View<'_>) -> Option<Value> {
    let noted = noted_on(
        machine,
        "k0s.controlplane.cluster.x-k8s.io/k0s-config",
        &spec["k0sConfigSpec"],
    )?;
    Some(json!({"k0sConfigSpec": noted}))
}
