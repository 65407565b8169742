//! `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, with the meaning that they have for go.
//!
//! HTTP libraries follow curl, which also reads `ALL_PROXY`, proxies loopback, and knows no ports in `NO_PROXY`.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;
use url::{Host, Url};

pub struct ProxyVariables {
    http: Option<Url>,
    https: Option<Url>,
    exceptions: String,
}

impl ProxyVariables {
    pub fn from_environment() -> Self {
        Self {
            http: proxy_address(&variable("HTTP_PROXY")),
            https: proxy_address(&variable("HTTPS_PROXY")),
            exceptions: variable("NO_PROXY").to_lowercase(),
        }
    }

    pub fn proxy_for(&self, target: &Url) -> Option<Url> {
        let port = target.port_or_known_default()?;
        let mut exceptions = self.exceptions.split(',').map(str::trim);
        let is_direct = match target.host()? {
            Host::Domain(name) => name == "localhost" || exceptions.any(|entry| has_name(entry, name, port)),
            Host::Ipv4(ip) => ip.is_loopback() || exceptions.any(|entry| has_ip(entry, ip.into(), port)),
            Host::Ipv6(ip) => ip.is_loopback() || exceptions.any(|entry| has_ip(entry, ip.into(), port)),
        };
        if is_direct {
            return None;
        }
        if target.scheme() == "https" { self.https.clone() } else { self.http.clone() }
    }
}

/// The name in lower case counts where that in upper case is unset or empty.
fn variable(name: &str) -> String {
    let value = std::env::var(name).unwrap_or_default();
    if value.is_empty() { std::env::var(name.to_lowercase()).unwrap_or_default() } else { value }
}

fn proxy_address(text: &str) -> Option<Url> {
    let address = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    // go leaves it to a SOCKS proxy to look names up.
    Url::parse(&address.replacen("socks5://", "socks5h://", 1)).ok()
}

fn has_ip(entry: &str, ip: IpAddr, port: u16) -> bool {
    entry == "*"
        || entry.parse::<IpNet>().is_ok_and(|range| range.contains(&ip))
        || entry.parse() == Ok(ip)
        || entry.parse() == Ok(SocketAddr::new(ip, port))
}

/// `example.com` stands for that host and all below it, and `.example.com` or `*.example.com` only for those below.
fn has_name(entry: &str, name: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    let (domain, only_port) = entry.split_once(':').unwrap_or((entry, ""));
    if domain.is_empty() || (!only_port.is_empty() && only_port != port.to_string()) {
        return false;
    }
    match domain.strip_prefix("*.").or(domain.strip_prefix('.')) {
        Some(parent) => name.ends_with(&format!(".{parent}")),
        None => name == domain || name.ends_with(&format!(".{domain}")),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::io::Go;
    use crate::io::process::{self, Scratch};

    /// Prints the proxy that go would take for each argument, and connects to nothing.
    const ORACLE: &str = r#"package main

import ("fmt"; "net/http"; "os")

func main() {
	for _, target := range os.Args[1:] {
		request, _ := http.NewRequest("GET", target, nil)
		proxy, _ := http.ProxyFromEnvironment(request)
		fmt.Println(proxy)
	}
}
"#;

    #[test]
    fn each_address_goes_the_way_that_go_takes() {
        let limit = Duration::from_secs(300);
        let scratch = Scratch::new().unwrap();
        scratch.write("main.go", ORACLE).unwrap();
        let go = Go::find(scratch.path(), true, limit).unwrap();
        let built = go.run(go.command(scratch.path()).args(["build", "-o", "oracle", "main.go"])).unwrap();
        assert!(built.succeeded, "{}", built.stderr);
        let targets = [
            "http://db.test",
            "https://db.test",
            "https://a.db.test:8443",
            "https://mydb.test",
            "http://localhost:1",
            "http://127.0.0.2",
            "https://192.0.2.7",
            "https://[2001:db8::1]:8443",
        ];
        for exceptions in [
            "",
            "*",
            "db.test",
            ".db.test",
            " other.test , *.db.test",
            "db.test:8443,:80",
            "192.0.2.0/24, 2001:db8::/32",
            "192.0.2.7:80,[2001:db8::1]:8443",
            "192.0.2.7,2001:db8::1",
        ] {
            let (http, https) = ("plain.test:3128", "http://secure.test:3128");
            let mut oracle = process::command(scratch.path().join("oracle"));
            oracle.env_clear().envs([("HTTP_PROXY", http), ("HTTPS_PROXY", https), ("NO_PROXY", exceptions)]);
            let said = process::run(oracle.args(targets), Vec::new(), limit).unwrap().text();
            let expected: Vec<Option<Url>> = said.lines().map(|line| Url::parse(line).ok()).collect();
            let variables = ProxyVariables {
                http: proxy_address(http),
                https: proxy_address(https),
                exceptions: exceptions.into(),
            };
            let taken = targets.map(|target| variables.proxy_for(&Url::parse(target).unwrap()));
            assert_eq!(taken[..], expected, "NO_PROXY={exceptions}");
        }
    }
}
