//! The command line. Doc comments here are the help text.

use std::path::PathBuf;
use std::time::Duration;

use capi_guard::settings::DEFAULT_RESTORE_LABEL;
use clap::{Args, Parser, Subcommand, ValueEnum};

/// Checks Cluster API manifests, and holds and resumes clusters around a restore.
#[derive(Debug, Parser)]
#[command(name = "capi-guard", version)]
#[command(after_help = "Exit code: 0 fine or only warnings, 1 a denial or blocker, 2 could not read or connect.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the policy's rules on files, and check the objects against each other
    Check(Check),
    /// Hold live clusters, before a backup or an in-place restore
    Hold(Targets),
    /// Show what is held, what is missing, and whether Machines and Nodes pair
    Status(Status),
    /// Check held clusters, then release them in the safe order
    Resume(Resume),
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Options of hold, status and resume")]
pub struct Connection {
    /// The namespace; by default the context's
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// Look in every namespace
    #[arg(short = 'A', long, global = true)]
    pub all_namespaces: bool,
    /// The management cluster's kubeconfig
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, global = true)]
    pub context: Option<String>,
    /// The policy's restore.label setting
    #[arg(long, global = true, value_name = "KEY", default_value = DEFAULT_RESTORE_LABEL)]
    pub restore_label: String,
}

#[derive(Debug, Args)]
pub struct Check {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The policy's settings, plain or inside a policy manifest
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The input is a dump to restore: it must be complete, and have no ownerReferences
    #[arg(long)]
    pub restore: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: CheckFormat,
}

#[derive(Debug, Clone, Copy, Default, ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    Sarif,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Args)]
pub struct Status {
    /// By default, all
    #[arg(value_name = "CLUSTER")]
    pub clusters: Vec<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: Format,
}

#[derive(Debug, Args)]
pub struct Targets {
    /// Names of Clusters
    #[arg(value_name = "CLUSTER", required_unless_present = "all")]
    pub clusters: Vec<String>,
    /// Every cluster in the namespace, or with -A in all
    #[arg(long, conflicts_with = "clusters")]
    pub all: bool,
    /// Print the plan and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: Format,
}

#[derive(Debug, Args)]
pub struct Resume {
    #[command(flatten)]
    pub targets: Targets,
    /// Go on although there is nothing to adopt, so that a new cluster gets built
    #[arg(long)]
    pub new_cluster: bool,
    /// Also lift pauses that are not capi-guard's
    #[arg(long)]
    pub unpause: bool,
    /// Go on despite blockers, other than those that always end in damage
    #[arg(long)]
    pub force: bool,
    /// The longest wait for classes, and for Machines to find their Nodes
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
}
