//! Matches IDs against forms such as `aws:///<zone>/i-<hex>`, in one pass and with no regex engine.
//!
//! A placeholder takes everything up to the character that follows it in the form.
//! `<number>`, `<hex>` and `<uuid>` are what they say; `<address>` runs to the last
//! colon; any other is a name without slashes. With `?` it may be empty.

/// A pattern for a provider's IDs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Form(pub &'static str);

impl Form {
    pub fn matches(self, id: &str) -> bool {
        // Azure's API returns resource paths in any letter case, and controllers keep it.
        let ignore_case = self.0.starts_with("azure:") && id.starts_with("azure:");
        let mut form = self.0.as_bytes();
        let mut id = id.as_bytes();
        loop {
            match (form, id) {
                ([], _) => return id.is_empty(),
                ([b'<', inside @ ..], _) => {
                    let (name, closed) = split_before(inside, Some(b'>'));
                    form = closed.get(1..).unwrap_or_default();
                    let (value, rest) = match name {
                        b"address" | b"address?" => {
                            id.split_at(id.iter().rposition(|byte| *byte == b':').unwrap_or(0))
                        }
                        _ => split_before(id, form.first().copied()),
                    };
                    if !fills(name, value) {
                        return false;
                    }
                    id = rest;
                }
                ([expected, form_rest @ ..], [found, id_rest @ ..])
                    if expected == found
                        || (ignore_case && expected.eq_ignore_ascii_case(found)) =>
                {
                    form = form_rest;
                    id = id_rest;
                }
                _ => return false,
            }
        }
    }

    /// The ID that was evidently meant: without stray quotes and white space, and with
    /// this form's scheme and number of slashes.
    pub fn correct(self, id: &str) -> Option<String> {
        let (scheme, body) = self.0.split_once(':')?;
        let cleaned = id.trim().replace(['\'', '"'], "");
        let (found_scheme, rest) = cleaned.split_once(':')?;
        if !found_scheme.eq_ignore_ascii_case(scheme) {
            return None;
        }
        let slashes = body.bytes().take_while(|byte| *byte == b'/').count();
        // One more slash stands for an optional first part that is left out.
        (slashes..=slashes + 1)
            .map(|count| {
                format!(
                    "{scheme}:{}{}",
                    "/".repeat(count),
                    rest.trim_start_matches('/')
                )
            })
            .find(|candidate| self.matches(candidate))
    }
}

fn split_before(text: &[u8], end: Option<u8>) -> (&[u8], &[u8]) {
    text.split_at(
        text.iter()
            .position(|byte| Some(*byte) == end)
            .unwrap_or(text.len()),
    )
}

fn fills(placeholder: &[u8], value: &[u8]) -> bool {
    if value.is_empty() {
        return placeholder.ends_with(b"?");
    }
    match placeholder {
        b"number" | b"port" => {
            value.iter().all(u8::is_ascii_digit)
                && str::from_utf8(value).is_ok_and(|digits| digits.parse::<i64>().is_ok())
        }
        b"hex" => value.iter().all(u8::is_ascii_hexdigit),
        b"uuid" => is_uuid(value),
        // Quotes and braces are what an unexpanded template leaves behind.
        _ => !value
            .iter()
            .any(|byte| matches!(byte, b'/' | b'{' | b'}' | b'\'' | b'"')),
    }
}

/// Any version and letter case: BIOS UUIDs follow no RFC.
pub fn is_uuid(value: &[u8]) -> bool {
    value.len() == 36
        && value
            .iter()
            .enumerate()
            .all(|(position, byte)| match position {
                8 | 13 | 18 | 23 => *byte == b'-',
                _ => byte.is_ascii_hexdigit(),
            })
}

pub fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte))
}

/// The scheme of an ID or a form. Bare OCIDs count as `oci`, and ARNs as `aws`.
pub fn scheme_of(id: &str) -> Option<&str> {
    if id.starts_with("ocid1.") {
        return Some("oci");
    }
    match id.split_at(id.bytes().position(|byte| byte == b':')?) {
        (scheme, rest) if rest.starts_with("://") && is_scheme(scheme) => Some(scheme),
        ("arn", _) => Some("aws"),
        _ => None,
    }
}
