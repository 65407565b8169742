//! Keeps credentials out of messages, wherever in an address they stand.

/// What follows one of these in the address of a proxy or a checksum database is go's own.
const ENDPOINTS: [&str; 5] = ["/@v/", "/@latest", "/sumdb/", "/lookup/", "/tile/"];
/// A shorter word is no token, and hiding it would garble a message.
const SHORTEST_SECRET: usize = 5;

/// The parts of an http or https address.
struct Address<'a> {
    user: &'a str,
    host: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Address<'a> {
    fn without_scheme(text: &'a str) -> Self {
        let (rest, query) = text.split_once(['?', '#']).unwrap_or((text, ""));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        Self { user, host, path, query }
    }
}

/// Takes the user, the password, the query and a proxy's own path out of every address in a text.
pub fn redact(text: &str) -> String {
    let mut parts = text.split("://");
    let mut clean = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_file = clean.ends_with("file");
        clean.push_str("://");
        let end = part.find(|c: char| c.is_whitespace() || c == '"').unwrap_or(part.len());
        let word = part[..end].trim_end_matches([':', ')', '\'', ',']);
        let Address { host, path, .. } = Address::without_scheme(word);
        match ENDPOINTS.iter().find_map(|endpoint| path.find(endpoint)) {
            _ if is_file => clean.push_str(word),
            Some(start) => clean.extend([host, "/…", &path[start..]]),
            None => clean.extend([host, path]),
        }
        clean.push_str(&part[word.len()..]);
    }
    clean
}

/// The addresses of a setting such as GOPROXY that go reaches over the network.
fn addresses(setting: &str) -> impl Iterator<Item = Address<'_>> {
    let entries = setting.split([',', '|', ' ', '\n']).filter(|entry| !entry.starts_with("file:"));
    entries.map(|entry| Address::without_scheme(entry.split_once("://").map_or(entry, |(_, rest)| rest)))
}

/// Like [`redact`], and also hides the words of these settings where a server has repeated them.
pub fn redact_settings(text: &str, settings: &str) -> String {
    let parts = addresses(settings).flat_map(|address| [address.user, address.path, address.query]);
    let words = parts.flat_map(|part| part.split([':', '/', '&', '=']));
    let secrets = words.filter(|word| word.len() >= SHORTEST_SECRET);
    secrets.fold(redact(text), |text, secret| text.replace(secret, "…"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_removed_and_versions_stay() {
        for (text, clean) in [
            ("https://me:s3@cret@p.test/a/@v/list: 500", "https://p.test/…/@v/list: 500"),
            ("http://token@b.test: a@v1.0.0", "http://b.test: a@v1.0.0"),
            ("Get \"https://p.test/T0K/a/@latest?key=T0K\": EOF", "Get \"https://p.test/…/@latest\": EOF"),
            ("file:///proxy/a/@v/list (https://go.dev/dl)", "file:///proxy/a/@v/list (https://go.dev/dl)"),
        ] {
            assert_eq!(redact(text), clean);
        }
    }

    #[test]
    fn a_token_that_a_server_repeats_is_hidden() {
        let settings = "p.test/abcdef123/go?key=secret99,direct";
        assert_eq!(redact_settings("no /abcdef123/go/a for secret99", settings), "no /…/go/a for …");
    }
}
