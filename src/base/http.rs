//! HTTP requests, bounded in time and size. An error names the host only, since a URL may hold a secret.

use std::io::Read;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use ureq::Agent;
use ureq::http::{self, HeaderMap, Method, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig};

use super::error::{Code, Error, Result};
use super::{identity, paths};

/// Fill in the rest with `..Request::get(url)`.
pub struct Request<'a> {
    pub url: &'a str,
    /// A body, which makes the request a POST.
    pub json: Option<&'a Value>,
    pub bearer: Option<&'a str>,
    /// For the whole exchange.
    pub timeout: Duration,
    /// Of the body, once decompressed.
    pub max_bytes: u64,
    /// How many redirects to follow. The bearer token never follows one.
    pub redirects: u32,
}

/// Whatever the server answered, a failure's status included.
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let config = Agent::config_builder().http_status_as_error(false).user_agent(format!("lathe/{}", identity::VERSION));
    config.tls_config(TlsConfig::builder().root_certs(roots()).build()).build().new_agent()
});

/// The certificates in `SSL_CERT_FILE`, else Mozilla's.
fn roots() -> RootCerts {
    let Some(bundle) = paths::variable_path("SSL_CERT_FILE").and_then(|file| std::fs::read(file).ok()) else {
        return RootCerts::WebPki;
    };
    RootCerts::from(ureq::tls::parse_pem(&bundle).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    }))
}

impl<'a> Request<'a> {
    pub fn get(url: &'a str) -> Request<'a> {
        Request { url, json: None, bearer: None, timeout: Duration::from_secs(30), max_bytes: 16 << 20, redirects: 0 }
    }

    /// A time-out is `UNAVAILABLE` with the detail `timed_out`.
    pub fn send(&self) -> Result<Response> {
        let host = host_of(self.url)?;
        let method = if self.json.is_some() { Method::POST } else { Method::GET };
        let mut request = http::Request::builder().method(method).uri(self.url);
        if let Some(token) = self.bearer {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        let exchange = match self.json {
            Some(json) => self.run(&host, request.header("Content-Type", "application/json").body(json.to_string())),
            None => self.run(&host, request.body(())),
        };
        let response = exchange.map_err(|error| self.explain(&host, error))?;
        if response.body.len() as u64 > self.max_bytes {
            let message = format!("the reply from {host} is larger than the limit of {} bytes", self.max_bytes);
            return Err(Code::TooLarge.error(message, "check the address, or ask for less"));
        }
        Ok(response)
    }

    fn run(
        &self,
        host: &str,
        request: http::Result<http::Request<impl ureq::AsSendBody>>,
    ) -> Result<Response, ureq::Error> {
        let mut request =
            AGENT.configure_request(request?).timeout_global(Some(self.timeout)).max_redirects(self.redirects);
        // What is meant for this machine must not leave it through a proxy.
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        if host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback()) {
            request = request.proxy(None);
        }
        let (head, reader) = AGENT.run(request.build())?.into_parts();
        let mut body = Vec::new();
        reader.into_reader().take(self.max_bytes.saturating_add(1)).read_to_end(&mut body)?;
        Ok(Response { status: head.status.as_u16(), headers: head.headers, body })
    }

    fn explain(&self, host: &str, error: ureq::Error) -> Error {
        match error {
            ureq::Error::Timeout(_) => {
                let message = format!("{host} did not answer within {} s", self.timeout.as_secs());
                Code::Unavailable.error(message, "try again, or raise the time-out").with("timed_out", true)
            }
            ureq::Error::Http(_) => Code::InvalidArgument
                .error(format!("the token for {host} cannot be sent in a header"), "remove its control characters"),
            ureq::Error::BadUri(_) => Code::Unavailable.error(format!("{host} led to a bad URL"), "check the address"),
            error => Code::Unavailable
                .error(format!("cannot reach {host}: {error}"), "check the address, and that the server is running"),
        }
    }
}

/// The host of an `http` or `https` URL.
pub fn host_of(url: &str) -> Result<String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    uri.as_ref().and_then(Uri::host).map(str::to_owned).ok_or_else(|| {
        Code::InvalidArgument.error("the address is not a valid URL", "write it as http://HOST:PORT/PATH or https://…")
    })
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
