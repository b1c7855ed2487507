//! A providerID must be in a form that its provider writes, or Machine and Node never pair.

use crate::contract::kinds::{MACHINE, MACHINE_POOL};
use crate::contract::machines::{PROVIDER_ID, PROVIDER_ID_LIST};
use crate::contract::refs::{GROUP_INFRASTRUCTURE, MACHINE_INFRASTRUCTURE, first_reference};
use crate::kubernetes::{Field, Keys, Reference, WrongType};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::providers;
use crate::providers::id_form::{Form, scheme_of};
use crate::text::{escaped, is_unprintable, plain, quoted};

const MAX_LENGTH: usize = 512;
const NEVER_PAIRS: &str = "its Machine would never pair with a Node";

pub const RULE: Rule = Rule {
    id: "provider-id",
    default: Severity::Deny,
    summary: "A providerID in a form that its provider does not write.",
    on: &[On::CreateAndUpdate],
    reads: &[
        Reads(Kinds::Infrastructure, &[PROVIDER_ID, PROVIDER_ID_LIST]),
        Reads(
            Kinds::Only(MACHINE),
            &[PROVIDER_ID, PROVIDER_ID_LIST, MACHINE_INFRASTRUCTURE],
        ),
        Reads(
            Kinds::Only(MACHINE_POOL),
            &[PROVIDER_ID, PROVIDER_ID_LIST, GROUP_INFRASTRUCTURE],
        ),
    ],
    check,
};

fn check(
    Review {
        object, settings, ..
    }: &Review<'_>,
    report: &mut Report,
) -> Result<(), WrongType> {
    let kind = object.kind();
    if settings.provider_id.is_exempt(kind.kind) {
        return Ok(());
    }
    let id = object.at(PROVIDER_ID)?;
    let list = object.at(PROVIDER_ID_LIST)?;
    if !id.is_set() && !list.is_set() {
        return Ok(());
    }

    // A Machine or a pool carries the IDs of the infrastructure that it names.
    let infrastructure: &[Keys] = match kind {
        MACHINE => &[MACHINE_INFRASTRUCTURE],
        MACHINE_POOL => &[GROUP_INFRASTRUCTURE],
        _ => &[],
    };
    let reference = report
        .readable(first_reference(object, infrastructure))
        .flatten();
    let judged_as = reference.as_ref().map_or(kind, Reference::group_kind);
    if settings.provider_id.is_exempt(judged_as.kind) {
        return Ok(());
    }
    let provider = providers::machines(judged_as);
    let members = provider.map_or(&[][..], |provider| provider.ids);
    let takes_any_form = provider.is_none() && providers::takes_any_id(judged_as);
    let judge = |forms| Judge {
        kind: judged_as.kind,
        forms,
        takes_any_form,
        schemes: &settings.provider_id.schemes,
    };

    // A pool's own ID names the pool, and is never copied to a Machine.
    let own = match provider {
        Some(provider) if kind != MACHINE => provider.pool_ids,
        _ => &[],
    };
    judge([own, members].concat()).check("providerID", &id, report);
    let judge = judge(members.to_vec());
    for entry in list.items()? {
        judge.check("providerIDList", &entry, report);
    }
    Ok(())
}

/// What is wrong with an ID.
enum Fault {
    TooLong,
    WhiteSpace,
    WrongForm,
    SchemeNotAllowed,
    /// On a kind that we do not know. Some clouds' IDs have none.
    NoScheme,
}

/// Judges the IDs of one kind of machine.
struct Judge<'a> {
    kind: &'a str,
    /// Empty where the kind is unknown or can carry any provider's ID.
    forms: Vec<Form>,
    takes_any_form: bool,
    schemes: &'a [String],
}

