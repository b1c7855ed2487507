//! The manual's transcripts of the policy at work.

use capi_guard_e2e::cluster::{ADMIN, crds, policies};
use capi_guard_e2e::transcript::Transcript;

use crate::restored::Backup;
use crate::*;

#[test]
fn the_manual_shows_what_guarding_prints() {
    let Some(cluster) = bare_cluster("manual") else {
        return;
    };
    crds::install(
        &cluster.api,
        &["v1"],
        &[("policies.kubewarden.io", &["ClusterAdmissionPolicy"])],
    )
    .unwrap();
    let manifests = policies::build("policies").unwrap();
    for manifest in manifests.iter() {
        cluster.api.create(manifest).unwrap();
    }
    let _installation = policies::install(&cluster, &manifests).unwrap();
    let backup = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    backup.create_as(ADMIN);
    let show = |name: &str, commands: &[(&str, i32)]| {
        let mut transcript = Transcript::default();
        for (command, code) in commands {
            let printed = match command.strip_prefix("capi-guard ") {
                Some(arguments) => backup.cli(arguments),
                None => backup.terminal.kubectl(command).unwrap(),
            };
            transcript.add(
                &format!("kubectl {command} -n prod"),
                printed.assert(*code, &[]).whole(),
            );
        }
        transcript.compare(name).unwrap();
    };
    show("doctor", &[("capi-guard doctor --strict", 1)]);
    show(
        "guard",
        &[("capi-guard protect shop", 0), ("delete cluster shop", 1)],
    );
    show("denial", &[("apply -f examples/provider-id.yaml", 1)]);
    show("unprotect", &[("capi-guard unprotect shop", 0)]);
    show(
        "discard",
        &[
            ("capi-guard hold shop", 0),
            ("capi-guard discard shop --yes", 0),
        ],
    );
}
