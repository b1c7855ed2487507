//! Graph, checks and plans as tables in memory. Each case bends a whole backup of the cluster
//! `shop`.

mod adoption;
mod aftermath;
mod checks;
mod cloud;
mod confirmation;
mod doctor;
mod export_format;
mod flux;
mod forecast;
mod go_templates;
mod graph;
mod manual;
mod plans;
mod protection;
mod providers;
mod released;
mod rollouts;
mod rotation;
mod support;
mod transfer;
mod workload;
