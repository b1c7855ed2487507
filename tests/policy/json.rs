//! JSON that is read by borrowing and written back, against a full parse.

use capi_guard::json::Json;
use rstest::rstest;
use serde_json::Value;

fn rewritten(text: &[u8]) -> Option<Value> {
    let mut out = Vec::new();
    Json::parse(text).ok()?.write(&mut out);
    Some(serde_json::from_slice(&out).unwrap())
}

#[rstest]
#[case::spaces_everywhere(
    b" { \"spec\" :\t{ \"a\" : [ 1 , { } , [ ] ] } ,\r\n\"b\" : null } ",
    true
)]
#[case::numbers(b"[0,-0,1.5,-1e5,2E+10,3e-1]", true)]
#[case::escapes(br#"{"\u00e9\"":"\\\/\b\f\n\r\t"}"#, true)]
#[case::non_ascii("{\"é\":\"日本語 \u{7f}\"}".as_bytes(), true)]
#[case::leading_zero(b"[01]", false)]
#[case::bare_point(b"[1.]", false)]
#[case::bare_exponent(b"[1e]", false)]
#[case::trailing_comma(br#"{"a":[1,]}"#, false)]
#[case::wrong_bracket(br#"{"a":[1}}"#, false)]
#[case::unknown_escape(br#"["\x41"]"#, false)]
#[case::raw_newline(b"[\"a long line\nbreaks\"]", false)]
#[case::broken_utf8(b"[\"a long line \xc3\x28\"]", false)]
#[case::trailing_text(b"{} x", false)]
#[crate::test]
fn it_accepts_exactly_json(#[case] text: &[u8], #[case] is_json: bool) {
    assert_eq!(rewritten(text).is_some(), is_json);
    assert_eq!(rewritten(text), serde_json::from_slice(text).ok());
}

#[crate::test]
fn any_byte_at_any_place_gets_serde_jsons_verdict() {
    let sample = r#"{"spec":{"key":"0123456789abcdef\n\u00e9é"},"list":[true,-1e3,0.5,null,"a"]}"#
        .as_bytes();
    for place in 0..sample.len() {
        for byte in 0..=u8::MAX {
            let mut text = sample.to_vec();
            text[place] = byte;
            assert_eq!(
                rewritten(&text),
                serde_json::from_slice(&text).ok(),
                "{}",
                text.escape_ascii()
            );
        }
    }
}
