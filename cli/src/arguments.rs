//! The command line. Doc comments here are the help text.

mod diagnosis;
mod transfer;

use std::path::PathBuf;
use std::time::Duration;

use capi_guard::internal::kubernetes::is_object_name;
use capi_guard::internal::packaging::{Account, DEFAULT_POLICY_SERVER};
use capi_guard::settings::DEFAULT_RESTORE_LABEL;
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::adoption::ids::ACCEPTABLE;
use crate::checks::clusters as checks;
use crate::checks::waivers::Waivers;
pub use diagnosis::{Diagnosis, Doctor, Monitor};
pub use transfer::{Export, Import, Move};

/// Checks Cluster API manifests, protects live clusters, and holds and resumes them around a
/// restore.
#[derive(Debug, Parser)]
#[command(name = "capi-guard", version)]
#[command(
    after_help = "Exit code: 0 fine or only warnings, 1 a denial or blocker, 2 could not read, \
        connect or write."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub connection: Connection,
}

/// The subcommands.
#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the policy's rules on files, and check the objects against each other
    Check(Check),
    /// Show how many machines a change would create, replace and delete
    Plan(Plan),
    /// Print the objects that a Cluster's topology gives, offline
    Render(Render),
    /// Hold live clusters, before a backup or an in-place restore
    Hold(Hold),
    /// Show what is held, what is missing, and whether Machines and Nodes pair
    Status(Status),
    /// Check held clusters, then release them in the safe order
    Resume(Resume),
    /// Rebuild a held cluster's Machines and Secrets from its running Nodes
    Adopt(Adopt),
    /// Drop the records of held clusters, touching no server and keeping their Secrets
    Discard(Discard),
    /// Write all that clusters need to a file, pausing nothing
    Export(Export),
    /// Create the objects of an export, held
    Import(Import),
    /// Move clusters to another management cluster, touching no server
    Move(Move),
    /// Label clusters, their classes and their Namespaces so that the policy guards them
    Protect(Protect),
    /// Take the protection off clusters, so that they can be deleted
    Unprotect(Protect),
    /// Print the Kubewarden policies for any settings
    Manifests(Manifests),
    /// Find out whether this management cluster is really guarded, writing nothing
    Doctor(Doctor),
    /// Repeat the checks of doctor and status, and serve what they find to Prometheus
    Monitor(Monitor),
    /// Print the manual's entry for a rule or a check
    Explain {
        /// As it stands in brackets in a message; with none, all are listed
        id: Option<String>,
    },
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

/// The flags that say which cluster and namespace to use, as kubectl spells them.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Options of the commands that use a cluster")]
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
    /// The user to act as
    #[arg(long = "as", global = true, value_name = "USER")]
    pub impersonate: Option<String>,
    /// A group to act as; may be repeated
    #[arg(
        long = "as-group",
        global = true,
        value_name = "GROUP",
        requires = "impersonate"
    )]
    pub impersonate_groups: Vec<String>,
    /// The longest wait for one request, or 0 for no limit [default: 60s, and 3s for a workload
    /// cluster]
    #[arg(long, global = true, value_name = "DURATION", value_parser = request_timeout)]
    pub request_timeout: Option<Duration>,
    /// The policy's restore.label setting
    #[arg(long, global = true, value_name = "KEY", default_value = DEFAULT_RESTORE_LABEL)]
    pub restore_label: String,
}

/// The arguments of `check`.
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
    /// Render each path with kubectl's kustomize first
    #[arg(short, long, conflicts_with = "exclude")]
    pub kustomize: bool,
    #[command(flatten)]
    pub reading: Reading,
    /// Name each file that a folder search passed over, and say why
    #[arg(long)]
    pub list_skipped: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: CheckFormat,
}

/// How `check` and `plan` read a folder.
#[derive(Debug, Args)]
pub struct Reading {
    /// Leave this out of a folder search, written as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Let Helm and kustomize download charts and bases
    #[arg(long, conflicts_with = "kustomize")]
    pub fetch: bool,
    /// Run this shell command in each folder, and read the manifests that it prints
    #[arg(long, value_name = "COMMAND", conflicts_with = "kustomize")]
    pub render: Option<String>,
    /// Read files as they are, and render nothing
    #[arg(long, conflicts_with_all = ["fetch", "render", "kustomize"])]
    pub raw: bool,
    /// The longest that one run of a renderer may take
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = humantime::parse_duration)]
    pub render_timeout: Duration,
}

