//! Turns the lines of a go.mod or go.work into directives.

use super::syntax::{self, Line, Span, Syntax, Token};
use super::{ModFile, Replaced, Replacement, Requirement, Retraction, Source, Spanned, is_folder_path};
use crate::error::SyntaxError;
use crate::formats::module::{check_path, major_fits, path_for_major};
use crate::formats::{GoVersion, Module, Name, Version};

pub const MAX_SIZE: u64 = 16 << 20;

/// Finds the version that a query such as `v1.2` or `main` stands for.
type Resolver<'a> = &'a dyn Fn(Name, &str) -> Result<Version, String>;

#[derive(Clone, Copy)]
pub enum Dialect<'a> {
    Main(Resolver<'a>),
    Workspace(Resolver<'a>),
    /// go skips what it does not need or know in the go.mod of a dependency.
    Dependency,
}

/// A fault and its offset. Positions are worked out only for the one that is reported.
type Fault = (usize, String);

pub fn parse(text: &str, dialect: Dialect) -> Result<ModFile, SyntaxError> {
    let syntax = syntax::parse(text)?;
    let mut reader = Reader { text, dialect, file: ModFile::default() };
    for line in &syntax.lines {
        let essential = matches!(&*line.verb.text, "module" | "go" | "require");
        match reader.directive(line, &syntax) {
            Err((offset, message)) if essential || !reader.is_lenient() => {
                return Err(SyntaxError::at(text, offset, message));
            }
            _ => {}
        }
    }
    Ok(reader.file)
}

struct Reader<'a> {
    text: &'a str,
    dialect: Dialect<'a>,
    file: ModFile,
}

