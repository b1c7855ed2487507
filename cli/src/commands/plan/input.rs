//! The paths of a plan: folders that are read as a repository, and all else that is read as it is.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use capi_guard::internal::BeforeAfter;

use crate::arguments::Plan;
use crate::commands::written;
use crate::files::input::is_folder;
use crate::files::revision::{Revision, real_path};
use crate::files::source::Source;
use crate::files::walk::Walk;
use crate::repository::renderers::Renderers;
use crate::repository::survey::Survey;
use crate::repository::tree::Tree;
use crate::repository::unit::Unit;

/// One side of a plan.
pub struct Input {
    pub tree: Tree,
    /// The files that are named, and what `-k` and `--raw` give.
    pub given: Vec<Source>,
}

impl Input {
    pub fn from_paths(paths: &[PathBuf], options: &Plan) -> Result<Self> {
        let walk = walk(options)?;
        let (folders, others): (Vec<PathBuf>, Vec<PathBuf>) = paths
            .iter()
            .cloned()
            .partition(|path| follows_folders(options) && is_folder(path));
        let given = written::sources(&others, options.kustomize, &walk)?;
        let mut tree = Tree::new(walk);
        for folder in &folders {
            tree.add_folder(folder)?;
        }
        Ok(Input { tree, given })
    }
}

pub fn survey<'a>(
    tree: &'a Tree,
    mut given: Vec<Source>,
    options: &Plan,
    renderers: &'a Renderers,
) -> Result<Survey<'a>> {
    given.extend(options.reading.own_rendering(tree)?);
    let items = written::objects_in(given)?;
    let mut survey = Survey::new(tree, renderers);
    survey.units.push(Unit::given(items));
    Ok(survey)
}

pub fn against_a_base(options: &Plan) -> Result<BeforeAfter<Input>> {
    let all = options.base.iter().chain(&options.paths);
    let from_input = all.filter(|path| path.as_os_str() == "-");
    ensure!(
        from_input.count() <= 1,
        "standard input can be read only once"
    );
    let read = |paths: &[PathBuf]| Input::from_paths(paths, options);
    let (base, new) = rayon::join(|| read(&options.base), || read(&options.paths));
    Ok(BeforeAfter::new(base?, new?))
}

pub fn against_a_revision(
    options: &Plan,
    name: &str,
    revision: &Revision,
) -> Result<BeforeAfter<Input>> {
    let walk = walk(options)?;
    let mut trees = BeforeAfter::new(
        Tree::of_revision(name, walk.clone()),
        Tree::new(walk.clone()),
    );
    let mut others: BeforeAfter<Vec<PathBuf>> = BeforeAfter::default();
    for path in &options.paths {
        // A path may have been added or removed since.
        let then = revision.locate(path)?;
        ensure!(
            then.exists() || path.exists(),
            "{} is neither here nor in {name}",
            path.display()
        );
        if follows_folders(options) && !then.is_file() && !path.is_file() {
            trees
                .before
                .add_folder_within(path, then, revision.tree().to_owned());
            trees
                .after
                .add_folder_within(path, real_path(path)?, revision.root().to_owned());
        } else {
            others.before.extend(then.exists().then_some(then));
            others.after.extend(path.exists().then(|| path.clone()));
        }
    }
    trees.after.leave_out_what_git_ignores();

    let read = |paths: &[PathBuf]| written::sources(paths, options.kustomize, &walk);
    let mut old = read(&others.before).with_context(|| format!("in {name}"))?;
    let copy = revision.tree().join("").display().to_string();
    for source in &mut old {
        source.name = format!("{name}:{}", source.name.strip_prefix(&copy).unwrap_or(""));
    }
    Ok(BeforeAfter::new(
        Input {
            tree: trees.before,
            given: old,
        },
        Input {
            tree: trees.after,
            given: read(&others.after)?,
        },
    ))
}

fn follows_folders(options: &Plan) -> bool {
    !options.kustomize && !options.reading.raw
}

fn walk(options: &Plan) -> Result<Walk> {
    Ok(Walk::excluding(&options.reading.exclude, false)?.with_hidden_files())
}
