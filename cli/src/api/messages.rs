//! What the API server says only in words. This is the one place that searches its messages.

use capi_guard::internal::policy::hold;
use capi_guard::internal::policy::rules::RULES;

use crate::graph::installation::{Objector, POLICY_NAME};

const DENIED: &str = " denied the request: ";

/// A warning of the policy's own.
pub struct PolicyWarning {
    pub rule: &'static str,
    pub text: String,
}

pub fn objector(code: u16, message: &str) -> Objector {
    if let Some(denial) = policys_denial(message) {
        return rule_at_the_end(denial).map_or(Objector::Policy, Objector::Rule);
    }
    if message.contains("failed calling webhook") && message.contains(POLICY_NAME) {
        Objector::UnreachablePolicy
    } else if code == 403 && !message.contains("admission webhook") {
        Objector::Authorization
    } else {
        Objector::Other
    }
}

/// The policy's own words, if it is the policy that denied a request.
pub fn policys_denial(message: &str) -> Option<&str> {
    let (webhook, denial) = message.split_once(DENIED)?;
    if webhook.contains(POLICY_NAME) || rule_at_the_end(denial).is_some() {
        Some(denial)
    } else {
        None
    }
}

/// The policy's among the warnings of an answer. Each of those ends in a rule's ID.
pub fn policys_warnings(headers: &http::HeaderMap) -> Vec<PolicyWarning> {
    let warning = |header: &http::HeaderValue| {
        let text: String =
            serde_json::from_slice(header.as_bytes().strip_prefix(b"299 - ")?).ok()?;
        Some(PolicyWarning {
            rule: rule_at_the_end(&text)?,
            text,
        })
    };
    headers
        .get_all(http::header::WARNING)
        .iter()
        .filter_map(warning)
        .collect()
}

/// Whether the server asks us to slow down. It gives the same code while a broken webhook keeps its
/// cache from filling.
pub fn is_throttled(code: u16, message: &str) -> bool {
    code == 429 && !message.contains("storage is (re)initializing")
}

fn rule_at_the_end(text: &str) -> Option<&'static str> {
    let (_, tag) = text.strip_suffix(']')?.rsplit_once('[')?;
    RULES
        .iter()
        .map(|rule| rule.id)
        .chain([hold::ID])
        .find(|id| *id == tag)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const OURS: &str =
        r#"admission webhook "clusterwide-capi-guard.kubewarden.admission" denied the request: "#;

    #[rstest]
    #[case::rule(400, &format!("{OURS}a [provider-id]"), Objector::Rule("provider-id"))]
    #[case::cut_short(400, &format!("{OURS}a [provider-id]; and 2 more"), Objector::Policy)]
    #[case::outage(
        500,
        r#"failed calling webhook "clusterwide-capi-guard""#,
        Objector::UnreachablePolicy
    )]
    #[case::outage_of_another(500, r#"failed calling webhook "other""#, Objector::Other)]
    #[case::forbidden(403, "machines is forbidden", Objector::Authorization)]
    #[case::another_webhook(
        403,
        r#"admission webhook "other" denied the request: [a]"#,
        Objector::Other
    )]
    fn a_refusal_is_traced_to_its_source(
        #[case] code: u16,
        #[case] message: &str,
        #[case] expected: Objector,
    ) {
        assert_eq!(objector(code, message), expected);
    }

    #[test]
    fn only_the_policys_warnings_are_taken() {
        let mut headers = http::HeaderMap::new();
        for warning in [r#"299 - "a [rollout]""#, r#"299 - "b [other]""#, "c [hold]"] {
            headers.append("warning", warning.parse().unwrap());
        }
        let rules: Vec<&str> = policys_warnings(&headers)
            .iter()
            .map(|warning| warning.rule)
            .collect();
        assert_eq!(rules, ["rollout"]);
    }

    #[test]
    fn a_cache_that_cannot_fill_is_no_throttling() {
        assert!(is_throttled(429, "too many requests"));
        assert!(!is_throttled(429, "storage is (re)initializing"));
    }
}
