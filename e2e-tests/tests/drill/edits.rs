//! Random edits of a cluster's manifests, of the kinds that people make.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::site::Style;

/// A cluster's manifests, as they are edited.
pub struct Git {
    pub manifests: Vec<Value>,
    pub random: Rng,
    /// Makes each new name and value unlike all before it.
    pub serial: usize,
}

/// One kind of edit.
struct Edit {
    name: &'static str,
    /// How often it is chosen, compared with the others.
    weight: usize,
    make: fn(&mut Git),
}

impl Git {
    /// Makes one edit, or a few, and names them.
    pub fn edit(&mut self, style: Style) -> Vec<&'static str> {
        let edits = if style == Style::Plain {
            PLAIN
        } else {
            PATCHED
        };
        let weighted: Vec<&Edit> = edits
            .iter()
            .flat_map(|edit| std::iter::repeat_n(edit, edit.weight))
            .collect();
        let count = self.random.choice([1, 1, 1, 1, 2, 2, 3]).unwrap();
        let mut names = Vec::new();
        for _ in 0..count {
            let edit = self.random.choice(&weighted).unwrap();
            self.serial += 1;
            (edit.make)(self);
            names.push(edit.name);
        }
        names
    }

    fn fresh(&self) -> Value {
        json!(format!("n{}", self.serial))
    }

    fn positions(&self, kind: &str) -> Vec<usize> {
        (0..self.manifests.len())
            .filter(|position| self.manifests[*position]["kind"] == kind)
            .collect()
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
        for manifest in self.manifests.iter_mut() {
            drop_nulls(manifest);
        }
    }

    fn renew(&mut self, kind: &str, path: &str) {
        self.set(kind, path, self.fresh());
    }

    fn choose(&mut self, kind: &str, path: &str, values: Value) {
        let value = self
            .random
            .choice(values.as_array().unwrap())
            .unwrap()
            .clone();
        self.set(kind, path, value);
    }

    /// Adds a copy of the newest template of a kind, with this merged into its spec, and returns
    /// its name.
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
        for section in sections.iter() {
            self.config(
                &format!("{section}/nodeRegistration/kubeletExtraArgs"),
                flags.clone(),
            );
        }
    }

    fn upgrade(&mut self, kind: &str, path: &str) {
        self.set(kind, path, json!(format!("v1.34.{}", self.serial)));
    }

    fn variable(&mut self, name: &str, values: Value) {
        let value = self
            .random
            .choice(values.as_array().unwrap())
            .unwrap()
            .clone();
        let variables = self.any("Cluster")["spec"]["topology"]["variables"]
            .as_array_mut()
            .unwrap();
        variables.retain(|variable| variable["name"] != name);
        variables.push(json!({"name": name, "value": value}));
    }

    fn entry(&mut self, path: &str, values: Value) {
        self.choose(
            "Cluster",
            &format!("spec/topology/workers/machineDeployments/*/{path}"),
            values,
        );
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
            for member in members.values_mut() {
                drop_nulls(member);
            }
        }
        Value::Array(items) => {
            for item in items.iter_mut() {
                drop_nulls(item);
            }
        }
        _ => {}
    }
}

const WORKERS: &str = "MachineDeployment";
const KUBEADM: &str = "KubeadmControlPlane";
const CLASS: &str = "ClusterClass";
const SERVERS: &str = "DrillMachineTemplate";
const CONFIGS: &str = "KubeadmConfigTemplate";

