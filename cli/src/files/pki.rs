//! A copy of a control plane host's `/etc/kubernetes/pki`.

use std::path::Path;

use anyhow::{Result, anyhow};
use capi_guard::internal::providers::adoption::PkiFiles;

use super::input;
use crate::adoption::certificates::HOW_TO_FETCH;
use crate::pki::KeyPair;

pub fn read(folder: &Path, files: &PkiFiles) -> Result<KeyPair> {
    let pem = |name: &str| {
        let file = folder.join(name);
        let text = input::read_text(&file)
            .map_err(|cause| anyhow!("cannot read {}: {cause}; {HOW_TO_FETCH}", file.display()))?;
        anyhow::Ok(text.replace("\r\n", "\n").into_bytes())
    };
    Ok(KeyPair {
        certificate: pem(files.certificate)?,
        key: files.key.map(pem).transpose()?,
    })
}
