//! The Kubewarden manifests, the chart and the metadata, generated from what the rules declare.

mod cel;
mod chart;
mod conditions;
mod files;
mod lookups;
mod schema;
mod template;
mod values;
mod watched;
mod webhook_rules;

pub use chart::files as chart_files;
pub use conditions::match_conditions;
pub use files::{files, policies};
pub use lookups::match_conditions as lookup_conditions;
pub use schema::settings as settings_schema;
pub use template::File;
pub use values::{Account, DEFAULT_POLICY_SERVER, Source};
pub use webhook_rules::{Resources, guarded};
