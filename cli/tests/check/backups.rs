//! `status --from`. The drill runs it on what Velero and clusterctl write.

use std::fs;
use std::io::Write;

use capi_guard_fixtures::fleet::{Fleet, SECRET_DATA};
use flate2::Compression;
use flate2::write::GzEncoder;
use rstest::rstest;
use serde_json::{Value, json};

use crate::{Run, capi_guard, capi_guard_in, folder_of};

fn shop() -> Vec<Value> {
    Fleet {
        namespace: "prod",
        name: "shop",
        version: "v1beta2",
        workers: 2,
        kubeconfig: SECRET_DATA,
    }
    .objects()
}

fn status(objects: &[Value], flags: &[&str]) -> Run {
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
    let run = capi_guard(
        &[&["status", "--from", "-", "--strict"], flags].concat(),
        dump,
    );
    assert!(!run.stdout.contains(SECRET_DATA) && !run.stderr.contains(SECRET_DATA));
    run
}

fn host(status: Value) -> Value {
    let consumer = json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
        "kind": "AWSMachine",
        "name": "shop-1",
    });
    json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": {"namespace": "prod", "name": "a"},
        "spec": {"consumerRef": consumer},
        "status": status,
    })
}

#[rstest]
#[case::whole(|_: &mut Vec<Value>| {}, 0, "would restore 1 cluster")]
#[case::old_owners(
    |objects: &mut Vec<Value>| {
        objects[5]["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": "Secret", "name": "shop-ca", "uid": "old"}])
    },
    0,
    "would restore",
)]
#[case::no_ca(
    |objects: &mut Vec<Value>| drop(objects.remove(0)),
    1,
    "Secret prod/shop-ca: missing",
)]
#[case::another_key(
    |objects: &mut Vec<Value>| objects[0]["data"]["tls.key"] = json!("YQ=="),
    1,
    "[wrong-certificate]",
)]
#[case::empty_key(|objects: &mut Vec<Value>| objects[0]["data"]["tls.key"] = json!(""), 1, "its tls.key is empty")]
#[case::key_in_clear(|objects: &mut Vec<Value>| objects[0]["data"]["tls.key"] = json!("-----BEGIN"), 1, "its tls.key is not base64")]
#[case::encrypted_key(|objects: &mut Vec<Value>| objects[0]["data"]["tls.key"] = json!("ENC[AES256_GCM,data:a]"), 1, "blocker (risk): Secret prod/shop-ca: its tls.key is encrypted by SOPS")]
#[case::failed_when_saved(|objects: &mut Vec<Value>| objects[5]["status"]["failureReason"] = json!("UpdateError"), 1, "[failed-infrastructure]")]
#[case::saved_twice(|objects: &mut Vec<Value>| objects.extend(shop()), 0, "would restore")]
#[case::saved_twice_differently(
    |objects: &mut Vec<Value>| {
        objects.push(objects[4].clone());
        objects[4]["data"]["value"] = json!("YQ==");
    },
    1,
    "Secret prod/shop-kubeconfig: the copies in <stdin> and <stdin> differ in their data",
)]
#[case::no_machine(
    |objects: &mut Vec<Value>| {
        objects
            .retain(|object| object["kind"] != "Machine" || object["metadata"]["name"] != "shop-1")
    },
    1,
    "[missing-machine]",
)]
#[case::no_cluster(|objects: &mut Vec<Value>| drop(objects.pop()), 1, "[missing-cluster]")]
#[case::saved_status(
    |objects: &mut Vec<Value>| objects.push(host(json!({"lastUpdated": "2026-01-01T00:00:00Z"}))),
    0,
    "--status-include-resources baremetalhosts.metal3.io",
)]
#[case::no_status(|objects: &mut Vec<Value>| objects.push(host(Value::Null)), 1, "[host-status]")]
#[case::nothing(|objects: &mut Vec<Value>| objects.truncate(2), 2, "has no Cluster API object")]
fn a_backup_is_judged_as_its_restore_would_be(
    #[case] bend: fn(&mut Vec<Value>),
    #[case] code: i32,
    #[case] said: &str,
) {
    let mut objects = shop();
    bend(&mut objects);
    let run = status(&objects, &[]);
    assert!(
        run.code == code && format!("{}{}", run.stdout, run.stderr).contains(said),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert!(code != 0 || !run.stdout.contains("stale-owner"));
}

#[test]
fn a_name_or_a_namespace_that_is_not_there_is_an_error() {
    let codes = [&["shop", "-n", "prod"][..], &["mail"], &["-n", "test"]]
        .map(|flags| status(&shop(), flags).code);
    assert_eq!(codes, [0, 2, 2]);
}

fn tar_of(files: impl Iterator<Item = (String, String)>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap()
}

fn shop_as_tar() -> Vec<u8> {
    let files = shop()
        .into_iter()
        .enumerate()
        .map(|(number, object)| (format!("dump/{number}.json"), object.to_string()));
    let unread = (
        "resources/pods/namespaces/prod/a.json".to_owned(),
        "{broken".to_owned(),
    );
    tar_of(files.chain([unread]))
}

fn shop_as_dump() -> Vec<u8> {
    json!({"apiVersion": "v1", "kind": "List", "items": shop()})
        .to_string()
        .into_bytes()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Nothing is unpacked beside the file, and nothing of a Secret is printed.
fn status_of_file(name: &str, bytes: &[u8]) -> Run {
    let folder = folder_of(&[]);
    fs::write(folder.path().join(name), bytes).unwrap();
    let run = capi_guard_in(folder.path(), &["status", "--from", name], "");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
    run
}

#[rstest]
#[case("a.tar.gz", gzipped(&shop_as_tar()))]
#[case("backup.gz", gzipped(&shop_as_tar()))]
#[case("a.tar", shop_as_tar())]
#[case("dump.json.gz", gzipped(&shop_as_dump()))]
fn a_packed_backup_is_read_to_its_end(#[case] name: &str, #[case] bytes: Vec<u8>) {
    let whole = bytes.len();
    for (length, code) in [(whole, 0), (whole - 4, 2), (whole / 1024 * 512, 2), (0, 2)] {
        let run = status_of_file(name, &bytes[..length]);
        assert_eq!(run.code, code, "{length}: {}", run.stderr);
    }
}

#[rstest]
#[case("nightly.tar.gz.enc", gzipped(&shop_as_tar()), "an encrypted backup of Rancher's")]
#[case("a.tar", SECRET_DATA.repeat(40).into_bytes(), "holds no tar archive")]
#[case("a.tgz", gzipped(&tar_of([("a".repeat(2 << 20), String::new())].into_iter())), "the name or the attributes of an entry are larger than 1 MiB")]
fn what_cannot_be_read_is_named_and_not_quoted(
    #[case] name: &str,
    #[case] bytes: Vec<u8>,
    #[case] said: &str,
) {
    let run = status_of_file(name, &bytes);
    assert!(run.code == 2 && run.stderr.contains(said), "{}", run.stderr);
}
