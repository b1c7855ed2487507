//! What `adopt` makes for each provider, against the real schemas of Cluster API and of that
//! provider. One API server is both the management and the workload cluster. No controller runs.

use std::fs;
use std::path::{Path, PathBuf};

use capi_guard_e2e::cluster::pki::{Keys, Pki};
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::project::{output_of, path, program, read_objects};
use capi_guard_e2e::request::text;
use capi_guard_e2e::transcript::Transcript;

use crate::*;

const NETWORK: &str = " --network-id vpc-0a1b2c3d4e5f60718";
const GROUP: &str = "infrastructure.cluster.x-k8s.io";

/// A provider's kinds, and the Go module that has its schemas.
struct Provider {
    /// Of its Go module, and of its folder below `PROVIDER_SOURCES`.
    name: &'static str,
    module: Option<&'static str>,
    cluster: (&'static str, Value),
    machine: (&'static str, Value),
    /// Given a Node's name and number.
    id: fn(&str, usize) -> String,
    /// Of the Machine, the infrastructure machine or its companion: a kind, a pointer and its
    /// value.
    expected: Vec<(&'static str, &'static str, Value)>,
}

fn providers() -> Vec<Provider> {
    let uuid = |number| format!("4207e5c1-0000-4000-8000-00000000000{number}");
    let hetzner = |image: &str, value: &str, expected| Provider {
        name: "hetzner",
        module: None,
        cluster: (
            "HetznerCluster",
            json!({
                "controlPlaneRegions": ["fsn1"],
                "sshKeys": {},
                "hetznerSecretRef": {"name": "a", "key": {"hcloudToken": "a"}},
            }),
        ),
        machine: ("HCloudMachine", json!({"type": "cx22", image: value})),
        id: |_, number| format!("hcloud://471{number}"),
        expected,
    };
    vec![
        Provider {
            name: "aws",
            module: Some("sigs.k8s.io/cluster-api-provider-aws/v2@v2.13.0"),
            cluster: ("AWSCluster", json!({"region": "eu-west-1"})),
            machine: ("AWSMachine", json!({"instanceType": "m6i.large"})),
            id: |_, number| format!("aws:///eu-west-1a/i-0a1b2c3d4e5f6071{number}"),
            expected: vec![("Machine", "/spec/failureDomain", json!("eu-west-1a"))],
        },
        Provider {
            name: "gcp",
            module: Some("sigs.k8s.io/cluster-api-provider-gcp@v1.13.1"),
            cluster: (
                "GCPCluster",
                json!({"project": "shop", "region": "europe-west1"}),
            ),
            machine: ("GCPMachine", json!({"instanceType": "n2-standard-2"})),
            id: |name, _| format!("gce://shop/europe-west1-c/{name}"),
            expected: vec![("Machine", "/spec/failureDomain", json!("europe-west1-c"))],
        },
        Provider {
            name: "openstack",
            module: Some("sigs.k8s.io/cluster-api-provider-openstack@v0.13.0"),
            cluster: (
                "OpenStackCluster",
                json!({"identityRef": {"name": "a", "cloudName": "a"}}),
            ),
            machine: (
                "OpenStackMachine",
                json!({"flavor": "medium", "image": {"filter": {"name": "ubuntu"}}}),
            ),
            id: |_, number| format!("openstack:///4207e5c1-0000-4000-8000-00000000000{number}"),
            expected: vec![("Machine", "/spec/failureDomain", json!("west-2"))],
        },
        Provider {
            name: "vsphere",
            module: Some("sigs.k8s.io/cluster-api-provider-vsphere@v1.14.0"),
            cluster: ("VSphereCluster", json!({"server": "vcenter.example"})),
            machine: (
                "VSphereMachine",
                json!({
                    "template": "ubuntu",
                    "network": {"devices": [{"networkName": "a", "dhcp4": true}]},
                }),
            ),
            id: |_, number| format!("vsphere://4207e5c1-0000-4000-8000-00000000000{number}"),
            expected: vec![
                ("VSphereVM", "/spec/biosUUID", json!(uuid(0))),
                ("VSphereVM", "/spec/datacenter", json!("*")),
                ("VSphereVM", "/spec/server", json!("vcenter.example")),
            ],
        },
        Provider {
            name: "azure",
            module: None,
            cluster: (
                "AzureCluster",
                json!({"location": "westeurope", "resourceGroup": "shop"}),
            ),
            machine: (
                "AzureMachine",
                json!({"vmSize": "Standard_D2s_v3", "osDisk": {"osType": "Linux"}}),
            ),
            id: |name, _| {
                format!(
                    "azure:///subscriptions/1/resourceGroups/shop/providers/Microsoft.Compute/virtualMachines/{name}"
                )
            },
            expected: vec![("Machine", "/spec/failureDomain", json!("2"))],
        },
        hetzner(
            "imageName",
            "ubuntu",
            vec![("Machine", "/spec/failureDomain", json!("fsn1"))],
        ),
        hetzner(
            "imageURL",
            "oci://example/ubuntu:1",
            vec![(
                "HCloudMachine",
                "/status/bootState",
                json!("OperatingSystemRunning"),
            )],
        ),
    ]
}

fn go_module(module: &str) -> PathBuf {
    let mut go = program("go").unwrap();
    let printed = output_of(
        go.args(["mod", "download", "-json", module])
            .current_dir(path("e2e-tests/controllers")),
    )
    .unwrap();
    text(&serde_json::from_str(&printed).unwrap(), "/Dir").into()
}

/// Installs the stored version of each CRD below `source` whose kind is wanted. Returns each kind's
/// API version.
fn install_crds(cluster: &Cluster, source: &Path, is_wanted: impl Fn(&str) -> bool) -> Value {
    let mut versions = json!({});
    let folders = ["config/crd/bases", "config/default/crd/bases"]
        .map(|folder| fs::read_dir(source.join(folder)));
    for mut crd in folders
        .into_iter()
        .flatten()
        .flatten()
        .flat_map(|file| read_objects(&file.unwrap().path()).unwrap())
    {
        let kind = text(&crd, "/spec/names/kind").to_owned();
        if !is_wanted(&kind) {
            continue;
        }
        crd["spec"]["versions"]
            .as_array_mut()
            .unwrap()
            .retain(|version| version["storage"] == true);
        let version = format!(
            "{}/{}",
            text(&crd, "/spec/group"),
            text(&crd, "/spec/versions/0/name")
        );
        assert!(
            [201, 409].contains(
                &cluster
                    .api
                    .send(
                        "POST",
                        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                        Some(&crd)
                    )
                    .unwrap()
                    .status
            )
        );
        wait_until(&kind, || Ok(cluster.api.list(&version, &kind, "").is_ok())).unwrap();
        versions[kind] = json!(version);
    }
    versions
}

fn start(name: &str) -> Option<Cluster> {
    let cluster = has_programs(&["etcd", "kube-apiserver", "go"])
        .then(|| Cluster::start(name, false).unwrap())?;
    let source = go_module("sigs.k8s.io/cluster-api");
    for part in ["core", "controlplane/kubeadm", "bootstrap/kubeadm"] {
        install_crds(&cluster, &source.join(part), |kind| kind != "ClusterClass");
    }
    let mut config = named("v1", "ConfigMap", "kube-system", "kubeadm-config");
    config["data"]["ClusterConfiguration"] =
        json!(format!("controlPlaneEndpoint: 127.0.0.1:{}", cluster.port));
    cluster.api.create(&config).unwrap();

    // As PowerShell's redirection would save it.
    let folder = cluster.folder.join("pki");
    fs::create_dir_all(folder.join("etcd")).unwrap();
    let other = Pki::create(&folder, Keys::Ecdsa).unwrap();
    let own = &cluster.pki;
    let public_key = fs::read_to_string(cluster.folder.join("tls.pub")).unwrap();
    let pairs = [
        ("ca", &own.ca, &own.ca_key),
        ("etcd/ca", &other.ca, &other.ca_key),
        ("front-proxy-ca", &other.ca, &other.ca_key),
        ("sa", &public_key, &own.key),
    ];
    for (name, certificate, key) in pairs {
        for (extension, pem) in [
            (if name == "sa" { "pub" } else { "crt" }, certificate),
            ("key", key),
        ] {
            fs::write(
                folder.join(format!("{name}.{extension}")),
                format!("\u{feff}{}", pem.replace('\n', "\r\n")),
            )
            .unwrap();
        }
    }
    Some(cluster)
}

fn sync_git(terminal: &Terminal<'_>, provider: &Provider, versions: &Value) {
    let template_kind = format!("{}Template", provider.machine.0);
    let machines = json!({"apiGroup": GROUP, "kind": template_kind, "name": "shop"});
    let external = json!({
        "nodeRegistration": {"kubeletExtraArgs": [{"name": "cloud-provider", "value": "external"}]},
    });
    let control_plane = json!({
        "replicas": 1, "version": "v1.34.1", "machineTemplate": {
            "spec": {"infrastructureRef": machines},
        },
        "kubeadmConfigSpec": {
            "initConfiguration": external,
            "joinConfiguration": external,
            "files": [{"path": "/key", "content": "hunter2"}],
        },
    });
    let bootstrap = json!({
        "configRef": {
            "apiGroup": "bootstrap.cluster.x-k8s.io",
            "kind": "KubeadmConfigTemplate",
            "name": "shop",
        },
    });
    let template = json!({
        "metadata": {"labels": {"pool": "a"}},
        "spec": {
            "clusterName": "shop",
            "version": "v1.34.1",
            "bootstrap": bootstrap,
            "infrastructureRef": machines,
        },
    });
    let cluster = json!({
        "infrastructureRef": {"apiGroup": GROUP, "kind": provider.cluster.0, "name": "shop"},
        "controlPlaneRef": {
            "apiGroup": "controlplane.cluster.x-k8s.io",
            "kind": "KubeadmControlPlane",
            "name": "shop",
        },
    });
    let version = |kind: &str| versions[kind].as_str().unwrap();
    let mut machine = provider.machine.1.clone();
    if provider.name == "openstack" && version(&template_kind).ends_with("v1beta2") {
        machine["flavor"] = json!({"filter": {"name": machine["flavor"]}});
    }
    let objects = [
        (CORE, "Cluster", "shop", cluster),
        (
            version(provider.cluster.0),
            provider.cluster.0,
            "shop",
            provider.cluster.1.clone(),
        ),
        (
            version(&template_kind),
            &template_kind,
            "shop",
            json!({"template": {"spec": machine}}),
        ),
        (CONTROL_PLANE, "KubeadmControlPlane", "shop", control_plane),
        (
            "bootstrap.cluster.x-k8s.io/v1beta2",
            "KubeadmConfigTemplate",
            "shop",
            json!({"template": {"spec": {"joinConfiguration": external}}}),
        ),
        (
            CORE,
            "MachineDeployment",
            "shop-workers",
            json!({
                "clusterName": "shop",
                "replicas": 2,
                "selector": {"matchLabels": {"pool": "a"}},
                "template": template,
            }),
        ),
    ];
    for (api_version, kind, name, spec) in objects {
        terminal
            .cluster
            .api
            .create(&object(terminal, api_version, kind, name, spec))
            .unwrap();
    }
    let mut credentials = named("v1", "Secret", &terminal.namespace, "a");
    credentials["stringData"] = json!({"a": "hunter2"});
    terminal.cluster.api.create(&credentials).unwrap();
    terminal.cli("hold shop").unwrap().assert(0, &[]);
}

fn add_node(terminal: &Terminal<'_>, provider: &Provider, number: usize, name: &str) {
    let owner = name.rsplit_once('-').unwrap().0;
    let mut node = named("v1", "Node", "", name);
    let region = provider.cluster.1["location"].as_str().unwrap_or("fsn1");
    node["metadata"]["labels"] =
        json!({"topology.kubernetes.io/region": region, "topology.kubernetes.io/zone": "west-2"});
    node["metadata"]["annotations"] = json!({
        "cluster.x-k8s.io/cluster-name": "shop", "cluster.x-k8s.io/cluster-namespace": terminal.namespace, "cluster.x-k8s.io/machine": name,
        "cluster.x-k8s.io/owner-kind": if number == 0 {
            "KubeadmControlPlane"
        } else { "MachineSet" }, "cluster.x-k8s.io/owner-name": owner,
    });
    node["spec"]["providerID"] = json!((provider.id)(name, number));
    node["status"]["nodeInfo"]["kubeletVersion"] = json!("v1.34.1");
    let node = if number == 0 {
        with(node, "labels", "node-role.kubernetes.io/control-plane", "")
    } else {
        node
    };
    terminal.cluster.api.create(&node).unwrap();
}

fn prepare<'a>(
    cluster: &'a Cluster,
    namespace: &str,
    provider: &Provider,
    source: &Path,
) -> (Terminal<'a>, Value) {
    let kinds = [
        provider.cluster.0,
        provider.machine.0,
        &format!("{}Template", provider.machine.0),
        "VSphereVM",
    ];
    let versions = install_crds(cluster, source, |kind| kinds.contains(&kind));
    let terminal = Terminal::open(cluster, namespace).unwrap();
    sync_git(&terminal, provider, &versions);
    cluster.api.call("DELETE", "/api/v1/nodes", None).unwrap();
    for (number, name) in [
        "shop-b7xkq",
        "shop-workers-c4mzt-d9wnr",
        "shop-workers-c4mzt-f2hvs",
    ]
    .into_iter()
    .enumerate()
    {
        add_node(&terminal, provider, number, name);
    }
    (terminal, versions)
}

fn flags(cluster: &Cluster) -> String {
    let folder = cluster.folder.strip_prefix(path("")).unwrap().display();
    format!("--workload-kubeconfig {folder}/kubeconfig --pki {folder}/pki")
}

/// The API server drops in silence a field that the schema does not have.
fn has_all(stored: &Value, made: &Value) -> bool {
    match made {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, inner)| has_all(&stored[key], inner)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .all(|(index, inner)| has_all(&stored[index], inner)),
        _ => stored == made || made == "(not shown)",
    }
}

