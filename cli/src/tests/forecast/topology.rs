//! Forecasts for clusters that are made from a class.

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value, json};

use super::{PATCHED, offline};
use crate::tests::support::{Backup, Bend};

const CLASS: &str = "ClusterClass standard";
const ENTRY: &str = "spec/topology/workers/machineDeployments/0";
const IMAGE: &str = "spec/template/spec/image";
const GREETING: &str = "spec/patches/3/definitions/0/jsonPatches/0/valueFrom/template";
const ROTATED: &str =
    "Replace 2 MachineDeployment shop-workers DrillMachineTemplate.spec.template.spec.size";
const UNKNOWN: &str = "Unknown ? MachineDeployment shop-workers KubeadmConfigTemplate.spec";

impl Backup {
    fn variable(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.set(
            "Cluster",
            "spec/topology/variables",
            json!([{"name": name, "value": value.into()}]),
        )
    }

    fn entry(&mut self, field: &str, value: impl Into<Value>) -> &mut Self {
        self.set("Cluster", &format!("{ENTRY}/{field}"), value)
    }

    fn external_patch(&mut self) -> &mut Self {
        self.set(
            CLASS,
            "spec/patches/0",
            json!({"name": "a", "external": {"generatePatchesExtension": "a"}}),
        )
    }

    fn renamed_template(&mut self) -> &mut Self {
        self.set("DrillMachineTemplate workers", "metadata/name", "b");
        self.set(
            CLASS,
            "spec/workers/machineDeployments/0/infrastructure/templateRef/name",
            "b",
        )
    }
}