impl Reader<'_> {
    fn is_lenient(&self) -> bool {
        matches!(self.dialect, Dialect::Dependency)
    }

    fn directive(&mut self, line: &Line, syntax: &Syntax) -> Result<(), Fault> {
        let arguments = line.arguments.as_slice();
        let span = match arguments {
            [] => line.verb.span.clone(),
            [first, ..] => first.span.start..arguments[arguments.len() - 1].span.end,
        };
        let start = span.start;
        let usage = |form: &str| Err((start, format!("expected `{} {form}`", line.verb.text)));
        let repeated = || Err((start, format!("a second `{}` line", line.verb.text)));
        let in_workspace = matches!(self.dialect, Dialect::Workspace(_));
        if matches!(&*line.verb.text, "godebug" | "tool" | "ignore") && !self.is_lenient() {
            let value = format!("{} {}\n", line.verb.text, &self.text[span.clone()]);
            self.file.settings.push(Spanned { value, span: span.clone() });
        }
        match (&*line.verb.text, arguments, in_workspace) {
            ("module", _, false) if self.file.module.is_some() => return repeated(),
            ("module", [path], false) => {
                let value = if self.is_lenient() { Name::from(&path.text) } else { path_of(path)? };
                self.file.module = Some(Spanned { value, span });
                let comments = [&line.above, &line.comment]
                    .into_iter()
                    .flatten()
                    .flat_map(|span| self.text[span.clone()].lines());
                let comments: Vec<&str> =
                    comments.map(|comment| comment.trim().trim_start_matches("//").trim()).collect();
                let mut paragraphs =
                    comments.split(|comment| comment.is_empty()).map(|lines| lines.join(" "));
                self.file.deprecation =
                    paragraphs.find_map(|text| Some(text.strip_prefix("Deprecated:")?.trim().to_owned()));
            }
            ("module", _, false) => return usage("example.com/name"),
            ("go", ..) if self.file.go.is_some() => return repeated(),
            ("go", [version], _) => {
                let value = match self.is_lenient() {
                    true => GoVersion::parse_lax(&version.text),
                    false => GoVersion::parse(&version.text),
                };
                let Some(value) = value else { return usage("1.23.0") };
                self.file.go = Some(Spanned { value, span });
            }
            ("go", ..) => return usage("1.23.0"),
            ("toolchain", ..) if self.file.toolchain.is_some() => return repeated(),
            ("toolchain", [name], _) if name.text == "default" || name.text.starts_with("go1") => {
                self.file.toolchain = Some(Name::from(&name.text));
            }
            ("toolchain", ..) => return usage("go1.23.0"),
            ("godebug", [setting], _) if setting.text.contains('=') => {}
            ("godebug", ..) => return usage("key=value"),
            ("require", [path, version], false) => {
                let module = self.module(path, version)?;
                let indirect = line.comment.clone().is_some_and(|at| is_indirect(&self.text[at]));
                self.file.requires.push(Spanned { value: Requirement { module, indirect }, span });
            }
            ("exclude", [path, version], false) => {
                let value = self.module(path, version)?;
                self.file.excludes.push(Spanned { value, span });
            }
            ("require" | "exclude", _, false) => return usage("example.com/name v1.2.3"),
            ("replace", ..) => {
                let value = self.replacement(arguments, start)?;
                self.file.replaces.push(Spanned { value, span });
            }
            ("retract", _, false) => match self.retraction(line, syntax) {
                Some(retraction) => self.file.retractions.push(retraction),
                None => return usage("v1.2.3` or `retract [v1.0.0, v1.2.3]"),
            },
            ("tool", [package], false) => self.file.tools.push(path_of(package)?),
            ("tool", _, false) => return usage("example.com/name/cmd"),
            ("ignore", [folder], false) => self.file.ignores.push(folder.text.to_string()),
            ("use", [folder], true) => {
                self.file.uses.push(Spanned { value: folder.text.to_string(), span });
            }
            ("ignore", _, false) | ("use", _, true) => return usage("./folder"),
            (verb, ..) if verb.starts_with("<<<<") => {
                return Err((line.verb.span.start, "an unresolved merge conflict".into()));
            }
            (verb, ..) => return Err((line.verb.span.start, format!("unknown directive {verb:?}"))),
        }
        Ok(())
    }

    fn module(&mut self, path: &Token, version: &Token) -> Result<Module, Fault> {
        let module = Module::new(path_of(path)?, self.version(path, version)?);
        if major_fits(&module.path, module.version) {
            return Ok(module);
        }
        let right = path_for_major(&module.path, module.version.major());
        let message = format!("{} does not fit {}: it belongs to {right}", module.version, module.path);
        Err((version.span.start, message))
    }

    fn version(&mut self, path: &Token, version: &Token) -> Result<Version, Fault> {
        let invalid =
            |why: String| (version.span.start, format!("invalid version {:?}: {why}", version.text));
        match (self.dialect, Version::parse(&version.text)) {
            (Dialect::Dependency, parsed) => parsed.ok_or_else(|| invalid("expected v1.2.3".into())),
            (_, Some(parsed)) if parsed.as_str() == version.text => Ok(parsed),
            (Dialect::Main(resolve) | Dialect::Workspace(resolve), _) => {
                self.file.unresolved.push(version.span.clone());
                resolve(path_of(path)?, &version.text).map_err(invalid)
            }
        }
    }

    fn replacement(&mut self, arguments: &[Token], start: usize) -> Result<Replacement, Fault> {
        let usage = || {
            let forms = "`replace old [v1.2.3] => new v1.4.0` or `replace old [v1.2.3] => ../folder`";
            (start, format!("expected {forms}"))
        };
        let arrow = arguments.iter().position(|token| token.text == "=>").ok_or_else(usage)?;
        let old = match &arguments[..arrow] {
            [path] => Replaced::all_versions(path_of(path)?),
            [path, version] => {
                let module = self.module(path, version)?;
                Replaced { path: module.path, version: Some(module.version) }
            }
            _ => return Err(usage()),
        };
        let new = match &arguments[arrow + 1..] {
            [folder] if is_folder_path(&folder.text) => Source::Folder(Name::from(&folder.text)),
            [path, version] if !is_folder_path(&path.text) => {
                Source::Release(Module::new(path_of(path)?, self.version(path, version)?))
            }
            _ => return Err(usage()),
        };
        Ok(Replacement { old, new })
    }

    fn retraction(&self, line: &Line, syntax: &Syntax) -> Option<Retraction> {
        let words: Vec<&str> = line.arguments.iter().map(|token| &*token.text).collect();
        let (low, high) = match words[..] {
            [only] => (only, only),
            ["[", low, ",", high, "]"] => (low, high),
            _ => return None,
        };
        let mut comments: Vec<Span> = line.above.iter().chain(&line.comment).cloned().collect();
        if comments.is_empty() {
            comments.extend(line.block.and_then(|block| syntax.blocks[block].above.clone()));
        }
        let reason: Vec<&str> = (comments.into_iter().flat_map(|span| self.text[span].lines()))
            .map(|comment| comment.trim().trim_start_matches('/').trim())
            .collect();
        // A block's comment is repeated for each line, so its length is bounded.
        let reason = reason.join(" ").chars().take(500).collect();
        Some(Retraction { low: Version::parse(low)?, high: Version::parse(high)?, reason })
    }
}

