//! Finds the units of one tree, by following Flux and Argo CD from its roots.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::iter::{
    IndexedParallelIterator, IntoParallelRefIterator, IntoParallelRefMutIterator, ParallelIterator,
};

use super::job::{Content, Job};
use super::lookup::Lookup;
use super::obstacle::Obstacle;
use super::opened::Opened;
use super::renderers::Renderers;
use super::roots::{self, Root};
use super::tree::Tree;
use super::unit::{Arrival, Declared, Id, Owner, Unit};
use super::written::Written;
use super::{deployers, hints, parts};
use crate::graph::Key;

const MAX_WAY: usize = 100;
const MAX_JOBS: usize = 20_000;

/// The units of a tree. Only those that are needed have been opened.
pub struct Survey<'a> {
    pub tree: &'a Tree,
    renderers: &'a Renderers,
    /// Every file in the named folders.
    pub files: Vec<PathBuf>,
    pub units: Vec<Unit>,
    /// Manifests that nothing would apply.
    pub unapplied: HashSet<PathBuf>,
    /// The objects that were followed, or that gave values to one.
    pub followed: HashSet<Key>,
    /// The roots that are taken to be applied by hand.
    pub root_ids: HashSet<Id>,
    written: Written,
    opened: Opened,
    waiting: Vec<Request>,
    /// What each object of Flux or Argo CD has asked for.
    pub(super) jobs: HashSet<(Key, Job)>,
    /// The first steps of the jobs that sync themselves, and whose object turned out to be patched.
    superseded: HashSet<String>,
}

/// An object whose jobs have yet to be added.
struct Request {
    /// The unit that gives it. It is empty for an object that syncs its own file.
    parent: Id,
    root: String,
    declared: Declared,
}

/// The jobs of a request, as far as the open units allow.
struct Attempt {
    jobs: Vec<Job>,
    used: Vec<Key>,
    files: Vec<PathBuf>,
    wanted: Vec<String>,
    missing: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn new(tree: &'a Tree, renderers: &'a Renderers) -> Self {
        let files = tree.files();
        let roots = roots::find(tree, &files);
        let mut survey = Survey {
            tree,
            renderers,
            written: Written::scan(tree, &files),
            files,
            units: Vec::new(),
            unapplied: roots.unapplied,
            followed: HashSet::new(),
            root_ids: HashSet::new(),
            opened: Opened::default(),
            waiting: Vec::new(),
            jobs: HashSet::new(),
            superseded: HashSet::new(),
        };
        // A root that Flux or Argo CD may sync waits until it is known whether they do.
        let claims = survey.start_what_syncs_itself();
        let is_claimed = |root: &Root| claims.iter().any(|claim| claim.covers(&root.entry));
        let (claimed, free): (Vec<Root>, Vec<Root>) = roots.all.into_iter().partition(is_claimed);
        survey.add_roots(free);
        survey.add_roots(claimed);
        survey
    }

    pub fn may_fetch(&self) -> bool {
        self.renderers.may_fetch
    }

    /// Returns all that the objects in files would sync, whether or not they are applied.
    fn start_what_syncs_itself(&mut self) -> Vec<Content> {
        let mut claims = Vec::new();
        for found in self.written.deployers() {
            let mut lookup = Lookup::new(self.tree, &|_, _, _| None);
            let jobs = deployers::jobs(&found.key, &found.object, &mut lookup);
            let reaches_itself = |job: &Job| {
                let covers_it = found.files.iter().any(|file| job.content.covers(file));
                let parts = || parts::of(self.tree, job, false).into_iter();
                covers_it && parts().any(|part| part.inputs.contains(&found.files[0]))
            };
            if jobs.iter().any(reaches_itself) {
                self.waiting.push(Request {
                    parent: Id::new(),
                    root: self.tree.id(&found.files[0]),
                    declared: Declared {
                        key: found.key.clone(),
                        object: found.object.clone(),
                        arrival: Arrival::SyncsItself,
                        file: found.files[0].clone(),
                        inputs: found.files.clone(),
                        missing: Vec::new(),
                    },
                });
            }
            claims.extend(jobs.into_iter().map(|job| job.content));
        }
        self.settle();
        claims
    }

