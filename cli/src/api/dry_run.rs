//! Applies manifests as dry runs, to learn what the API server would store.

use anyhow::{Context, Result};
use capi_guard::internal::policy::rules::rollout;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::api::{GetParams, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use super::client::{path_segment, status_of};
use super::management::{Management, read, read_value};
use super::messages;
use crate::forecast::applying::Applier;
use crate::forecast::effect::{DENIED, NOT_TRIED, Note, POLICY, REFUSED};
use crate::graph::installation::Objector;
use crate::graph::{Key, Resource};

/// What applying one manifest would do to its object. Both sides are in the manifest's API version.
pub struct Tried {
    pub before: Option<Resource>,
    pub after: Resource,
    pub notes: Vec<Note>,
}

impl Management {
    /// Where a manifest would land.
    pub fn key_of(&self, manifest: &Key) -> Key {
        let namespace = match self.served.get(manifest.kind()) {
            Some(served) if !served.is_namespaced => "",
            _ if manifest.namespace.is_empty() => &self.namespace,
            _ => &manifest.namespace,
        };
        Key::new(manifest.kind(), namespace, &manifest.name)
    }

    /// Whatever the API server refuses is worked out here instead, without its defaults.
    pub async fn try_applying(&self, manifest: &Resource, manager: Option<&str>) -> Result<Tried> {
        let key = self.key_of(&manifest.key);
        let note = |check, text: String| Note {
            check,
            object: key.clone(),
            text,
        };
        let mut wanted = manifest.whole();
        json_patch::merge(
            &mut wanted,
            &json!({"status": null, "metadata": {
                "namespace": Some(&key.namespace).filter(|namespace| !namespace.is_empty()),
                "resourceVersion": null, "uid": null, "managedFields": null, "creationTimestamp": null,
            }}),
        );
        let Some(served) = self
            .served
            .get(key.kind())
            .map(|served| served.in_version(&manifest.api_version()))
        else {
            let notes = vec![note(
                REFUSED,
                "this cluster does not serve its kind".to_owned(),
            )];
            return Ok(Tried {
                before: None,
                after: Resource::from_value(wanted)?,
                notes,
            });
        };
        let requests = served.requests(&key.namespace);
        let name = path_segment(&key.name);
        let stored = match self
            .client
            .send(requests.get(&name, &GetParams::default())?)
            .await
        {
            Err(error) if matches!(status_of(&error), Some(403 | 404)) => None,
            answer => Some(answer.with_context(|| format!("cannot read {key}"))?),
        };
        let mut live: Value = stored
            .as_deref()
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        let applier = Applier::detect(&live, manager);
        let patch = applier.merge_patch(&wanted);
        let dry_run = PatchParams {
            dry_run: true,
            ..PatchParams::default()
        };
        let request = match (&applier.server_side_manager, &stored) {
            (Some(manager), _) => requests.patch(
                &name,
                &PatchParams::apply(manager).force().dry_run(),
                &Patch::Apply(&wanted),
            )?,
            (None, Some(_)) => requests.patch(&name, &dry_run, &Patch::Merge(&patch))?,
            (None, None) => requests.create(
                &PostParams {
                    dry_run: true,
                    field_manager: None,
                },
                wanted.to_string().into(),
            )?,
        };
        let (head, body) = self
            .client
            .exchange(request)
            .await
            .with_context(|| format!("cannot try {key}"))?;
        // The policy's `rollout` says less than the plan does.
        let warnings = messages::policys_warnings(&head.headers)
            .into_iter()
            .filter(|warning| warning.rule != rollout::RULE.id);
        let mut notes: Vec<Note> = warnings.map(|warning| note(POLICY, warning.text)).collect();
        let before = stored
            .as_deref()
            .map(|text| read(text, &served))
            .transpose()?;
        if head.status.is_success() {
            let after = read(&String::from_utf8(body)?, &served)?;
            return Ok(Tried {
                before,
                after: with_what_is_filled_in(after, applier.filled_in(&wanted, &live))?,
                notes,
            });
        }
        let (check, text) = refusal(
            head.status.as_u16(),
            serde_json::from_slice(&body).unwrap_or_default(),
        );
        notes.push(note(check, text));
        let filled_in = applier.filled_in(&wanted, &live);
        json_patch::merge(&mut live, &patch);
        Ok(Tried {
            before,
            after: with_what_is_filled_in(read_value(live)?, filled_in)?,
            notes,
        })
    }
}

/// A controller writes these fields again once an apply has emptied them.
fn with_what_is_filled_in(applied: Resource, filled_in: Value) -> Result<Resource> {
    if filled_in.is_null() {
        return Ok(applied);
    }
    let mut object = applied.whole();
    json_patch::merge(&mut object, &filled_in);
    Ok(applied.rewritten(object)?)
}

/// The check and the text of the note for a refusal. Others' messages can quote bootstrap data, so
/// only the fields that they name are passed on.
fn refusal(code: u16, status: Status) -> (&'static str, String) {
    let message = status.message.unwrap_or_default();
    if let Some(reason) = messages::policys_denial(&message) {
        return (DENIED, format!("the policy would deny this: {reason}"));
    }
    let causes = status
        .details
        .and_then(|details| details.causes)
        .unwrap_or_default();
    let fields: Vec<String> = causes
        .into_iter()
        .filter_map(|cause| cause.field)
        .filter(|field| field.starts_with("spec"))
        .collect();
    match code {
        403 if messages::objector(code, &message) == Objector::Authorization => (
            NOT_TRIED,
            "you may not try this as a dry run, so defaults are missing from its plan".to_owned(),
        ),
        404 => (
            NOT_TRIED,
            "its namespace or its API version is not there, so defaults are missing from its plan"
                .to_owned(),
        ),
        _ if fields.is_empty() => (
            REFUSED,
            format!(
                "a dry run of it was refused with code {code}; kubectl apply --dry-run=server \
                 says why"
            ),
        ),
        _ => (
            REFUSED,
            format!(
                "a dry run of it was refused over {}; kubectl apply --dry-run=server says why",
                fields.join(", ")
            ),
        ),
    }
}
