//! Files from a web server. Modules never come this way, since go downloads those.

use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

use super::credentials::redact_settings;
use super::failure;

pub struct Server {
    base: String,
    agent: ureq::Agent,
}

impl Server {
    /// It honours HTTPS_PROXY and its kin, and the system's certificates.
    pub fn new(base: &str, timeout: Duration) -> Self {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = ureq::Agent::config_builder().tls_config(tls).timeout_global(Some(timeout));
        Self { base: base.trim_end_matches('/').to_owned(), agent: config.build().new_agent() }
    }

    /// What fails for the moment is tried again.
    pub fn get(&self, path: &str, limit: u64) -> Result<Vec<u8>, String> {
        let mut last = Ok(Vec::new());
        failure::retry(|| {
            let answer = self.agent.get(format!("{}/{path}", self.base)).call();
            last = answer.and_then(|mut answer| answer.body_mut().with_config().limit(limit).read_to_vec());
            !matches!(last, Err(ureq::Error::StatusCode(408 | 429 | 500..) | ureq::Error::Io(_)))
        });
        last.map_err(|error| format!("{path}: {}", redact_settings(&error.to_string(), &self.base)))
    }
}