    fn add_roots(&mut self, mut roots: Vec<Root>) {
        let synced = self.synced_files();
        roots.retain(|root| !synced.contains(root.entry.as_path()));
        self.root_ids
            .extend(roots.iter().map(|root| vec![root.id.clone()]));
        let owner = |root: Root| Owner {
            id: vec![root.id.clone()],
            root: root.id,
            job: Job::new(root.content),
            declared: None,
        };
        self.add(roots.into_iter().map(owner).collect());
        self.settle();
    }

    fn add(&mut self, owners: Vec<Owner>) {
        let owners: Vec<Arc<Owner>> = owners.into_iter().map(Arc::new).collect();
        let (tree, may_fetch) = (self.tree, self.renderers.may_fetch);
        let units = owners.par_iter().flat_map_iter(|owner| {
            let parts = parts::of(tree, &owner.job, may_fetch).into_iter();
            parts.map(move |part| Unit::new(tree, owner, part))
        });
        self.units.append(&mut units.collect());
    }

    /// Opens the units that are wanted, and follows what they give. Says whether there were any.
    pub fn open(&mut self, is_wanted: &(dyn Fn(&Unit) -> bool + Sync)) -> bool {
        let has_opened = self.open_only(is_wanted);
        if has_opened {
            self.settle();
        }
        has_opened
    }

    fn open_only(&mut self, is_wanted: &(dyn Fn(&Unit) -> bool + Sync)) -> bool {
        let (tree, renderers) = (self.tree, self.renderers);
        let units = self.units.par_iter_mut().with_max_len(1).enumerate();
        let opened: Vec<usize> = units
            .filter(|(_, unit)| unit.output.is_none() && is_wanted(unit))
            .map(|(number, unit)| {
                unit.open(tree, renderers);
                number
            })
            .collect();
        for number in &opened {
            self.register(*number);
        }
        !opened.is_empty()
    }

    fn register(&mut self, number: usize) {
        let unit = &self.units[number];
        for (position, item) in unit.items().iter().enumerate() {
            let key = &item.resource.key;
            if key.kind().is_guarded() {
                continue;
            }
            self.opened.add(key, number, position);
            if !deployers::is_deployer(key) {
                continue;
            }
            let object = item.resource.whole();
            let starter = unit
                .owner
                .declared
                .as_ref()
                .filter(|it| it.arrival == Arrival::SyncsItself);
            let is_its_starter = starter
                .is_some_and(|starter| starter.key.in_no_namespace() == key.in_no_namespace());
            if is_its_starter && starter.is_some_and(|it| it.object["spec"] == object["spec"]) {
                continue;
            }
            let mut parent = unit.id.clone();
            if is_its_starter {
                self.superseded.insert(unit.id[0].clone());
                self.jobs.retain(|(_, job)| *job != unit.owner.job);
                parent = vec![format!("{key}, patched")];
            }
            self.waiting.push(Request {
                parent,
                root: unit.owner.root.clone(),
                declared: Declared {
                    key: key.clone(),
                    object,
                    arrival: if unit.is_synced() {
                        Arrival::Synced
                    } else {
                        Arrival::ByHand
                    },
                    file: file_with(self.tree, unit, key),
                    inputs: unit.files().cloned().collect(),
                    missing: Vec::new(),
                },
            });
        }
    }

    /// Goes on until every path that is synced is known.
    fn settle(&mut self) {
        loop {
            self.open_only(&|unit| unit.is_plain() || unit.mentions(&hints::SYNCS_A_PATH));
            let mut waiting = std::mem::take(&mut self.waiting);
            waiting.retain(|request| {
                let root = request.parent.first();
                root.is_none_or(|root| !self.superseded.contains(root))
            });
            if waiting.is_empty() {
                return;
            }
            let attempts: Vec<Attempt> = waiting.par_iter().map(|it| self.attempt(it)).collect();
            let can_go_on = attempts.iter().any(|attempt| attempt.wanted.is_empty());
            if !can_go_on && self.open_what_may_have(&attempts) {
                self.waiting.append(&mut waiting);
                continue;
            }
            let mut owners = Vec::new();
            for (request, attempt) in waiting.into_iter().zip(attempts) {
                if can_go_on && !attempt.wanted.is_empty() {
                    self.waiting.push(request);
                } else {
                    owners.extend(self.accept(request, attempt));
                }
            }
            self.add(owners);
        }
    }