/// The arguments of `plan`.
#[derive(Debug, Args)]
pub struct Plan {
    /// The new manifests. With none, what the live objects would do if every pause were lifted
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Compare offline with these manifests, and not with the live cluster; may be repeated
    #[arg(long, value_name = "OLD", requires = "paths", group = "offline")]
    pub base: Vec<PathBuf>,
    /// Compare offline with the same paths at this Git revision
    #[arg(long, value_name = "REV", requires = "paths", group = "offline")]
    pub since: Option<String>,
    /// Render each path with kubectl's kustomize first
    #[arg(short, long, requires = "paths", conflicts_with = "exclude")]
    pub kustomize: bool,
    #[command(flatten)]
    pub reading: Reading,
    /// Count every unread file as unknown
    #[arg(long)]
    pub strict: bool,
    /// Exit with 1 if the plan has any of these
    #[arg(long, value_enum, value_name = "ACTION", value_delimiter = ',')]
    pub fail_on: Vec<FailOn>,
    /// Offline, the settings of the policy whose denials are noted
    #[arg(long, value_name = "FILE", requires = "offline")]
    pub settings: Option<PathBuf>,
    /// Try a server-side apply under this name; by default each object is applied as it last was
    #[arg(long, value_name = "NAME", conflicts_with_all = ["base", "since"])]
    pub field_manager: Option<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: PlanFormat,
}

/// The options of `render`.
#[derive(Debug, Args)]
pub struct Render {
    /// Files, folders, or - for standard input, with the Clusters, their classes and their templates
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only the Cluster of this name
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// Render each path with kubectl's kustomize first
    #[arg(short, long)]
    pub kustomize: bool,
    /// Print bootstrap data and credentials too
    #[arg(long)]
    pub show_secrets: bool,
}

impl Plan {
    pub fn is_offline(&self) -> bool {
        !self.base.is_empty() || self.since.is_some()
    }
}

/// What in a plan makes it exit with 1.
#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum FailOn {
    Create,
    Replace,
    Delete,
    Unknown,
    Refused,
}

/// The output formats of `plan`.
#[derive(Debug, Clone, Copy, Default, ValueEnum)]
pub enum PlanFormat {
    #[default]
    Text,
    Json,
    Markdown,
}

/// The output formats of `check`.
#[derive(Debug, Clone, Copy, Default, ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    Sarif,
}

/// The output formats of the other commands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// The arguments of `status`.
#[derive(Debug, Args)]
pub struct Status {
    /// By default, all
    #[arg(value_name = "CLUSTER")]
    pub clusters: Vec<String>,
    /// Only the Clusters with these labels
    #[arg(short = 'l', long, conflicts_with = "clusters")]
    pub selector: Option<String>,
    /// Check a backup, with no cluster: an export, a folder, a dump, a clusterctl move directory or a tar
    /// archive such as Velero's, gzipped or not; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["selector", "workload_kubeconfig"])]
    pub from: Vec<PathBuf>,
    /// The file of an age private key that opens an export; may be repeated
    #[arg(long = "identity", value_name = "FILE", requires = "from")]
    pub identities: Vec<PathBuf>,
    #[command(flatten)]
    pub checking: Checking,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: Format,
}

/// The flags of the checks before a release.
#[derive(Debug, Default, Args)]
pub struct Checking {
    /// Treat risks as blockers
    #[arg(long)]
    pub strict: bool,
    /// Go on despite what these checks find
    #[
        arg(
            long,
            value_name = "CHECK",
            value_delimiter = ',',
            value_parser = check_ids(),
            hide_possible_values = true,
        )
    ]
    pub accept: Vec<String>,
    /// Your own way to the one workload cluster, plugins and proxies included
    #[arg(long, value_name = "FILE")]
    pub workload_kubeconfig: Option<PathBuf>,
}

/// `--dry-run`, with or without kubectl's value.
#[derive(Debug, Clone, Args)]
pub struct DryRunFlag {
    /// Print the plan and change nothing
    #[
        arg(
            long,
            value_enum,
            value_name = "MODE",
            num_args = 0..=1,
            require_equals = true,
            default_missing_value = "client",
        )
    ]
    dry_run: Option<DryRun>,
}

