//! Respells a Hetzner bare-metal server's ID as the cloud controller writes it.

use super::review::Review;
use super::rule::{Kinds, Reads};
use super::rules::provider_id;
use crate::contract::machines::PROVIDER_ID;
use crate::kubernetes::{Edit, GroupKind};
use crate::names::INFRASTRUCTURE_GROUP;
use crate::providers::hetzner::BARE_METAL_MACHINE;
use crate::text::quoted;

const KINDS: Kinds = Kinds::Only(GroupKind {
    group: INFRASTRUCTURE_GROUP,
    kind: BARE_METAL_MACHINE,
});
pub const READS: Reads = Reads(KINDS, &[PROVIDER_ID]);

/// The edit and its warning, in the UPDATE that first sets the ID. The provider refuses any
/// later change, and a machine that is created or restored with an ID has a Node with that ID.
pub fn hetzner_id(review: &Review<'_>) -> Option<(Edit, String)> {
    let wanted = review.settings.provider_id.hetzner_bare_metal?;
    let was_set = review
        .old?
        .peek(PROVIDER_ID)
        .text()
        .is_some_and(|id| !id.is_empty());
    if was_set || !KINDS.contains(review.object.kind()) || review.is_by_restore_tool() {
        return None;
    }
    let id = review.object.peek(PROVIDER_ID).text()?;
    let rewritten = wanted.respell(&id).filter(|rewritten| *rewritten != id)?;
    let warning = format!(
        "spec.providerID: rewritten from {} to {}, the form that the cloud controller writes \
         (providerID.hetznerBareMetal) [{}]",
        quoted(&id),
        quoted(&rewritten),
        provider_id::RULE.id,
    );
    Some((Edit::set_text(PROVIDER_ID, rewritten), warning))
}