    fn open_what_may_have(&mut self, attempts: &[Attempt]) -> bool {
        let wanted = attempts.iter().flat_map(|attempt| &attempt.wanted);
        let Some(names) = hints::any_of(wanted.map(String::as_str)) else {
            return false;
        };
        self.open_only(&|unit| unit.mentions(&hints::GIVES_VALUES) && unit.mentions(&names))
    }

    fn attempt(&self, request: &Request) -> Attempt {
        let find = |kind: &str, namespace: &str, name: &str| {
            self.opened
                .nearest(&self.units, &request.parent, kind, namespace, name)
                .or_else(|| {
                    self.written
                        .nearest(&request.declared.inputs, kind, namespace, name)
                })
        };
        let mut lookup = Lookup::new(self.tree, &find);
        let Declared { key, object, .. } = &request.declared;
        let jobs = deployers::jobs(key, object, &mut lookup);
        Attempt {
            jobs,
            used: lookup.used,
            files: lookup.files,
            wanted: lookup.wanted,
            missing: lookup.missing,
        }
    }

    fn accept(&mut self, request: Request, attempt: Attempt) -> Vec<Owner> {
        let Request {
            parent,
            root,
            mut declared,
        } = request;
        self.followed.insert(declared.key.clone());
        self.followed.extend(attempt.used);
        declared.inputs.extend(attempt.files);
        declared.missing = attempt.missing;
        let mut owners = Vec::new();
        for mut job in attempt.jobs {
            if parent.len() > MAX_WAY || self.jobs.len() > MAX_JOBS {
                job.content = Content::Unknown(Obstacle::TooMany, None);
            }
            if self.jobs.insert((declared.key.clone(), job.clone())) {
                let mut id = parent.clone();
                id.push(declared.key.to_string());
                id.extend(Some(job.name.clone()).filter(|name| !name.is_empty()));
                owners.push(Owner {
                    id,
                    root: root.clone(),
                    job,
                    declared: Some(declared.clone()),
                });
            }
        }
        owners
    }

    fn synced_files(&self) -> HashSet<&Path> {
        let synced = self.units.iter().filter(|unit| unit.is_synced());
        synced
            .flat_map(Unit::own_files)
            .map(PathBuf::as_path)
            .collect()
    }

    /// The units that would be applied. What is synced is not applied by hand as well, and nor is a
    /// chart that something else uses.
    pub fn applied(&self) -> Vec<&Unit> {
        let synced = self.synced_files();
        let used_by_others: HashSet<&PathBuf> = self
            .units
            .iter()
            .flat_map(|unit| {
                unit.own_files()
                    .filter(|file| Some(file.as_path()) != unit.entry())
            })
            .collect();
        let is_applied = |unit: &&Unit| match unit.entry() {
            _ if self.superseded.contains(&unit.id[0]) => false,
            Some(entry) if !unit.is_synced() => {
                let is_a_used_chart =
                    unit.is_a_bare_chart() && used_by_others.contains(&entry.to_owned());
                !synced.contains(entry) && !is_a_used_chart
            }
            _ => true,
        };
        self.units.iter().filter(is_applied).collect()
    }
}

/// The first of a unit's files that has an object's kind and name.
fn file_with(tree: &Tree, unit: &Unit, key: &Key) -> PathBuf {
    let has_it = |file: &&PathBuf| {
        let text = tree.read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        text.contains(&key.group) && text.contains(&key.kind) && text.contains(&key.name)
    };
    let found = unit.own_files().find(has_it).map(PathBuf::as_path);
    found
        .or(unit.main_file())
        .unwrap_or(Path::new(""))
        .to_owned()
}
