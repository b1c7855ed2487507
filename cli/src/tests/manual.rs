//! The reference pages against the code.

use std::collections::BTreeSet;

use capi_guard::internal::policy::{hold, rules};
use capi_guard::internal::providers::{self, Machines, PROVIDERS};
use clap::CommandFactory;

use crate::arguments::Arguments;
use crate::checks::{
    aftermath, backup, clusters, confirmation, discard, doctor, export, held_again, import,
    manifests, moving,
};
use crate::forecast::effect;
use crate::steps::release;
use crate::{adoption, manual};

#[test]
fn each_id_has_an_entry_and_each_entry_an_id() {
    let others = [
        hold::ID,
        aftermath::UNEXPECTED,
        backup::NEEDS_STATUS,
        confirmation::OLD_STATUS,
        discard::NOT_HELD,
        export::MID_ROLLOUT,
        export::UNSETTLED,
        held_again::ID,
        moving::SHARED_INVENTORY,
        release::LEFT_HELD,
        release::STILL_HELD,
    ];
    let lists = [
        &others[..],
        &adoption::ids::ACCEPTABLE,
        &adoption::ids::OTHERS,
        &import::IDS,
        effect::NOTES,
    ];
    let of_checks = clusters::ids()
        .chain(manifests::ids())
        .chain(doctor::ids())
        .chain(lists.concat());
    assert_eq!(
        manual::ids(),
        rules::RULES
            .iter()
            .map(|rule| rule.id)
            .chain(of_checks)
            .collect::<BTreeSet<_>>()
    );
}

#[test]
fn each_command_has_a_section_with_its_flags() {
    let page = include_str!("../../../docs/cli.md");
    let program = Arguments::command();
    let long_flags = |command: &clap::Command| -> Vec<String> {
        command
            .get_arguments()
            .filter(|flag| flag.get_long() != Some("output"))
            .filter_map(|flag| Some(format!("--{}", flag.get_long()?)))
            .collect()
    };
    let section = |name: &str| {
        page.split("\n## ")
            .find(|section| {
                section
                    .lines()
                    .next()
                    .unwrap()
                    .split(' ')
                    .any(|word| word == name)
            })
            .expect(name)
    };
    let common = section("Flags");
    for flag in long_flags(&program).iter() {
        assert!(common.contains(flag), "{flag}");
    }
    for command in program.get_subcommands() {
        let text = section(command.get_name());
        let flags = long_flags(command);
        let reads_a_repository = ["check", "plan"].contains(&command.get_name());
        for flag in flags.iter() {
            assert!(
                text.contains(flag)
                    || common.contains(flag)
                    || (reads_a_repository && section("repository").contains(flag)),
                "{} {flag}",
                command.get_name()
            );
        }
        for row in text.lines().filter(|line| line.starts_with("| `--")) {
            assert!(
                flags
                    .iter()
                    .any(|flag| row[3..].split([' ', '`']).next() == Some(flag)),
                "{row}"
            );
        }
    }
}

#[test]
fn the_providers_page_has_each_kind_that_needs_care() {
    let page = include_str!("../../../docs/providers.md");
    let control_planes = PROVIDERS
        .iter()
        .flat_map(|provider| provider.control_planes)
        .map(|known| known.kind);
    let unpausable = PROVIDERS
        .iter()
        .flat_map(|provider| provider.ignore_pauses)
        .map(|(kind, _)| *kind);
    let words: BTreeSet<&str> = page.split(|next: char| !next.is_alphanumeric()).collect();
    let kinds = control_planes
        .chain(unpausable)
        .chain(providers::adoptions().map(|known| known.machine_kind));
    assert_eq!(
        kinds
            .filter(|kind| !words.contains(kind))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn the_providers_page_has_the_forms_of_each_kind() {
    let row = |machines: &Machines| {
        let forms: Vec<String> = machines
            .ids
            .iter()
            .map(|form| format!("`{}`", form.0))
            .collect();
        format!("| {} | {} |\n", machines.kinds.join(", "), forms.join(", "))
    };
    let table: String = PROVIDERS
        .iter()
        .flat_map(|provider| provider.machines)
        .map(row)
        .collect();
    assert!(
        include_str!("../../../docs/providers.md").ends_with(&format!("|---|---|\n{table}")),
        "\n{table}"
    );
}

/// An entry of a blocker or a risk is read in an emergency, so it has to say what to type.
#[test]
fn each_blocker_and_risk_gives_a_command() {
    let page = include_str!("../../../docs/checks.md");
    for entry in page.split("\n### ").skip(1) {
        let own_text = entry.split("\n## ").next().unwrap();
        let (heading, body) = own_text.split_once("\n\n").unwrap();
        if body.starts_with("Blocker") || body.starts_with("Risk") {
            assert!(body.contains("```sh\n"), "{heading}");
        }
    }
}
