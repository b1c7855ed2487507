//! Turns findings into Kubewarden's wire format, within Kubernetes' limits.

use serde::{Serialize, Serializer};

use super::finding::{Finding, Mistake, Severity};
use super::judgement::Judgement;
use super::request::Unreadable;
use crate::kubernetes::Json;
use crate::text::shortened;

/// Findings described for each rule; the rest are counted.
pub const FINDINGS_SHOWN: usize = 10;
const DENIAL_BYTES: usize = 2800;
/// The API server may cut a longer warning, and drops those past 4,096 characters in all.
const WARNING_BYTES: usize = 256;
const WARNINGS_SHOWN: usize = 12;

/// The SDK's `ValidationResponse`, with an object that need not be parsed to be sent.
#[derive(Debug, Serialize)]
pub struct Response<'a> {
    accepted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_it_came")]
    mutated_object: Option<Json<'a>>,
}

fn as_it_came<S: Serializer>(object: &Option<Json<'_>>, serializer: S) -> Result<S::Ok, S::Error> {
    object.as_ref().map(Json::view).serialize(serializer)
}

impl<'a> Response<'a> {
    pub fn accept() -> Self {
        Response {
            accepted: true,
            message: None,
            code: None,
            mutated_object: None,
            warnings: Vec::new(),
        }
    }

    pub fn unreadable(cause: &Unreadable) -> Self {
        Response::deny(
            format!("capi-guard cannot judge this request: {cause}"),
            Vec::new(),
        )
    }

    /// `notices` describe the mutation, so a denial drops both.
    pub fn new(
        judgement: &Judgement,
        notices: Vec<String>,
        mutated_object: Option<Json<'a>>,
    ) -> Self {
        let of = |severity| {
            judgement
                .findings
                .iter()
                .filter(move |finding| finding.severity == severity)
        };
        if of(Severity::Deny).next().is_some() {
            let message = denial(of(Severity::Deny), judgement.count(Severity::Deny));
            return Response::deny(
                message,
                warnings(
                    Vec::new(),
                    of(Severity::Warn),
                    judgement.count(Severity::Warn),
                ),
            );
        }
        let warnings = warnings(notices, of(Severity::Warn), judgement.count(Severity::Warn));
        Response {
            mutated_object,
            warnings,
            ..Response::accept()
        }
    }

    fn deny(message: String, warnings: Vec<String>) -> Self {
        Response {
            accepted: false,
            message: Some(message),
            code: Some(400),
            mutated_object: None,
            warnings,
        }
    }
}

fn denial<'f>(findings: impl Iterator<Item = &'f Finding>, total: usize) -> String {
    let mut parts = Vec::new();
    let mut bytes = 0;
    for text in findings.map(Finding::to_string) {
        bytes += text.len();
        if bytes > DENIAL_BYTES && !parts.is_empty() {
            break;
        }
        parts.push(text);
    }
    parts.extend(remainder(total - parts.len()));
    parts.join("; ")
}

fn warnings<'f>(
    notices: Vec<String>,
    findings: impl Iterator<Item = &'f Finding>,
    total: usize,
) -> Vec<String> {
    let mut warnings: Vec<String> = notices
        .iter()
        .map(|notice| shortened(notice, WARNING_BYTES))
        .collect();
    let mut shown = 0;
    for finding in findings {
        if warnings.len() >= WARNINGS_SHOWN {
            break;
        }
        warnings.extend(as_warnings(finding));
        shown += 1;
    }
    warnings.extend(remainder(total - shown));
    warnings
}

/// One warning, or two where the fix would not fit.
fn as_warnings(finding: &Finding) -> Vec<String> {
    let whole = finding.to_string();
    if whole.len() <= WARNING_BYTES {
        return vec![whole];
    }
    let Mistake {
        path,
        problem,
        consequence,
        fix,
    } = &finding.mistake;
    let tag = format!(" [{}]", finding.rule);
    let halves = [
        format!("{path}: {problem}, so {consequence}"),
        format!("{path}: {fix}"),
    ];
    halves
        .iter()
        .map(|half| shortened(half, WARNING_BYTES - tag.len()) + &tag)
        .collect()
}

fn remainder(count: usize) -> Option<String> {
    (count > 0).then(|| format!("and {count} more not shown"))
}

/// The answer to `validate_settings`.
#[derive(Debug, Serialize)]
pub struct SettingsResponse {
    valid: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl SettingsResponse {
    pub fn new(problem: Option<String>) -> Self {
        SettingsResponse {
            valid: problem.is_none(),
            message: problem,
        }
    }
}

pub fn encode(response: &impl Serialize) -> Vec<u8> {
    // These types have string keys only, so writing them to memory cannot fail.
    serde_json::to_vec(response).unwrap_or_default()
}
