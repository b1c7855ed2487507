//! `make dist`, and then what a user does with nothing but the registry and the release's files.

mod installing;
mod pull_requests;
mod web;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use capi_guard_e2e::daemon::Daemon;
use capi_guard_e2e::project::{output_of, path, scratch};
use capi_guard_e2e::registry;

use web::Server;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MANUAL: &str = "https://manual.example/docs";

struct Release {
    /// The registry's host, and the path in it.
    registry: String,
    files: PathBuf,
    downloads: Server,
    archive: String,
    _registry: Daemon,
}

static RELEASE: LazyLock<Release> = LazyLock::new(|| {
    let folder = scratch("release").unwrap();
    let (daemon, address) = registry::start(&folder).unwrap();
    let files = folder.join("dist");
    let downloads = Server::of_files(files.clone());
    let registry = format!("{address}/team");
    let checkout = || {
        output_of(
            Command::new("cat")
                .arg(path("policies/module/kustomization.yaml"))
                .arg(path("chart/values.yaml")),
        )
        .unwrap()
    };
    let before = checkout();
    let mut make = Command::new("make");
    make.args(["--assume-old=annotated-policy.wasm", "dist"])
        .current_dir(path(""));
    make.env("REGISTRY", &registry)
        .env("DIST", &files)
        .env("TAG", format!("v{VERSION}"));
    output_of(
        make.env("DOWNLOAD_URL", &downloads.url)
            .env("MANUAL_URL", MANUAL),
    )
    .unwrap();
    assert_eq!(checkout(), before);
    let platform = output_of(&mut Command::new(path("scripts/platform.sh"))).unwrap();
    Release {
        registry,
        files,
        downloads,
        archive: format!("capi-guard-{}.tar.gz", platform.trim()),
        _registry: daemon,
    }
});
