//! A running cluster, and a second management cluster to bring it to.

use std::path::PathBuf;
use std::sync::OnceLock;

use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::project::{path, read_objects, scratch};
use capi_guard_e2e::request::text;

use crate::restored::Backup;
use crate::*;

const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// The cluster `shop` under the policy, and the same namespace where there is no policy.
pub struct Transfer {
    pub source: Backup<'static>,
    /// Its Namespace is not there yet.
    pub target: Terminal<'static>,
    pub folder: PathBuf,
}

impl Transfer {
    pub fn new(namespace: &str) -> Option<Self> {
        static TARGET: OnceLock<Cluster> = OnceLock::new();
        let source = Backup::take(terminal(namespace)?);
        let target = Terminal {
            cluster: TARGET.get_or_init(|| bare_cluster("target").unwrap()),
            namespace: namespace.to_owned(),
        };
        let folder = scratch(&format!("transfer-{namespace}")).unwrap();
        Some(Transfer {
            source,
            target,
            folder,
        })
    }

    pub fn running(namespace: &str) -> Option<Self> {
        let transfer = Transfer::new(namespace)?;
        transfer.start();
        Some(transfer)
    }

    pub fn start(&self) {
        self.source.create_as(ADMIN);
    }

    /// A file of this test's, as the CLI takes it.
    pub fn file(&self, name: &str) -> String {
        let file = self.folder.join(name);
        file.strip_prefix(path("")).unwrap().display().to_string()
    }

    /// Exports in clear, and returns the file.
    #[track_caller]
    pub fn export(&self, clusters: &str) -> String {
        let file = self.file("export");
        let arguments = format!("export {clusters} --to {file} --plaintext");
        self.source.cli(&arguments).assert(0, &["would restore"]);
        file
    }

    pub fn in_target(&self, arguments: &str) -> Printed {
        self.target.cli(arguments).unwrap()
    }

    /// The source's objects, as far as the target has them.
    pub fn copies(&self) -> Vec<Value> {
        let objects = self.source.objects.iter();
        let api = &self.target.cluster.api;
        objects.filter_map(|object| api.get(object).ok()).collect()
    }

    pub fn copy_of(&self, kind: &str, name: &str) -> Value {
        let is_it = |copy: &Value| copy["kind"] == kind && copy["metadata"]["name"] == name;
        self.copies().into_iter().find(is_it).unwrap()
    }
}

#[track_caller]
pub fn assert_same_content(copies: &[Value], originals: &[Value]) {
    for (copy, original) in copies.iter().zip(originals) {
        for field in [
            "/spec",
            "/data",
            "/metadata/labels",
            "/metadata/annotations",
        ] {
            assert_eq!(copy.pointer(field), original.pointer(field), "{field}");
        }
    }
}

/// Binds some of the shipped roles to a user of the namespace's name, and returns the flag for it.
pub fn with_roles(terminal: &Terminal<'_>, names: &[&str], proof: &str) -> String {
    let (api, user) = (&terminal.cluster.api, &terminal.namespace);
    let mut roles = read_objects(&path("policies/rbac.yaml")).unwrap();
    roles.retain(|role| names.contains(&text(role, "/metadata/name")));
    assert_eq!(roles.len(), names.len());
    for mut role in roles {
        let name = format!("{user}-{}", text(&role, "/metadata/name"));
        role["metadata"]["name"] = json!(name);
        let mut binding = named(RBAC, "ClusterRoleBinding", "", &name);
        binding["roleRef"] =
            json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name});
        binding["subjects"] = json!([{"kind": "User", "name": user}]);
        api.create(&role).unwrap();
        api.create(&binding).unwrap();
    }
    let question = format!("auth can-i {proof} --as {user}");
    wait_until("the roles", || {
        Ok(terminal.kubectl(&question)?.code == Some(0))
    })
    .unwrap();
    format!("--as {user}")
}
