//! The runbook for a management cluster that manages itself.

use capi_guard_e2e::cluster::VELERO;

use crate::LAB;
use crate::audit::Changes;
use crate::lab::Lab;
use crate::replay::Replay;
use crate::site::{FORCE, RESUME, Site, Style};

/// It is restored into a temporary cluster, and moved back. The control leaves out the hold, and
/// each side then undoes what the other does.
#[test]
fn through_a_temporary_cluster() {
    let itself = Lab::start("drill-itself", "policies");
    let site = Site::around(&itself, itself.cluster.clone(), Style::Plain, "itself");
    site.build();
    let servers = site.servers();
    let backup = Replay::record(&site);
    let temporary = site.seen_from(&LAB);

    backup.run(&temporary, VELERO);
    temporary.assert_refused(RESUME, &["it manages itself", "[second-owner]"]);
    site.cli("hold shop").assert(0, &[]);
    temporary.assert_resumes(3);
    site.cli("discard shop --yes").assert(0, &[]);
    temporary.move_to(&itself);
    site.assert_untouched(3, &servers);
    assert_eq!(temporary.changes(), Changes::NONE);

    temporary.empty_namespace();
    backup.run(&temporary, VELERO);
    temporary.cli(FORCE).assert(0, &[]);
    temporary.scale_workers(1);
    site.wait("a Machine to be built again", || site.changes().created > 0);
}
