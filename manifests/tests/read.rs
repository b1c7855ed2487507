//! Reading files: encodings, YAML's corners, lists, limits and positions.

use capi_guard_manifests::{MAX_FILE_BYTES, Problem, Step, decode, read, read_values};
use rstest::rstest;
use serde_json::{Value, json};

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

/// Each document's `a`, or the line of its error.
fn outline(text: &str) -> Vec<Result<Value, usize>> {
    let value = |json: &str| serde_json::from_str::<Value>(json).unwrap()["a"].clone();
    read(text)
        .into_iter()
        .map(|result| {
            result
                .map(|found| value(found.json()))
                .map_err(|error| line_at(text, error.offset))
        })
        .collect()
}

#[rstest]
#[case::documents("a: 1\n---\na: 2\n")]
#[case::crlf("a: 1\r\n---\r\na: 2\r\n")]
#[case::comments_and_empty_documents(
    "# top\n---\n---\na: 1 # one\n--- # next\n# nothing\n---\na: 2\n---\n"
)]
#[case::byte_order_marks_of_joined_files("\u{feff}---\na: 1\n\u{feff}---\na: 2\n")]
#[case::directive("%YAML 1.1\n---\na: 1\n...\n---\na: 2\n")]
#[case::json_lines("{\"a\":1}\n{\"a\":2}\n")]
#[case::json_with_tabs("{\n\t\"a\": 1\n}\n{\n\t\"a\": 2\n}")]
#[case::json_array("[{\"a\":1},{\"a\":2}]")]
#[case::flow_yaml("{a: 1}\n---\n{a: 2}")]
#[case::list("kind: List\nitems:\n- a: 1\n- a: 2\n")]
#[case::nested_typed_list(
    r#"{"kind":"List","items":[{"a":1},{"kind":"MachineList","items":[{"a":2}]}]}"#
)]
#[case::empty_list("kind: List\nitems: null\n---\na: 1\n---\na: 2")]
#[case::anchors("x: &one 1\na: *one\n---\nx: &base {a: 2}\n<<: *base\n")]
#[case::own_key_beats_merge("<<: {a: 0}\na: 1\n---\n<<: [{a: 2}, {a: 0}, {}]\n")]
#[case::variables_that_break_yaml("a: 1\nb: [${CIDR}]\n---\nb: ${X:=\"c: d\"}\na: 2\n")]
fn every_spelling_gives_the_same_objects(#[case] text: &str) {
    assert_eq!(
        read_values(text.as_bytes())
            .unwrap()
            .iter()
            .map(|value| &value["a"])
            .collect::<Vec<_>>(),
        [1, 2]
    );
}

#[rstest]
#[case::little_endian(u16::to_le_bytes)]
#[case::big_endian(u16::to_be_bytes)]
fn utf16_with_a_byte_order_mark_is_read(#[case] encode: fn(u16) -> [u8; 2]) {
    let bytes: Vec<u8> = "\u{feff}a: é\r\n".encode_utf16().flat_map(encode).collect();
    assert_eq!(read_values(&bytes).unwrap(), [json!({"a": "é"})]);
}

#[rstest]
#[case::latin1(b"a: \xe9\n")]
#[case::utf16_without_a_mark(b"a\0:\0")]
fn other_encodings_are_named(#[case] bytes: &[u8]) {
    assert_eq!(decode(bytes), Err(Problem::Encoding));
}

#[rstest]
#[case("no", json!(false))]
#[case("On", json!(true))]
#[case("'no'", json!("no"))]
#[case("!!str 5", json!("5"))]
#[case("~", json!(null))]
#[case("0644", json!(420))]
#[case("-0x1F", json!(-31))]
#[case("1_000", json!(1000))]
#[case("1.30", json!(1.3))]
#[case("1e3", json!(1000))]
#[case("1.30.2", json!("1.30.2"))]
#[case("12:30", json!("12:30"))]
#[case("2026-01-02", json!("2026-01-02"))]
fn scalars_are_typed_as_kubectl_types_them(#[case] scalar: &str, #[case] expected: Value) {
    assert_eq!(outline(&format!("a: {scalar}")), [Ok(expected)]);
}

#[rstest]
#[case::yaml("a: 1\n---\nb: 0\na: [1\n---\na: 2\n", 4)]
#[case::tab("a: 1\n---\na:\n\tb: 1\n---\na: 2\n", 4)]
#[case::helm_template("a: 1\n---\na: {{ .Values.a }}\n---\na: 2\n", 3)]
#[case::unknown_alias("a: 1\n---\na: *nowhere\n---\na: 2\n", 3)]
#[case::alias_of_itself("a: 1\n---\na: &loop [*loop]\n---\na: 2\n", 3)]
#[case::json_line("{\"a\":1}\n{\"a\":,}\n{\"a\":2}\n", 2)]
#[case::json_line_cut_short("{\"a\":1}\n{\"a\":\n{\"a\":2}\n", 2)]
fn a_broken_document_costs_only_itself(#[case] text: &str, #[case] line: usize) {
    assert_eq!(outline(text), [Ok(json!(1)), Err(line), Ok(json!(2))]);
}

#[rstest]
#[case::yaml("a: 0\n---\nspec:\n  list:\n  - x: 1\n  - x: 2\n    id: 3\n", 7)]
#[case::missing_field_gives_its_parent("spec:\n  list:\n  - x: 1\n  - x: 2\n", 4)]
#[case::in_a_list(
    "kind: List\nitems:\n- a: 0\n- spec:\n    list:\n    - 1\n    - x: 1\n      id: 2\n",
    8
)]
#[case::alias("base: &b {id: 1}\nspec:\n  list:\n  - 1\n  - *b\n", 5)]
#[case::json("{}\n{\"spec\": {\"list\": [1,\n{\"x\": 1,\n\"id\": 2}]}}", 4)]
#[case::after_wide_characters("# ééé ☃\nspec:\n  list: [é,\n    {id: 2}]\n", 4)]
fn a_field_is_traced_to_its_line(#[case] text: &str, #[case] line: usize) {
    let manifest = read(text).pop().unwrap().unwrap();
    let offset = manifest.locate(&[
        Step::Key("spec"),
        Step::Key("list"),
        Step::Index(1),
        Step::Key("id"),
    ]);
    assert_eq!(line_at(text, offset), line);
}

fn billion_laughs() -> String {
    let level = |n: usize| {
        format!(
            "l{n}: &l{n} [{}]\n",
            vec![format!("*l{}", n - 1); 10].join(",")
        )
    };
    format!("l0: &l0 ha\n{}", (1..12).map(level).collect::<String>())
}

#[rstest]
#[case::aliases(billion_laughs(), Problem::TooManyAliases)]
#[case::yaml_nesting(format!("a: {}", "[".repeat(100_000)), Problem::TooDeep)]
#[case::json_nesting(
    format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000)),
    Problem::TooDeep,
)]
#[case::nesting_through_aliases(
    format!("a: &a {0}{1}\nb: {0}*a{1}", "[".repeat(60), "]".repeat(60)),
    Problem::TooDeep,
)]
fn input_past_a_limit_is_refused(#[case] text: String, #[case] expected: Problem) {
    assert_eq!(read(&text).pop().unwrap().unwrap_err().problem, expected);
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    assert_eq!(
        decode(&vec![b' '; MAX_FILE_BYTES + 1]),
        Err(Problem::TooLarge)
    );
}
