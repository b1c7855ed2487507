//! `plan` and `check` at the root of a repository with a folder for each of many clusters.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;

use anyhow::{Result, anyhow, ensure};
use capi_guard_e2e::project::{self, output_of, path, program};

use crate::measure::{Timings, heading};

const CLUSTERS: usize = 500;

pub fn run() -> Result<()> {
    let root = project::scratch("bench-repository")?;
    let cluster = fs::read_to_string(path("e2e-tests/tests/drill/plain.yaml"))?;
    let folders: Vec<String> = (0..CLUSTERS).map(|it| format!("clusters/c{it}")).collect();
    let mut sync = String::new();
    for (number, folder) in folders.iter().enumerate() {
        let name = format!("c{number}");
        fs::create_dir_all(root.join(folder))?;
        fs::write(
            root.join(folder).join("all.yaml"),
            cluster.replace("shop", &name),
        )?;
        let kustomization = format!("namespace: {name}\nresources: [all.yaml]\n");
        fs::write(root.join(folder).join("kustomization.yaml"), kustomization)?;
        sync += &format!(
            "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
             metadata: {{name: {name}}}\nspec: {{path: {folder}, prune: true}}\n"
        );
    }
    fs::write(root.join("sync.yaml"), sync)?;
    let commit = "-c user.name=a -c user.email=a@example.com -c commit.gpgSign=false commit -qm a";
    for arguments in ["init -q", "add .", commit] {
        run_in(&root, program("git")?, arguments)?;
    }
    let edited = cluster
        .replace("shop", "c7")
        .replace("replicas: 2", "replicas: 3");
    fs::write(root.join("clusters/c7/all.yaml"), edited)?;

    let cli = |arguments| run_in(&root, Command::new(project::cli()?), arguments);
    let [mut plan, mut check, mut alone] = [(); 3].map(|()| Timings::default());
    for _ in 0..3 {
        let printed = plan.time(|| cli("plan --since HEAD ."))?;
        let is_right = printed.starts_with("Machines: 1 to create, 0 to replace, 0 to delete, 0 ");
        ensure!(is_right, "the plan is wrong");
        check.time(|| cli("check ."))?;
        alone.time(|| render_all(&root, &folders))?;
    }
    heading(&["Command", "ms (median of 3)"]);
    println!(
        "| `plan`, with one cluster edited | {:.0} |",
        plan.millis(50)
    );
    println!("| `check` | {:.0} |", check.millis(50));
    println!(
        "| `kubectl kustomize` alone, on all cores | {:.0} |",
        alone.millis(50)
    );
    Ok(())
}

fn run_in(root: &Path, mut command: Command, arguments: &str) -> Result<String> {
    output_of(command.args(arguments.split(' ')).current_dir(root))
}

fn render_all(root: &Path, folders: &[String]) -> Result<()> {
    let render = |folders: &[String]| {
        for folder in folders {
            run_in(root, program("kubectl")?, &format!("kustomize {folder}"))?;
        }
        Ok(())
    };
    let share = folders
        .len()
        .div_ceil(thread::available_parallelism()?.get());
    thread::scope(|scope| {
        let workers: Vec<_> = folders
            .chunks(share)
            .map(|it| scope.spawn(|| render(it)))
            .collect();
        let mut results = workers.into_iter().map(|worker| worker.join());
        results.try_for_each(|result| result.map_err(|_| anyhow!("a thread has failed"))?)
    })
}
