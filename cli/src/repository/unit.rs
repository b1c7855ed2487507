//! A part of a job, with its objects once it has been opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::bytes::Regex;
use serde_json::Value;

use super::hints;
use super::holder::Holder;
use super::item::Item;
use super::job::{Chart, Content, Job};
use super::obstacle::Obstacle;
use super::output::{self, Output};
use super::parts::{Part, Work};
use super::recipes::kustomize::is_remote;
use super::renderers::Renderers;
use super::substitution::LeftOpen;
use super::tree::{Bytes, Tree};
use crate::graph::{Key, Resource};

const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// The way from a root to a job or a unit. It is the same on both sides of a change.
pub type Id = Vec<String>;

/// A job, and who has asked for it.
pub struct Owner {
    pub id: Id,
    /// Where its way starts. Each management cluster has a root of its own, though often of one name.
    pub root: String,
    pub job: Job,
    /// The object of Flux or Argo CD. With none, the job is taken to be applied by hand.
    pub declared: Option<Declared>,
}

/// An object that asks for a job.
#[derive(Clone)]
pub struct Declared {
    pub key: Key,
    pub object: Value,
    pub arrival: Arrival,
    /// The file in which it is most likely written.
    pub file: PathBuf,
    /// The files that it comes from, and those of the objects that it takes values from.
    pub inputs: Vec<PathBuf>,
    /// The names of the objects that it refers to, and that the repository does not have.
    pub missing: Vec<String>,
}

/// How an object that asks for a job comes into the cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    ByHand,
    Synced,
    /// It is taken from its file, since only the job itself would apply that.
    SyncsItself,
}

/// Objects that are read or rendered together.
pub struct Unit {
    pub id: Id,
    pub owner: Arc<Owner>,
    pub(super) part: Part,
    /// The content of its inputs.
    contents: Vec<Bytes>,
    /// Other texts that tell what it may be about.
    surroundings: Vec<Bytes>,
    /// `None` until it is opened.
    pub output: Option<Result<Output, Obstacle>>,
}

impl Unit {
    pub(super) fn new(tree: &Tree, owner: &Arc<Owner>, part: Part) -> Self {
        let read = |file: &PathBuf| tree.read(file).ok();
        let mut surroundings: Vec<Bytes> = Vec::new();
        if !matches!(part.work, Ok(Work::Read)) {
            surroundings.push(owner.job.about.as_bytes().into());
            surroundings.push(format!("{:?}", owner.job.finish).into_bytes().into());
        }
        match &owner.job.content {
            Content::Unknown(_, Some(folder)) => {
                surroundings.extend(tree.below(folder).iter().filter_map(read));
            }
            Content::Chart(release) => {
                let texts = release.texts().map(|text| text.as_bytes().into());
                surroundings.extend(texts);
                // Its address and version may be written in another object.
                if let Chart::Remote(remote) = &release.chart {
                    surroundings.push(format!("{remote:?}").into_bytes().into());
                }
            }
            _ => {}
        }
        Unit {
            id: [&owner.id[..], &part.way].concat(),
            owner: Arc::clone(owner),
            contents: part.inputs.iter().filter_map(read).collect(),
            surroundings,
            part,
            output: None,
        }
    }

    /// Objects that were named on the command line.
    pub fn given(items: Vec<Item>) -> Self {
        let owner = Owner {
            id: vec![String::new()],
            root: String::new(),
            job: Job::new(Content::Files(Vec::new())),
            declared: None,
        };
        Unit {
            id: owner.id.clone(),
            owner: Arc::new(owner),
            part: Part {
                way: Vec::new(),
                entry: None,
                inputs: Default::default(),
                listed_in: Vec::new(),
                work: Ok(Work::Read),
                gaps: Vec::new(),
            },
            contents: Vec::new(),
            surroundings: Vec::new(),
            output: Some(Ok(Output {
                items,
                left_open: LeftOpen::new(),
            })),
        }
    }

    pub fn is_given(&self) -> bool {
        self.is_plain() && self.part.entry.is_none()
    }

    pub fn is_plain(&self) -> bool {
        matches!(self.part.work, Ok(Work::Read))
    }

    pub fn is_synced(&self) -> bool {
        self.owner.declared.is_some()
    }

    pub fn arrival(&self) -> Option<Arrival> {
        Some(self.owner.declared.as_ref()?.arrival)
    }

    pub fn holder(&self) -> Option<&Holder> {
        self.owner.job.holder.as_ref()
    }

    /// Also if neither has one.
    pub fn has_the_holder_of(&self, other: &Unit) -> bool {
        match (self.holder(), other.holder()) {
            (Some(own), Some(others)) => own.is(others),
            (own, others) => own == others,
        }
    }

    pub fn is_a_chart(&self) -> bool {
        matches!(self.owner.job.content, Content::Chart(_))
    }

    /// A chart that no release installs, with its own values.
    pub fn is_a_bare_chart(&self) -> bool {
        !self.is_synced() && self.is_a_chart()
    }

    pub fn is_kustomized(&self) -> bool {
        self.folder().is_some()
    }