#[rstest]
#[case::nothing(|_: &mut Backup| {}, &[])]
#[case::upgrade(
    |objects: &mut Backup| {
        objects.set("Cluster", "spec/topology/version", "v1.35.0");
    },
    &[
        "Replace 1 KubeadmControlPlane shop spec.version",
        "Replace 2 MachineDeployment shop-workers spec.template.spec.version",
    ],
)]
#[case::deferred(
    |objects: &mut Backup| {
        objects
            .set("Cluster", "spec/topology/version", "v1.35.0")
            .entry(
                "metadata/annotations/topology.cluster.x-k8s.io~1defer-upgrade",
                "",
            );
    },
    &[
        "Replace 1 KubeadmControlPlane shop spec.version",
        "reaches-no-machine MachineDeployment shop-workers",
    ],
)]
#[case::scaled(
    |objects: &mut Backup| {
        objects.entry("replicas", 3);
    },
    &["Create 1 MachineDeployment shop-workers spec.replicas"],
)]
#[case::replicas_dropped(
    |objects: &mut Backup| {
        objects.entry("replicas", Value::Null);
    },
    &["Delete 1 MachineDeployment shop-workers spec.replicas"],
)]
#[case::entry_renamed(
    |objects: &mut Backup| {
        objects.entry("name", "b");
    },
    &[
        "Create 2 MachineDeployment shop-b",
        "Delete 2 MachineDeployment shop-workers",
    ],
)]
#[case::failure_domain_of_the_class(
    |objects: &mut Backup| {
        objects.set(
            CLASS,
            "spec/workers/machineDeployments/0/failureDomain",
            "b",
        );
    },
    &["Replace 2 MachineDeployment shop-workers spec.template.spec.failureDomain"],
)]
#[case::label(
    |objects: &mut Backup| {
        objects.entry("metadata/labels/a", "b");
    },
    &["InPlace 2 MachineDeployment shop-workers metadata.labels.a"],
)]
#[case::variable(|objects: &mut Backup| { objects.variable("size", "large"); }, &[ROTATED])]
#[case::default_spelled_out(|objects: &mut Backup| { objects.variable("size", "small"); }, &[])]
#[case::unused_variable(|objects: &mut Backup| { objects.variable("owner", "b"); }, &[])]
#[case::same_after_its_template(
    |objects: &mut Backup| {
        objects.variable("greeting", "HELLO there");
    },
    &[],
)]
#[case::overridden(
    |objects: &mut Backup| {
        objects.entry(
            "variables/overrides",
            json!([{"name": "size", "value": "large"}]),
        );
    },
    &[ROTATED],
)]
#[case::nested_default(
    |objects: &mut Backup| {
        objects.variable("disk", json!({}));
    },
    &[
        "Replace 2 MachineDeployment shop-workers \
         DrillMachineTemplate.spec.template.spec.disk.gigabytes",
    ],
)]
#[case::enabled(
    |objects: &mut Backup| {
        objects.variable("audit", true);
    },
    &["Replace 1 KubeadmControlPlane shop spec.kubeadmConfigSpec.postKubeadmCommands"],
)]
#[case::new_default(
    |objects: &mut Backup| {
        objects.set(
            CLASS,
            "spec/variables/0/schema/openAPIV3Schema/default",
            "large",
        );
    },
    &["Unknown ? MachineDeployment shop-workers DrillMachineTemplate.spec"],
)]
#[case::template(
    |objects: &mut Backup| {
        objects.set("DrillMachineTemplate servers", IMAGE, "b");
    },
    &["Replace 1 KubeadmControlPlane shop DrillMachineTemplate.spec.template.spec.image"],
)]
#[case::patched_over(
    |objects: &mut Backup| {
        objects.set(
            "DrillMachineTemplate workers",
            "spec/template/spec/size",
            "b",
        );
    },
    &[],
)]
#[case::kubeadms_default_spelled_out(
    |objects: &mut Backup| {
        objects.set(
            "KubeadmConfigTemplate workers",
            "spec/template/spec/format",
            "cloud-config",
        );
    },
    &[],
)]
#[case::identical_template(|objects: &mut Backup| { objects.renamed_template(); }, &[])]
#[case::patch_of_another_class(
    |objects: &mut Backup| {
        objects.set(
            CLASS,
            "spec/patches/2/definitions/0/jsonPatches/0/value",
            "b",
        );
    },
    &[],
)]
#[case::infrastructure(
    |objects: &mut Backup| {
        objects.set(
            "DrillClusterTemplate standard",
            "spec/template/spec/region",
            "b",
        );
    },
    &["Unknown ? DrillCluster shop spec.region"],
)]
#[case::unsupported_function(
    |objects: &mut Backup| {
        objects.set(CLASS, GREETING, "{{ bcrypt .greeting }}");
    },
    &[UNKNOWN],
)]
#[case::endless(
    |objects: &mut Backup| {
        objects.set(
            CLASS,
            GREETING,
            r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#,
        );
    },
    &[UNKNOWN],
)]
#[case::missing_path(
    |objects: &mut Backup| {
        objects.set(
            CLASS,
            "spec/patches/3/definitions/0/jsonPatches/0/path",
            "/spec/a/-",
        );
    },
    &[UNKNOWN, "class-patch MachineDeployment shop-workers"],
)]
#[case::path_that_a_default_supplies(
    |objects: &mut Backup| {
        objects.set(
            CLASS,
            "spec/patches/0/definitions/0/jsonPatches/0/path",
            "/spec/template/spec/a/b",
        );
    },
    &["Replace 2 MachineDeployment shop-workers DrillMachineTemplate.spec.template.spec.a.b"],
)]
#[case::template_pruned(
    |objects: &mut Backup| {
        objects.remove("KubeadmConfigTemplate workers");
    },
    &[UNKNOWN],
)]
#[case::topology_dropped(
    |objects: &mut Backup| {
        objects.set("Cluster", "spec/topology", Value::Null);
    },
    &["Unknown ? Cluster shop spec.topology"],
)]
#[case::cluster_pruned(
    |objects: &mut Backup| {
        objects.remove("Cluster");
    },
    &[
        "Delete 1 KubeadmControlPlane shop",
        "Delete 2 MachineDeployment shop-workers",
    ],
)]
fn one_edit(#[case] change: Bend, #[case] expected: &[&str]) {
    assert_eq!(offline(PATCHED, |_| {}, change), expected);
}

