//! What a kustomization's patches, replacements and transformers would change, without applying
//! them.

use capi_guard::internal::kubernetes::group_of;
use capi_guard_manifests::read_values;
use regex::Regex;
use serde_json::Value;

use crate::graph::Key;
use crate::graph::patched::{FieldPattern, PatternStep};

/// Some fields that kustomize writes, and the objects in which it does so.
pub struct Patch {
    pub target: Target,
    pub fields: Vec<FieldPattern>,
}

/// The objects that a patch is for. What is unset matches any. Selectors of labels and annotations
/// are taken to match, since a kustomization can add those.
#[derive(Clone, Default)]
pub struct Target {
    group: Option<Regex>,
    kind: Option<Regex>,
    name: Option<Regex>,
}

/// Reads the documents of a file that an entry names. `None` if there is no such file.
pub type ReadFile<'a> = &'a mut dyn FnMut(&Value) -> Option<Vec<Value>>;

impl Target {
    /// A `target` or a `select`, whose parts are regular expressions.
    fn from_selector(selector: &Value) -> Self {
        let pattern =
            |key: &str| whole_match(selector[key].as_str().filter(|text| !text.is_empty())?);
        Target {
            group: pattern("group"),
            kind: pattern("kind"),
            name: pattern("name"),
        }
    }

    /// The object that a strategic merge patch names.
    fn from_patch(patch: &Value) -> Self {
        let exactly = |text: Option<&str>| whole_match(&regex::escape(text?));
        Target {
            group: exactly(patch["apiVersion"].as_str().map(group_of)),
            kind: exactly(patch["kind"].as_str()),
            name: exactly(patch["metadata"]["name"].as_str()),
        }
    }

    /// `names` are all that the object has had so far, since a patch may use any of them.
    pub fn matches(&self, key: &Key, names: &[&str]) -> bool {
        let allows = |pattern: &Option<Regex>, text: &str| {
            pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(text))
        };
        allows(&self.group, &key.group)
            && allows(&self.kind, &key.kind)
            && names.iter().any(|name| allows(&self.name, name))
    }
}

fn whole_match(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("^(?:{pattern})$")).ok()
}

/// Every patch that one kustomization applies.
pub fn in_kustomization(kustomization: &Value, read_file: ReadFile<'_>) -> Vec<Patch> {
    let mut patches = Vec::new();
    for entry in items(&kustomization["patches"]).chain(items(&kustomization["patchesJson6902"])) {
        patches.extend(from_entry(entry, read_file));
    }
    for entry in items(&kustomization["patchesStrategicMerge"]) {
        patches.extend(
            file_or_inline(entry, read_file)
                .iter()
                .map(|patch| from_document(patch, None, false)),
        );
    }
    patches.extend(from_replacements(&kustomization["replacements"], read_file));
    for entry in items(&kustomization["transformers"]) {
        for transformer in file_or_inline(entry, read_file) {
            patches.extend(from_transformer(&transformer, read_file));
        }
    }
    patches
}

/// An entry with a `patch` or a `path`, and perhaps a `target`.
fn from_entry(entry: &Value, read_file: ReadFile<'_>) -> Vec<Patch> {
    let documents = read_file(&entry["path"]).unwrap_or_else(|| inline(&entry["patch"]));
    let target = entry
        .get("target")
        .filter(|target| target.is_object())
        .map(Target::from_selector);
    let may_rename = entry["options"]["allowNameChange"] == true;
    documents
        .iter()
        .map(|patch| from_document(patch, target.clone(), may_rename))
        .collect()
}

/// One operation of a JSON patch, or one strategic merge patch.
fn from_document(patch: &Value, target: Option<Target>, may_rename: bool) -> Patch {
    if let (Some(op), Some(pointer)) = (patch["op"].as_str(), patch["path"].as_str()) {
        let written = if op == "test" { None } else { Some(pointer) };
        let moved_from = if op == "move" {
            patch["from"].as_str()
        } else {
            None
        };
        let fields = written
            .into_iter()
            .chain(moved_from)
            .map(from_pointer)
            .collect();
        return Patch {
            target: target.unwrap_or_default(),
            fields,
        };
    }
    let mut fields = Vec::new();
    if patch.is_object() {
        add_written_fields(patch, &mut Vec::new(), &mut fields);
    }
    // These say which object is meant, and change nothing.
    let identifies = |field: &FieldPattern| {
        field.is(&["apiVersion"])
            || field.is(&["kind"])
            || field.is(&["metadata", "namespace"])
            || (field.is(&["metadata", "name"]) && !may_rename)
    };
    fields.retain(|field| !identifies(field));
    Patch {
        target: target.unwrap_or_else(|| Target::from_patch(patch)),
        fields,
    }
}

