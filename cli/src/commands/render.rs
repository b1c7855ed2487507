//! `render`: the objects that a Cluster's topology gives.

use anyhow::{Result, bail};
use serde_json::Value;

use super::outcome::Outcome;
use super::written;
use crate::arguments::{Connection, Render};
use crate::files::walk::Walk;
use crate::forecast::topology::desired::Desired;
use crate::forecast::topology::rendering::Renderer;
use crate::graph::Resource;
use crate::render::{objects, terminal};

pub fn run(connection: &Connection, options: &Render) -> Result<Outcome> {
    let walk = Walk::ignoring_nothing();
    let items = written::read(&options.paths, options.kustomize, &walk)?;
    let input = written::graph(&items, connection.namespace.as_deref())?;
    let is_wanted = |cluster: &&Resource| {
        cluster.topology().is_some()
            && options
                .cluster
                .as_ref()
                .is_none_or(|name| *name == cluster.key.name)
    };
    let clusters: Vec<&Resource> = input.in_scope().filter(is_wanted).collect();
    match &options.cluster {
        Some(name) if clusters.is_empty() => {
            bail!("the input has no Cluster {name} with a topology")
        }
        None if clusters.is_empty() => bail!("the input has no Cluster with a topology"),
        _ => {}
    }

    let renderer = Renderer::new(&input);
    let mut shown: Vec<Value> = Vec::new();
    let mut left_out = Vec::new();
    for cluster in clusters {
        let rendering = renderer.render(cluster);
        left_out.extend(rendering.gaps);
        for Desired { object, doubt } in rendering.objects {
            let resource = Resource::from_value(object)?;
            match doubt {
                Some(reason) => left_out.push((resource.key, reason)),
                None if options.show_secrets => shown.push(resource.whole()),
                None => shown.push(objects::without_secrets(&resource)),
            }
        }
    }
    if !shown.is_empty() {
        if !options.show_secrets {
            terminal::print(objects::FOR_READING_ONLY);
        }
        terminal::print(&objects::documents(&shown));
    }
    for (key, reason) in &left_out {
        terminal::report_problem(&format!("{key} is left out: {reason}"));
    }
    Ok(Outcome::fine_if(left_out.is_empty()))
}
