//! The drill: real controllers, real tools, the real module, and a count of what comes and goes.
//!
//! Each test has a workload cluster and a namespace of its own, and shares a management cluster
//! with the others.

mod accidents;
mod adoptions;
mod any_order;
mod audit;
mod aws;
mod backups;
mod drawn_edits;
mod edits;
mod estate;
mod hazards;
mod keys;
mod kills;
mod lab;
mod lookups;
mod manager;
mod neighbours;
mod plans;
mod protection;
mod prunes;
mod real_providers;
mod recoveries;
mod renderings;
mod replay;
mod rest;
mod self_managed;
mod site;
mod syncs;
mod transfers;
mod velero;
mod vsphere;

use std::sync::LazyLock;

use base64::Engine;

use lab::Lab;
use velero::Velero;

// Each starts when a test first needs it, and stops when the process ends.
static LAB: LazyLock<Lab> = LazyLock::new(|| Lab::start("drill", "policies"));
static LAB_PROTECTING_ALL: LazyLock<Lab> =
    LazyLock::new(|| Lab::start("drill-protecting-all", "policies/overlays/protect-all"));
static VELERO_SERVER: LazyLock<Velero> = LazyLock::new(|| Velero::start(&LAB));

fn decoded(data: &serde_json::Value) -> Vec<u8> {
    base64::prelude::BASE64_STANDARD
        .decode(data.as_str().unwrap())
        .unwrap()
}

/// A number that `make` passes in the environment, to make a test larger.
fn size_from_environment(name: &str, default: usize) -> usize {
    match std::env::var(name) {
        Ok(size) => size.parse().unwrap(),
        Err(_) => default,
    }
}
