//! Flux's Kustomization.

use serde_json::{Value, json};

use super::fields::{
    about, all_but, data_of, filter_of, items, of_a_source, only, optional, text, texts,
};
use crate::graph::Key;
use crate::repository::holder::{Holder, Mark, Pruning, When};
use crate::repository::job::{Content, Finish, Job};
use crate::repository::lookup::{Lookup, Rooted, folder_in, is_named_like};
use crate::repository::obstacle::Obstacle;
use crate::repository::substitution::Variables;

/// These are written into the path's kustomization.
const OVERLAY: &[&str] = &[
    "components",
    "images",
    "namePrefix",
    "nameSuffix",
    "patches",
];
const FOLLOWED: &[&str] = &[
    "commonMetadata",
    "deletionPolicy",
    "ignoreMissingComponents",
    "patchesJson6902",
    "patchesStrategicMerge",
    "path",
    "postBuild",
    "prune",
    "sourceRef",
    "targetNamespace",
];
/// These decide when and by whom the objects are applied, and not what they are.
const HARMLESS: &[&str] = &[
    "decryption",
    "dependsOn",
    "healthCheckExprs",
    "healthChecks",
    "interval",
    "retryInterval",
    "serviceAccountName",
    "suspend",
    "timeout",
    "validation",
    "wait",
];
const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
const EXEMPTIONS: &[Mark] = &[
    Mark::Annotation(PRUNE, "disabled"),
    Mark::Label(PRUNE, "disabled"),
];

pub fn jobs(object: &Value, key: &Key, lookup: &mut Lookup<'_>) -> Vec<Job> {
    let namespace = &key.namespace;
    let spec = &object["spec"];
    let reference = &spec["sourceRef"];
    let source = lookup.referred_to(reference, namespace);
    // `flux bootstrap` gives this name to the repository that it is run on.
    let found = folder_in(lookup.tree, text(&spec["path"]), |root| {
        reference["name"] == "flux-system" || is_named_like(text(&source["spec"]["url"]), root)
    });
    let filter = found.as_ref().map(|it| filter_of(&source, &it.root));
    let content = match found {
        Some(Rooted { folder, .. }) => {
            let mut overlay = overlay(spec);
            if let Some(Value::Array(components)) = overlay.get_mut("components")
                && spec["ignoreMissingComponents"] == true
            {
                components.retain(|path| lookup.tree.is_folder(&folder.join(text(path))));
            }
            Content::Kustomized { folder, overlay }
        }
        None => Content::Unknown(Obstacle::Elsewhere, None),
    };
    vec![Job {
        finish: Finish {
            variables: variables(&spec["postBuild"], namespace, lookup),
            namespace: None,
            labels: texts(&spec["commonMetadata"]["labels"]),
            annotations: texts(&spec["commonMetadata"]["annotations"]),
        },
        holder: Some(holder(key, spec)),
        source: filter,
        unfollowed: json!([
            all_but(spec, &[OVERLAY, FOLLOWED, HARMLESS]),
            reference["name"],
            of_a_source(&source),
        ]),
        about: about(object, HARMLESS),
        ..Job::new(content)
    }]
}

fn holder(key: &Key, spec: &Value) -> Holder {
    let prunes = spec["prune"] == true;
    let takes_all_along = match text(&spec["deletionPolicy"]) {
        "" | "MirrorPrune" => prunes,
        policy => policy != "Orphan",
    };
    let pruning = |is_on: bool| Pruning {
        when: if is_on { When::Always } else { When::Never },
        exemptions: EXEMPTIONS,
    };
    Holder {
        key: key.clone(),
        name: String::new(),
        chart: None,
        on_leaving: pruning(prunes),
        on_ending: pruning(takes_all_along),
        forces: spec["force"] == true,
    }
}

fn overlay(spec: &Value) -> Value {
    let mut overlay = with_patches_as_text(spec, OVERLAY);
    overlay["namespace"] = json!(optional(&spec["targetNamespace"]));
    overlay
}

/// Flux's two older fields have their patches as objects, and kustomize's as text.
pub fn with_patches_as_text(spec: &Value, other_keys: &[&str]) -> Value {
    let mut fields = only(spec, other_keys);
    let merges: Vec<String> = items(&spec["patchesStrategicMerge"])
        .map(Value::to_string)
        .collect();
    if !merges.is_empty() {
        fields["patchesStrategicMerge"] = json!(merges);
    }
    let operations: Vec<Value> = items(&spec["patchesJson6902"])
        .map(|entry| json!({"target": entry["target"], "patch": entry["patch"].to_string()}))
        .collect();
    if !operations.is_empty() {
        fields["patchesJson6902"] = json!(operations);
    }
    fields
}

fn variables(post_build: &Value, namespace: &str, lookup: &mut Lookup<'_>) -> Option<Variables> {
    post_build.as_object()?;
    let mut variables = Variables::default();
    for reference in items(&post_build["substituteFrom"]) {
        let [kind, name] = ["kind", "name"].map(|key| text(&reference[key]));
        let source = lookup.object(kind, namespace, name);
        if source.is_null() {
            variables.missing_sources.push(format!("{kind} {name}"));
        }
        variables.values.append(&mut data_of(&source));
    }
    variables
        .values
        .append(&mut texts(&post_build["substitute"]));
    for value in variables.values.values_mut() {
        value.retain(|character| character != '\n');
    }
    Some(variables)
}
