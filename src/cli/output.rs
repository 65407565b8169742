//! Chooses formats, and writes to standard output or to files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::AutoStream;
use clap::ValueEnum;

use super::args::{Format, Options};
use crate::engine::Session;
use crate::error::{Error, Result};
use crate::findings::{Report, Why};
use crate::formats::text::listing;
use crate::io::{ci_log, files, graphviz};
use crate::report::links::Links;
use crate::report::picture::{Picture, dot, mermaid};
use crate::report::{self, github, markdown, sarif, text};

pub const REPORTS: &[Format] = &[Format::Text, Format::Json, Format::Markdown, Format::Sarif, Format::Github];
pub const PICTURES: &[Format] = &[Format::Dot, Format::Svg, Format::Png, Format::Mermaid];

/// Each format to write, with its file.
pub struct Outputs(pub Vec<(Format, Option<PathBuf>)>);

impl Outputs {
    /// The first of `allowed` is the default. This fails before any work is done.
    pub fn choose(options: &Options, allowed: &[Format]) -> Result<Self> {
        let extension =
            options.output.as_deref().and_then(Path::extension).and_then(|extension| extension.to_str());
        let by_extension = extension.and_then(|extension| match extension {
            "md" if allowed == PICTURES => None,
            "md" => Some(Format::Markdown),
            "mmd" => Some(Format::Mermaid),
            other => Format::from_str(other, true).ok(),
        });
        if let Some(other @ ("pdf" | "jpg" | "jpeg" | "gif" | "html")) =
            extension.filter(|_| options.format.is_none())
        {
            return Err(Error::advised(
                format!("modclash cannot write {other} files"),
                "--help lists the formats",
            ));
        }
        let main =
            options.format.or(by_extension.filter(|format| allowed.contains(format))).unwrap_or(allowed[0]);
        let extra = options.also.iter().map(|(format, file)| (*format, Some(file.clone())));
        let outputs: Vec<_> = [(main, options.output.clone().filter(|file| file != Path::new("-")))]
            .into_iter()
            .chain(extra)
            .collect();
        let name = |format: &Format| format!("{format:?}").to_lowercase();
        for (format, file) in &outputs {
            if !allowed.contains(format) {
                return Err(Error::Refused(format!(
                    "this command has no {} format, only {}",
                    name(format),
                    listing(allowed.iter().map(name), 9)
                )));
            }
            let is_module_file = |file: &&PathBuf| {
                ["go.mod", "go.sum", "go.work", "go.work.sum"].iter().any(|name| file.ends_with(name))
            };
            if let Some(file) = file.as_ref().filter(is_module_file) {
                return Err(Error::Refused(format!("a report would overwrite {}", file.display())));
            }
        }
        Ok(Self(outputs))
    }

    pub fn has(&self, format: Format) -> bool {
        self.0.iter().any(|(other, _)| *other == format)
    }

    pub fn write(&self, options: &Options, render: impl Fn(Format) -> Result<Vec<u8>>) -> Result<()> {
        for (format, file) in &self.0 {
            let mut bytes = render(*format)?;
            if matches!(format, Format::Text | Format::Markdown | Format::Dot | Format::Mermaid | Format::Svg)
            {
                bytes = ci_log::inert(&String::from_utf8_lossy(&bytes)).into_bytes();
            }
            match (file, *format == Format::Text) {
                (Some(file), true) if options.color != clap::ColorChoice::Always => {
                    files::write(file, &anstream::adapter::strip_bytes(&bytes).into_vec())?;
                }
                (Some(file), _) => files::write(file, &bytes)?,
                (None, true) => print_styled(options, &bytes)?,
                (None, false) => print(&bytes)?,
            }
        }
        Ok(())
    }

    pub fn write_why(&self, options: &Options, answer: &Why) -> Result<()> {
        let render = |format| match format {
            Format::Json => report::json(answer),
            _ => report::why::render(answer, options.detail()),
        };
        self.write(options, |format| Ok(render(format).into_bytes()))
    }

    pub fn write_picture(&self, session: &Session, options: &Options, picture: &Picture) -> Result<()> {
        let source = |picture| dot::render(picture, &|module| !session.store.is_confidential(module.path));
        // dot is for other programs, so it keeps what nobody could read.
        let readable = &picture.readable();
        self.write(options, |format| match format {
            Format::Mermaid => Ok(mermaid::render(readable).into_bytes()),
            Format::Svg => graphviz::render(source(readable), "svg", session.settings.timeout),
            Format::Png => graphviz::render(source(readable), "png", session.settings.timeout),
            _ => Ok(source(picture).into_bytes()),
        })
    }

    pub fn write_report(&self, session: &Session, options: &Options, report: &Report) -> Result<()> {
        let root = session.repository_root();
        let render = |format| match format {
            Format::Json => report::json(report),
            Format::Markdown => markdown::render(report, &Links::look_up(&session.store, report)),
            Format::Sarif => {
                let fallback = files::relative(&session.folder.join("go.mod"), root);
                sarif::render(report, root, &fallback, options.no_types || session.settings.is_saved())
            }
            Format::Github => github::render(report, root, options.verbose),
            _ => text::render(report, options.detail()),
        };
        self.write(options, |format| Ok(render(format).into_bytes()))
    }
}

fn print(bytes: &[u8]) -> Result<()> {
    send(io::stdout().lock(), bytes)
}

fn print_styled(options: &Options, bytes: &[u8]) -> Result<()> {
    send(AutoStream::new(io::stdout().lock(), options.color_choice()), bytes)
}

/// A reader that has seen enough, such as `head`, is no failure.
fn send(mut stream: impl Write, bytes: &[u8]) -> Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write to", Path::new("standard output"))(error))
        }
        _ => Ok(()),
    }
}
