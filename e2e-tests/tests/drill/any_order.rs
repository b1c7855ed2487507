//! Restores in orders that Velero never uses.

use capi_guard_e2e::cluster::{ADMIN, VELERO};

use crate::replay::Replay;
use crate::site::{Site, Style};
use crate::{LAB, size_from_environment};

#[test]
fn plain() {
    restore_in_other_orders(Style::Plain, "orders-plain");
}

#[test]
fn classy() {
    restore_in_other_orders(Style::Classy, "orders-classy");
}

fn restore_in_other_orders(style: Style, name: &str) {
    let site = Site::built(&LAB, style, name);
    let replay = Replay::record(&site);
    let shuffles = size_from_environment("DRILL_SHUFFLES", 1) as u64;
    let mut orders: Vec<Replay> = (0..shuffles).map(|seed| replay.shuffled(seed)).collect();
    orders.push(replay.with_machines_last());
    for order in orders {
        site.lose();
        order.run(&site, VELERO);
        site.assert_resumes(3);
    }

    // The control: the policy holds nothing that this user creates.
    site.lose();
    replay.with_machines_last().run(&site, ADMIN);
    assert!(site.changes().created > 0);
}
