//! The user's own kubeconfig, read as kubectl reads it.

use anyhow::{Result, anyhow};
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::arguments::Connection;

/// The first that there is: the flag, the files of `KUBECONFIG` that exist, the default file, a pod's own account.
pub async fn load(connection: &Connection) -> Result<Config> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let files: Vec<_> = std::env::split_paths(&listed).filter(|file| file.exists()).collect();
    let kubeconfig = match &connection.kubeconfig {
        Some(file) => Kubeconfig::read_from(file),
        None if files.is_empty() => match (Kubeconfig::read(), Config::incluster()) {
            (Err(_), Ok(in_a_pod)) if connection.context.is_none() => return Ok(in_a_pod),
            (read, _) => read,
        },
        None => files.iter().try_fold(Kubeconfig::default(), |merged, file| merged.merge(Kubeconfig::read_from(file)?)),
    };
    // The parser's own message would quote the file, credentials included.
    let kubeconfig = kubeconfig.map_err(|error| match error {
        kube::config::KubeconfigError::Parse(_) => anyhow!("the file is not a valid kubeconfig"),
        other => other.into(),
    })?;
    let options = KubeConfigOptions { context: connection.context.clone(), ..KubeConfigOptions::default() };
    Ok(Config::from_custom_kubeconfig(kubeconfig, &options).await?)
}