fn path_of(token: &Token) -> Result<Name, Fault> {
    check_path(&token.text).map_err(|message| (token.span.start, message))?;
    Ok(Name::from(&token.text))
}

pub(super) fn is_indirect(comment: &str) -> bool {
    let mut words = comment.trim_start_matches("//").split_whitespace();
    matches!((words.next(), words.next()), (Some("indirect"), None) | (Some("indirect;"), Some(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strict(text: &str) -> Result<ModFile, SyntaxError> {
        parse(text, Dialect::Main(&|_, _| Err("no such version".into())))
    }

    #[test]
    fn reads_what_go_accepts() {
        let text = "module (\r\n\"a.com/m\"\r\n)\r\ngo 1.24\r\ntool a.com/m/gen\r\nrequire ()\r\nrequire(\r\n\
                    \"b.com/\\x78\" v1.0.0//indirect\r\nc.com/y v1.0.0 // indirect note\r\n)\r\n\
                    replace c.com/y => \"../my dir\"\r\n// Broken.\r\nretract [v1.0.0, v1.1.0]";
        let file = strict(text).unwrap();
        assert_eq!(file.path().unwrap(), "a.com/m");
        let marks: Vec<_> =
            file.requires.iter().map(|r| (r.value.module.path.as_str(), r.value.indirect)).collect();
        assert_eq!(marks, [("b.com/x", true), ("c.com/y", false)]);
        assert_eq!(file.replaces[0].value.to_string(), "c.com/y => \"../my dir\"");
        assert_eq!(file.retraction_of(Version::parse("v1.0.5").unwrap()).unwrap().reason, "Broken.");
    }

    #[test]
    fn names_the_place_of_what_go_rejects() {
        for (text, place) in [
            ("\u{feff}module a", "1:1"),
            ("module a\n/* no */", "2:1"),
            ("module a\nrequire ( b.com/x v1.0.0 )", "2:9"),
            ("module a\nrequire `b.com/x` v1.0.0", "2:9"),
            ("module a\nrequire b.com/x v2.0.0", "2:17"),
            ("module a\nreplace b.com/x=>./x", "2:9"),
            ("module a\nrequire (\nb.com/x v1.0.0", "2:1"),
            ("module a\nrequires b", "2:1"),
        ] {
            assert_eq!(strict(text).unwrap_err().place.to_string(), place, "{text}");
        }
    }

    #[test]
    fn is_lenient_with_dependencies() {
        let text = "module a\ngo v1.17-foo\nfuture x\nreplace broken\nrequire b.com/x v1.2";
        let file = parse(text, Dialect::Dependency).unwrap();
        assert_eq!(file.go_version(), GoVersion::parse("1.17"));
        assert_eq!(file.required().next().unwrap().argument(), "b.com/x@v1.2.0");
        assert!(parse("require b.com/x main", Dialect::Dependency).is_err());
    }
}
