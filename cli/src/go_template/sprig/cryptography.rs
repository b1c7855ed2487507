//! Those of Sprig's functions for passwords and keys that use no chance.

use aes::Aes256;
use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use data_encoding::BASE64;
use ring::hmac;

use super::encodings::{as_utf8, decoded};
use crate::go_template::call::{Answer, Arguments, Functions, as_int};
use crate::go_template::values::{STRUCT_KEY, mapping, text, text_value};
use crate::go_template::{Failure, budget};
use crate::pki::KeyPair;

pub const FUNCTIONS: Functions = &[
    (&["buildCustomCert"], custom_certificate),
    (&["decryptAES"], decrypt),
    (&["derivePassword"], derive_password),
];

/// The Master Password algorithm starts both of its messages with this.
const SCOPE: &[u8] = b"com.lyndir.masterpassword";
/// scrypt takes a tenth of a second, so one group can afford three passwords.
const STEPS_FOR_A_PASSWORD: usize = 60_000;
const STEPS_FOR_A_KEY: usize = 2_000;

const VOWELS: &str = "aeiou";
const CONSONANTS: &str = "bcdfghjklmnpqrstvwxyz";
const DIGITS: &str = "0123456789";

/// For each type of password, the shapes that it may have.
const SHAPES: [(&str, &str); 6] = [
    ("maximum", "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno"),
    (
        "long",
        "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno \
         CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno \
         CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno \
         CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno",
    ),
    ("medium", "CvcnoCvc CvcCvcno"),
    ("short", "Cvcn"),
    ("basic", "aaanaaan aannaaan aaannaaa"),
    ("pin", "nnnn"),
];

fn custom_certificate(given: Arguments<'_>) -> Answer {
    let [certificate, key] = given.texts()?;
    budget::pay(STEPS_FOR_A_KEY)?;
    let certificate = as_utf8(decoded(&BASE64, certificate)?)?;
    let key = as_utf8(decoded(&BASE64, key)?)?;
    let is_one_block = |pem: &str| pem.matches("-----BEGIN ").count() == 1;
    let pair = KeyPair {
        certificate: certificate.clone().into(),
        key: Some(key.clone().into()),
    };
    let is_certificate = certificate.contains("-----BEGIN CERTIFICATE-----");
    if !is_certificate
        || !is_one_block(&certificate)
        || !is_one_block(&key)
        || pair.fits().is_none()
    {
        return Err(Failure::Doubtful);
    }
    mapping([
        (STRUCT_KEY, text_value(format!("{{{certificate} {key}}}"))),
        ("Cert", text_value(certificate)),
        ("Key", text_value(key)),
    ])
}

/// The password is the key as it stands, cut or filled with zeros. Go does not check the padding.
fn decrypt(given: Arguments<'_>) -> Answer {
    let [password, encrypted] = given.texts()?;
    if encrypted.is_empty() {
        return text("");
    }
    let mut key = [0; 32];
    for (slot, byte) in key.iter_mut().zip(password.bytes()) {
        *slot = byte;
    }
    let mut bytes = decoded(&BASE64, encrypted)?;
    let (vector, blocks) = bytes
        .split_first_chunk_mut::<16>()
        .ok_or(Failure::Doubtful)?;
    let cipher = cbc::Decryptor::<Aes256>::new(&key.into(), &(*vector).into());
    let plain = cipher.decrypt_padded::<Pkcs7>(blocks);
    text(as_utf8(plain.map_err(|_| Failure::Doubtful)?.to_vec())?)
}

fn derive_password(given: Arguments<'_>) -> Answer {
    let (counter, rest) = given.first_and_rest()?;
    let [kind, password, user, site] = Arguments(rest).texts()?;
    let counter = u32::try_from(as_int(counter)?).map_err(|_| Failure::Doubtful)?;
    let (_, shapes) = SHAPES
        .iter()
        .find(|(name, _)| *name == kind)
        .ok_or(Failure::Doubtful)?;
    budget::pay(STEPS_FOR_A_PASSWORD)?;

    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2).map_err(|_| Failure::Doubtful)?;
    scrypt::scrypt(password.as_bytes(), &scoped(user)?, &cost, &mut key)
        .map_err(|_| Failure::Doubtful)?;
    let message = [scoped(site)?, counter.to_be_bytes().into()].concat();
    let seed = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &message);

    let mut dice = seed.as_ref().iter().map(|byte| usize::from(*byte));
    let shapes: Vec<&str> = shapes.split(' ').collect();
    let shape = shapes[dice.next().unwrap_or_default() % shapes.len()];
    let character = |(class, die): (char, usize)| {
        let choices: Vec<char> = characters_of(class).chars().collect();
        choices[die % choices.len()]
    };
    text(shape.chars().zip(dice).map(character).collect::<String>())
}

fn scoped(name: &str) -> Result<Vec<u8>, Failure> {
    let length = u32::try_from(name.len()).map_err(|_| Failure::OverBudget)?;
    Ok([SCOPE, &length.to_be_bytes(), name.as_bytes()].concat())
}

/// What one letter of a shape stands for.
fn characters_of(class: char) -> String {
    let both_cases = |letters: &str| letters.to_uppercase() + letters;
    let letters = both_cases(VOWELS) + &both_cases(CONSONANTS);
    match class {
        'v' => VOWELS.to_owned(),
        'c' => CONSONANTS.to_owned(),
        'C' => CONSONANTS.to_uppercase(),
        'n' => DIGITS.to_owned(),
        'o' => "@&%?,=[]_:-+*$#!'^~;()/.".to_owned(),
        'a' => letters,
        _ => letters + DIGITS + "!@#$%^&*()",
    }
}
