//! Sprig's arithmetic. Go would let an integer wrap round, and here that gives no answer.

use gotmpl::Value;
use rust_decimal::{Decimal, RoundingStrategy};

use crate::go_template::call::{Answer, Arguments, Functions, as_int};
use crate::go_template::format::display;
use crate::go_template::values::{list, text};
use crate::go_template::{Failure, budget};

/// Up to here, a float has every integer.
const EXACT_IN_A_FLOAT: f64 = 1e15;
/// The decimal places to which Sprig divides.
const PLACES_OF_A_QUOTIENT: u32 = 16;

pub const FUNCTIONS: Functions = &[
    (&["int", "int64"], |given| {
        Ok(Value::Int(to_integer(given.one()?)?))
    }),
    (&["float64"], |given| {
        Ok(Value::Float(to_float(given.one()?)?))
    }),
    (&["atoi"], |given| parse_or_zero(given.one_text()?, 10)),
    (&["toDecimal"], |given| {
        parse_or_zero(&display(given.one()?), 8)
    }),
    (&["add1"], |given| {
        fold_integers(&Value::Int(1), given.exactly::<1>()?, i64::checked_add)
    }),
    (&["add"], |given| {
        fold_integers(&Value::Int(0), given.0, i64::checked_add)
    }),
    (&["sub"], |given| of_two_integers(given, i64::checked_sub)),
    (&["div"], |given| of_two_integers(given, i64::checked_div)),
    (&["mod"], |given| of_two_integers(given, i64::checked_rem)),
    (&["mul"], |given| of_integers(given, i64::checked_mul)),
    (&["max", "biggest"], |given| {
        of_integers(given, |one, other| Some(one.max(other)))
    }),
    (&["min"], |given| {
        of_integers(given, |one, other| Some(one.min(other)))
    }),
    (&["add1f"], |given| {
        fold_decimals(&Value::Int(1), given.exactly::<1>()?, Decimal::checked_add)
    }),
    (&["addf"], |given| {
        fold_decimals(&Value::Int(0), given.0, Decimal::checked_add)
    }),
    (&["subf"], |given| of_decimals(given, Decimal::checked_sub)),
    (&["mulf"], |given| of_decimals(given, Decimal::checked_mul)),
    (&["divf"], |given| {
        of_decimals(given, |one, other| {
            let strategy = RoundingStrategy::MidpointAwayFromZero;
            let quotient = one.checked_div(other)?;
            Some(quotient.round_dp_with_strategy(PLACES_OF_A_QUOTIENT, strategy))
        })
    }),
    (&["maxf"], |given| {
        of_decimals(given, |one, other| Some(one.max(other)))
    }),
    (&["minf"], |given| {
        of_decimals(given, |one, other| Some(one.min(other)))
    }),
    (&["floor"], |given| {
        Ok(Value::Float(to_float(given.one()?)?.floor()))
    }),
    (&["ceil"], |given| {
        Ok(Value::Float(to_float(given.one()?)?.ceil()))
    }),
    (&["round"], round),
    (&["until"], |given| {
        let stop = as_int(given.one()?)?;
        list(count(0, stop, stop.signum())?)
    }),
    (&["untilStep"], |given| {
        let [start, stop, step] = given.exactly()?;
        list(count(as_int(start)?, as_int(stop)?, as_int(step)?)?)
    }),
    (&["seq"], sequence),
    (&["duration"], duration),
];

/// Sprig takes 0 for what is no number. Its releases disagree on which texts are one.
pub fn to_integer(value: &Value) -> Result<i64, Failure> {
    let number = match value {
        Value::Nil => Some(0),
        Value::Bool(boolean) => Some(i64::from(*boolean)),
        Value::Int(number) => Some(*number),
        Value::Uint(number) => i64::try_from(*number).ok(),
        Value::Float(number) if number.abs() < EXACT_IN_A_FLOAT => Some(*number as i64),
        Value::String(text) if text.is_empty() => Some(0),
        Value::String(text) => text
            .parse()
            .ok()
            .filter(|found: &i64| found.to_string() == **text),
        _ => None,
    };
    number.ok_or(Failure::Doubtful)
}

fn to_float(value: &Value) -> Result<f64, Failure> {
    let number = match value {
        Value::Float(number) => *number,
        Value::String(text) if !text.is_empty() => text.parse().map_err(|_| Failure::Doubtful)?,
        _ => to_integer(value)? as f64,
    };
    if number.is_finite() && number.abs() < EXACT_IN_A_FLOAT {
        Ok(number)
    } else {
        Err(Failure::Doubtful)
    }
}

