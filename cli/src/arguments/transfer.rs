//! The arguments of `export`, `import` and `move`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use clap::{ArgGroup, Args};

use super::{Checking, Format, Resume, Targets, Writing};
use crate::checks::waivers::Waivers;
use crate::checks::{clusters, export, import, moving};

/// The arguments of `export`.
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("which").required(true))]
#[command(group = ArgGroup::new("encryption").required(true))]
pub struct Export {
    /// Names of Clusters
    #[arg(value_name = "CLUSTER", group = "which")]
    pub clusters: Vec<String>,
    /// Every cluster in the namespace, or with -A in all, and what none of them uses
    #[arg(long, group = "which")]
    all: bool,
    /// The Clusters with these labels
    #[arg(short = 'l', long, group = "which", value_parser = NonEmptyStringValueParser::new())]
    pub selector: Option<String>,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    pub to: PathBuf,
    /// Take --to for a folder, name the export by its time, and keep only the newest N there
    #[arg(long, value_name = "N")]
    pub keep: Option<NonZeroUsize>,
    /// Encrypt to this age public key; may be repeated
    #[arg(long = "recipient", value_name = "AGE_KEY", group = "encryption")]
    pub recipients: Vec<String>,
    /// Do not encrypt, although the file has every key of the clusters and of their cloud
    #[arg(long, group = "encryption")]
    pub plaintext: bool,
    /// Treat risks as blockers
    #[arg(long)]
    pub strict: bool,
    /// Turn what these checks find into warnings
    #[arg(
        long,
        value_name = "CHECK",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    #[arg(value_parser = PossibleValuesParser::new(clusters::ids().chain([export::UNSETTLED])))]
    pub accept: Vec<String>,
    /// How long a cluster that keeps changing is read again
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: Format,
}

/// The arguments of `import`.
#[derive(Debug, Args)]
pub struct Import {
    /// An export, or - for standard input
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// By default, all that it has
    #[arg(value_name = "CLUSTER")]
    pub clusters: Vec<String>,
    /// The file of an age private key that opens it; may be repeated
    #[arg(long = "identity", value_name = "FILE")]
    pub identities: Vec<PathBuf>,
    /// Go on despite what these checks find
    #[arg(long, value_name = "CHECK", value_delimiter = ',', value_parser = import::IDS)]
    pub accept: Vec<String>,
    #[command(flatten)]
    pub writing: Writing,
}

/// The arguments of `move`.
#[derive(Debug, Args)]
pub struct Move {
    /// Names of Clusters
    #[arg(value_name = "CLUSTER", required = true)]
    pub clusters: Vec<String>,
    /// The kubeconfig of the management cluster that gets them
    #[arg(long, value_name = "FILE")]
    pub to_kubeconfig: PathBuf,
    /// That kubeconfig's context
    #[arg(long, value_name = "NAME")]
    pub to_context: Option<String>,
    /// Treat risks as blockers
    #[arg(long)]
    pub strict: bool,
    /// Go on despite what these checks find
    #[arg(
        long,
        value_name = "CHECK",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    #[arg(value_parser = PossibleValuesParser::new(ids_of_a_move()))]
    pub accept: Vec<String>,
    /// Your own way to the one workload cluster, plugins and proxies included
    #[arg(long, value_name = "FILE")]
    pub workload_kubeconfig: Option<PathBuf>,
    /// Do not ask about risks
    #[arg(short, long)]
    pub yes: bool,
    /// The longest of each wait, as in hold and resume
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
    #[command(flatten)]
    pub writing: Writing,
}

impl Move {
    pub fn waivers(&self) -> Waivers<'_> {
        Waivers {
            accepted: &self.accept,
            strict: self.strict,
            ..Waivers::default()
        }
    }

    /// A cluster whose hold is only undone ran with its faults a moment ago, so they do not stop it.
    pub fn for_resume(&self, undoes_a_hold: bool) -> Resume {
        Resume {
            targets: Targets {
                clusters: self.clusters.clone(),
                all: false,
                selector: None,
                writing: self.writing.clone(),
            },
            checking: Checking {
                strict: self.strict && !undoes_a_hold,
                accept: self.accept.clone(),
                workload_kubeconfig: self.workload_kubeconfig.clone(),
            },
            force: undoes_a_hold,
            // The question has been asked before the source lost its records.
            yes: true,
            keep_going: true,
            new_cluster: undoes_a_hold,
            unpause: false,
            timeout: self.timeout,
        }
    }
}

fn ids_of_a_move() -> impl Iterator<Item = &'static str> {
    clusters::ids()
        .chain(import::IDS)
        .chain([export::UNSETTLED, moving::SHARED_INVENTORY])
}
