//! Requests and paged lists, for management and workload clusters alike.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{messages, tls};

const PAGE_SIZE: u32 = 500;
/// How often a request is repeated after a server error or a lost connection. Throttling is waited
/// out until the timeout.
const MAX_RETRIES: usize = 4;

/// An HTTP request with its whole body.
pub type Request = http::Request<Vec<u8>>;

/// A connection to one API server.
pub struct Client {
    kube: kube::Client,
    /// The time limit for one request, with its retries.
    timeout: Duration,
    /// The most pages of one list, so that no server can page for ever.
    max_pages: usize,
}

/// The API server's answer to a request that it did not carry out.
#[derive(Debug)]
pub struct Refusal {
    code: u16,
    message: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

/// The HTTP status, if the API server answered.
pub fn status_of(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.code)
}

/// The server answered, but not with what was asked for. serde's own error would quote the answer.
#[derive(Debug)]
pub struct NotAList;

impl fmt::Display for NotAList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the answer is not a list")
    }
}

impl std::error::Error for NotAList {}

/// One page of a list.
#[derive(Deserialize)]
struct Page<'a> {
    metadata: k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

impl Client {
    pub fn new(mut config: kube::Config, timeout: Duration, max_pages: usize) -> Result<Self> {
        // kube would retry an APIService that is down for many minutes, and a 500 never.
        config.default_retry = false;
        config.connect_timeout = Some(Duration::from_secs(10));
        Ok(Client {
            kube: tls::client(config)?,
            timeout,
            max_pages,
        })
    }

    /// Every write of ours names the version that it is for, so any request is safe to repeat.
    pub async fn call<T>(&self, call: impl AsyncFn(kube::Client) -> kube::Result<T>) -> Result<T> {
        let attempts = async {
            let mut failures = 0;
            let mut pause = Duration::from_millis(100);
            loop {
                let (error, is_passing, is_throttled) = match call(self.kube.clone()).await {
                    Ok(answer) => return Ok(answer),
                    Err(kube::Error::Api(status)) => {
                        let is_throttled = messages::is_throttled(status.code, &status.message);
                        let refusal = Refusal {
                            code: status.code,
                            message: status.message,
                        };
                        (
                            refusal.into(),
                            matches!(status.code, 429 | 500..),
                            is_throttled,
                        )
                    }
                    Err(error @ (kube::Error::Service(_) | kube::Error::HyperError(_))) => {
                        (error.into(), true, false)
                    }
                    Err(error) => (error.into(), false, false),
                };
                failures += usize::from(!is_throttled);
                if !is_passing || failures > MAX_RETRIES || tls::cause(&error).is_some() {
                    return Err(error);
                }
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_secs(1));
            }
        };
        let late = |_| {
            anyhow!(
                "no answer within {}",
                humantime::format_duration(self.timeout)
            )
        };
        tokio::time::timeout(self.timeout, attempts)
            .await
            .map_err(late)?
    }

    pub async fn send(&self, request: Request) -> Result<String> {
        self.call(async |kube| kube.request_text(request.clone()).await)
            .await
    }

    /// The answer whatever its status, with its headers.
    pub async fn exchange(&self, request: Request) -> Result<(http::response::Parts, Vec<u8>)> {
        self.call(async |kube| {
            let (head, body) = kube
                .send(request.clone().map(Into::into))
                .await?
                .into_parts();
            Ok((head, body.collect_bytes().await?.to_vec()))
        })
        .await
    }

    /// Reads each item of each page, so that only one page's text is in memory.
    pub async fn list<T>(
        &self,
        request: impl Fn(ListParams) -> Result<Request, kube::core::request::Error>,
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut parameters = ListParams::default().limit(PAGE_SIZE);
        for _ in 0..self.max_pages {
            let body = self.send(request(parameters.clone())?).await?;
            let page: Page<'_> = serde_json::from_str(&body).map_err(|_| NotAList)?;
            for item in page.items.unwrap_or_default() {
                items.push(read(item.get())?);
            }
            parameters.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if parameters.continue_token.is_none() {
                return Ok(items);
            }
        }
        bail!(NotAList)
    }
}

/// Names come from users' refs, and must not reach another path.
pub fn path_segment(name: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-');
    percent_encoding::utf8_percent_encode(name, ESCAPED).to_string()
}
