//! Sprig's encodings, checksums and JSON.

use data_encoding::{BASE32, BASE64, Encoding, HEXLOWER};
use gotmpl::Value;
use ring::digest::{self, Algorithm};

use crate::go_template::Failure;
use crate::go_template::call::{Answer, Arguments, Functions};
use crate::go_template::values::{from_json, text, to_json};

pub const FUNCTIONS: Functions = &[
    (&["b64enc"], |given| encode(&BASE64, given)),
    (&["b64dec"], |given| decode(&BASE64, given)),
    (&["b32enc"], |given| encode(&BASE32, given)),
    (&["b32dec"], |given| decode(&BASE32, given)),
    (&["sha1sum"], |given| {
        checksum(&digest::SHA1_FOR_LEGACY_USE_ONLY, given)
    }),
    (&["sha256sum"], |given| checksum(&digest::SHA256, given)),
    (&["sha512sum"], |given| checksum(&digest::SHA512, given)),
    (&["adler32sum"], |given| {
        text(adler2::adler32_slice(given.one_text()?.as_bytes()).to_string())
    }),
    (&["toJson", "mustToJson"], |given| {
        text(safe_for_html(&json_text(given.one()?, false)?))
    }),
    (&["toPrettyJson", "mustToPrettyJson"], |given| {
        text(safe_for_html(&json_text(given.one()?, true)?))
    }),
    (&["toRawJson", "mustToRawJson"], |given| {
        text(json_text(given.one()?, false)?)
    }),
    (&["fromJson", "mustFromJson"], |given| {
        let json = serde_json::from_str(given.one_text()?).map_err(|_| Failure::Doubtful)?;
        Ok(from_json(&json))
    }),
];

fn encode(encoding: &Encoding, given: Arguments<'_>) -> Answer {
    text(encoding.encode(given.one_text()?.as_bytes()))
}

fn decode(encoding: &Encoding, given: Arguments<'_>) -> Answer {
    text(as_utf8(decoded(encoding, given.one_text()?)?)?)
}

/// Where decoding fails, Sprig may answer with Go's own error message.
pub fn decoded(encoding: &Encoding, encoded: &str) -> Result<Vec<u8>, Failure> {
    let is_padded_within = encoded.trim_end_matches('=').contains('=');
    match encoding.decode(encoded.as_bytes()) {
        Ok(bytes) if !is_padded_within => Ok(bytes),
        _ => Err(Failure::Doubtful),
    }
}

pub fn as_utf8(bytes: Vec<u8>) -> Result<String, Failure> {
    String::from_utf8(bytes).map_err(|_| Failure::Doubtful)
}

fn checksum(algorithm: &'static Algorithm, given: Arguments<'_>) -> Answer {
    let sum = digest::digest(algorithm, given.one_text()?.as_bytes());
    text(HEXLOWER.encode(sum.as_ref()))
}

fn json_text(value: &Value, is_indented: bool) -> Result<String, Failure> {
    let json = to_json(value)?;
    let written = if is_indented {
        format!("{json:#}")
    } else {
        json.to_string()
    };
    Ok(written
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029"))
}

fn safe_for_html(json: &str) -> String {
    json.replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026")
}