impl Judge<'_> {
    fn check(&self, name: &str, field: &Field<'_>, report: &mut Report) {
        if let Some(id) = report.readable(field.non_empty_text()).flatten()
            && let Some(fault) = self.fault(&id)
        {
            let describe = || self.describe(field, &id, &fault);
            match fault {
                Fault::NoScheme => report.add_doubt((name, &id), describe),
                _ => report.add((name, &id), describe),
            }
        }
    }

    fn fault(&self, id: &str) -> Option<Fault> {
        if id.len() > MAX_LENGTH && id.chars().count() > MAX_LENGTH {
            Some(Fault::TooLong)
        } else if !id.bytes().all(|byte| byte.is_ascii_graphic())
            && id.chars().any(|c| c.is_whitespace() || is_unprintable(c))
        {
            Some(Fault::WhiteSpace)
        } else if !self.has_right_form(id) {
            Some(Fault::WrongForm)
        } else if !self.schemes.is_empty()
            && !self
                .schemes
                .iter()
                .any(|allowed| Some(allowed.as_str()) == scheme_of(id))
        {
            Some(Fault::SchemeNotAllowed)
        } else if self.forms.is_empty() && !self.takes_any_form && scheme_of(id).is_none() {
            Some(Fault::NoScheme)
        } else {
            None
        }
    }

    fn has_right_form(&self, id: &str) -> bool {
        if !self.forms.is_empty() {
            return self.forms.iter().any(|form| form.matches(id));
        }
        if self.takes_any_form {
            return true;
        }
        let Some(scheme) = scheme_of(id) else {
            return true;
        };
        let mut known = providers::forms_of_scheme(scheme).peekable();
        match known.peek() {
            Some(_) => known.any(|form| form.matches(id)),
            None => id.len() > scheme.len() + "://".len(),
        }
    }

    fn describe(&self, field: &Field<'_>, id: &str, fault: &Fault) -> Mistake {
        let (problem, consequence, mut fix) = match fault {
            Fault::TooLong => (
                format!("is longer than {MAX_LENGTH} characters"),
                NEVER_PAIRS,
                self.form_advice(id),
            ),
            Fault::WhiteSpace => (
                format!("{} has white space or a control character", quoted(id)),
                NEVER_PAIRS,
                self.form_advice(id),
            ),
            Fault::WrongForm if self.forms.is_empty() => (
                format!("{} is not in a known form", quoted(id)),
                NEVER_PAIRS,
                self.form_advice(id),
            ),
            Fault::WrongForm => (
                format!(
                    "{} is not a form that {} writes",
                    quoted(id),
                    plain(self.kind)
                ),
                NEVER_PAIRS,
                self.form_advice(id),
            ),
            Fault::NoScheme => (
                format!("{} has no scheme", quoted(id)),
                "its Machine pairs only if the Node has this very ID",
                self.form_advice(id),
            ),
            Fault::SchemeNotAllowed => (
                format!(
                    "{} has a scheme that providerID.schemes does not list",
                    quoted(id)
                ),
                "it is not allowed in this cluster",
                format!("use one of {}", plain(&self.schemes.join(", "))),
            ),
        };
        if self.forms.is_empty() {
            fix += &format!(", or add {} to providerID.exemptKinds", plain(self.kind));
        }
        Mistake {
            path: field.path.clone(),
            problem,
            consequence,
            fix,
        }
    }

    fn form_advice(&self, id: &str) -> String {
        let mut expected = self.forms.clone();
        if expected.is_empty() {
            for form in scheme_of(id.trim())
                .into_iter()
                .flat_map(providers::forms_of_scheme)
            {
                if !expected.contains(&form) {
                    expected.push(form);
                }
            }
        }
        let corrected = expected
            .iter()
            .find_map(|form| Some((form.correct(id)?, form)));
        match corrected.filter(|(corrected, _)| self.fault(corrected).is_none()) {
            Some((corrected, form)) => {
                format!("use \"{}\" (the form is {})", escaped(&corrected), form.0)
            }
            None if expected.is_empty() => "use the form <scheme>://<id>".to_owned(),
            None => format!(
                "use the form {}",
                expected
                    .iter()
                    .map(|form| form.0)
                    .collect::<Vec<_>>()
                    .join(" or ")
            ),
        }
    }
}
