//! A program written against the two libraries as they were released. It names every public
//! item, and must compile and pass unchanged.

use std::borrow::Cow;

use capi_guard::class_slots::{Role, Slot, WorkerClass, template_slots, worker_classes};
use capi_guard::field::{Field, FieldPath, Opened, Step, WrongType};
use capi_guard::finding::{Finding, Mistake, Report, Severity};
use capi_guard::hold::markers::{self, Markers, Pause};
use capi_guard::hold::trigger::RestoreMode;
use capi_guard::json::{Edit, Json, NewValue, NotJson, Raw, Type, View};
use capi_guard::kind::{self, GroupKind};
use capi_guard::object::{CLUSTER_NAME_LABEL, Object, Reference};
use capi_guard::rules::{
    self, Judgement, RULES, Rule, cloud_provider, machine_selector, provider_id,
};
use capi_guard::settings::{
    DEFAULT_RESTORE_LABEL, HetznerForm, InvalidSettings, ProviderIdSettings, RestoreSettings,
    Settings,
};
use capi_guard::text;
use capi_guard_manifests as manifests;

fn object(json: &str) -> Object<'_> {
    Object::new(Json::parse(json.as_bytes()).unwrap()).unwrap()
}

fn written(json: &Json<'_>) -> String {
    let mut out = Vec::new();
    json.write(&mut out);
    String::from_utf8(out).unwrap()
}

const CLUSTER: &str = r#"{"apiVersion":"cluster.x-k8s.io/v1beta1","kind":"Cluster","metadata":{"name":"a","namespace":"b","labels":{"l":"1"},"annotations":{"n":"2"}},"spec":{"ref":{"apiVersion":"g/v1","kind":"K","name":"n"},"list":[true,1.50]}}"#;