fn assert_adopts(cluster: &Cluster, namespace: &str, provider: &Provider, source: &Path) {
    let (terminal, versions) = prepare(cluster, namespace, provider, source);
    let network = if provider.name == "aws" { NETWORK } else { "" };
    let printed = terminal
        .cli(&format!("adopt shop {}{network} -o json", flags(cluster)))
        .unwrap();
    let report: Value = serde_json::from_str(&printed.assert(0, &[]).stdout).unwrap();
    assert!(!printed.stdout.contains("hunter2") && !printed.stdout.contains("tls.key"));
    assert_eq!(
        (&report["problems"], &report["forecast"]["clusters"]),
        (&json!([]), &json!([])),
        "{namespace}"
    );
    for made in report["objects"].as_array().unwrap() {
        let stored = cluster.api.get(made).unwrap();
        assert!(has_all(&stored, made), "{made}\n{stored}");
    }
    for (kind, pointer, value) in &provider.expected {
        let stored = cluster
            .api
            .get(&named(
                versions[kind].as_str().unwrap_or(CORE),
                kind,
                namespace,
                "shop-b7xkq",
            ))
            .unwrap();
        assert_eq!(stored.pointer(pointer), Some(value), "{stored}");
    }
    let needs_secret = ["gcp", "azure"].contains(&provider.name);
    assert_eq!(
        cluster
            .api
            .get(&named("v1", "Secret", namespace, "shop-adopted"))
            .is_ok(),
        needs_secret
    );
    terminal
        .cli(&format!("adopt shop {}", flags(cluster)))
        .unwrap()
        .assert(0, &["Adopted 0 Nodes, kept 3 Machines"]);
    terminal
        .cli("resume shop --strict --dry-run")
        .unwrap()
        .assert(0, &["Forecast: no machine"]);

    let copy = prepare(cluster, &format!("{namespace}-copy"), provider, source).0;
    let node = |node: &Value| {
        drop(cluster.api.patch(
            node,
            &json!({"metadata": {"annotations": {"cluster.x-k8s.io/cluster-namespace": null}}}),
        ))
    };
    for found in cluster.api.list("v1", "Node", "").unwrap().iter() {
        node(found);
    }
    copy.cli(&format!("adopt shop {}", flags(cluster)))
        .unwrap()
        .assert(1, &["[second-owner]"]);
    terminal.cli("discard shop --yes").unwrap().assert(0, &[]);
}

