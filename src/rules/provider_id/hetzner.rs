//! Hetzner's provider and its cloud controllers spell a bare-metal server's ID in two ways.

use super::providers::{HCLOUD_BM, HROBOT};
use crate::json::Edit;
use crate::kind::INFRASTRUCTURE_GROUP;
use crate::object::Object;
use crate::settings::{HetznerForm, Settings};
use crate::text::quoted;

const PROVIDER_ID: &[&str] = &["spec", "providerID"];

/// The server number in either spelling.
pub fn server_number(id: &str) -> Option<&str> {
    let spellings = [(HROBOT, HetznerForm::Hrobot), (HCLOUD_BM, HetznerForm::HcloudBm)];
    let (_, spelling) = spellings.into_iter().find(|(form, _)| form.matches(id))?;
    id.strip_prefix(spelling.prefix())
}

/// The edit and its warning, in the UPDATE that first sets the ID. Any later the provider
/// refuses a change, and on CREATE the machine is a restored one whose Node has its ID.
pub(crate) fn rewrite(object: &Object<'_>, old: &Object<'_>, settings: &Settings) -> Option<(Edit, String)> {
    let wanted = settings.provider_id.hetzner_bare_metal?;
    let was_set = old.peek(PROVIDER_ID).text().is_some_and(|id| !id.is_empty());
    if was_set || !object.kind().is(INFRASTRUCTURE_GROUP, "HetznerBareMetalMachine") {
        return None;
    }
    let id = object.peek(PROVIDER_ID).text()?;
    let rewritten = format!("{}{}", wanted.prefix(), server_number(&id)?);
    (rewritten != id).then(|| {
        let warning = format!(
            "spec.providerID: rewritten from {} to {}, the form that the cloud controller writes (providerID.hetznerBareMetal) [{}]",
            quoted(&id),
            quoted(&rewritten),
            super::ID,
        );
        (Edit::set_text(PROVIDER_ID, rewritten), warning)
    })
}
