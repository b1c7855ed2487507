//! The format of an export. `tests/exports/` has one of each version, which must never be edited.

use std::fs;

use anyhow::Result;
use capi_guard_fixtures::project::path;
use k8s_openapi::jiff::Timestamp;
use rstest::rstest;
use serde_json::{Value, json};

use crate::files::encryption::Identities;
use crate::files::{backup, export};
use crate::graph::Resource;
use crate::graph::export::Export;

const FILES: [&str; 5] = [
    "index.yaml",
    "objects/_cluster/Namespace/prod.yaml",
    "objects/prod/Secret/index.yaml",
    "objects/prod/Cluster.cluster.x-k8s.io/shop.yaml",
    "objects/prod/ClusterClass.cluster.x-k8s.io/unused.yaml",
];

/// The export of version 1, with each file's text passed through `edit`.
fn packed(edit: impl Fn(&str, String) -> Option<String>) -> Vec<u8> {
    let gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut archive = tar::Builder::new(gzip);
    for file in FILES {
        let text = fs::read_to_string(path("tests/exports/1").join(file)).unwrap();
        if let Some(text) = edit(file, text) {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            archive
                .append_data(&mut header, file, text.as_bytes())
                .unwrap();
        }
    }
    archive.into_inner().unwrap().finish().unwrap()
}

fn read(archive: &[u8]) -> Result<Export> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), archive).unwrap();
    export::read(file.path(), &Identities::default())
}

fn error_of<T>(result: Result<T>) -> String {
    format!("{:#}", result.err().unwrap())
}

fn contents(export: &Export) -> Vec<Value> {
    export.objects.values().map(Resource::whole).collect()
}

#[test]
fn version_1_is_read_whole() {
    let export = read(&packed(|_, text| Some(text))).unwrap();
    let (cluster, needed) = export.clusters.first_key_value().unwrap();
    assert_eq!((cluster.name.as_str(), needed.len()), ("shop", 3));
    assert_eq!(export.spare.first().unwrap().name, "unused");
    let stored = export.objects[cluster].whole();
    assert_eq!(stored["status"]["phase"], "Provisioned");
    assert_eq!(stored["metadata"]["managedFields"][0]["operation"], "Apply");

    let as_on_windows =
        |_: &str, text: String| Some(format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(
        contents(&read(&packed(as_on_windows)).unwrap()),
        contents(&export)
    );
}

#[test]
fn a_newer_version_is_named_whatever_else_it_has() {
    let newer = packed(|file, _| match file {
        "index.yaml" => Some("{format: capi-guard-export, version: 2, clusters: 7}".to_owned()),
        _ => Some("apiVersion: [".to_owned()),
    });
    for error in [
        error_of(read(&newer)),
        error_of(backup::read_packed(&newer)),
    ] {
        assert!(error.contains("it has format version 2"), "{error}");
    }
}

#[rstest]
#[case("index.yaml", "has no index")]
#[case("objects/prod/Secret/index.yaml", "which is not there")]
fn a_file_that_is_missing_is_named(#[case] missing: &str, #[case] expected: &str) {
    let error = error_of(read(&packed(|file, text| {
        (file != missing).then_some(text)
    })));
    assert!(error.contains(expected), "{error}");
}

#[test]
fn nothing_is_read_of_an_archive_that_is_cut_or_altered() {
    let whole = packed(|_, text| Some(text));
    for length in 0..whole.len() {
        assert!(read(&whole[..length]).is_err(), "{length}");
    }
    let mut altered = whole.clone();
    altered[whole.len() - 6] ^= 1;
    assert!(error_of(read(&altered)).contains("damaged"));
}

#[test]
fn every_text_comes_back_as_it_was() {
    let pieces = [
        "",
        " ",
        "\n",
        "\r\n",
        "\t",
        "\0",
        "\u{85}",
        "\u{2028}",
        "\u{feff}",
        "on",
        "No",
        "y",
        "~",
        "null",
        "0123",
        "1e3",
        "1_000",
        "0x1F",
        "12:30",
        "2026-01-01",
        "<<",
        "=",
        "---",
        "- ",
        ": ",
        " #",
        "'",
        "\"",
        "\\",
        "&a",
        "*a",
        "!!",
        "|",
        "{",
        "${NAME}",
        "{{ .x }}",
        "é",
        "ENC[a]",
    ];
    let mut random = fastrand::Rng::with_seed(22);
    let mut text = || -> String {
        let count = random.usize(1..4);
        (0..count)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect()
    };
    let mut export = read(&packed(|_, text| Some(text))).unwrap();
    for number in 0..500 {
        let object = json!({
            "apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"name": format!("{}{number}", "long".repeat(60)), "namespace": "prod"},
            "data": {text(): text(), "list": [text(), {}, [], null, u64::MAX, 0.1]},
        });
        let resource = Resource::from_value(object).unwrap();
        export.spare.insert(resource.key.clone());
        export.objects.insert(resource.key.clone(), resource);
    }
    let expected = contents(&export);
    let archive = export::pack(export, Timestamp::UNIX_EPOCH).unwrap();
    assert_eq!(contents(&read(&archive).unwrap()), expected);
}
