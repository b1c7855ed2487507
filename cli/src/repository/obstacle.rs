//! Why something in a repository could not be read.

use std::fmt;

use crate::files::error::InputError;

/// What stands between a file and the objects that it gives. No message quotes the file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Obstacle {
    Broken(InputError),
    Template,
    Encrypted,
    OtherFormat,
    MakesClusters,
    GivesValues,
    DefinedTwice,

    Missing(String),
    Outside(String),
    Elsewhere,
    NeedsFetch,
    Plugin,
    /// With the name of the field.
    Unsupported(String),
    OpenValues,
    NotFollowed,
    NoRelease,
    AsksTheCluster,
    NotSyncedBefore,
    LeftOut(String),
    Remade,
    TooMany,
    Submodule,

    NoProgram(Program),
    /// The detail is the program's own, and may quote anything.
    Fails {
        program: Program,
        detail: String,
    },
    PastTheLimits(Program),
}

/// A program that renders.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Kustomize,
    Helm,
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Program::Kustomize => "kustomize",
            Program::Helm => "helm",
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Obstacle::Broken(error) => match error.line {
                Some(line) => &format!("it is broken at line {line}: {}", error.message),
                None => &format!("it cannot be read: {}", error.message),
            },
            Obstacle::Template => "it is a template; pass --render with a command that fills it in",
            Obstacle::Encrypted => "it is encrypted",
            Obstacle::OtherFormat => "it is no manifest, and nothing that was rendered uses it",
            Obstacle::MakesClusters => "another controller may make clusters from it",
            Obstacle::GivesValues => "clusters take values from the Secret that it makes",
            Obstacle::AsksTheCluster => {
                "its chart gives no cluster here, and asks the API server what to give"
            }
            Obstacle::DefinedTwice => "it defines an object that is also defined beside it",
            Obstacle::Missing(path) => &format!("{path} is not there"),
            Obstacle::Outside(path) => &format!("{path} is outside the repository"),
            Obstacle::Elsewhere => "what it syncs is not in this repository",
            Obstacle::NeedsFetch => "it has a remote chart or base; pass --fetch",
            Obstacle::Plugin => "it needs a plugin, and none is run; pass --render",
            Obstacle::Unsupported(field) => &format!("its {field} is not supported; pass --render"),
            Obstacle::OpenValues => "it takes values that are encrypted or not in this repository",
            Obstacle::NotFollowed => "it changes where it syncs from or to, or how",
            Obstacle::LeftOut(path) => &format!("its source leaves out {path}"),
            Obstacle::Remade => "a sync may delete its objects and make them again",
            Obstacle::NoRelease => {
                "no release in this repository installs the chart, and its own values do not show \
                 the change"
            }
            Obstacle::NotSyncedBefore => {
                "it starts to be synced, and may have been applied by hand before"
            }
            Obstacle::Submodule => "the submodule is not checked out at both commits",
            Obstacle::TooMany => "it is nested too deeply, or gives too much",
            Obstacle::NoProgram(Program::Kustomize) => {
                "neither kustomize nor kubectl is on PATH; see https://kubernetes.io/docs/tasks/tools/"
            }
            Obstacle::NoProgram(Program::Helm) => {
                "helm is not on PATH; see https://helm.sh/docs/intro/install/"
            }
            Obstacle::Fails { program, .. } => &format!("{program} fails on it"),
            Obstacle::PastTheLimits(program) => {
                &format!("{program} goes past the limit of time or size")
            }
        };
        f.write_str(text)
    }
}
