//! Kills a command in each of its steps. A relay holds back the request at which it dies, so timing
//! plays no part.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::process::{Child, Stdio};
use std::sync::Mutex;

use capi_guard_e2e::cluster::relay::{Fault, Relay};
use capi_guard_e2e::cluster::terminal::Printed;

use crate::site::Site;

/// A step is killed before its first write, and again before its second.
const KILLS_IN_A_STEP: usize = 2;

/// Runs one command again and again, and kills each run at a point where no run has died before.
pub struct Killer<'a> {
    site: &'a Site<'a>,
    relay: Relay,
    /// To the target of a move.
    second_relay: Option<Relay>,
    command: String,
    deaths: BTreeSet<Point>,
}

/// A point in a command's work.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    step: String,
    /// How many writes of that step have gone before.
    writes: usize,
}

/// A run of the command, as the relay follows it.
struct Run {
    process: Child,
    reached: Point,
    is_killed: bool,
}

impl<'a> Killer<'a> {
    pub fn new(site: &'a Site<'a>, command: &str) -> Self {
        let relay = Relay::start(&site.terminal).unwrap();
        Killer {
            site,
            relay,
            second_relay: None,
            command: command.to_owned(),
            deaths: BTreeSet::new(),
        }
    }

    /// Adds `--to-kubeconfig` to the command.
    pub fn for_a_move(site: &'a Site<'a>, target: &Site<'_>, command: &str) -> Self {
        let relay = Relay::start(&target.terminal).unwrap();
        let command = format!("{command} --to-kubeconfig {}", relay.kubeconfig.display());
        Killer {
            second_relay: Some(relay),
            ..Killer::new(site, &command)
        }
    }

    /// The exit code is `None` if the run was killed.
    pub fn run_once(&mut self) -> Printed {
        let output = self
            .site
            .workload
            .folder
            .join("output-of-the-killed-command");
        let mut command = self.site.terminal.cli_command(&self.command).unwrap();
        command.env("KUBECONFIG", &self.relay.kubeconfig);
        command
            .stdin(Stdio::null())
            .stdout(File::create(&output).unwrap())
            .stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut errors = process.stderr.take().unwrap();
        let run = Mutex::new(Run {
            process,
            reached: Point::default(),
            is_killed: false,
        });

        let inject = |request: &str| {
            let mut run = run.lock().unwrap();
            if !run.is_killed && is_write(request) {
                // The command announces a step before it makes the step's first write.
                let printed = fs::read_to_string(&output).unwrap();
                if let Some(step) = last_step(&printed) {
                    run.meet_write(step, &self.deaths);
                }
            }
            run.is_killed.then_some(Fault::Reset)
        };
        let mut stderr = String::new();
        let mut wait = || Ok(errors.read_to_string(&mut stderr)?);
        let served = self.relay.serve(&inject, || match &self.second_relay {
            Some(second) => second.serve(&inject, wait),
            None => wait(),
        });
        served.unwrap();

        let mut run = run.into_inner().unwrap();
        if run.is_killed {
            self.deaths.insert(run.reached);
        }
        let code = run.process.wait().unwrap().code();
        Printed {
            code,
            stdout: fs::read_to_string(&output).unwrap(),
            stderr,
        }
    }

    #[track_caller]
    pub fn assert_died_in(&self, steps: &[&str]) {
        for step in steps {
            let has_died = self.deaths.iter().any(|point| point.step == *step);
            assert!(
                has_died,
                "no run died in {step:?}, only at {:?}",
                self.deaths
            );
        }
    }
}

impl Run {
    fn meet_write(&mut self, step: &str, earlier_deaths: &BTreeSet<Point>) {
        if self.reached.step == step {
            self.reached.writes += 1;
        } else {
            self.reached = Point {
                step: step.to_owned(),
                writes: 0,
            };
        }
        if self.reached.writes < KILLS_IN_A_STEP && !earlier_deaths.contains(&self.reached) {
            self.process.kill().unwrap();
            self.is_killed = true;
        }
    }
}

fn is_write(request: &str) -> bool {
    let methods = ["POST /", "PUT /", "PATCH /", "DELETE /"];
    let first_line = request.lines().next().unwrap_or_default();
    methods.iter().any(|method| request.starts_with(method)) && !first_line.contains("dryRun")
}

/// The title in the last line such as `3. release MachineSets: 1 object`.
pub fn last_step(printed: &str) -> Option<&str> {
    printed.lines().rev().find_map(|line| {
        let (number, rest) = line.split_once(". ")?;
        number.parse::<usize>().ok()?;
        Some(rest.split_once(':')?.0)
    })
}
