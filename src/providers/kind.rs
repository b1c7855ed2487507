//! kind, whose Nodes have IDs although it is no Cluster API provider.

use super::id_form::Form;
use super::provider::Provider;

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("kind://<runtime>/<cluster>/<node>")],
    ..Provider::DEFAULT
};
