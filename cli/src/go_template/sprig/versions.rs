//! Sprig's `semver` and `semverCompare`. Their ranges differ from Cargo's and npm's.

use std::cmp::Ordering;
use std::sync::Arc;

use gotmpl::{TemplateError, Value, ValueFunc};
use semver::{BuildMetadata, Prerelease, Version};

use crate::go_template::Failure;
use crate::go_template::call::{Answer, Functions};
use crate::go_template::values::{VERSION_KEY, mapping, text_value};

const LONGEST_RANGE: usize = 512;
const LONGEST_VERSION: usize = 256;
const MOST_ALTERNATIVES: usize = 32;
const OTHER_METHODS: [&str; 6] = [
    "IncMajor",
    "IncMinor",
    "IncPatch",
    "MarshalJSON",
    "MarshalText",
    "Value",
];
const OPERATOR_CHARACTERS: [char; 6] = ['=', '!', '<', '>', '~', '^'];

pub const FUNCTIONS: Functions = &[
    (&["semver"], |given| parsed(given.one_text()?)),
    (&["semverCompare"], |given| {
        let [range, version] = given.texts()?;
        let version = read_version(version).ok_or(Failure::Doubtful)?;
        let alternatives = read_range(range).ok_or(Failure::Doubtful)?;
        let holds = |all: &Vec<Comparison>| holds_for_all(all, &version);
        Ok(Value::Bool(alternatives.iter().any(holds)))
    }),
];

/// One part of a range, such as `>= 1.30`.
struct Comparison {
    operator: Operator,
    /// With 0 for each number that is left open.
    bound: Version,
    precision: Precision,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    AtLeast,
    Below,
    AtMost,
    /// `~`
    SameMinor,
    /// `^`
    Compatible,
}

/// The last number of a bound that is given.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    Major,
    Minor,
    Patch,
    /// A lone `*`.
    Any,
}

/// Its methods that take no argument are fields here.
fn parsed(original: &str) -> Answer {
    let version = read_version(original).ok_or(Failure::Doubtful)?;
    let fails: ValueFunc = Arc::new(|_| Err(TemplateError::Exec(String::new())));
    let others = OTHER_METHODS.map(|name| (name, Value::Function(fails.clone())));
    let fields = [
        (VERSION_KEY, text_value(version.to_string())),
        ("String", text_value(version.to_string())),
        ("Original", text_value(original)),
        ("Major", Value::Uint(version.major)),
        ("Minor", Value::Uint(version.minor)),
        ("Patch", Value::Uint(version.patch)),
        ("Prerelease", text_value(version.pre.as_str())),
        ("Metadata", text_value(version.build.as_str())),
    ];
    mapping(fields.into_iter().chain(others))
}

fn read_version(text: &str) -> Option<Version> {
    if text.len() > LONGEST_VERSION {
        return None;
    }
    let (version, numbers) = read_bound(text)?;
    let has_wildcard = numbers.contains(['x', 'X', '*']);
    if has_wildcard { None } else { Some(version) }
}

/// A version whose later numbers may be missing or wildcards, and the text of its numbers.
fn read_bound(text: &str) -> Option<(Version, &str)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, build) = split_off(text, '+')?;
    let (numbers, prerelease) = split_off(text, '-')?;
    let parts: Vec<&str> = numbers.split('.').collect();
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if parts.len() > 3
        || !parts
            .iter()
            .all(|part| is_wildcard(part) || is_number(part))
    {
        return None;
    }
    let mut given = parts.iter().take_while(|part| !is_wildcard(part));
    let mut next = || given.next().map_or(Some(0), |part| part.parse().ok());
    let version = Version {
        major: next()?,
        minor: next()?,
        patch: next()?,
        pre: Prerelease::new(prerelease).ok()?,
        build: BuildMetadata::new(build).ok()?,
    };
    Some((version, numbers))
}

/// `None` if nothing follows the separator.
fn split_off(text: &str, separator: char) -> Option<(&str, &str)> {
    match text.split_once(separator) {
        Some((_, "")) => None,
        parts => Some(parts.unwrap_or((text, ""))),
    }
}

fn is_wildcard(part: &str) -> bool {
    matches!(part, "x" | "X" | "*")
}

/// The alternatives between `||`, each with the comparisons that have to hold together.
fn read_range(range: &str) -> Option<Vec<Vec<Comparison>>> {
    if range.len() > LONGEST_RANGE || range.split("||").count() > MOST_ALTERNATIVES {
        return None;
    }
    let mut alternatives = Vec::new();
    for alternative in range.split("||") {
        let mut comparisons = Vec::new();
        for part in alternative.split(',') {
            comparisons.extend(read_comparisons(part)?);
        }
        alternatives.push(comparisons);
    }
    Some(alternatives)
}