const PLAIN: &[Edit] = &[
    Edit {
        name: "scale workers",
        weight: 8,
        make: |git| git.choose(WORKERS, "spec/replicas", json!([0, 1, 2, 3])),
    },
    Edit {
        name: "drop replicas",
        weight: 1,
        make: |git| git.set(WORKERS, "spec/replicas", Value::Null),
    },
    Edit {
        name: "failure domain",
        weight: 3,
        make: |git| {
            git.choose(
                WORKERS,
                "spec/template/spec/failureDomain",
                json!(["a", "b", null]),
            )
        },
    },
    Edit {
        name: "workers' version",
        weight: 3,
        make: |git| {
            let version = git.any(KUBEADM)["spec"]["version"].clone();
            git.set(WORKERS, "spec/template/spec/version", version)
        },
    },
    Edit {
        name: "workers' servers",
        weight: 3,
        make: |git| {
            let name = git.copy(SERVERS, json!({"size": git.fresh()}));
            git.set(WORKERS, "spec/template/spec/infrastructureRef/name", name)
        },
    },
    Edit {
        name: "workers' config",
        weight: 3,
        make: |git| {
            let name = git.copy(CONFIGS, json!({}));
            git.set(WORKERS, "spec/template/spec/bootstrap/configRef/name", name)
        },
    },
    Edit {
        name: "workers' label",
        weight: 3,
        make: |git| git.renew(WORKERS, "spec/template/metadata/labels/team"),
    },
    Edit {
        name: "drain timeout",
        weight: 2,
        make: |git| {
            git.choose(
                WORKERS,
                "spec/template/spec/deletion/nodeDrainTimeoutSeconds",
                json!([30, 60]),
            )
        },
    },
    Edit {
        name: "surge",
        weight: 2,
        make: |git| {
            git.choose(
                WORKERS,
                "spec/rollout/strategy",
                json!([1, 2].map(
                    |surge| json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge}})
                )),
            )
        },
    },
    Edit {
        name: "template's content",
        weight: 3,
        make: |git| git.renew(SERVERS, "spec/template/spec/size"),
    },
    Edit {
        name: "add, remove or rename a deployment",
        weight: 4,
        make: |git| {
            let all = git.positions(WORKERS);
            let name = git.fresh();
            let mut copy = git.manifests[all[0]].clone();
            if all.len() > 1 || git.random.u8(..3) == 0 {
                git.manifests.remove(all[0]);
            }
            let labels = json!({"pool": name});
            json_patch::merge(
                &mut copy,
                &json!({
                    "metadata": {"name": name},
                    "spec": {
                        "replicas": 1,
                        "selector": {"matchLabels": labels},
                        "template": {"metadata": {"labels": labels}},
                    },
                }),
            );
            if all.len() == 1 {
                git.manifests.push(copy);
            }
        },
    },
    Edit {
        name: "scale the control plane",
        weight: 1,
        make: |git| git.choose(KUBEADM, "spec/replicas", json!([1, 1, 3])),
    },
    Edit {
        name: "control plane's version",
        weight: 2,
        make: |git| git.upgrade(KUBEADM, "spec/version"),
    },
    Edit {
        name: "control plane's servers",
        weight: 1,
        make: |git| {
            let name = git.copy(SERVERS, json!({}));
            git.set(
                KUBEADM,
                "spec/machineTemplate/spec/infrastructureRef/name",
                name,
            )
        },
    },
    Edit {
        name: "control plane's command",
        weight: 1,
        make: |git| git.config("preKubeadmCommands", json!([git.fresh()])),
    },
    Edit {
        name: "both kubelets' flags",
        weight: 1,
        make: |git| git.kubelet_flag(&["initConfiguration", "joinConfiguration"]),
    },
    Edit {
        name: "one kubelet's flags",
        weight: 1,
        make: |git| {
            let section = git
                .random
                .choice(["initConfiguration", "joinConfiguration"])
                .unwrap();
            git.kubelet_flag(&[section])
        },
    },
    Edit {
        name: "order of flags",
        weight: 1,
        make: |git| {
            let mut flags = ["v", "profiling"].map(|name| json!({"name": name, "value": "1"}));
            git.random.shuffle(&mut flags);
            git.config("clusterConfiguration/apiServer/extraArgs", json!(flags))
        },
    },
    Edit {
        name: "a default, spelled out",
        weight: 1,
        make: |git| git.config("format", json!("cloud-config")),
    },
    Edit {
        name: "DNS",
        weight: 1,
        make: |git| {
            git.config(
                "clusterConfiguration/dns/imageRepository",
                json!(format!("registry.example/{}", git.serial)),
            )
        },
    },
    Edit {
        name: "control plane's label",
        weight: 2,
        make: |git| git.renew(KUBEADM, "spec/machineTemplate/metadata/labels/team"),
    },
];

