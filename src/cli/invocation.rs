//! The command line, as a report can give it back.

use std::ffi::OsString;
use std::path::Path;

use super::args::Options;
use crate::findings::Invocation;
use crate::io::files;
use crate::io::web::credentials;

/// `analysed` is the full path of the analysed folder.
pub fn of(options: &Options, analysed: &Path) -> Invocation {
    let elsewhere = options.folder.as_ref().filter(|_| files::real_path(Path::new(".")) != analysed);
    Invocation {
        folder: elsewhere.map(|folder| folder.display().to_string()),
        with_write: with_write(&options.arguments),
    }
}

fn with_write(arguments: &[OsString]) -> Vec<String> {
    let mut words = vec!["modclash".to_owned()];
    let mut given = arguments.iter().skip(1).map(|word| credentials::redact(&word.to_string_lossy()));
    while let Some(word) = given.next() {
        if word == "-C" {
            given.next();
        } else if !word.starts_with("-C") && word != "--write" && word != "--" {
            words.push(word);
        }
    }
    words.push("--write".to_owned());
    words
}