/// Comparisons with spaces between them, or `1.2 - 1.4`.
fn read_comparisons(text: &str) -> Option<Vec<Comparison>> {
    let words: Vec<&str> = text.split_ascii_whitespace().collect();
    let mut rest = &words[..];
    let mut comparisons = Vec::new();
    loop {
        rest = match rest {
            [] if comparisons.is_empty() => return None,
            [] => return Some(comparisons),
            [low, "-", high, rest @ ..] if comparisons.is_empty() => {
                comparisons.push(Comparison::read(">=", low)?);
                comparisons.push(Comparison::read("<=", high)?);
                rest
            }
            [operator, bound, rest @ ..] if operator.ends_with(OPERATOR_CHARACTERS) => {
                comparisons.push(Comparison::read(operator, bound)?);
                rest
            }
            [word, rest @ ..] => {
                let bound = word.trim_start_matches(OPERATOR_CHARACTERS);
                comparisons.push(Comparison::read(word.strip_suffix(bound)?, bound)?);
                rest
            }
        };
    }
}

/// A prerelease is only within a range that names one.
fn holds_for_all(comparisons: &[Comparison], version: &Version) -> bool {
    let names_a_prerelease = comparisons.iter().any(|one| !one.bound.pre.is_empty());
    (version.pre.is_empty() || names_a_prerelease)
        && comparisons.iter().all(|one| one.holds(version))
}

impl Comparison {
    fn read(operator: &str, bound: &str) -> Option<Self> {
        let operator = match operator {
            "" | "=" => Operator::Equal,
            "!=" => Operator::NotEqual,
            ">" => Operator::Above,
            ">=" | "=>" => Operator::AtLeast,
            "<" => Operator::Below,
            "<=" | "=<" => Operator::AtMost,
            "~" | "~>" => Operator::SameMinor,
            "^" => Operator::Compatible,
            _ => return None,
        };
        let (bound, numbers) = read_bound(bound)?;
        let given = numbers.split('.').take_while(|part| !is_wildcard(part));
        let precision = match given.count() {
            0 => Precision::Any,
            1 => Precision::Major,
            2 => Precision::Minor,
            _ => Precision::Patch,
        };
        Some(Comparison {
            operator,
            bound,
            precision,
        })
    }

    fn holds(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.bound);
        let is_exact = self.precision == Precision::Patch;
        match self.operator {
            Operator::AtLeast => order.is_ge(),
            Operator::Below => order.is_lt(),
            Operator::Above if self.precision == Precision::Any => order.is_gt(),
            Operator::Above => self.order_as_far_as_given(version).is_gt(),
            Operator::AtMost if self.precision == Precision::Any => {
                version.major == 0 && version.minor == 0
            }
            Operator::AtMost => self.order_as_far_as_given(version).is_le(),
            Operator::Equal if is_exact => order.is_eq(),
            Operator::Equal | Operator::SameMinor => order.is_ge() && self.is_in_its_line(version),
            Operator::NotEqual => {
                let is_other_prerelease =
                    self.precision == Precision::Minor && version.pre != self.bound.pre;
                self.order_as_far_as_given(version).is_ne() || is_other_prerelease
            }
            Operator::Compatible => order.is_ge() && self.is_compatible(version),
        }
    }

    fn order_as_far_as_given(&self, version: &Version) -> Ordering {
        let bound = &self.bound;
        match self.precision {
            Precision::Major => version.major.cmp(&bound.major),
            Precision::Minor => (version.major, version.minor).cmp(&(bound.major, bound.minor)),
            Precision::Patch | Precision::Any => version.cmp_precedence(bound),
        }
    }

    /// `~0.0.0` lets every version in.
    fn is_in_its_line(&self, version: &Version) -> bool {
        let bound = &self.bound;
        let is_zero = (bound.major, bound.minor, bound.patch) == (0, 0, 0);
        match self.precision {
            Precision::Major => version.major == bound.major,
            Precision::Patch | Precision::Any if is_zero => true,
            _ => (version.major, version.minor) == (bound.major, bound.minor),
        }
    }

    /// The first number that is not 0 has to stay.
    fn is_compatible(&self, version: &Version) -> bool {
        let bound = &self.bound;
        if bound.major > 0 || self.precision == Precision::Major {
            version.major == bound.major
        } else if bound.minor > 0 || self.precision == Precision::Minor {
            version.major == 0 && version.minor == bound.minor
        } else {
            (version.major, version.minor, version.patch) == (0, 0, bound.patch)
        }
    }
}
