//! What makes many Machines needs templates, of which each Machine gets a copy. A pool names plain
//! kinds.

use crate::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use crate::contract::refs::{GROUP_BOOTSTRAP, GROUP_INFRASTRUCTURE, machine_template};
use crate::kubernetes::{FieldPath, Keys, Step, WrongType, is_kind};
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::text::plain;

const IN_GROUPS: &[Keys] = &[GROUP_INFRASTRUCTURE, GROUP_BOOTSTRAP];

pub const RULE: Rule = Rule {
    id: "template-ref",
    default: Severity::Warn,
    summary: "A ref that must name a template and names another kind.",
    on: &[On::CreateAndUpdate],
    reads: &[
        Reads(Kinds::Only(MACHINE_DEPLOYMENT), IN_GROUPS),
        Reads(Kinds::Only(MACHINE_SET), IN_GROUPS),
        Reads(
            Kinds::ControlPlanes,
            &[
                &["spec", "machineTemplate"],
                &["spec", "infrastructureTemplate"],
                &["spec", "infrastructureRef"],
            ],
        ),
    ],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let mut judge = |place: Keys, kind: &str| {
        if !kind.ends_with("Template") && is_kind(kind) {
            report.add(kind, || Mistake {
                path: FieldPath::of(place).join(Step::Key("kind")),
                problem: format!("{} is not a template", plain(kind)),
                consequence: "no Machine can be made from it",
                fix: format!("name a template, such as a {}Template", plain(kind)),
            });
        }
    };
    if object.kind().is_control_plane() {
        if let Some((place, template)) = machine_template(object) {
            judge(place, &template.kind);
        }
        return Ok(());
    }
    let [infrastructure, bootstrap] = object
        .peek(&["spec", "template", "spec"])
        .get_all(["infrastructureRef", "bootstrap"]);
    for (place, reference) in [
        (GROUP_INFRASTRUCTURE, infrastructure),
        (GROUP_BOOTSTRAP, bootstrap.get("configRef")),
    ] {
        judge(place, &reference.get("kind").text().unwrap_or_default());
    }
    Ok(())
}
