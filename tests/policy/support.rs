//! Builds requests, and reads the policy's answers.

use kubewarden_policy_sdk::response::ValidationResponse;
use serde::Deserialize;
use serde_json::{Value, json};

pub const CORE: &str = "cluster.x-k8s.io/v1beta1";
pub const INFRA: &str = "infrastructure.cluster.x-k8s.io/v1beta1";
pub const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta1";
pub const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io/v1beta1";
pub const CAPI: &str = "system:serviceaccount:capi-system:capi-manager";
pub const VELERO: &str = "system:serviceaccount:velero:velero";

pub fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": "a", "namespace": "prod"},
        "spec": spec,
    })
}

pub fn labelled(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["labels"][key] = json!(value);
    object
}

pub fn annotated(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = json!(value);
    object
}

pub fn protected(object: Value) -> Value {
    labelled(object, "capi-guard/protect", "true")
}

/// The object with a value at a dotted path, in which a number is a place in a list.
pub fn with(mut object: Value, path: &str, value: Value) -> Value {
    *path
        .split('.')
        .fold(&mut object, |parent, key| match key.parse::<usize>() {
            Ok(index) => &mut parent[index],
            Err(_) => &mut parent[key],
        }) = value;
    object
}

/// The object without the field at a JSON pointer.
pub fn without(mut object: Value, pointer: &str) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    if let Some(Value::Object(members)) = object.pointer_mut(parent) {
        members.remove(&key.replace("~1", "/"));
    }
    object
}

/// An admission request, for a test to build.
pub struct Request(pub Value);

pub fn create(object: &Value) -> Request {
    Request(json!({
        "request": {"operation": "CREATE", "object": object, "userInfo": {"username": "alice"}},
        "settings": {},
    }))
}

pub fn update(old: &Value, object: &Value) -> Request {
    let mut request = create(object);
    request.0["request"]["operation"] = json!("UPDATE");
    request.0["request"]["oldObject"] = old.clone();
    request
}

/// A write to the `scale` of the object `a`. A Scale leaves out a size of zero.
pub fn scale(group: &str, resource: &str, from: u32, to: u32) -> Request {
    let sized = |size: u32| {
        object(
            "autoscaling/v1",
            "Scale",
            json!({"replicas": (size > 0).then_some(size)}),
        )
    };
    let mut request = update(&sized(from), &sized(to));
    request.0["request"]["subResource"] = json!("scale");
    request.0["request"]["resource"] =
        json!({"group": group, "version": "v1beta2", "resource": resource});
    request
}

pub fn owned_by(mut object: Value, kind: &str, name: &str, uid: &str) -> Value {
    object["metadata"]["ownerReferences"] =
        json!([{"apiVersion": CORE, "kind": kind, "name": name, "uid": uid}]);
    object
}

pub fn delete(old: &Value) -> Request {
    Request(json!({
        "request": {"operation": "DELETE", "name": "a", "oldObject": old, "userInfo": {}},
        "settings": {},
    }))
}

impl Request {
    pub fn settings(mut self, settings: Value) -> Self {
        self.0["settings"] = settings;
        self
    }

    pub fn by(mut self, user: &str) -> Self {
        self.0["request"]["userInfo"]["username"] = json!(user);
        self
    }

    pub fn by_velero(mut self) -> Self {
        self.0["request"]["userInfo"]["username"] = json!(VELERO);
        self.0["settings"]["restore"]["users"] = json!([VELERO]);
        self
    }

    pub fn send(&self) -> Verdict {
        send(self.0.to_string().as_bytes())
    }

    /// The object as it would be stored.
    pub fn stored(&self) -> Value {
        let verdict = self.send();
        assert!(verdict.accepted, "{verdict:?}");
        verdict
            .mutated_object
            .unwrap_or_else(|| self.0["request"]["object"].clone())
    }
}

pub fn send(payload: &[u8]) -> Verdict {
    read_answer(&capi_guard::validate(payload))
}

/// Every answer must also mean the same to the SDK's type, which policy-server reads it with.
pub fn read_answer(answer: &[u8]) -> Verdict {
    let verdict: Verdict = serde_json::from_slice(answer).unwrap();
    let response: ValidationResponse = serde_json::from_slice(answer).unwrap();
    let as_the_host_reads_it = Verdict {
        accepted: response.accepted,
        message: response.message.unwrap_or_default(),
        code: response.code.unwrap_or_default(),
        mutated_object: response.mutated_object,
        warnings: response.warnings.unwrap_or_default(),
    };
    assert_eq!(verdict, as_the_host_reads_it);
    verdict
}

/// The policy's answer.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Verdict {
    pub accepted: bool,
    pub message: String,
    pub code: u16,
    pub mutated_object: Option<Value>,
    pub warnings: Vec<String>,
}

impl Verdict {
    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(
            *self,
            Verdict {
                accepted: true,
                ..Verdict::default()
            }
        );
    }

    #[track_caller]
    pub fn assert_denied(&self, path: &str, reason: &str) {
        assert_eq!(
            (self.accepted, self.code, &self.mutated_object),
            (false, 400, &None),
            "{self:?}"
        );
        assert!(
            self.message.starts_with(&format!("{path}: ")) && self.message.contains(reason),
            "{}",
            self.message
        );
    }

    /// Accepted with exactly one warning.
    #[track_caller]
    pub fn assert_warned(&self, start: &str, reason: &str) {
        assert!(self.accepted, "{self:?}");
        let [warning] = &self.warnings[..] else {
            panic!("expected one warning: {self:?}")
        };
        assert!(
            warning.starts_with(start) && warning.contains(reason) && warning.len() <= 256,
            "{warning}"
        );
    }
}
