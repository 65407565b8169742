//! Files from a web server. Modules never come this way, since go downloads those.
//!
//! This file has the client. `http_proxy` picks the proxy as go would, and `credentials` keeps secrets
//! out of messages.

pub mod credentials;
mod http_proxy;

use std::io::Read;
use std::time::Duration;

use reqwest::blocking::Client;
use url::Url;

use super::modules::failure;
use credentials::redact_settings;
use http_proxy::ProxyVariables;

pub struct Server {
    base: Url,
    client: Client,
}

enum Fault {
    Absent,
    /// It may work the next time.
    Passing(String),
    Lasting(String),
}

impl Server {
    /// It honours the proxy variables as go does, and the system's certificates.
    pub fn new(base: &Url, timeout: Duration) -> Result<Self, String> {
        let variables = ProxyVariables::from_environment();
        let client = Client::builder()
            .user_agent("modclash")
            .proxy(reqwest::Proxy::custom(move |target| variables.proxy_for(target)))
            // As in go, a redirect may not lead from https to http.
            .https_only(base.scheme() == "https")
            .referer(false)
            .timeout(timeout)
            .build()
            .map_err(|error| root_cause(&error))?;
        Ok(Self { base: base.clone(), client })
    }

    /// `None` if the server answers 404 or 410. What fails for the moment is tried again.
    pub fn get(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, String> {
        let mut address = self.base.clone();
        address.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        let mut last = Err(Fault::Absent);
        failure::retry(|| {
            last = self.get_once(&address, limit);
            !matches!(last, Err(Fault::Passing(_)))
        });
        match last {
            Ok(bytes) => Ok(Some(bytes)),
            Err(Fault::Absent) => Ok(None),
            Err(Fault::Passing(why) | Fault::Lasting(why)) => {
                Err(format!("{path}: {}", redact_settings(&why, self.base.as_str())))
            }
        }
    }

    fn get_once(&self, address: &Url, limit: u64) -> Result<Vec<u8>, Fault> {
        let answer = match self.client.get(address.clone()).send() {
            Ok(answer) => answer,
            Err(error) if error.is_timeout() || error.is_redirect() => {
                return Err(Fault::Lasting(root_cause(&error)));
            }
            Err(error) => return Err(Fault::Passing(root_cause(&error))),
        };
        let status = answer.status();
        match status.as_u16() {
            200 => {}
            404 | 410 => return Err(Fault::Absent),
            code if failure::is_passing(code) => return Err(Fault::Passing(status.to_string())),
            _ => return Err(Fault::Lasting(status.to_string())),
        }
        let mut bytes = Vec::new();
        answer.take(limit + 1).read_to_end(&mut bytes).map_err(|error| Fault::Passing(root_cause(&error)))?;
        if bytes.len() as u64 > limit {
            return Err(Fault::Lasting(format!("it is above the limit of {} MiB", limit >> 20)));
        }
        Ok(bytes)
    }
}

/// The outer errors say only that a request failed, and repeat its address.
fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string()
}