#[rstest]
#[case::builtin(
    |objects: &mut Backup| {
        objects.entry("class", "gpu-worker");
    },
    |objects: &mut Backup| {
        objects.entry("replicas", 1);
    },
    &[
        "Replace 1 MachineDeployment shop-workers \
         DrillMachineTemplate.spec.template.spec.placement",
        "Delete 1 MachineDeployment shop-workers spec.replicas",
    ],
)]
#[case::external_at_rest(
    |objects: &mut Backup| {
        objects.external_patch();
    },
    |_: &mut Backup| {},
    &[],
)]
#[case::external(
    |objects: &mut Backup| {
        objects.external_patch();
    },
    |objects: &mut Backup| {
        objects.variable("owner", "b");
    },
    &[
        "Unknown ? KubeadmControlPlane shop spec",
        "Unknown ? MachineDeployment shop-workers DrillMachineTemplate.spec",
        "Unknown ? DrillCluster shop spec",
    ],
)]
#[case::class_elsewhere(
    |objects: &mut Backup| {
        objects.keep_kinds(&["Cluster"]);
    },
    |objects: &mut Backup| {
        objects.entry("replicas", 3);
    },
    &[
        "Create 1 MachineDeployment shop-workers spec.replicas",
        "Unknown ? MachineDeployment shop-workers spec",
    ],
)]
#[case::upgrade_with_the_class_elsewhere(
    |objects: &mut Backup| {
        objects.keep_kinds(&["Cluster"]);
    },
    |objects: &mut Backup| {
        objects.set("Cluster", "spec/topology/version", "v2");
    },
    &[
        "Unknown ? ControlPlane shop spec.version",
        "Replace 2 MachineDeployment shop-workers spec.template.spec.version",
    ],
)]
#[case::clusters_elsewhere(
    |objects: &mut Backup| {
        objects.remove("Cluster");
    },
    |objects: &mut Backup| {
        objects.set("DrillMachineTemplate workers", IMAGE, "b");
    },
    &["Unknown ? DrillMachineTemplate workers spec.template.spec.image"],
)]
#[case::no_longer_deferred(
    |objects: &mut Backup| {
        objects.entry(
            "metadata/annotations/topology.cluster.x-k8s.io~1hold-upgrade-sequence",
            "",
        );
    },
    |objects: &mut Backup| {
        objects.entry("metadata", Value::Null);
    },
    &["Unknown ? MachineDeployment shop-workers spec"],
)]
fn from_another_start(#[case] both: Bend, #[case] change: Bend, #[case] expected: &[&str]) {
    assert_eq!(offline(PATCHED, both, change), expected);
}

#[test]
fn respelling_a_class_and_its_cluster_is_no_change() {
    let v1beta1 = |objects: &mut Backup| {
        let text = json!(objects.objects)
            .to_string()
            .replace("v1beta2", "v1beta1")
            .replace("templateRef", "ref");
        objects.objects = serde_json::from_str(&text).unwrap();
        objects
            .set("Cluster", "spec/topology/classRef", Value::Null)
            .set("Cluster", "spec/topology/class", "standard");
        for worker in
            objects.find("ClusterClass", "standard")["spec"]["workers"]["machineDeployments"]
                .as_array_mut()
                .unwrap()
        {
            *worker = json!({
                "class": worker["class"],
                "template": {
                    "bootstrap": worker["bootstrap"],
                    "infrastructure": worker["infrastructure"],
                },
            });
        }
    };
    assert_eq!(
        offline(PATCHED, v1beta1, |objects| *objects =
            super::manifests(PATCHED)),
        [""; 0]
    );
    assert_eq!(
        offline(PATCHED, v1beta1, |objects: &mut Backup| {
            objects.variable("size", "large");
        }),
        [ROTATED]
    );
}

#[test]
fn no_field_of_the_wrong_type_makes_it_panic_or_see_a_change_where_there_is_none() {
    let junk = [
        json!(null),
        json!(-1),
        json!(u64::MAX),
        json!("a"),
        json!([[]]),
        json!([1]),
        json!({}),
        json!({"a": 1}),
        json!(true),
    ];
    for seed in 0..400 {
        let spoil = |objects: &mut Backup| {
            let mut random = Rng::with_seed(seed);
            let last = objects.objects.len() - 1;
            let mut field = &mut objects.objects[last - random.usize(..3)]["spec"];
            while random.u8(..6) > 0
                && (field.as_array().is_some_and(|items| !items.is_empty())
                    || field.as_object().is_some_and(|members| !members.is_empty()))
            {
                let children: Vec<&mut Value> = match field {
                    Value::Array(items) => items.iter_mut().collect(),
                    other => other.as_object_mut().unwrap().values_mut().collect(),
                };
                field = random.choice(children).unwrap();
            }
            *field = random.choice(&junk).unwrap().clone();
        };
        offline(PATCHED, |_| {}, spoil);
        let unchanged = offline(PATCHED, spoil, |_| {});
        let is_about_the_class = |line: &String| line.starts_with("class-patch");
        assert!(
            unchanged.iter().all(is_about_the_class),
            "{seed}: {unchanged:?}"
        );
    }
}
