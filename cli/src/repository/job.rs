//! What somebody applies from a repository, and how: a person, Flux or Argo CD.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::holder::Holder;
use super::obstacle::Obstacle;
use super::source_filter::Source;
use super::substitution::Variables;

/// One thing that is applied.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Job {
    /// Tells it from the other jobs of the same object.
    pub name: String,
    pub content: Content,
    pub finish: Finish,
    /// `None` if it is applied by hand.
    pub holder: Option<Holder>,
    /// The source of Flux's through which its files come.
    pub source: Option<Source>,
    /// The settings that may change what is applied, in a way that the repository does not show.
    pub unfollowed: Value,
    /// Its name and spec, in which to look for what it is about.
    pub about: String,
    /// All that is known of values that are encrypted or missing.
    pub sealed: Vec<String>,
    /// What keeps a part of it from being known.
    pub gaps: Vec<Obstacle>,
}

/// Where a job's objects come from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Content {
    Files(Vec<PathBuf>),
    /// A folder's kustomization, or for want of one all that is in it.
    Kustomized {
        folder: PathBuf,
        /// Fields of a kustomization. Lists are added to its own, and others take their place.
        overlay: Value,
    },
    Chart(Release),
    /// With a folder that it may have to do with.
    Unknown(Obstacle, Option<PathBuf>),
}

/// A chart with its values.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Release {
    pub name: String,
    pub namespace: Option<String>,
    pub chart: Chart,
    /// Later ones win.
    pub values: Vec<Values>,
    /// These win over `values`.
    pub settings: Vec<Setting>,
    pub uses_the_charts_values: bool,
    /// Kustomizations that are applied to the result, one after the other.
    pub post_renderers: Vec<Value>,
}

/// Where a chart is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Chart {
    Local(PathBuf),
    Remote(RemoteChart),
}

/// A chart in a Helm repository or a registry.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RemoteChart {
    pub repository: String,
    pub name: String,
    pub version: Option<String>,
    pub is_plain_http: bool,
}

/// One layer of a chart's values.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Values {
    File(PathBuf),
    Text(String),
}

/// One value, as `--set` takes it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Setting {
    pub path: String,
    pub value: String,
    pub is_string: bool,
}

/// What is done to a job's objects after they are rendered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Finish {
    pub variables: Option<Variables>,
    /// For objects that have none.
    pub namespace: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

impl Job {
    pub fn new(content: Content) -> Self {
        Job {
            name: String::new(),
            content,
            finish: Finish::default(),
            holder: None,
            source: None,
            unfollowed: Value::Null,
            about: String::new(),
            sealed: Vec::new(),
            gaps: Vec::new(),
        }
    }
}

impl Content {
    /// Whether a file may be a part of it.
    pub fn covers(&self, file: &Path) -> bool {
        match self {
            Content::Files(files) => files.iter().any(|own| own == file),
            Content::Kustomized { folder, .. } => file.starts_with(folder),
            Content::Chart(release) => {
                matches!(&release.chart, Chart::Local(folder) if file.starts_with(folder))
            }
            Content::Unknown(..) => false,
        }
    }
}

impl Release {
    /// The values that are in no file of their own.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let layers = self.values.iter().filter_map(|layer| match layer {
            Values::Text(text) => Some(text),
            Values::File(_) => None,
        });
        layers.chain(self.settings.iter().map(|setting| &setting.value))
    }

    pub fn new(name: &str, chart: Chart) -> Self {
        Release {
            name: name.to_owned(),
            namespace: None,
            chart,
            values: Vec::new(),
            settings: Vec::new(),
            uses_the_charts_values: true,
            post_renderers: Vec::new(),
        }
    }
}