/// The flags that the commands that write share.
#[derive(Debug, Clone, Args)]
pub struct Writing {
    #[command(flatten)]
    pub dry_run: DryRunFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: Format,
}

/// The values of `--dry-run`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DryRun {
    None,
    Client,
}

/// The clusters that a command writes to.
#[derive(Debug, Args)]
pub struct Targets {
    /// Names of Clusters
    #[arg(value_name = "CLUSTER", required_unless_present_any = ["all", "selector"])]
    pub clusters: Vec<String>,
    /// Every cluster in the namespace, or with -A in all
    #[arg(long, conflicts_with = "clusters")]
    all: bool,
    /// The Clusters with these labels
    #[
        arg(
            short = 'l',
            long,
            conflicts_with = "clusters",
            value_parser = clap::builder::NonEmptyStringValueParser::new(),
        )
    ]
    pub selector: Option<String>,
    #[command(flatten)]
    pub writing: Writing,
}

/// The arguments of `hold`.
#[derive(Debug, Args)]
pub struct Hold {
    #[command(flatten)]
    pub targets: Targets,
    /// The longest wait for controllers to note the pause
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
}

/// The arguments of `resume`.
#[derive(Debug, Args)]
pub struct Resume {
    #[command(flatten)]
    pub targets: Targets,
    #[command(flatten)]
    pub checking: Checking,
    /// Accept every check, other than those whose findings always end in damage
    #[arg(long)]
    pub force: bool,
    /// Do not ask about risks
    #[arg(short, long)]
    pub yes: bool,
    /// Release the clusters that have no blocker, and exit with 1
    #[arg(long)]
    pub keep_going: bool,
    /// Go on although there is nothing to adopt, so that a new cluster gets built
    #[arg(long)]
    pub new_cluster: bool,
    /// Also lift pauses that are not capi-guard's
    #[arg(long)]
    pub unpause: bool,
    /// The longest of each wait: for classes, for the provider's next answer, for Nodes, and for
    /// Machines to be adopted
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
}

/// The arguments of `adopt` that make sense for only one cluster.
const ONE_CLUSTERS_OWN: [&str; 6] = [
    "cluster",
    "workload_kubeconfig",
    "pki",
    "nodes",
    "infrastructure_name",
    "network_id",
];

/// The arguments of `adopt`.
#[derive(Debug, Args)]
pub struct Adopt {
    /// The name of a held Cluster
    #[arg(value_name = "CLUSTER", required_unless_present = "all")]
    pub cluster: Option<String>,
    /// Every held cluster in the namespace, or with -A in all
    #[arg(long, conflicts_with_all = ONE_CLUSTERS_OWN)]
    pub all: bool,
    /// Your own way to the workload cluster, such as a control plane host's
    /// /etc/kubernetes/admin.conf; by default its Secrets give one
    #[arg(long, value_name = "FILE")]
    pub workload_kubeconfig: Option<PathBuf>,
    /// A copy of a control plane host's /etc/kubernetes/pki, for the certificate Secrets that are
    /// missing
    #[arg(long, value_name = "DIR")]
    pub pki: Option<PathBuf>,
    /// The group of a Node whose annotations do not tell; may be repeated
    #[arg(long = "node", value_name = "NODE=GROUP", value_parser = placement)]
    pub nodes: Vec<(String, String)>,
    /// The name that a class cluster's infrastructure cluster had
    #[
        arg(
            long,
            value_name = "NAME",
            value_parser = clap::builder::NonEmptyStringValueParser::new(),
        )
    ]
    pub infrastructure_name: Option<String>,
    /// The ID of the cluster's network at the cloud, with which wrong credentials build nothing
    #[arg(long, value_name = "ID")]
    pub network_id: Option<String>,
    /// Go on despite what these checks find
    #[
        arg(
            long,
            value_name = "CHECK",
            value_delimiter = ',',
            value_parser = ACCEPTABLE,
            hide_possible_values = true,
        )
    ]
    pub accept: Vec<String>,
    /// The longest wait for a topology to render
    #[arg(long, default_value = "2m", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
    #[command(flatten)]
    pub dry_run: DryRunFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: AdoptFormat,
}

