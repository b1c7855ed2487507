//! The arguments of `doctor` and `monitor`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::Format;
use crate::checks::{clusters, doctor};

/// The flags of the checks of an installation.
#[derive(Debug, Args)]
pub struct Diagnosis {
    /// The longest that anything should stay held
    #[arg(long, default_value = "24h", value_name = "DURATION")]
    #[arg(value_parser = humantime::parse_duration)]
    pub max_hold: Duration,
    /// The same for a running cluster that was put on hold, as for a backup
    #[arg(long, default_value = "1h", value_name = "DURATION")]
    #[arg(value_parser = humantime::parse_duration)]
    pub max_backup_hold: Duration,
    /// The policy's settings; by default those of the ClusterAdmissionPolicy capi-guard
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
}

/// The arguments of `doctor`.
#[derive(Debug, Args)]
pub struct Doctor {
    #[command(flatten)]
    pub diagnosis: Diagnosis,
    /// Exit with 1 on risks too, such as a cluster that is not protected
    #[arg(long)]
    pub strict: bool,
    /// Turn what these checks find into warnings
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(doctor::ids()), hide_possible_values = true)]
    pub accept: Vec<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    pub output: Format,
}

/// The arguments of `monitor`.
#[derive(Debug, Args)]
pub struct Monitor {
    /// The IP address and port on which /metrics is served
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9464")]
    pub listen: SocketAddr,
    /// The pause between two rounds of checks
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = interval)]
    pub interval: Duration,
    #[command(flatten)]
    pub diagnosis: Diagnosis,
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
    #[arg(value_parser = PossibleValuesParser::new(doctor::ids().chain(clusters::ids())))]
    pub accept: Vec<String>,
}

fn interval(text: &str) -> Result<Duration, String> {
    let interval = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if interval.is_zero() {
        return Err("with no pause, the API server would get no rest".to_owned());
    }
    Ok(interval)
}
