//! `status --from` on what Velero and clusterctl really write.

use std::path::Path;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::path;
use serde_json::json;

use crate::lab::built;
use crate::site::{RESUME, Site, Style};
use crate::{LAB, VELERO_SERVER};

/// `status --from` passes a tarball and a move directory, and refuses what `resume` then refuses.
#[test]
fn verified_and_restored() {
    let site = Site::built(&LAB, Style::Plain, "verified");
    let relative = |file: &Path| file.strip_prefix(path("")).unwrap().display().to_string();
    let verify = |file: &Path| {
        site.cli(&format!(
            "status --from {} --strict --accept unknown-kind",
            relative(file)
        ))
    };
    let whole = VELERO_SERVER.back_up(&site);
    let keyless = VELERO_SERVER.back_up_with(&site, json!({"excludedResources": ["secrets"]}));
    verify(&VELERO_SERVER.tarball(&whole)).assert(0, &["would restore 1 cluster"]);
    verify(&VELERO_SERVER.tarball(&keyless)).assert(1, &["would not restore: 4 blockers"]);

    let moved = site.workload.folder.join("moved");
    std::fs::create_dir(&moved).unwrap();
    let mut clusterctl = built("clients");
    clusterctl
        .arg("save")
        .arg(LAB.cluster.folder.join("kubeconfig"))
        .arg(&moved)
        .arg(site.name());
    Printed::run(&mut clusterctl, b"").unwrap().assert(0, &[]);
    let printed = verify(&moved);
    printed.assert(0, &["would restore 1 cluster", "[unknown-kind]"]);
    assert_eq!(
        printed.stdout.matches("warning").count(),
        1,
        "{}",
        printed.stdout
    );
    site.cli(&format!("check --restore {}", relative(&moved)))
        .assert(0, &["0 denials, 0 warnings"]);

    // Each verdict is what the restore then brings.
    site.lose();
    VELERO_SERVER.restore(&keyless);
    site.assert_refused(RESUME, &["Secret verified/shop-ca: missing"]);
    site.lose();
    VELERO_SERVER.restore(&whole);
    site.assert_resumes(3);
}
