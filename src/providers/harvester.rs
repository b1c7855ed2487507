//! Harvester. Its machines copy whatever ID their Node has.

use super::id_form::Form;
use super::provider::Provider;

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("harvester://<uid>")],
    takes_any_id: |kind| kind.kind == "HarvesterMachine",
    ..Provider::DEFAULT
};
