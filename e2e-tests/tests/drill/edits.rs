//! Random edits of a cluster's manifests, of the kinds that people make.

use fastrand::Rng;
use serde_json::{Value, json};

pub struct Git {
    pub manifests: Vec<Value>,
    pub random: Rng,
    /// Makes each new name and value unlike all before it.
    pub serial: usize,
}

/// A name, how often it is chosen, and the edit.
pub type Edit = (&'static str, usize, fn(&mut Git));

impl Git {
    /// Makes one edit, or a few, and names them.
    pub fn edit(&mut self, edits: &[Edit]) -> Vec<&'static str> {
        let weighted: Vec<&Edit> = edits.iter().flat_map(|edit| std::iter::repeat_n(edit, edit.1)).collect();
        let count = self.random.choice([1, 1, 1, 1, 2, 2, 3]).unwrap();
        let make = |_| {
            let (name, _, edit) = self.random.choice(&weighted).unwrap();
            self.serial += 1;
            edit(self);
            *name
        };
        (0..count).map(make).collect()
    }

    fn fresh(&self) -> Value {
        json!(format!("n{}", self.serial))
    }

    fn positions(&self, kind: &str) -> Vec<usize> {
        (0..self.manifests.len()).filter(|position| self.manifests[*position]["kind"] == kind).collect()
    }

    fn any(&mut self, kind: &str) -> &mut Value {
        let position = self.random.choice(self.positions(kind)).unwrap();
        &mut self.manifests[position]
    }

    /// Sets a field of any object of this kind. `*` in the path stands for any item of a list.
    fn set(&mut self, kind: &str, path: &str, value: Value) {
        let mut random = self.random.fork();
        let mut field = self.any(kind);
        for step in path.split('/') {
            field = match (step, step.parse::<usize>()) {
                ("*", _) => random.choice(field.as_array_mut().unwrap()).unwrap(),
                (_, Ok(index)) => &mut field[index],
                _ => &mut field[step],
            };
        }
        *field = value;
        self.manifests.iter_mut().for_each(drop_nulls);
    }

    fn renew(&mut self, kind: &str, path: &str) {
        self.set(kind, path, self.fresh());
    }

    fn choose(&mut self, kind: &str, path: &str, values: Value) {
        let value = self.random.choice(values.as_array().unwrap()).unwrap().clone();
        self.set(kind, path, value);
    }

    /// Adds a copy of the newest template of a kind, with this merged into its spec, and returns its name.
    fn copy(&mut self, kind: &str, spec: Value) -> Value {
        let mut copy = self.manifests[*self.positions(kind).last().unwrap()].clone();
        json_patch::merge(
            &mut copy,
            &json!({"metadata": {"name": self.fresh()}, "spec": {"template": {"spec": spec}}}),
        );
        self.manifests.push(copy);
        self.fresh()
    }

    fn config(&mut self, path: &str, value: Value) {
        self.set(KUBEADM, &format!("spec/kubeadmConfigSpec/{path}"), value);
    }

    fn kubelet_flag(&mut self, sections: &[&str]) {
        let flags = json!([{"name": "v", "value": self.serial.to_string()}]);
        sections
            .iter()
            .for_each(|section| self.config(&format!("{section}/nodeRegistration/kubeletExtraArgs"), flags.clone()));
    }

    fn upgrade(&mut self, kind: &str, path: &str) {
        self.set(kind, path, json!(format!("v1.34.{}", self.serial)));
    }

    fn variable(&mut self, name: &str, values: Value) {
        let value = self.random.choice(values.as_array().unwrap()).unwrap().clone();
        let variables = self.any("Cluster")["spec"]["topology"]["variables"].as_array_mut().unwrap();
        variables.retain(|variable| variable["name"] != name);
        variables.push(json!({"name": name, "value": value}));
    }

    fn entry(&mut self, path: &str, values: Value) {
        self.choose("Cluster", &format!("spec/topology/workers/machineDeployments/*/{path}"), values);
    }

    fn rotate_in_class(&mut self, slot: &str, kind: &str, spec: Value) {
        let name = self.copy(kind, spec);
        self.set(CLASS, &format!("spec/{slot}/templateRef/name"), name);
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

const WORKERS: &str = "MachineDeployment";
const KUBEADM: &str = "KubeadmControlPlane";
const CLASS: &str = "ClusterClass";
const SERVERS: &str = "DrillMachineTemplate";
const CONFIGS: &str = "KubeadmConfigTemplate";

#[rustfmt::skip]
pub const PLAIN: &[Edit] = &[
    ("scale workers", 8, |git| git.choose(WORKERS, "spec/replicas", json!([0, 1, 2, 3]))),
    ("drop replicas", 1, |git| git.set(WORKERS, "spec/replicas", Value::Null)),
    ("failure domain", 3, |git| git.choose(WORKERS, "spec/template/spec/failureDomain", json!(["a", "b", null]))),
    ("workers' version", 3, |git| { let version = git.any(KUBEADM)["spec"]["version"].clone(); git.set(WORKERS, "spec/template/spec/version", version) }),
    ("workers' servers", 3, |git| { let name = git.copy(SERVERS, json!({"size": git.fresh()})); git.set(WORKERS, "spec/template/spec/infrastructureRef/name", name) }),
    ("workers' config", 3, |git| { let name = git.copy(CONFIGS, json!({})); git.set(WORKERS, "spec/template/spec/bootstrap/configRef/name", name) }),
    ("workers' label", 3, |git| git.renew(WORKERS, "spec/template/metadata/labels/team")),
    ("drain timeout", 2, |git| git.choose(WORKERS, "spec/template/spec/deletion/nodeDrainTimeoutSeconds", json!([30, 60]))),
    ("surge", 2, |git| git.choose(WORKERS, "spec/rollout/strategy", json!([1, 2].map(|surge| json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge}}))))),
    ("template's content", 3, |git| git.renew(SERVERS, "spec/template/spec/size")),
    ("add, remove or rename a deployment", 4, |git| {
        let (all, name) = (git.positions(WORKERS), git.fresh());
        let mut copy = git.manifests[all[0]].clone();
        if all.len() > 1 || git.random.u8(..3) == 0 { git.manifests.remove(all[0]); }
        let labels = json!({"pool": name});
        json_patch::merge(&mut copy, &json!({"metadata": {"name": name}, "spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}}));
        git.manifests.extend((all.len() == 1).then_some(copy));
    }),
    ("scale the control plane", 1, |git| git.choose(KUBEADM, "spec/replicas", json!([1, 1, 3]))),
    ("control plane's version", 2, |git| git.upgrade(KUBEADM, "spec/version")),
    ("control plane's servers", 1, |git| { let name = git.copy(SERVERS, json!({})); git.set(KUBEADM, "spec/machineTemplate/spec/infrastructureRef/name", name) }),
    ("control plane's command", 1, |git| git.config("preKubeadmCommands", json!([git.fresh()]))),
    ("both kubelets' flags", 1, |git| git.kubelet_flag(&["initConfiguration", "joinConfiguration"])),
    ("one kubelet's flags", 1, |git| { let section = git.random.choice(["initConfiguration", "joinConfiguration"]).unwrap(); git.kubelet_flag(&[section]) }),
    ("order of flags", 1, |git| { let mut flags = ["v", "profiling"].map(|name| json!({"name": name, "value": "1"})); git.random.shuffle(&mut flags); git.config("clusterConfiguration/apiServer/extraArgs", json!(flags)) }),
    ("a default, spelled out", 1, |git| git.config("format", json!("cloud-config"))),
    ("DNS", 1, |git| git.config("clusterConfiguration/dns/imageRepository", json!(format!("registry.example/{}", git.serial)))),
    ("control plane's label", 2, |git| git.renew(KUBEADM, "spec/machineTemplate/metadata/labels/team")),
];

#[rustfmt::skip]
pub const PATCHED: &[Edit] = &[
    ("scale workers", 8, |git| git.entry("replicas", json!([1, 2, 3]))),
    ("failure domain", 2, |git| git.entry("failureDomain", json!(["a", "b", null]))),
    ("class's failure domain", 2, |git| git.choose(CLASS, "spec/workers/machineDeployments/*/failureDomain", json!(["a", "b", null]))),
    ("entry's class", 3, |git| git.entry("class", json!(["worker", "gpu-worker"]))),
    ("entry's label", 2, |git| git.entry("metadata/labels/team", json!([git.fresh()]))),
    ("class's timeout", 1, |git| git.choose(CLASS, "spec/workers/machineDeployments/*/deletion/nodeDrainTimeoutSeconds", json!([30, 60]))),
    ("add, remove or rename an entry", 4, |git| {
        let (entry, renames) = (json!({"class": "worker", "name": git.fresh(), "replicas": 1}), git.random.u8(..3) == 0);
        let entries = git.any("Cluster")["spec"]["topology"]["workers"]["machineDeployments"].as_array_mut().unwrap();
        entries.extend((entries.len() == 1).then_some(entry.clone()));
        if renames || *entries.last().unwrap() != entry { entries.remove(0); }
    }),
    ("size", 3, |git| git.variable("size", json!(["small", "large"]))),
    ("override", 3, |git| git.entry("variables", json!([null, {"overrides": [{"name": "size", "value": "large"}]}, {"overrides": [{"name": "disk", "value": {"encrypted": true}}]}]))),
    ("disk", 2, |git| git.variable("disk", json!([{"gigabytes": 20}, {"encrypted": false}, {"gigabytes": 40}]))),
    ("greeting", 3, |git| git.variable("greeting", json!(["hello", "HELLO there", "ahoy"]))),
    ("audit", 1, |git| git.variable("audit", json!([true, false]))),
    ("unused variable", 2, |git| git.variable("owner", json!([git.fresh()]))),
    ("a variable's default", 1, |git| git.renew(CLASS, "spec/variables/2/schema/openAPIV3Schema/default")),
    ("a patch's value", 2, |git| git.renew(CLASS, "spec/patches/2/definitions/0/jsonPatches/0/value")),
    ("a patch's condition", 1, |git| git.choose(CLASS, "spec/patches/3/enabledIf", json!([null, "false", "{{ semverCompare \">= 1.34\" .builtin.cluster.topology.version }}"]))),
    ("template's content", 2, |git| git.renew(SERVERS, "spec/template/spec/image")),
    ("a field that is patched over", 1, |git| git.renew(SERVERS, "spec/template/spec/size")),
    ("a field that comes and goes", 2, |git| git.choose(SERVERS, "spec/template/spec/zone", json!(["a", null]))),
    ("a default, spelled out", 1, |git| git.set(CONFIGS, "spec/template/spec/format", json!("cloud-config"))),
    ("rotate to a copy", 2, |git| git.rotate_in_class("workers/machineDeployments/*/infrastructure", SERVERS, json!({}))),
    ("rotate workers' config", 2, |git| git.rotate_in_class("workers/machineDeployments/*/bootstrap", CONFIGS, json!({"postKubeadmCommands": [git.fresh()]}))),
    ("rotate the control plane", 1, |git| git.rotate_in_class("controlPlane", "KubeadmControlPlaneTemplate", json!({"kubeadmConfigSpec": {"preKubeadmCommands": [git.fresh()]}}))),
    ("upgrade", 2, |git| git.upgrade("Cluster", "spec/topology/version")),
    ("scale the control plane", 1, |git| git.choose("Cluster", "spec/topology/controlPlane/replicas", json!([1, 1, 3]))),
];
