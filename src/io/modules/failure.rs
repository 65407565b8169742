//! Why a module or a version list could not be had, as read from go's message.

use std::thread;
use std::time::Duration;

use crate::formats::Name;

/// The pause before each further try of something that failed for the moment.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_millis(700), Duration::from_millis(2000)];

const LOOKUP_DISABLED: &str = "lookup disabled by GOPROXY=off";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lack {
    /// The proxy or the repository answered that there is no such thing.
    Absent,
    /// The proxy answered 403. That is final, and does not say whether the thing exists.
    Refused,
    /// It exists, and go cannot use it.
    Malformed,
    /// Its checksum is not the one in go.sum.
    Mismatch,
    /// A server failed or broke off, which it may not do the next time.
    Outage,
    /// There is no way to the server, or it does not let this user in.
    Unreachable,
    Offline,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Failure {
    pub lack: Lack,
    pub message: Name,
}

pub type Fetched<T> = Result<T, Failure>;

impl Lack {
    pub fn of_message(message: &str) -> Self {
        const BROKEN_OFF: [&str; 12] = [
            ": EOF",
            "unexpected EOF",
            "connection reset",
            "broken pipe",
            "stream error",
            "GOAWAY",
            "server closed",
            "connection broken",
            "connection lost",
            "handshake timeout",
            "read tcp",
            "not a valid zip file",
        ];
        const MALFORMED: [&str; 7] = [
            "unzip ",
            "has unexpected file",
            "malformed file path",
            "parsing go.mod",
            "too large",
            "case-insensitive file name collision",
            "proxy returned info for version",
        ];
        const NO_WAY: [&str; 5] = ["dial tcp", "Could not resolve", "ls-remote", "git fetch", "verifying "];
        const ABSENT: [&str; 8] = [
            "no such file or directory",
            "cannot find the",
            "unknown revision",
            "no matching versions",
            "invalid version",
            "invalid pseudo-version",
            "malformed module path",
            "invalid github.com import path",
        ];
        let message = without_response(message);
        let has = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        match http_status(message) {
            _ if message.contains("checksum mismatch") => Self::Mismatch,
            _ if message.contains(LOOKUP_DISABLED) => Self::Offline,
            Some(status) if is_passing(status) => Self::Outage,
            None if has(&BROKEN_OFF) && !message.contains("parsing go.mod") => Self::Outage,
            _ if has(&NO_WAY) => Self::Unreachable,
            Some(403) => Self::Refused,
            Some(404 | 410) => Self::Absent,
            None if has(&MALFORMED) => Self::Malformed,
            None if has(&ABSENT) => Self::Absent,
            _ => Self::Unreachable,
        }
    }
}

/// Whether a server that answers with this HTTP status may well give the file next time.
pub(in crate::io) fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 425 | 429 | 500..)
}

/// go's own words. It goes by the status of an answer, and a body may quote any error of the server's.
fn without_response(message: &str) -> &str {
    message.split_once("server response:").map_or(message, |(own, _)| own)
}

/// The status in `reading ADDRESS: 503 Service Unavailable`, or in git's `returned error: 503`.
fn http_status(message: &str) -> Option<u16> {
    let status = |part: &str| part.split_whitespace().next().filter(|word| word.len() == 3)?.parse().ok();
    message.split(": ").skip(1).filter_map(status).find(|status| (400..600).contains(status))
}

impl Failure {
    pub fn new(lack: Lack, message: &str) -> Self {
        Self { lack, message: message.into() }
    }

    fn says(self, sign: &str) -> bool {
        without_response(&self.message).contains(sign)
    }

    /// Whether go did not get through to any server.
    pub(in crate::io) fn is_cut_off(self) -> bool {
        self.lack == Lack::Offline || self.says("dial tcp")
    }

    /// Whether go would fail in the same way each time.
    pub fn is_certain(self) -> bool {
        self.lack <= Lack::Mismatch
    }

    /// A checksum database that has no record of a release says so each time, as a proxy that refuses it does.
    pub(in crate::io) fn or_refused(self) -> Self {
        let is_final =
            self.lack == Lack::Unreachable && matches!(http_status(&self.message), Some(403 | 404 | 410));
        if is_final && self.says("/lookup/") { Self { lack: Lack::Refused, ..self } } else { self }
    }

    pub(in crate::io) fn is_about_the_repository(self) -> bool {
        let signs = ["ls-remote", "unrecognized import path", "GOVCS disallows", "executable file not found"];
        self.lack == Lack::Unreachable && signs.iter().any(|sign| self.says(sign))
    }

    /// Whether the proxy has said for good that it will not serve this.
    pub fn is_not_served(self) -> bool {
        self.lack <= Lack::Refused
    }
}

/// Calls `attempt` a few times, with a pause between, until it says that it has met no outage.
pub fn retry(mut attempt: impl FnMut() -> bool) -> bool {
    attempt()
        || PAUSES.iter().any(|pause| {
            thread::sleep(*pause);
            attempt()
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_that_the_checksum_database_lacks_is_refused() {
        for (status, lack) in [
            ("404 Not Found", Lack::Refused),
            ("401 Unauthorized", Lack::Unreachable),
            ("503 Busy", Lack::Outage),
        ] {
            let message = format!("a@v1.0.0: verifying go.mod: reading https://s/lookup/a@v1.0.0: {status}");
            assert_eq!(Failure::new(Lack::of_message(&message), &message).or_refused().lack, lack);
        }
    }

    #[test]
    fn the_first_status_decides_whatever_the_server_adds() {
        for (message, lack) in [
            ("a@v1.0.0: reading https://p/a/@v/v1.0.0.zip: 403 Forbidden", Lack::Refused),
            ("reading https://p/a/@v/list: 502 Bad Gateway server response: 404 upstream", Lack::Outage),
            ("reading https://p/a/@v/list: 429 Too Many server response: unknown revision", Lack::Outage),
            ("reading https://p/a/@v/list: 410 Gone server response: not found: EOF", Lack::Absent),
            ("reading https://p/a/@v/list: 404 Not Found server response: git ls-remote -q", Lack::Absent),
            ("reading https://p/a/@v/list: 404 Not Found server response: dial tcp: timeout", Lack::Absent),
            ("reading https://p/a/@v/list: 410 Gone server response: checksum mismatch", Lack::Absent),
            ("reading https://p/a/@v/list: 403 Forbidden server response: verifying a", Lack::Refused),
            ("a.test/GEOFF@v1.0.0: reading file:///p/@v/list: no such file or directory", Lack::Absent),
            ("reading https://p/a/@v/list: 401 Unauthorized", Lack::Unreachable),
            ("a@v1.0.0: Get \"https://p/a/@v/v1.0.0.mod\": EOF", Lack::Outage),
            ("a@v1.0.0: verifying module: reading https://s/lookup/a: 404 Not Found", Lack::Unreachable),
            ("invalid version: git ls-remote -q origin: exit status 128", Lack::Unreachable),
            ("zip for a@v1.0.0 has unexpected file b", Lack::Malformed),
        ] {
            assert_eq!(Lack::of_message(message), lack, "{message}");
        }
    }
}