/// The output formats of `adopt`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum AdoptFormat {
    #[default]
    Text,
    Json,
    /// The objects that are made, with no keys; the rest goes to standard error
    Yaml,
}

/// The arguments of `discard`.
#[derive(Debug, Args)]
pub struct Discard {
    /// Names of held Clusters
    #[arg(value_name = "CLUSTER", required = true)]
    pub clusters: Vec<String>,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Go on despite what these checks find
    #[
        arg(
            long,
            value_name = "CHECK",
            value_delimiter = ',',
            value_parser = check_ids(),
            hide_possible_values = true,
        )
    ]
    pub accept: Vec<String>,
    /// Accept every check. What is not held is still never dropped
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub writing: Writing,
}

/// The arguments of `protect` and `unprotect`.
#[derive(Debug, Args)]
pub struct Protect {
    #[command(flatten)]
    pub targets: Targets,
    /// Also the CRDs of Cluster API and its providers, which all clusters share
    #[arg(long)]
    pub crds: bool,
}

/// The arguments of `manifests`.
#[derive(Debug, Args)]
pub struct Manifests {
    /// Where policy-server gets the module, such as registry://HOST/capi-guard:TAG
    #[arg(long, value_name = "REF", value_parser = module_reference)]
    pub module: String,
    /// The policy's settings, plain or inside a policy manifest; by default those of
    /// policies/settings.yaml
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The PolicyServer that runs the policies
    #[arg(long, value_name = "NAME", default_value = DEFAULT_POLICY_SERVER, value_parser = object_name)]
    pub policy_server: String,
    /// The service account of policy-server, which gets the role for lookups
    #[arg(
        long,
        value_name = "NAMESPACE:NAME",
        default_value = "kubewarden:policy-server"
    )]
    #[arg(value_parser = service_account)]
    pub policy_server_account: Account,
}

impl Adopt {
    pub fn waivers(&self) -> Waivers<'_> {
        Waivers {
            accepted: &self.accept,
            ..Waivers::default()
        }
    }
}

impl DryRunFlag {
    pub fn is_on(&self) -> bool {
        self.dry_run == Some(DryRun::Client)
    }
}

impl Checking {
    pub fn waivers(&self) -> Waivers<'_> {
        Waivers {
            accepted: &self.accept,
            strict: self.strict,
            ..Waivers::default()
        }
    }
}

impl Resume {
    pub fn waivers(&self) -> Waivers<'_> {
        Waivers {
            force: self.force,
            new_cluster: self.new_cluster,
            unpause: self.unpause,
            ..self.checking.waivers()
        }
    }
}

fn check_ids() -> PossibleValuesParser {
    PossibleValuesParser::new(checks::ids())
}

fn placement(text: &str) -> Result<(String, String), &'static str> {
    let parts = text
        .split_once('=')
        .filter(|(node, group)| !node.is_empty() && !group.is_empty());
    parts
        .map(|(node, group)| (node.to_owned(), group.to_owned()))
        .ok_or("write it as NODE=GROUP")
}

fn object_name(text: &str) -> Result<String, &'static str> {
    is_object_name(text)
        .then(|| text.to_owned())
        .ok_or("a name has only lower-case letters, digits, dashes and dots")
}

fn service_account(text: &str) -> Result<Account, &'static str> {
    match text.split_once(':') {
        Some((namespace, name)) if is_object_name(namespace) && is_object_name(name) => {
            Ok(Account {
                namespace: namespace.to_owned(),
                name: name.to_owned(),
            })
        }
        _ => Err("use a namespace and a name, such as kubewarden:policy-server"),
    }
}

fn module_reference(text: &str) -> Result<String, &'static str> {
    let is_url = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
    is_url
        .then(|| text.to_owned())
        .ok_or("a reference is not empty, and has only ASCII and no white space")
}

/// As kubectl reads it: a bare number is seconds, and zero is no limit.
fn request_timeout(text: &str) -> Result<Duration, humantime::DurationError> {
    let timeout = text
        .parse()
        .map(Duration::from_secs)
        .or_else(|_| humantime::parse_duration(text))?;
    Ok(if timeout.is_zero() {
        Duration::from_secs(u32::MAX.into())
    } else {
        timeout
    })
}
