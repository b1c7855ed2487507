//! Finds where a JSON value ends, checking it on the way and building nothing.
//!
//! Nearly all of a request is text that no rule reads, and skipping it with serde_json costs
//! two thirds of a full parse. `fuzz/` compares this with serde_json.
//!
//! Each function takes the offset at which its part starts, and returns the one after it.

/// Bounds the recursion. policy-server itself stops at 128.
pub const MAX_DEPTH: usize = 256;

#[inline(always)]
pub fn space(text: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = text.get(at) {
        at += 1;
    }
    at
}

/// The host sends no white space, so that is looked for only where the byte is not there.
#[inline(always)]
pub fn byte(text: &[u8], at: usize, expected: u8) -> Option<usize> {
    if text.get(at) == Some(&expected) { Some(at + 1) } else { spaced_byte(text, at, expected) }
}

#[cold]
fn spaced_byte(text: &[u8], at: usize, expected: u8) -> Option<usize> {
    let at = space(text, at);
    (text.get(at) == Some(&expected)).then_some(at + 1)
}

#[inline(always)]
pub fn value(text: &[u8], at: usize, depth: usize) -> Option<usize> {
    match text.get(at)? {
        b'"' => rest_of_string(text, at + 1),
        _ => other_value(text, at, depth),
    }
}

fn other_value(text: &[u8], at: usize, depth: usize) -> Option<usize> {
    match text.get(at..)? {
        [b'{', ..] if depth < MAX_DEPTH => entries(text, at + 1, b'}', |at| {
            let after_key = rest_of_string(text, byte(text, at, b'"')?)?;
            value(text, byte(text, after_key, b':')?, depth + 1)
        }),
        [b'[', ..] if depth < MAX_DEPTH => entries(text, at + 1, b']', |at| value(text, at, depth + 1)),
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(at + 4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(at + 5),
        [b' ' | b'\n' | b'\r' | b'\t', ..] => value(text, space(text, at), depth),
        _ => number(text, at),
    }
}

/// The inside of a mapping or a list, and its closing bracket.
#[inline(always)]
pub fn entries(text: &[u8], at: usize, close: u8, mut entry: impl FnMut(usize) -> Option<usize>) -> Option<usize> {
    let mut at = space(text, at);
    if text.get(at) == Some(&close) {
        return Some(at + 1);
    }
    loop {
        let end = entry(at)?;
        at = match *text.get(end)? {
            b',' => end + 1,
            last if last == close => return Some(end + 1),
            _ => match spaced_byte(text, end, b',') {
                Some(next) => next,
                None => return spaced_byte(text, end, close),
            },
        };
    }
}

/// From after the opening quote.
#[inline(always)]
pub fn rest_of_string(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = plain_run(text, at);
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at = escape(text, at + 1)?,
            0x80.. => at = non_ascii_run(text, at)?,
            _ => return None,
        }
    }
}

/// Up to the next quote, backslash, control character or non-ASCII byte, eight bytes at a time.
#[inline(always)]
pub fn plain_run(text: &[u8], mut at: usize) -> usize {
    const EACH: u64 = u64::MAX / 0xff;
    while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        // Subtracting sets a byte's top bit if it was smaller. Flipping bit 1 moves the quote next to the controls.
        let quote_or_control = (word ^ (EACH * 2)).wrapping_sub(EACH * 0x21);
        let backslash = (word ^ (EACH * b'\\' as u64)).wrapping_sub(EACH);
        let stops = (quote_or_control | backslash | word) & (EACH * 0x80);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while text.get(at).is_some_and(|byte| !matches!(byte, b'"' | b'\\' | ..b' ' | 0x80..)) {
        at += 1;
    }
    at
}

/// Only strings can hold these, so checking them here spares a pass over the whole text.
#[cold]
fn non_ascii_run(text: &[u8], at: usize) -> Option<usize> {
    let run = text.get(at..)?.split(u8::is_ascii).next()?;
    str::from_utf8(run).ok().map(|_| at + run.len())
}

#[inline(always)]
fn escape(text: &[u8], at: usize) -> Option<usize> {
    match text.get(at)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Some(at + 1),
        b'u' => text.get(at + 1..at + 5)?.iter().all(u8::is_ascii_hexdigit).then_some(at + 5),
        _ => None,
    }
}

fn number(text: &[u8], mut at: usize) -> Option<usize> {
    let digits = |from: usize| {
        Some(from + text.get(from..)?.iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|end| *end > from)
    };
    at += usize::from(text.get(at) == Some(&b'-'));
    at = if text.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if text.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(at) {
        at = digits(at + 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}
