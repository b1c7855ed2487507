//! Go templates against what Go gives, and against the limits.

use rstest::rstest;
use serde_json::Value;

use crate::go_template::budget::Budget;
use crate::go_template::{Failure, GoTemplate, Scope};

/// A Go test checks the same table against Go's own templates and Sprig.
fn table() -> Value {
    let text = include_str!("../../../e2e-tests/controllers/templates/cases.json");
    serde_json::from_str(text).unwrap()
}

fn render(template: &str) -> Result<Value, Failure> {
    let scope = Scope::new(table()["variables"].take(), Budget::default());
    GoTemplate::compile(template).render(&scope)
}

#[test]
fn each_gives_what_go_gives() {
    for case in table()["cases"].as_array().unwrap() {
        let rendered = render(case["template"].as_str().unwrap());
        assert_eq!(rendered, Ok(case["value"].clone()), "{case}");
    }
}

#[test]
fn what_is_said_to_fail_fails_in_go() {
    for template in table()["failures"].as_array().unwrap() {
        let rendered = render(template.as_str().unwrap());
        assert_eq!(rendered, Err(Failure::Certain), "{template}");
    }
}

/// The Go test makes sure that Sprig has no function that is on neither list.
#[test]
fn each_function_is_in_a_case_or_left_out() {
    for name in table()["leftOut"].as_array().unwrap() {
        let name = name.as_str().unwrap();
        let rendered = render(&format!("{{{{ {name} }}}}"));
        assert_eq!(rendered, Err(Failure::UnsupportedFunction(name.to_owned())));
    }
}

#[rstest]
#[case::random_order("{{ keys .disk }}")]
#[case::method_with_an_argument(r#"{{ (semver "1.2.3").Compare (semver "1.2.4") }}"#)]
#[case::other_method(r#"{{ (semver "1.2.3").IncMinor }}"#)]
#[case::overflow("{{ mul 9000000000000000000 2 }}")]
#[case::octal(r#"{{ int "010" }}"#)]
#[case::wrong_verb(r#"{{ printf "%d" .count }}"#)]
#[case::wide_field(r#"{{ printf "%999999999d" 1 }}"#)]
#[case::acronym(r#"{{ snakecase "HTTPServer" }}"#)]
#[case::class_in_a_class(r#"{{ regexMatch "[[a]b]" "a" }}"#)]
#[case::other_letters(r#"{{ upper "ß" }}"#)]
#[case::days(r#"{{ durationRound "2d" }}"#)]
#[case::short_cipher(r#"{{ decryptAES "a" "YQ==" }}"#)]
#[case::no_certificate(r#"{{ buildCustomCert "YQ==" "YQ==" }}"#)]
#[case::type_of_an_integer("{{ has 1 (list 1) }}")]
fn what_could_differ_from_go_gives_no_value(#[case] template: &str) {
    assert_eq!(render(template), Err(Failure::Doubtful));
}

#[rstest]
#[case::deep_list("{{$a := list 1}}{{range 99999}}{{$a = list $a}}{{end}}")]
#[case::wide_list("{{$a := list 1}}{{range 40}}{{$a = list $a $a}}{{end}}{{toJson $a}}")]
#[case::doubled_text(r#"{{$a := "a"}}{{range 40}}{{$a = print $a $a}}{{end}}"#)]
#[case::doubled_by_printf(r#"{{$a := "a"}}{{range 40}}{{$a = printf "%s%s" $a $a}}{{end}}"#)]
#[case::doubled_by_escapes(r#"{{$a := "\\"}}{{range 40}}{{$a = js $a}}{{end}}"#)]
#[case::endless(r#"{{define "a"}}{{template "a"}}{{end}}{{template "a"}}"#)]
#[case::branching(concat!(
    r#"{{define "a"}}{{if lt . 40}}{{template "a" (add . 1)}}{{template "a" (add . 1)}}{{end}}"#,
    r#"{{end}}{{template "a" 0}}"#,
))]
#[case::empty_loop("{{range 999999999}}{{end}}")]
#[case::repeat(r#"{{repeat 999999999999 "a"}}"#)]
#[case::indent(r#"{{indent 999999999999 "a"}}"#)]
#[case::until("{{until 999999999999}}")]
#[case::replace(r#"{{$a := repeat 99999 "a"}}{{replace "a" $a $a}}"#)]
#[case::join(r#"{{join (repeat 999999 "a") (until 9999)}}"#)]
#[case::regex(r#"{{$a := repeat 99999 "a"}}{{regexReplaceAll "a" $a $a}}"#)]
#[case::passwords(r#"{{range 9999}}{{derivePassword 1 "pin" "a" "b" "c"}}{{end}}"#)]
#[case::long_output(r#"{{$a := repeat 99999 "a"}}{{range 9999}}{{$a}}{{end}}"#)]
fn each_way_to_grow_meets_a_limit(#[case] template: &str) {
    assert_eq!(render(template), Err(Failure::OverBudget));
}
