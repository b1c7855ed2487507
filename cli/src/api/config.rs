//! Kubeconfigs, read as kubectl reads them.

use std::path::Path;

use anyhow::{Result, anyhow};
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use serde_json::Value;

use super::proxy;
use crate::arguments::Connection;

/// Uses the first of these that exists: the flag's file, the files of `KUBECONFIG`, the default
/// file, a pod's service account.
pub async fn for_management_cluster(connection: &Connection) -> Result<Config> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let files: Vec<_> = std::env::split_paths(&listed)
        .filter(|file| file.exists())
        .collect();
    let context = connection
        .context
        .clone()
        .filter(|context| !context.is_empty());
    let mut config = match &connection.kubeconfig {
        Some(file) => resolve(read(file)?, context).await?,
        None if files.is_empty() => match (Kubeconfig::read(), Config::incluster()) {
            (Err(_), Ok(in_a_pod)) if context.is_none() => in_a_pod,
            (default, _) => {
                resolve(
                    without_empty_strings(default.map_err(without_content)?)?,
                    context,
                )
                .await?
            }
        },
        None => {
            let merged = files
                .iter()
                .try_fold(Kubeconfig::default(), |merged, file| {
                    anyhow::Ok(merged.merge(read(file)?)?)
                })?;
            resolve(merged, context).await?
        }
    };
    if let Some(user) = &connection.impersonate {
        config.auth_info.impersonate = Some(user.clone());
        config.auth_info.impersonate_groups = Some(connection.impersonate_groups.clone());
    }
    Ok(config)
}

pub fn read(file: &Path) -> Result<Kubeconfig> {
    without_empty_strings(Kubeconfig::read_from(file).map_err(without_content)?)
}

pub async fn resolve(kubeconfig: Kubeconfig, context: Option<String>) -> Result<Config> {
    let wanted = context.as_ref().or(kubeconfig.current_context.as_ref());
    let cluster = kubeconfig
        .contexts
        .iter()
        .find(|named| Some(&named.name) == wanted)
        .and_then(|named| named.context.as_ref());
    let cluster = kubeconfig
        .clusters
        .iter()
        .find(|named| cluster.is_some_and(|context| context.cluster == named.name));
    let names_a_proxy = cluster
        .and_then(|named| named.cluster.as_ref())
        .is_some_and(|cluster| cluster.proxy_url.is_some());
    let mut config = Config::from_custom_kubeconfig(
        kubeconfig,
        &KubeConfigOptions {
            context,
            ..KubeConfigOptions::default()
        },
    )
    .await?;
    if !names_a_proxy && proxy::is_bypassed(&config.cluster_url) {
        config.proxy_url = None;
    }
    Ok(config)
}

/// Removes empty strings, which kubectl treats as unset. The kube crate would prefer an empty token
/// to a plugin, and empty data to a file.
pub fn without_empty_strings(kubeconfig: Kubeconfig) -> Result<Kubeconfig> {
    const FILES: [&str; 4] = [
        "certificate-authority",
        "client-certificate",
        "client-key",
        "tokenFile",
    ];
    // kube has already turned an empty path into the kubeconfig's own folder.
    let is_set = |key: &String, value: &mut Value| {
        value.as_str().is_none_or(|text| {
            !(text.is_empty() || (FILES.contains(&key.as_str()) && Path::new(text).is_dir()))
        })
    };
    let mut value = serde_json::to_value(kubeconfig)?;
    for (list, section) in [
        ("clusters", "cluster"),
        ("users", "user"),
        ("contexts", "context"),
    ] {
        let sections = value[list]
            .as_array_mut()
            .into_iter()
            .flatten()
            .filter_map(|entry| entry[section].as_object_mut());
        for fields in sections {
            fields.retain(|key, value| key == "cluster" || is_set(key, value));
        }
    }
    value["current-context"] = value["current-context"]
        .as_str()
        .filter(|name| !name.is_empty())
        .into();
    serde_json::from_value(value).map_err(|_| anyhow!(INVALID))
}

const INVALID: &str = "the file is not a valid kubeconfig";

/// The parser's own message would quote the file, credentials included.
fn without_content(error: KubeconfigError) -> anyhow::Error {
    match error {
        KubeconfigError::Parse(_) => anyhow!(INVALID),
        other => other.into(),
    }
}
