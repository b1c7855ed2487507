//! `status --from` on what Velero and clusterctl really write, and the manual's restore from start
//! to end.

use std::path::Path;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::path;
use capi_guard_e2e::transcript::Transcript;
use serde_json::json;

use crate::lab::built;
use crate::site::{RESUME, Site, Style};
use crate::{LAB, VELERO_SERVER};

/// `status --from` passes a tarball and a move directory, and refuses what `resume` then refuses.
#[test]
fn verified_and_restored() {
    let site = Site::built(&LAB, Style::Plain, "verified");
    let relative = |file: &Path| file.strip_prefix(path("")).unwrap().display().to_string();
    let show = |name: &str, arguments: &str, code, file: &str| {
        let mut transcript = Transcript::default();
        let printed = site.cli(arguments);
        transcript.add(
            &format!("kubectl capi-guard {arguments} -n prod"),
            printed.assert(code, &[]).whole(),
        );
        transcript
            .rename(file, "nightly-data.tar.gz")
            .rename("verified", "prod")
            .compare(name)
            .unwrap();
    };
    let whole = VELERO_SERVER.back_up(&site);
    let keyless = VELERO_SERVER.back_up_with(&site, json!({"excludedResources": ["secrets"]}));
    let [whole_file, keyless_file] =
        [&whole, &keyless].map(|backup| relative(&VELERO_SERVER.tarball(backup)));
    show(
        "verify",
        &format!("status --from {whole_file} --strict"),
        0,
        &whole_file,
    );
    show(
        "verify-refused",
        &format!("status --from {keyless_file} --strict"),
        1,
        &keyless_file,
    );

    let moved = site.workload.folder.join("moved");
    std::fs::create_dir(&moved).unwrap();
    let mut clusterctl = built("clients");
    clusterctl
        .arg("save")
        .arg(LAB.cluster.folder.join("kubeconfig"))
        .arg(&moved)
        .arg(site.name());
    Printed::run(&mut clusterctl, b"").unwrap().assert(0, &[]);
    let printed = site.cli(&format!("status --from {} --strict", relative(&moved)));
    assert!(
        !printed
            .assert(0, &["would restore 1 cluster"])
            .stdout
            .contains("warning"),
        "{}",
        printed.stdout
    );
    site.cli(&format!("check --restore {}", relative(&moved)))
        .assert(0, &["0 denials, 0 warnings"]);

    // Each verdict is what the restore then brings.
    let servers = site.servers();
    site.lose();
    VELERO_SERVER.restore(&keyless);
    site.assert_refused(RESUME, &["Secret verified/shop-ca: missing"]);
    site.lose();
    VELERO_SERVER.restore(&whole);
    show("restore", RESUME, 0, &whole_file);
    site.assert_untouched(3, &servers);
}