const PATCHED: &[Edit] = &[
    Edit {
        name: "scale workers",
        weight: 8,
        make: |git| git.entry("replicas", json!([1, 2, 3])),
    },
    Edit {
        name: "failure domain",
        weight: 2,
        make: |git| git.entry("failureDomain", json!(["a", "b", null])),
    },
    Edit {
        name: "class's failure domain",
        weight: 2,
        make: |git| {
            git.choose(
                CLASS,
                "spec/workers/machineDeployments/*/failureDomain",
                json!(["a", "b", null]),
            )
        },
    },
    Edit {
        name: "entry's class",
        weight: 3,
        make: |git| git.entry("class", json!(["worker", "gpu-worker"])),
    },
    Edit {
        name: "entry's label",
        weight: 2,
        make: |git| git.entry("metadata/labels/team", json!([git.fresh()])),
    },
    Edit {
        name: "class's timeout",
        weight: 1,
        make: |git| {
            git.choose(
                CLASS,
                "spec/workers/machineDeployments/*/deletion/nodeDrainTimeoutSeconds",
                json!([30, 60]),
            )
        },
    },
    Edit {
        name: "add, remove or rename an entry",
        weight: 4,
        make: |git| {
            let entry = json!({"class": "worker", "name": git.fresh(), "replicas": 1});
            let renames = git.random.u8(..3) == 0;
            let entries = git.any("Cluster")["spec"]["topology"]["workers"]["machineDeployments"]
                .as_array_mut()
                .unwrap();
            if entries.len() == 1 {
                entries.push(entry.clone());
            }
            if renames || *entries.last().unwrap() != entry {
                entries.remove(0);
            }
        },
    },
    Edit {
        name: "size",
        weight: 3,
        make: |git| git.variable("size", json!(["small", "large"])),
    },
    Edit {
        name: "override",
        weight: 3,
        make: |git| {
            git.entry(
                "variables",
                json!([
                    null,
                    {"overrides": [{"name": "size", "value": "large"}]},
                    {"overrides": [{"name": "disk", "value": {"encrypted": true}}]},
                ]),
            )
        },
    },
    Edit {
        name: "disk",
        weight: 2,
        make: |git| {
            git.variable(
                "disk",
                json!([{"gigabytes": 20}, {"encrypted": false}, {"gigabytes": 40}]),
            )
        },
    },
    Edit {
        name: "greeting",
        weight: 3,
        make: |git| git.variable("greeting", json!(["hello", "HELLO there", "ahoy"])),
    },
    Edit {
        name: "audit",
        weight: 1,
        make: |git| git.variable("audit", json!([true, false])),
    },
    Edit {
        name: "unused variable",
        weight: 2,
        make: |git| git.variable("owner", json!([git.fresh()])),
    },
    Edit {
        name: "a variable's default",
        weight: 1,
        make: |git| git.renew(CLASS, "spec/variables/2/schema/openAPIV3Schema/default"),
    },
    Edit {
        name: "a patch's value",
        weight: 2,
        make: |git| git.renew(CLASS, "spec/patches/2/definitions/0/jsonPatches/0/value"),
    },
    Edit {
        name: "a patch's condition",
        weight: 1,
        make: |git| {
            git.choose(
                CLASS,
                "spec/patches/3/enabledIf",
                json!([
                    null,
                    "false",
                    "{{ semverCompare \">= 1.34\" .builtin.cluster.topology.version }}"
                ]),
            )
        },
    },
    Edit {
        name: "template's content",
        weight: 2,
        make: |git| git.renew(SERVERS, "spec/template/spec/image"),
    },
    Edit {
        name: "a field that is patched over",
        weight: 1,
        make: |git| git.renew(SERVERS, "spec/template/spec/size"),
    },
    Edit {
        name: "a field that comes and goes",
        weight: 2,
        make: |git| git.choose(SERVERS, "spec/template/spec/zone", json!(["a", null])),
    },
    Edit {
        name: "a default, spelled out",
        weight: 1,
        make: |git| git.set(CONFIGS, "spec/template/spec/format", json!("cloud-config")),
    },
    Edit {
        name: "rotate to a copy",
        weight: 2,
        make: |git| {
            git.rotate_in_class(
                "workers/machineDeployments/*/infrastructure",
                SERVERS,
                json!({}),
            )
        },
    },
    Edit {
        name: "rotate workers' config",
        weight: 2,
        make: |git| {
            git.rotate_in_class(
                "workers/machineDeployments/*/bootstrap",
                CONFIGS,
                json!({"postKubeadmCommands": [git.fresh()]}),
            )
        },
    },
    Edit {
        name: "rotate the control plane",
        weight: 1,
        make: |git| {
            git.rotate_in_class(
                "controlPlane",
                "KubeadmControlPlaneTemplate",
                json!({"kubeadmConfigSpec": {"preKubeadmCommands": [git.fresh()]}}),
            )
        },
    },
    Edit {
        name: "upgrade",
        weight: 2,
        make: |git| git.upgrade("Cluster", "spec/topology/version"),
    },
    Edit {
        name: "scale the control plane",
        weight: 1,
        make: |git| {
            git.choose(
                "Cluster",
                "spec/topology/controlPlane/replicas",
                json!([1, 1, 3]),
            )
        },
    },
];
