//! A Hetzner bare-metal cluster whose provider and cloud controller would spell IDs differently.

use capi_guard::field::FieldPath;
use capi_guard::finding::Mistake;
use capi_guard::kind::INFRASTRUCTURE_GROUP;
use capi_guard::settings::{HetznerForm, Settings};
use capi_guard::text::plain;

use super::Mistakes;
use crate::check::items::{Item, Items, may_share_namespace};

const USE_HROBOT: &[&str] = &["metadata", "annotations", "capi.syself.com/use-hrobot-provider-id-for-baremetal"];

/// The names of each cloud controller's chart and image, and the form that it writes.
const CLOUD_CONTROLLERS: [(&[&str], HetznerForm); 2] = [
    (&["hcloud-cloud-controller-manager"], HetznerForm::Hrobot),
    (&["hetzner-cloud-controller-manager", "ccm-hetzner"], HetznerForm::HcloudBm),
];

const INSTALLERS: [&str; 8] =
    ["Application", "ConfigMap", "DaemonSet", "Deployment", "HelmChart", "HelmChartProxy", "HelmRelease", "Secret"];

pub fn disagreements<'a>(items: &'a Items<'a>, settings: &Settings) -> Mistakes<'a> {
    let metal: Vec<&Item<'_>> = items.guarded().filter(|item| item.key.kind.starts_with("HetznerBareMetal")).collect();
    let is_bare_metal_cluster = |item: &&Item<'_>| {
        item.key.kind().is(INFRASTRUCTURE_GROUP, "HetznerCluster")
            && (!item.object.peek(USE_HROBOT).is_null()
                || metal.iter().any(|part| may_share_namespace(&part.key, &item.key)))
    };
    let clusters: Vec<&Item<'_>> = items.guarded().filter(is_bare_metal_cluster).collect();
    let installers = if clusters.is_empty() { Vec::new() } else { installers(items) };
    let mistake = |cluster: &'a Item<'a>| Some((cluster, disagreement(cluster, &installers, settings)?));
    clusters.into_iter().filter_map(mistake).collect()
}

fn installers<'a>(items: &'a Items<'a>) -> Vec<(&'a Item<'a>, HetznerForm)> {
    let mut found = Vec::new();
    for item in items.all.iter().filter(|item| INSTALLERS.contains(&item.key.kind.as_str())) {
        let mentions =
            |names| ["spec", "data", "stringData"].iter().any(|part| item.object.peek(&[part]).mentions(names));
        found.extend(CLOUD_CONTROLLERS.iter().filter(|(names, _)| mentions(names)).map(|(_, form)| (item, *form)));
    }
    found
}

fn disagreement(cluster: &Item<'_>, installers: &[(&Item<'_>, HetznerForm)], settings: &Settings) -> Option<Mistake> {
    let uses_hrobot =
        cluster.object.peek(USE_HROBOT).text().is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));
    let provider = if uses_hrobot { HetznerForm::Hrobot } else { HetznerForm::HcloudBm };
    let stored = settings.provider_id.hetzner_bare_metal.unwrap_or(provider);
    let flip = if uses_hrobot { "remove this annotation" } else { "set this annotation to \"true\"" };

    // An add-on applies to the clusters of its own namespace; any other installer could be for any.
    let applies =
        |installer: &Item<'_>| !installer.key.kind().is_guarded() || may_share_namespace(&installer.key, &cluster.key);
    let installed: Vec<_> = installers.iter().filter(|(installer, _)| applies(installer)).collect();
    let clash = installed.first().filter(|_| installed.iter().all(|(_, form)| *form != stored));
    let (problem, consequence, fix) = match clash {
        Some((installer, form)) => (
            format!(
                "machines get {}N, but the cloud controller of {} ({}) writes {}N",
                stored.prefix(),
                plain(&installer.key.short()),
                installer.place(&["metadata", "name"]),
                form.prefix()
            ),
            "bare-metal Machines would never pair with their Nodes",
            if stored == provider { flip } else { "correct providerID.hetznerBareMetal" },
        ),
        None if stored != provider => (
            format!(
                "the provider writes {}N, but providerID.hetznerBareMetal says {}N",
                provider.prefix(),
                stored.prefix()
            ),
            "Machines pair only as long as the policy rewrites each ID",
            flip,
        ),
        None => return None,
    };
    Some(Mistake { path: FieldPath::of(USE_HROBOT), problem, consequence, fix: fix.to_owned() })
}