fn parse_or_zero(digits: &str, radix: u32) -> Answer {
    // Go gives the largest integer for one that is too long.
    if digits.len() > 18 {
        return Err(Failure::Doubtful);
    }
    Ok(Value::Int(i64::from_str_radix(digits, radix).unwrap_or(0)))
}

type Operation<T> = fn(T, T) -> Option<T>;

fn of_two_integers(given: Arguments<'_>, operation: Operation<i64>) -> Answer {
    given.exactly::<2>()?;
    of_integers(given, operation)
}

fn of_integers(given: Arguments<'_>, operation: Operation<i64>) -> Answer {
    let (first, rest) = given.first_and_rest()?;
    fold_integers(first, rest, operation)
}

fn fold_integers(first: &Value, rest: &[Value], operation: Operation<i64>) -> Answer {
    let mut result = to_integer(first)?;
    for value in rest {
        result = operation(result, to_integer(value)?).ok_or(Failure::Doubtful)?;
    }
    Ok(Value::Int(result))
}

fn of_decimals(given: Arguments<'_>, operation: Operation<Decimal>) -> Answer {
    let (first, rest) = given.first_and_rest()?;
    fold_decimals(first, rest, operation)
}

/// Sprig's decimals have any length, and these round after 28 digits.
fn fold_decimals(first: &Value, rest: &[Value], operation: Operation<Decimal>) -> Answer {
    let is_short = |number: &Decimal| {
        number.scale() < 26 && number.mantissa().unsigned_abs() < 10_u128.pow(26)
    };
    let to_decimal = |value: &Value| {
        Decimal::from_str_exact(&to_float(value)?.to_string()).map_err(|_| Failure::Doubtful)
    };
    let mut result = to_decimal(first)?;
    for value in rest {
        result = operation(result, to_decimal(value)?)
            .filter(is_short)
            .ok_or(Failure::Doubtful)?;
    }
    let number = result.normalize().to_string().parse();
    Ok(Value::Float(number.map_err(|_| Failure::Doubtful)?))
}

/// Up from a half, or from the third argument. A negative number always goes down.
fn round(given: Arguments<'_>) -> Answer {
    let (number, places, threshold) = match given.0 {
        [number, places] => (number, places, 0.5),
        [number, places, Value::Float(threshold)] => (number, places, *threshold),
        _ => return Err(Failure::Doubtful),
    };
    let places @ 0..=15 = as_int(places)? else {
        return Err(Failure::Doubtful);
    };
    let factor = 10_i64.pow(places as u32) as f64;
    let scaled = to_float(number)? * factor;
    let whole = if scaled.fract() >= threshold {
        scaled.ceil()
    } else {
        scaled.floor()
    };
    Ok(Value::Float(whole / factor))
}

/// From `start` up to just before `stop`. There are none if the step leads away from that.
fn count(start: i64, stop: i64, step: i64) -> Result<Vec<Value>, Failure> {
    let mut numbers = Vec::new();
    let mut next = start;
    while (step > 0 && next < stop) || (step < 0 && next > stop) {
        budget::pay(1)?;
        numbers.push(Value::Int(next));
        next = next.checked_add(step).ok_or(Failure::Doubtful)?;
    }
    Ok(numbers)
}

fn sequence(given: Arguments<'_>) -> Answer {
    let (start, step, end) = match given.0 {
        [end] => (1, None, as_int(end)?),
        [start, end] => (as_int(start)?, None, as_int(end)?),
        [start, step, end] => (as_int(start)?, Some(as_int(step)?), as_int(end)?),
        _ => return Err(Failure::Doubtful),
    };
    let direction = if end < start { -1 } else { 1 };
    let stop = end.checked_add(direction).ok_or(Failure::Doubtful)?;
    let numbers = count(start, stop, step.unwrap_or(direction))?;
    let numbers: Vec<String> = numbers.iter().map(display).collect();
    text(numbers.join(" "))
}

/// Seconds as Go writes a duration. Sprig takes them as a text or an `int64`, but not as an `int`.
fn duration(given: Arguments<'_>) -> Answer {
    let seconds = given.one()?.as_str().and_then(|text| text.parse().ok());
    let seconds: u32 = seconds.ok_or(Failure::Doubtful)?;
    let hours = seconds / 3600;
    let minutes = seconds / 60 % 60;
    let seconds = seconds % 60;
    if hours > 0 {
        text(format!("{hours}h{minutes}m{seconds}s"))
    } else if minutes > 0 {
        text(format!("{minutes}m{seconds}s"))
    } else {
        text(format!("{seconds}s"))
    }
}