#[test]
fn json() {
    let mut json = Json::parse(br#"{"a":{"b":[1.50,"x\n"]},"t":true}"#).unwrap();
    let Json::Mapping(members) = &json else {
        panic!("{json:?}")
    };
    let key: &Cow<'_, [u8]> = &members[0].0;
    assert_eq!(**key, *b"a");
    let list = json.view().get("a").get("b");
    let raw: Raw<'_> = match list {
        View::Raw(raw) => raw,
        View::Mapping(_) | View::Text(_) => panic!("{list:?}"),
    };
    assert_eq!(
        (raw.get(), list.type_of().name()),
        (&br#"[1.50,"x\n"]"#[..], "a list")
    );
    assert_eq!(list.items().unwrap().last().unwrap().text().unwrap(), "x\n");
    assert!(list.mentions(&["x\n"]) && View::NULL.is_null() && Json::NULL.view().is_null());
    assert_eq!(
        (
            json.view().members().unwrap().len(),
            json.take("t").view().boolean()
        ),
        (2, Some(true))
    );
    for edit in [
        Edit::set_text(&["a", "c"], "d"),
        Edit::set_true(&["e"]),
        Edit::remove(&["t"]),
    ] {
        json.apply(&edit);
    }
    assert_eq!(
        written(&json),
        r#"{"a":{"b":[1.50,"x\n"],"c":"d"},"e":true}"#
    );
    assert_eq!(
        Edit::set_true(&["e"]),
        Edit {
            path: &["e"],
            value: Some(NewValue::True)
        }
    );
    assert_eq!(written(&Json::Text("a".to_owned())), r#""a""#);
    assert_eq!(written(&Json::parse(b" [1e2] ").unwrap()), "[1e2]");

    let cause = |text: &[u8]| match Json::parse(text).unwrap_err() {
        NotJson::Encoding => 0,
        NotJson::Truncated => 1,
        NotJson::TooDeep => 2,
        NotJson::Syntax { line, column } => line + column,
    };
    let deep = "[".repeat(3000) + &"]".repeat(3000);
    assert_eq!(
        [b"\xff", b"{", deep.as_bytes(), b"[x]"].map(cause),
        [0, 1, 2, 3]
    );
    let types = [
        Type::Null,
        Type::Boolean,
        Type::Number,
        Type::String,
        Type::List,
        Type::Mapping,
    ];
    assert_eq!(
        types.map(Type::name).concat(),
        "nulla booleana numbera stringa lista mapping"
    );
}

#[test]
fn objects_and_fields() {
    let mut cluster = object(CLUSTER);
    let said = [
        cluster.name(),
        cluster.namespace(),
        cluster.label("l"),
        cluster.annotation("n"),
        cluster.cluster_name(),
    ];
    assert_eq!(said.map(Option::unwrap), ["a", "b", "1", "2", "a"]);
    let spec = Field::root(cluster.peek(&[])).get("spec").unwrap();
    let opened: Opened<'_> = spec.opened();
    let reference = Reference::read(&opened.field().at(&["ref"]).unwrap())
        .unwrap()
        .unwrap();
    assert_eq!(
        reference,
        Reference {
            group: "g".to_owned(),
            kind: "K".to_owned(),
            name: "n".to_owned()
        }
    );
    assert_eq!(
        (reference.group_kind(), spec.members().unwrap().len()),
        (
            GroupKind {
                group: "g",
                kind: "K"
            },
            2
        )
    );

    let first = cluster
        .at(&["spec", "list"])
        .unwrap()
        .items()
        .unwrap()
        .next()
        .unwrap();
    assert!(first.is_set() && first.boolean() == Ok(Some(true)) && first.non_empty_text().is_err());
    let Field { path, view: _ } = first.clone();
    assert_eq!(
        path.steps(),
        [Step::Key("spec"), Step::Key("list"), Step::Index(0)]
    );
    let wrong = WrongType {
        path,
        expected: Type::String,
        found: Type::Boolean,
    };
    assert_eq!(first.text(), Err(wrong.clone()));
    let Mistake {
        path,
        problem,
        consequence,
        fix,
    } = wrong.into();
    let finding = Finding {
        rule: "r",
        severity: Severity::Warn,
        mistake: Mistake {
            path,
            problem,
            consequence,
            fix,
        },
    };
    assert_eq!(
        finding.to_string(),
        "spec.list[0]: is a boolean, so it cannot be read; make it a string [r]"
    );

    cluster.apply(&[Edit::remove(&["spec"])]);
    let again = Object::of_kind(
        GroupKind {
            group: "g",
            kind: "K",
        },
        cluster.into_json(),
    );
    assert!(again.kind().is("g", "K") && again.peek(&["spec"]).is_null());
}

#[test]
fn kinds() {
    let groups = [
        kind::CORE_GROUP,
        kind::INFRASTRUCTURE_GROUP,
        kind::CONTROL_PLANE_GROUP,
        kind::BOOTSTRAP_GROUP,
    ];
    assert!(
        groups.into_iter().all(kind::is_cluster_api_group)
            && kind::is_kind("A")
            && kind::group_of("a/v1") == "a"
    );
    let host = GroupKind {
        group: kind::METAL3_GROUP,
        kind: "BareMetalHost",
    };
    assert!(
        host.is_bare_metal_host() && host.is_guarded() && host.is_holdable() && !host.is_template()
    );
    let cloud = GroupKind {
        group: kind::INFRASTRUCTURE_GROUP,
        kind: "AWSCluster",
    };
    assert!(cloud.is_infrastructure() && cloud.is_infrastructure_cluster());
    assert!(!cloud.is_control_plane() && !cloud.is_core("AWSCluster"));
    assert_eq!(
        [
            CLUSTER_NAME_LABEL,
            machine_selector::SET_NAME_LABEL,
            machine_selector::DEPLOYMENT_NAME_LABEL
        ],
        [
            "cluster.x-k8s.io/cluster-name",
            "cluster.x-k8s.io/set-name",
            "cluster.x-k8s.io/deployment-name"
        ]
    );
}

#[test]
fn class_slots() {
    let class = object(
        r#"{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"ClusterClass","spec":{"workers":{"machinePools":[{"class":"a","bootstrap":{"templateRef":{"kind":"T"}}}]}}}"#,
    );
    let (spec, mut unreadable) = (class.at(&["spec"]).unwrap(), Vec::new());
    let workers = worker_classes(&spec, &mut unreadable);
    let WorkerClass {
        list,
        name,
        name_path,
        field,
    } = &workers[0];
    assert_eq!(
        (*list, name.as_deref(), field.is_set()),
        ("machinePools", Some("a"), true)
    );
    assert_eq!(name_path.to_string(), "spec.workers.machinePools[0].class");
    let Slot {
        role,
        path,
        template,
    } = &template_slots(&spec, &workers, &mut unreadable)[0];
    assert_eq!(
        (*role, role.name(), path.steps().len(), &*template.kind),
        (Role::Bootstrap, "bootstrap config", 6, "T")
    );
    assert!(
        [
            Role::ControlPlane,
            Role::ClusterInfrastructure,
            Role::MachineInfrastructure,
            Role::Remediation
        ]
        .is_sorted()
    );
}

#[test]
fn holds() {
    let mut cluster = object(CLUSTER);
    cluster.apply(&Markers::of(&cluster).hold(false));
    let held = Markers::of(&cluster);
    let Markers {
        held: is_held,
        annotation,
        spec_paused,
        owns_spec,
        ..
    } = held;
    assert!(is_held && spec_paused && owns_spec && held.is_marked() && markers::is_held(&cluster));
    assert!(annotation == Pause::Ours && ![Pause::None, Pause::Foreign].contains(&annotation));
    assert!(!held.has_foreign_pause() && held.lift_foreign_pauses().is_empty());
    let paths: Vec<_> = held.release(false).iter().map(|edit| edit.path).collect();
    assert_eq!(
        paths,
        [
            markers::HELD,
            markers::PAUSED_SPEC,
            markers::PAUSED,
            markers::SPEC_PAUSED
        ]
    );
    assert_eq!(
        markers::pause_annotation(GroupKind {
            group: "metal3.io",
            kind: "BareMetalHost"
        }),
        markers::HOST_PAUSED
    );
    assert_eq!(
        [
            markers::HELD_LABEL,
            markers::PAUSED_SPEC_LABEL,
            markers::OUR_PAUSE,
            capi_guard::hold::ID
        ],
        [
            "capi-guard/held",
            "capi-guard/paused-spec",
            "capi-guard",
            "hold"
        ]
    );
    let modes = [None, Some("on-create"), Some("")].map(RestoreMode::from_value);
    assert_eq!(
        modes,
        [RestoreMode::Off, RestoreMode::OnCreate, RestoreMode::Always]
    );
}

#[test]
fn settings() {
    let read = |text: &str| Settings::read(Json::parse(text.as_bytes()).unwrap().view());
    let mut expected = Settings::default();
    expected.strict_duplicate_refs = true;
    expected.provider_id = ProviderIdSettings {
        schemes: vec![],
        exempt_kinds: vec!["A".to_owned()],
        hetzner_bare_metal: Some(HetznerForm::Hrobot),
    };
    expected.restore = RestoreSettings {
        enabled: true,
        label: DEFAULT_RESTORE_LABEL.to_owned(),
        users: vec![],
        hold_all: true,
    };
    let text = r#"{"rules":{"provider-id":"deny"},"duplicateRefs":{"strict":true},"restore":{"holdAll":true},
        "providerID":{"exemptKinds":["A"],"hetznerBareMetal":"hrobot"}}"#;
    assert_eq!(read(text).unwrap(), expected);
    assert!(expected.provider_id.is_exempt("A") && !ProviderIdSettings::default().is_exempt("A"));
    assert_eq!(
        [expected.severity("provider-id"), expected.severity("other")],
        [Some(Severity::Deny), None]
    );
    assert_eq!(HetznerForm::HcloudBm.prefix(), "hcloud://bm-");
    let invalid: InvalidSettings = read(r#"{"restore":7}"#).unwrap_err();
    let error: &dyn std::error::Error = &invalid;
    assert!(
        error
            .to_string()
            .starts_with("restore: a number is not valid")
    );
    assert_eq!(capi_guard::validate_settings(b"{}"), br#"{"valid":true}"#);
}

#[test]
fn rules() {
    let ids = [
        rules::duplicate_refs::ID,
        provider_id::ID,
        rules::held_deletion::ID,
        rules::externally_managed::ID,
        cloud_provider::ID,
        machine_selector::ID,
        rules::ineffective_pause::ID,
    ];
    let all: [Rule; 7] = RULES;
    assert_eq!(
        (all.each_ref().map(|rule| rule.id), all[0].default),
        (ids, Severity::Deny)
    );

    let text = r#"{"apiVersion":"infrastructure.cluster.x-k8s.io/v1","kind":"AWSMachine","spec":{"providerID":"x"}}"#;
    let (machine, settings) = (object(text), Settings::default());
    let judgement: Judgement = rules::judge(&machine, None, &settings, 5);
    assert_eq!(
        (judgement.count(Severity::Deny), &judgement.findings),
        (1, &capi_guard::preview(&machine, &settings))
    );
    assert!(
        rules::judge(&machine, Some(&machine), &settings, 5)
            .findings
            .is_empty()
    );
    let payload = format!(r#"{{"request":{{"operation":"CREATE","object":{text}}}}}"#);
    assert!(
        capi_guard::validate(payload.as_bytes())
            .starts_with(br#"{"accepted":false,"message":"spec.providerID: "#)
    );
    drop(Report::default());

    assert_eq!(
        provider_id::hetzner::server_number("hcloud://bm-7"),
        Some("7")
    );
    assert!(provider_id::is_scheme("aws") && !provider_id::is_uuid(b"a"));
    let spec = machine.at(&["spec"]).unwrap();
    assert!(
        cloud_provider::needs_cloud_controller(machine.kind())
            && cloud_provider::mentions_provider_id(spec.view)
    );
    let config = machine.at(&["config"]).unwrap();
    let gap = cloud_provider::kubeadm_gap(&config, &["join"])
        .unwrap()
        .unwrap();
    assert_eq!(
        gap,
        FieldPath::of(&["config", "join", "nodeRegistration", "kubeletExtraArgs"])
    );
    let fix = "add cloud-provider: external, or a provider-id";
    assert_eq!(
        cloud_provider::kubeadm_mistake(gap.clone(), machine.kind()),
        cloud_provider::unset_mistake(gap, machine.kind(), fix)
    );
}

#[test]
fn texts() {
    let shown = [
        text::escaped("\n"),
        text::shortened("abcdef", 5),
        text::plain("a"),
        text::quoted("a"),
    ];
    assert_eq!(shown, ["\\n", "ab...", "a", "\"a\""]);
    assert!(text::is_unprintable('\u{202e}') && text::argument("a b", "NAME") == "NAME");
}

#[test]
fn reading_manifests() {
    use manifests::{Manifest, Problem, ReadError};
    let text = manifests::decode(b"a:\n  - b\n---\n[").unwrap();
    let [Ok(manifest), Err(ReadError { offset: _, problem })]: [Result<Manifest, ReadError>; 2] =
        manifests::read(&text).try_into().unwrap()
    else {
        panic!("expected a manifest and an error")
    };
    assert_eq!(manifest.json(), r#"{"a":["b"]}"#);
    assert_eq!(
        manifest.locate(&[manifests::Step::Key("a"), manifests::Step::Index(0)]),
        7
    );
    match problem {
        Problem::Yaml(_) => {}
        Problem::TooLarge
        | Problem::Encoding
        | Problem::TooDeep
        | Problem::TooManyAliases
        | Problem::Json(_) => {
            panic!()
        }
    }
    assert_eq!(
        manifests::read_values(b"a: 1").unwrap(),
        [serde_json::json!({"a": 1})]
    );
    assert!(
        manifests::VARIABLE_STARTS
            .into_iter()
            .all(manifests::has_variable)
    );
    assert_eq!(
        [
            manifests::MAX_FILE_BYTES,
            manifests::MAX_DEPTH,
            manifests::MAX_ALIAS_BYTES
        ],
        [64 << 20, 100, 16 << 20]
    );
}
