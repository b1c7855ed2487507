//! Encryption in the format of the `age` tool.

use std::io::{Read, Write};
use std::path::PathBuf;

use age::armor::ArmoredReader;
use age::{DecryptError, Decryptor, Encryptor, Identity, IdentityFile, Recipient};
use anyhow::{Context, Result, anyhow, ensure};

use super::input::read_text;

/// How a file starts, as `age` writes it and as `age --armor` does.
const STARTS: [&[u8]; 2] = [b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE"];
/// The limit on what is decrypted into memory.
const MAX_BYTES: u64 = 512 << 20;
const DAMAGED: &str = "it ends too early, or is damaged";

/// The public keys to which something is encrypted.
pub struct Recipients(Encryptor);

/// The private keys that the user has given.
#[derive(Default)]
pub struct Identities(Vec<Box<dyn Identity + Send + Sync>>);

pub fn is_encrypted(start: &[u8]) -> bool {
    STARTS.iter().any(|known| start.starts_with(known))
}

impl Recipients {
    pub fn parse(keys: &[String]) -> Result<Self> {
        let mut recipients: Vec<Box<dyn Recipient>> = Vec::new();
        for (index, key) in keys.iter().enumerate() {
            // The text is not quoted, since a private key is easily passed by mistake.
            recipients.push(public_key(key.trim()).with_context(|| {
                format!(
                    "--recipient number {} is not one of age's public keys, which start with \
                     age1; age-keygen -y FILE prints the one for an identity",
                    index + 1
                )
            })?);
        }
        let encryptor = Encryptor::with_recipients(recipients.iter().map(Box::as_ref));
        encryptor
            .map(Recipients)
            .map_err(|_| anyhow!("post-quantum recipients cannot be mixed with others"))
    }

    pub fn encrypt(self, plain: &[u8]) -> Result<Vec<u8>> {
        let mut writer = self.0.wrap_output(Vec::new())?;
        writer.write_all(plain)?;
        Ok(writer.finish()?)
    }
}

#[expect(deprecated, reason = "age-keygen makes classic keys by default")]
fn public_key(text: &str) -> Option<Box<dyn Recipient>> {
    if let Ok(classic) = text.parse::<age::x25519::Recipient>() {
        return Some(Box::new(classic));
    }
    Some(Box::new(text.parse::<age::pq::Recipient>().ok()?))
}

impl Identities {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let mut identities = Vec::new();
        for file in files {
            let read = || {
                let found = IdentityFile::from_buffer(read_text(file)?.as_bytes())?;
                let found = found.into_identities()?;
                ensure!(!found.is_empty(), "it has no key");
                Ok(found)
            };
            identities.extend(read().with_context(|| format!("cannot use {}", file.display()))?);
        }
        Ok(Identities(identities))
    }

    /// Returns nothing until all of it has been authenticated.
    pub fn decrypt(&self, encrypted: impl Read) -> Result<Vec<u8>> {
        ensure!(
            !self.0.is_empty(),
            "it is encrypted; pass --identity with the file of a private key"
        );
        let identities = self.0.iter().map(|key| key.as_ref() as &dyn Identity);
        let reader = Decryptor::new(ArmoredReader::new(encrypted))
            .and_then(|decryptor| decryptor.decrypt(identities))
            .map_err(|error| match error {
                DecryptError::NoMatchingKeys => {
                    anyhow!("it was not encrypted to any key that --identity gave")
                }
                _ => anyhow!(DAMAGED),
            })?;
        let mut plain = Vec::new();
        let mut limited = reader.take(MAX_BYTES + 1);
        limited.read_to_end(&mut plain).ok().context(DAMAGED)?;
        ensure!(
            limited.limit() > 0,
            "it is larger than the limit of {} MiB",
            MAX_BYTES >> 20
        );
        Ok(plain)
    }
}
