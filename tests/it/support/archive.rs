//! txtar archives, and the module proxy that their `proxy/MODULE@VERSION/` files describe.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use base64::Engine;
use sha2::{Digest, Sha256};

pub type Files = BTreeMap<String, String>;

pub struct Case {
    pub name: String,
    header: String,
    pub files: Files,
}

pub fn parse(text: &str) -> (String, Files) {
    let (mut header, mut files, mut current) = (String::new(), Files::new(), None);
    for line in text.split_inclusive('\n') {
        match (line.trim_end().strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")), &current) {
            (Some(name), _) => {
                files.insert(name.to_owned(), String::new());
                current = Some(name.to_owned());
            }
            (None, Some(name)) => files.get_mut(name).unwrap().push_str(line),
            (None, None) => header.push_str(line),
        }
    }
    (header, files)
}

impl Case {
    pub fn named(name: &str) -> Self {
        Self::load(&super::repository(&format!("testdata/cases/{name}.txtar")))
    }

    fn load(path: &Path) -> Self {
        let (header, files) = parse(&fs::read_to_string(path).unwrap());
        let mut case =
            Self { name: path.file_stem().unwrap().to_string_lossy().into(), header, files: Files::new() };
        let inherited: Files =
            case.values("base").flat_map(|base| Self::load(&path.with_file_name(base)).files).collect();
        case.files = inherited.into_iter().chain(files).collect();
        case
    }

    /// The cases at or below a folder of `testdata/cases`.
    pub fn all(folder: &str) -> Vec<Self> {
        let walk =
            walkdir::WalkDir::new(super::repository("testdata/cases").join(folder)).sort_by_file_name();
        let paths: Vec<PathBuf> = walk.into_iter().map(|entry| entry.unwrap().into_path()).collect();
        paths
            .iter()
            .filter(|path| path.extension().is_some_and(|kind| kind == "txtar"))
            .map(|path| Self::load(path))
            .collect()
    }

    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.header.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    pub fn has(&self, key: &str) -> bool {
        self.values(key).next().is_some()
    }

    pub fn value<'a>(&'a self, key: &'a str) -> &'a str {
        self.values(key).next().unwrap_or_else(|| panic!("{} has no `{key}:` line", self.name))
    }
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// Writes the project below `root`. Each go.mod without a go.sum gets one that lists every release.
pub fn lay_out(files: &Files, root: &Path, proxy: &Path) {
    let mut releases: BTreeMap<(&str, &str), Files> = BTreeMap::new();
    fs::create_dir_all(proxy).unwrap();
    fs::create_dir_all(root.join("project")).unwrap();
    for (name, text) in files {
        match name.strip_prefix("proxy/").and_then(|rest| rest.split_once('@')) {
            Some((path, rest)) => {
                let (version, file) = rest.split_once('/').unwrap();
                releases.entry((path, version)).or_default().insert(file.to_owned(), text.clone());
            }
            None => write(&root.join(name), text),
        }
    }
    let sums: String =
        releases.iter().map(|((path, version), files)| publish(proxy, path, version, files)).collect();
    let wanted = files
        .keys()
        .filter(|name| name.starts_with("project/"))
        .filter_map(|name| name.strip_suffix("go.mod"));
    for file in wanted.map(|folder| format!("{folder}go.sum")).filter(|file| !files.contains_key(file)) {
        write(&root.join(file), &sums);
    }
}

fn escape(name: &str) -> String {
    name.chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('!').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}

fn checksum(files: &Files) -> String {
    let hex = |text: &str| Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let lines: String = files.iter().map(|(name, text)| format!("{}  {name}\n", hex(text))).collect();
    format!("h1:{}", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(lines)))
}

/// Returns the release's go.sum lines.
fn publish(proxy: &Path, path: &str, version: &str, files: &Files) -> String {
    let folder = proxy.join(escape(path)).join("@v");
    let file = |extension: &str| folder.join(format!("{}.{extension}", escape(version)));
    let go_mod = files.get("go.mod").cloned().unwrap_or(format!("module {path}\n"));
    let age = files
        .get(".days-old")
        .map(|days| jiff::SignedDuration::from_hours(24 * days.trim().parse::<i64>().unwrap()));
    let time = age.map_or("2024-01-01T00:00:00Z".into(), |age| (jiff::Timestamp::now() - age).to_string());
    let info = format!(r#"{{"Version":"{version}","Time":"{time}"}}"#);
    write(&file("mod"), &go_mod);
    write(&file("info"), &info);
    let mut listed = fs::read_to_string(folder.join("list")).unwrap_or_default();
    match version.rsplit_once('-').filter(|(_, hash)| hash.len() == 12) {
        Some((_, hash)) => [folder.join(format!("{hash}.info")), folder.with_file_name("@latest")]
            .iter()
            .for_each(|path| write(path, &info)),
        None => listed.extend([version, "\n"]),
    }
    write(&folder.join("list"), listed);
    let entries: Files =
        files.iter().map(|(name, text)| (format!("{path}@{version}/{name}"), text.clone())).collect();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in &entries {
        zip.start_file(
            name,
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    write(&file("zip"), zip.finish().unwrap().into_inner());
    format!(
        "{path} {version} {}\n{path} {version}/go.mod {}\n",
        checksum(&entries),
        checksum(&Files::from([("go.mod".into(), go_mod)]))
    )
}