    /// The folder of its job, if kustomize builds that.
    pub fn folder(&self) -> Option<&Path> {
        match &self.owner.job.content {
            Content::Kustomized { folder, .. } => Some(folder),
            _ => None,
        }
    }

    /// The file at which its job starts.
    pub fn root_file(&self) -> Option<&Path> {
        let outermost = self.part.listed_in.first();
        outermost.map(PathBuf::as_path).or(self.entry())
    }

    pub fn entry(&self) -> Option<&Path> {
        self.part.entry.as_deref()
    }

    /// The file that stands for it: its own, or the one that asks for a chart.
    pub fn main_file(&self) -> Option<&Path> {
        let asker = self.owner.declared.as_ref().map(|it| it.file.as_path());
        match self.owner.job.content {
            Content::Chart(_) => asker.or(self.entry()),
            _ => self.entry().or(asker),
        }
    }

    /// The files that it is read or rendered from.
    pub fn own_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.part.inputs.iter().chain(&self.part.listed_in)
    }

    /// Those, and the files that ask for it.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let declared = self.owner.declared.iter();
        self.own_files()
            .chain(declared.flat_map(|declared| &declared.inputs))
    }

    pub fn items(&self) -> &[Item] {
        match &self.output {
            Some(Ok(output)) => &output.items,
            _ => &[],
        }
    }

    pub fn failure(&self) -> Option<&Obstacle> {
        self.output.as_ref()?.as_ref().err()
    }

    pub fn left_open(&self) -> Option<&LeftOpen> {
        let output = self.output.as_ref()?.as_ref().ok()?;
        Some(&output.left_open)
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Obstacle> {
        self.part.gaps.iter().chain(&self.owner.job.gaps)
    }

    /// What most keeps it from being known. A renderer often fails for want of what was not fetched.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        let unfetched = self.gaps().find(|gap| **gap == Obstacle::NeedsFetch);
        match self.failure() {
            Some(Obstacle::Fails { .. }) if unfetched.is_some() => unfetched,
            failure => failure.or(self.gaps().next()),
        }
    }

    fn texts(&self) -> impl Iterator<Item = &Bytes> {
        self.contents.iter().chain(&self.surroundings)
    }

    pub fn mentions(&self, words: &Regex) -> bool {
        self.texts().any(|text| words.is_match(text))
    }

    pub fn points_to_cluster_api(&self) -> bool {
        self.texts().any(|text| hints::points_to_cluster_api(text))
    }

    /// Whether rendering it may give an object of Cluster API.
    pub fn may_give_cluster_api(&self) -> bool {
        let may_hide_it = match &self.part.work {
            Ok(Work::Read) => false,
            Ok(Work::Render(recipe)) => {
                recipe.may_have(&|_| false) || self.contents.iter().any(|text| has_an_address(text))
            }
            Err(_) => true,
        };
        self.names_cluster_api() || (may_hide_it && self.points_to_cluster_api())
    }

    /// Whether one of its own files has an API version of Cluster API.
    pub fn names_cluster_api(&self) -> bool {
        self.contents.iter().any(|it| hints::names_cluster_api(it))
    }

    /// Whether it is sure to give what its counterpart on the other side gives.
    pub fn is_made_like(&self, other: &Unit) -> bool {
        let [own, others] = [self, other].map(|unit| {
            let job = &unit.owner.job;
            // What cannot be rendered has no recipe to compare.
            let asked = unit.part.work.is_err().then_some(&unit.surroundings);
            let work = unit.part.work.as_ref().ok();
            (
                work,
                &unit.contents,
                &job.finish,
                &job.gaps,
                &job.sealed,
                asked,
            )
        });
        !self.is_given() && own == others && self.has_the_holder_of(other)
    }

    pub(super) fn open(&mut self, tree: &Tree, renderers: &Renderers) {
        let finish = &self.owner.job.finish;
        let output = match (&self.part.work, &self.part.entry) {
            (Err(obstacle), _) => Err(obstacle.clone()),
            (Ok(Work::Read), Some(file)) => output::read(tree, file),
            (Ok(Work::Read), None) => Ok(Output::default()),
            (Ok(Work::Render(recipe)), _) => renderers
                .render(recipe)
                .and_then(|yaml| output::rendered(tree, &yaml, finish.variables.as_ref())),
        };
        let is_kustomized = self.is_kustomized();
        self.output = Some(output.map(|mut output| {
            // kustomize drops these, and is not run for a list of plain files.
            if is_kustomized {
                output.items.retain(|item| !is_local(&item.resource));
            }
            for item in &mut output.items {
                output::finish(finish, &mut item.resource);
            }
            output
        }));
    }
}

fn is_local(resource: &Resource) -> bool {
    let mark = resource.object().annotation(LOCAL_CONFIG);
    mark.is_some_and(|value| value != "false")
}

fn has_an_address(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let mut entries = text.split(['\n', '[', ',']);
    entries.any(|line| is_remote(line.trim_start_matches([' ', '-', '"', '\''])))
}
