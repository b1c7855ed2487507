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

#[test]
fn an_archive_is_read_to_its_checksum() {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let files = shop()
        .into_iter()
        .enumerate()
        .map(|(number, object)| (format!("dump/{number}.json"), object.to_string()));
    for (name, text) in files.chain([(
        "resources/pods/namespaces/prod/a.json".to_owned(),
        "{broken".to_owned(),
    )]) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    let bytes = archive.into_inner().unwrap().finish().unwrap();
    let folder = folder_of(&[]);
    for (length, code) in [
        (bytes.len(), 0),
        (bytes.len() - 4, 2),
        (bytes.len() / 2, 2),
        (0, 2),
    ] {
        fs::write(folder.path().join("a.tar.gz"), &bytes[..length]).unwrap();
        let run = capi_guard_in(folder.path(), &["status", "--from", "a.tar.gz"], "");
        assert_eq!(
            (run.code, fs::read_dir(&folder).unwrap().count()),
            (code, 1),
            "{}",
            run.stderr
        );
    }
}

/// The start of a file that is no tar archive would be read as an entry's name and checksum.
#[test]
fn a_gzipped_dump_is_refused_and_not_quoted() {
    let secret =
        json!({"data": {"value": SECRET_DATA.repeat(40)}, "apiVersion": "v1", "kind": "Secret"});
    let mut dump = GzEncoder::new(Vec::new(), Compression::fast());
    let text = format!("data: {}\n---\n{secret}", SECRET_DATA.repeat(40));
    dump.write_all(text.as_bytes()).unwrap();
    let folder = folder_of(&[]);
    fs::write(folder.path().join("dump.yaml.gz"), dump.finish().unwrap()).unwrap();

    let run = capi_guard_in(folder.path(), &["status", "--from", "dump.yaml.gz"], "");
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("tar"), "{}", run.stderr);
    assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
}
