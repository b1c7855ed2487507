//! What controllers change on the Machines that exist, in one spelling for both API versions.

use capi_guard::internal::kubernetes::seconds;
use capi_guard::internal::providers::drop_empty_parts;
use serde_json::{Value, json};

use crate::graph::Resource;

/// Each part comes from the first of `specs` that has it.
pub fn of_specs(metadata: &Value, specs: &[&Value]) -> Value {
    let first = |read: &dyn Fn(&Value) -> Value| specs.iter().map(|spec| read(spec)).find(|part| !part.is_null());
    let mut parts = json!({"metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]}});
    for key in ["minReadySeconds", "readinessGates", "taints"] {
        parts[key] = first(&|spec| spec[key].clone()).filter(|part| *part != 0).into();
    }
    for timeout in ["nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout"] {
        let key = format!("{timeout}Seconds");
        let read =
            |spec: &Value| spec[timeout].as_str().and_then(seconds).map_or(spec["deletion"][&key].clone(), Value::from);
        parts["deletion"][&key] = first(&read).into();
    }
    drop_empty_parts(&mut parts);
    parts
}

/// The parts, and the keys below which they stand.
pub fn of_group(group: &Resource) -> (Value, &'static [&'static str]) {
    let spec = group.value(&["spec"]);
    let keys: &[&str] =
        if group.kind().is_control_plane() { &["spec", "machineTemplate"] } else { &["spec", "template"] };
    let template = &spec[keys[1]];
    (of_specs(&template["metadata"], &[&template["spec"], template, &spec]), keys)
}
