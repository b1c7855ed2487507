//! Asks the host what protects an object. The rules get the answer as one more input.

use std::borrow::Cow;

use kubewarden_policy_sdk::host_capabilities::kubernetes::GetResourceRequest;
use serde_json::Value;

use super::parts::is_needed;
use super::protection::{Cover, is_exempt, is_protected};
use super::review::{Review, Scaled, Verb};
use crate::contract::cluster::control_plane_kind;
use crate::contract::group::MachineGroup;
use crate::contract::kinds::CLUSTER;
use crate::contract::served::{CLUSTERS, Served};
use crate::kubernetes::{Json, Object, SECRET, View, is_object_name};
use crate::text::{escaped, shortened};

/// Kubewarden's `get_resource`. An error is the host's text.
pub type GetResource<'a> = &'a dyn Fn(&GetResourceRequest) -> Result<Value, String>;

/// All that is read of a Cluster, or of the group behind a Scale.
const FIELDS: [&str; 6] = [
    "metadata.annotations",
    "metadata.deletionTimestamp",
    "metadata.labels",
    "metadata.ownerReferences",
    "spec.clusterName",
    "spec.controlPlaneRef",
];

/// The host's words for an API version that it does not find. A failed discovery has the first too.
const NOT_SERVED: [&str; 2] = ["error finding resource ", "Cannot find resource "];
const ERROR_BYTES: usize = 400;

/// The host, for the objects of one namespace.
struct Neighbours<'a> {
    get_resource: GetResource<'a>,
    namespace: Cow<'a, str>,
    protects_all: bool,
}

pub(super) fn find_cover(review: &Review<'_>, get_resource: GetResource<'_>) -> Cover {
    // A write must not free itself by naming another Cluster.
    let stored = review.old.unwrap_or(review.object);
    let neighbours = Neighbours {
        get_resource,
        namespace: stored.namespace().unwrap_or_default(),
        protects_all: review.settings.protect.all,
    };
    let found = match review.verb {
        Verb::Scale(Scaled::Known(served)) => neighbours.cover_of_scale(stored, served),
        _ => neighbours.cover_by_cluster(stored),
    };
    found.unwrap_or_else(|error| Cover::Unknown(shortened(&escaped(&error), ERROR_BYTES)))
}

impl Neighbours<'_> {
    fn cover_of_scale(&self, scale: &Object<'_>, served: Served) -> Result<Cover, String> {
        let Some(found) = self.get(served, &scale.name().unwrap_or_default())? else {
            return Ok(Cover::None);
        };
        let group = as_object(served, &found);
        let is_left_to_the_cloud = MachineGroup::from_object(&group)
            .scaling
            .is_left_to_the_cloud;
        if is_exempt(&group) || is_left_to_the_cloud {
            Ok(Cover::None)
        } else if is_protected(&group, self.protects_all) {
            Ok(Cover::Own)
        } else {
            self.cover_by_cluster(&group)
        }
    }

    fn cover_by_cluster(&self, part: &Object<'_>) -> Result<Cover, String> {
        let name = part.cluster_name().map(String::from);
        let Some(name) = name.or_else(|| part.owner_name(CLUSTER)) else {
            return Ok(Cover::None);
        };
        let Some(found) = self.get(CLUSTERS, &name)? else {
            return Ok(Cover::None);
        };
        let cluster = as_object(CLUSTERS, &found);
        let is_dispensable =
            part.kind() == SECRET && !is_needed(part, control_plane_kind(&cluster).as_deref());
        if is_protected(&cluster, self.protects_all) && !cluster.is_terminating() && !is_dispensable
        {
            Ok(Cover::Cluster(name))
        } else {
            Ok(Cover::None)
        }
    }

    /// `None` if there is no such object. Only the wording of the host's error tells that from a
    /// failure.
    fn get(&self, served: Served, name: &str) -> Result<Option<Value>, String> {
        // The host puts the name into a URL as it is.
        if !is_object_name(name) {
            return Ok(None);
        }
        let kind = served.kind.kind;
        let mut failure = String::new();
        for api_version in served.api_versions() {
            let not_found = format!("Cannot find {api_version}/{kind} named '{name}'");
            let request = GetResourceRequest {
                api_version,
                kind: kind.to_owned(),
                name: name.to_owned(),
                namespace: Some(self.namespace.to_string()),
                // With the cache, a Cluster would stay unprotected for 5 s after it is labelled.
                disable_cache: true,
                field_masks: Some(FIELDS.map(str::to_owned).into()),
            };
            failure = match (self.get_resource)(&request) {
                Ok(object) => return Ok(Some(object)),
                Err(error) if error.contains(&not_found) => return Ok(None),
                Err(error) => error,
            };
            if !NOT_SERVED.iter().any(|words| failure.contains(words)) {
                break;
            }
        }
        Err(failure)
    }
}

/// The field masks leave out the kind.
fn as_object(served: Served, found: &Value) -> Object<'_> {
    let json = View::from_value(found).opened().unwrap_or(Json::NULL);
    Object::of_kind(served.kind, json)
}