/// kustomize knows no merge key of a custom resource, so a list counts as one field.
fn add_written_fields(part: &Value, path: &mut Vec<PatternStep>, fields: &mut Vec<FieldPattern>) {
    // `$patch` replaces or deletes the whole mapping.
    let Some(members) = part
        .as_object()
        .filter(|members| !members.contains_key("$patch"))
    else {
        fields.push(FieldPattern(path.clone()));
        return;
    };
    for (key, member) in members {
        path.push(PatternStep::Key(key.clone()));
        add_written_fields(member, path, fields);
        path.pop();
    }
}

fn from_replacements(entries: &Value, read_file: ReadFile<'_>) -> Vec<Patch> {
    let mut patches = Vec::new();
    for entry in items(entries) {
        let replacements = read_file(&entry["path"]).unwrap_or_else(|| vec![entry.clone()]);
        for target in replacements
            .iter()
            .flat_map(|replacement| items(&replacement["targets"]))
        {
            let mut fields: Vec<FieldPattern> = items(&target["fieldPaths"])
                .filter_map(Value::as_str)
                .map(from_dotted_path)
                .collect();
            if fields.is_empty() {
                fields.push(from_dotted_path("metadata.name"));
            }
            patches.push(Patch {
                target: Target::from_selector(&target["select"]),
                fields,
            });
        }
    }
    patches
}

/// The built-in transformers that patch have the fields of a kustomization's entries. Others name
/// their fields in `fieldSpecs`.
fn from_transformer(transformer: &Value, read_file: ReadFile<'_>) -> Vec<Patch> {
    let mut patches = from_entry(transformer, read_file);
    patches.extend(from_replacements(&transformer["replacements"], read_file));
    for spec in items(&transformer["fieldSpecs"]) {
        if let Some(path) = spec["path"].as_str() {
            let fields = vec![from_pointer(&format!("/{}", path.replace("[]", "/-")))];
            patches.push(Patch {
                target: Target::from_selector(spec),
                fields,
            });
        }
    }
    patches
}

fn from_pointer(pointer: &str) -> FieldPattern {
    FieldPattern(
        pointer
            .split('/')
            .skip(1)
            .map(|step| step_from(&step.replace("~1", "/").replace("~0", "~")))
            .collect(),
    )
}

/// A path such as `spec.files.[path=/etc/a.conf].content`. Dots within brackets do not split it.
fn from_dotted_path(path: &str) -> FieldPattern {
    let mut is_in_brackets = false;
    let steps = path.split(|character: char| {
        is_in_brackets = character == '[' || (is_in_brackets && character != ']');
        character == '.' && !is_in_brackets
    });
    let step = |text: &str| match text
        .strip_prefix('[')
        .and_then(|text| text.strip_suffix(']'))
    {
        Some(filter) if filter.contains('=') => PatternStep::AnyItem,
        Some(key) => PatternStep::Key(key.to_owned()),
        None => step_from(text),
    };
    FieldPattern(steps.map(step).collect())
}

/// Adding or removing one item of a list moves the others, so an index stands for any item.
fn step_from(text: &str) -> PatternStep {
    if text == "-" || text == "*" || text.parse::<usize>().is_ok() {
        return PatternStep::AnyItem;
    }
    PatternStep::Key(text.to_owned())
}

fn file_or_inline(entry: &Value, read_file: ReadFile<'_>) -> Vec<Value> {
    read_file(entry).unwrap_or_else(|| inline(entry))
}

/// The reader gives the items of a list as documents of their own.
fn inline(text: &Value) -> Vec<Value> {
    text.as_str()
        .and_then(|text| read_values(text.as_bytes()).ok())
        .unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