#[test]
fn what_is_made_fits_each_providers_schema() {
    let Some(cluster) = start("adopt") else {
        return;
    };
    for provider in providers() {
        if let Some(module) = provider.module {
            assert_adopts(&cluster, provider.name, &provider, &go_module(module));
        }
    }
}

/// `shop` has no kubeconfig Secret, so its CA is the way in. `bank` has nothing.
#[test]
fn all_goes_on_past_a_cluster_that_cannot_be_reached() {
    let Some(cluster) = start("adopt-all") else {
        return;
    };
    let provider = providers().into_iter().find(|known| known.name == "aws");
    let provider = provider.unwrap();
    let source = go_module(provider.module.unwrap());
    let terminal = prepare(&cluster, "fleet", &provider, &source).0;
    let first = format!("adopt shop {}", flags(&cluster));
    terminal.cli(&first).unwrap().assert(0, &[]);
    add_node(&terminal, &provider, 3, "shop-workers-c4mzt-g8plj");
    let mut bank = object(&terminal, CORE, "Cluster", "bank", json!({"paused": true}));
    bank["metadata"]["labels"] = json!({"capi-guard/held": "true"});
    cluster.api.create(&bank).unwrap();

    let printed = terminal.cli("adopt --all -o json").unwrap();
    let report: Value = serde_json::from_str(&printed.assert(1, &[]).stdout).unwrap();
    let [bank, shop] = &report["adoptions"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    assert_eq!(bank["problems"][0]["check"], "unreachable");
    assert_eq!(shop["ok"], true);
    assert_eq!(cluster.api.list(CORE, "Machine", "fleet").unwrap().len(), 4);
    let again = terminal.cli("adopt --all").unwrap();
    again.assert(
        1,
        &["kept 4 Machines", "Adopted 1 cluster, and not fleet/bank."],
    );
}

/// `PROVIDER_SOURCES` is a folder with a checkout of each, called `aws`, `azure` and so on.
#[test]
#[ignore = "needs checkouts of the providers"]
fn what_is_made_fits_the_schemas_in_checkouts() {
    let cluster = start("adopt-checkouts").unwrap();
    let sources = std::env::var("PROVIDER_SOURCES").unwrap();
    for (number, provider) in providers().iter().enumerate() {
        assert_adopts(
            &cluster,
            &format!("{}-{number}", provider.name),
            provider,
            &Path::new(&sources).join(provider.name),
        );
    }
}

#[test]
fn the_manual_shows_what_adopt_prints() {
    let Some(cluster) = start("adopt-manual") else {
        return;
    };
    let aws = &providers()[0];
    let (terminal, _) = prepare(&cluster, "prod", aws, &go_module(aws.module.unwrap()));
    let all = flags(&cluster);
    let (kubeconfig, _) = all.split_once(" --pki").unwrap();
    let show = |name: &str, arguments: &str, code| {
        let printed = terminal.cli(arguments).unwrap();
        let mut transcript = Transcript::default();
        transcript.add(
            &format!("kubectl capi-guard {arguments} -n prod"),
            printed.assert(code, &[]).whole(),
        );
        let renamed = transcript
            .rename("target/e2e/adopt-manual/kubeconfig", "admin.conf")
            .rename("target/e2e/adopt-manual/", "");
        renamed.compare(name).unwrap();
    };
    show("git-alone", "resume shop --strict", 1);
    show("adopt", &format!("adopt shop {all}{NETWORK}"), 0);

    cluster
        .api
        .call("DELETE", "/api/v1/nodes/shop-workers-c4mzt-f2hvs", None)
        .unwrap();
    add_node(&terminal, aws, 3, "shop-workers-c4mzt-g8plj");
    show("adopt-stale", &format!("adopt shop {kubeconfig}"), 0);
    let mut stray = named("v1", "Node", "", "gpu-1");
    stray["spec"]["providerID"] = json!((aws.id)("", 4));
    cluster.api.create(&stray).unwrap();
    show("adopt-refused", &format!("adopt shop {kubeconfig}"), 1);
}
