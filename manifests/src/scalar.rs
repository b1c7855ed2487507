//! Gives an unquoted scalar the type that kubectl does. kubectl reads YAML 1.1: `no` and
//! `on` are booleans, `0644` is octal, and `1_000` is a number.

/// The JSON for a scalar that is not a string. JSON has no infinity or NaN, so those are errors.
pub fn non_string(plain: &str) -> Result<Option<String>, &'static str> {
    let json = match plain {
        "" | "~" | "null" | "Null" | "NULL" => "null",
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => "true",
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            "false"
        }
        _ if !plain.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            return Ok(None);
        }
        _ if matches!(unsigned(plain), ".inf" | ".Inf" | ".INF")
            || matches!(plain, ".nan" | ".NaN" | ".NAN") =>
        {
            return Err("infinity and NaN have no JSON form; put the value in quotes");
        }
        _ => {
            let digits = plain.replace('_', "");
            return Ok(integer(&digits).or_else(|| float(&digits)));
        }
    };
    Ok(Some(json.to_owned()))
}

fn unsigned(number: &str) -> &str {
    number.strip_prefix(['+', '-']).unwrap_or(number)
}

fn integer(number: &str) -> Option<String> {
    let body = unsigned(number);
    let (radix, digits) = match body.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &body[2..]),
        [b'0', b'o' | b'O', ..] => (8, &body[2..]),
        [b'0', b'b' | b'B', ..] => (2, &body[2..]),
        [b'0', ..] => (8, body),
        _ => (10, body),
    };
    // Rust would accept a second sign here.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(
        if number.starts_with('-') {
            -magnitude
        } else {
            magnitude
        }
        .to_string(),
    )
}

fn float(number: &str) -> Option<String> {
    // Rust would also read words such as "infinity".
    let is_numeric = number
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    let value: f64 = number
        .parse()
        .ok()
        .filter(|value: &f64| is_numeric && value.is_finite())?;
    Some(if value.abs() < 1e21 {
        value.to_string()
    } else {
        format!("{value:e}")
    })
}
