//! The command line. Names here are a promise to scripts: they may be added to, and never changed.

use std::path::PathBuf;
use std::time::Duration;

use anstream::ColorChoice;
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::engine::Settings;
use crate::engine::change::Edits;
use crate::engine::limits::{self, GoLimit, HoldRule, Limits};
use crate::engine::security::Sources;
use crate::engine::upgrade::Aim;
use crate::findings::Confidence;
use crate::formats::constraint::Platform;
use crate::formats::modfile::{Replaced, Replacement, Source, is_folder_path};
use crate::formats::module::{check_path, major_fits};
use crate::formats::{Module, Name};
use crate::report::text::Detail;
use crate::resolve::releases::versions::Selector;
use crate::resolve::{Query, Request};
use crate::testing::TestCommand;

const EXIT_STATUS: &str =
    "Exit status: 0 when nothing reaches --fail-on, 1 when something does, 2 when the job could not be done.";
const HELD: &str = "What an upgrade holds back";

/// Tells what a Go dependency change will break, who is responsible, and the smallest edit that works.
#[derive(Parser)]
#[command(name = "modclash", version, max_term_width = 100, after_help = format!("Examples:
  modclash                                    check the module in this folder
  modclash audit helm.sh/helm/v3@latest       see what an upgrade would break
  modclash upgrade                            find the newest versions that compile
  modclash fix --write                        mend what check finds

{EXIT_STATUS}"))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find the conflicts that this module or workspace has now (the default)
    #[command(after_help = "Examples:
  modclash check
  modclash check --recursive --format sarif -o modclash.sarif
  go mod graph | modclash check --graph - --list modules.json")]
    Check {
        /// Cover the modules that hold these files, in place of the one in this folder
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Predict what `go get` and `go mod tidy` would change and break
    #[command(after_help = "Examples:
  modclash audit github.com/containerd/containerd/v2@v2.0.13
  modclash audit -u ./...
  modclash audit --replace k8s.io/api=k8s.io/api@v0.31.1")]
    Audit(EditArgs),
    /// Find the smallest go.mod edit that mends all errors, and show or write it
    #[command(after_help = "Examples:
  modclash fix
  modclash fix --base origin/main
  modclash fix --write github.com/prometheus/client_golang@v1.20.5
  modclash fix --repair --write github.com/quic-go/quic-go@v0.53.0")]
    Fix {
        #[command(flatten)]
        change: EditArgs,
        /// Test the plan with go, then change go.mod, go.sum and vendor/
        #[arg(long)]
        write: bool,
        /// Also mend your own code's compile errors that come from module changes since this git revision
        #[arg(long, value_name = "REV", conflicts_with = "EditArgs")]
        base: Option<String>,
        /// With --repair, write even if edits are left to make by hand
        #[arg(long, requires = "write")]
        partial: bool,
    },
    /// Find the newest versions that compile, or clear known vulnerabilities
    #[command(after_help = "Examples:
  modclash upgrade
  modclash upgrade golang.org/x/... --go local --min-age 7d --write
  modclash upgrade --repair --test --write
  modclash upgrade --at-least google.golang.org/grpc@v1.64.1
  modclash upgrade --security --write
  govulncheck -format json ./... | modclash upgrade --security --report -

Nothing changes without --write. Exit status: 0 when there is a plan, even an empty one, 1 when an
--at-least version is out of reach or a vulnerability remains, 2 when the job could not be done.")]
    Upgrade(UpgradeArgs),
    /// Move to a new major version or a renamed module, and rewrite the imports
    #[command(after_help = "Examples:
  modclash migrate github.com/golang/mock go.uber.org/mock@latest --write
  modclash migrate github.com/containerd/containerd github.com/containerd/containerd/v2@v2.0.13
  modclash migrate github.com/google/go-github/v60

Nothing changes without --write. Exit status: 0 when the result compiles, 1 when edits are left to
make by hand, 2 when the job could not be done.")]
    Migrate {
        /// The path of the module to move away from
        #[arg(value_parser = path)]
        old: Name,
        /// The modules to move to; by default the newest major version, or the successor that OLD names
        #[arg(value_name = "NEW@QUERY", value_parser = Query::parse)]
        new: Vec<Query>,
        /// Say where a package has gone, if that is not found; may be repeated
        #[arg(long, value_name = "OLD_PACKAGE=NEW_PACKAGE", value_parser = package_pair)]
        map: Vec<(Name, Name)>,
        /// Test the plan with go, then change the imports, go.mod, go.sum and vendor/
        #[arg(long)]
        write: bool,
        /// Write even if edits are left to make by hand
        #[arg(long, requires = "write")]
        partial: bool,
    },
    /// Show who needs a module or a package, and what to drop to be rid of it
    #[command(after_help = "Examples:
  modclash why github.com/containerd/containerd
  modclash why github.com/containerd/containerd@v1.7.12
  modclash why golang.org/x/net/html")]
    Why {
        /// A module, one version of it, or a package
        #[arg(value_name = "MODULE[@VERSION]|PACKAGE")]
        target: String,
    },
    /// Show the conflicts that this branch introduces or resolves
    #[command(after_help = "Examples:
  modclash diff --base origin/main
  modclash diff --test
  modclash diff --base HEAD~1 --format github --also markdown=summary.md")]
    Diff {
        /// The work tree is compared with its merge base with this revision; by default the remote's default branch
        #[arg(long, value_name = "REV")]
        base: Option<String>,
    },
    /// Draw conflicts, the module graph, or what an upgrade holds back
    #[command(after_help = "Examples:
  modclash graph -o conflict.svg
  modclash graph github.com/containerd/containerd/api@v1.8.0 --format mermaid
  modclash graph --focus google.golang.org/grpc --depth 2
  modclash graph --held --go 1.24 -o held.svg")]
    Graph(GraphArgs),
    /// Describe a rule, or name the rule behind an error of go
    #[command(after_help = "Examples:
  modclash explain
  modclash explain ambiguous-package
  go mod tidy 2>&1 | modclash explain -
  go test ./... | modclash explain -")]
    Explain {
        /// A rule, or - to read go's error from standard input; by default all rules are listed
        rule: Option<String>,
    },
    /// Show or empty modclash's own cache
    #[command(after_help = "Examples:\n  modclash cache dir\n  modclash cache clean")]
    Cache {
        /// `dir` prints its folder, and `clean` empties it
        action: CacheAction,
    },
    /// Print a completion script for a shell
    #[command(
        after_help = "Examples:\n  modclash completions bash > ~/.local/share/bash-completion/completions/modclash"
    )]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Examples:\n  modclash man | man -l -")]
    Man,
    /// Print a JSON schema
    #[command(after_help = "Examples:\n  modclash schema report\n  modclash schema config")]
    Schema {
        /// A JSON report, the JSON of `why`, or modclash.toml
        #[arg(default_value = "report")]
        of: SchemaOf,
    },
}

impl Command {
    pub fn makes_a_plan(&self) -> bool {
        matches!(self, Self::Fix { .. } | Self::Upgrade(_) | Self::Migrate { .. })
    }

    pub fn has_a_change_to_test(&self) -> bool {
        self.makes_a_plan() || matches!(self, Self::Audit(_) | Self::Diff { .. })
    }
}

#[derive(Args, Default)]
pub struct EditArgs {
    /// A change to try, as `go get` takes it: a@v1.2.3, a@latest, a@none, a/..., tool or go@1.24.0
    #[arg(value_name = "MODULE@QUERY", value_parser = Query::parse)]
    pub queries: Vec<Query>,
    /// Also upgrade what the named packages import, as `go get -u` does
    #[arg(short = 'u', num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "patch", value_parser = ["true", "patch"], hide_possible_values = true)]
    pub update: Option<String>,
    /// Also cover the tests of the named packages, as `go get -t` does
    #[arg(short = 't')]
    pub with_tests: bool,
    /// Add the named packages as tools, or with @none remove them; also spelled -tool
    #[arg(long)]
    pub tool: bool,
    /// Try a replace directive: OLD[@VERSION]=NEW@VERSION or OLD[@VERSION]=./FOLDER
    #[arg(long, value_name = "OLD=NEW", value_parser = replacement)]
    pub replace: Vec<Replacement>,
    /// Try an exclude directive
    #[arg(long, value_name = "MODULE@VERSION", value_parser = release)]
    pub exclude: Vec<Module>,
    /// Try the project without the replace directive for this module
    #[arg(long, value_name = "OLD", value_parser = replaced)]
    pub drop_replace: Vec<Replaced>,
    /// Assume that the project imports this package of a module that is being added
    #[arg(long, value_name = "PACKAGE", value_parser = path)]
    pub import: Vec<Name>,
}

#[derive(Args)]
pub struct UpgradeArgs {
    /// The modules to move, such as k8s.io/...; by default all direct dependencies and tools
    #[arg(value_name = "PATTERN", value_parser = limits::module_pattern, conflicts_with_all = ["at_least", "security"])]
    patterns: Vec<String>,
    /// Also move indirect modules to their newest versions
    #[arg(long, conflicts_with_all = ["at_least", "security"])]
    indirect: bool,
    #[command(flatten)]
    pub limits: LimitArgs,
    /// In place of the newest versions, make the least change that reaches these
    #[arg(long, value_name = "MODULE@VERSION", num_args = 1.., value_parser = release, conflicts_with = "security")]
    at_least: Vec<Module>,
    /// In place of the newest versions, make the least change that clears known vulnerabilities
    #[arg(long)]
    security: bool,
    /// Take the vulnerabilities from the JSON of govulncheck, osv-scanner, Trivy or Grype, or - for standard input
    #[arg(long, value_name = "FILE", requires = "security")]
    report: Vec<PathBuf>,
    /// Clear only this advisory, such as GO-2024-2687; may be repeated
    #[arg(long, value_name = "ID", requires = "security")]
    id: Vec<String>,
    /// Test the plan with go, then change go.mod, go.sum and vendor/
    #[arg(long)]
    pub write: bool,
}

impl UpgradeArgs {
    pub fn aim(&self) -> Aim {
        match (self.security, self.at_least.is_empty()) {
            (true, _) => Aim::Security(Sources { reports: self.report.clone(), ids: self.id.clone() }),
            (_, false) => Aim::AtLeast(self.at_least.clone()),
            _ => Aim::Newest { patterns: self.patterns.clone(), indirect: self.indirect },
        }
    }
}

#[derive(Args)]
pub struct LimitArgs {
    /// Take only patch releases, for indirect modules too
    #[arg(long)]
    patch: bool,
    /// Let the go line rise as far as this release, such as 1.24, or `local` for the Go in use; by default it stays
    #[arg(long, value_name = "VERSION|local", value_parser = GoLimit::parse)]
    go: Option<GoLimit>,
    /// Take only releases that are at least this old, such as 7d
    #[arg(long, value_name = "TIME", value_parser = limits::age)]
    min_age: Option<jiff::SignedDuration>,
    /// Keep the modules that match at their versions; may be repeated
    #[arg(long, value_name = "PATTERN", value_parser = limits::module_pattern)]
    hold: Vec<String>,
    /// Also move the modules that a replace pins at one of their own versions
    #[arg(long)]
    move_pins: bool,
}

impl LimitArgs {
    pub fn limits(&self) -> Limits {
        let holds = self.hold.iter().map(|pattern| HoldRule {
            pattern: pattern.clone(),
            allowed: None,
            reason: None,
        });
        Limits {
            patch: self.patch,
            move_pins: self.move_pins,
            go: self.go,
            min_age: self.min_age,
            holds: holds.collect(),
        }
    }
}

#[derive(Args)]
#[command(mut_group("LimitArgs", |group| group.requires("held")))]
pub struct GraphArgs {
    #[command(flatten)]
    pub change: EditArgs,
    /// Draw only the modules that lead to this one, or with --held only why it is held back
    #[arg(long, value_name = "MODULE", value_parser = path, conflicts_with = "all")]
    pub focus: Option<Name>,
    /// Draw only this many steps away from --focus, or with --all from the project
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Draw the whole module graph; a large one is folded, except in the dot format
    #[arg(long)]
    pub all: bool,
    /// Draw why `modclash upgrade [PATTERN]...` holds modules back
    #[arg(long, value_name = "PATTERN", num_args = 0.., value_parser = limits::module_pattern, conflicts_with_all = ["EditArgs", "all", "depth"], help_heading = HELD)]
    pub held: Option<Vec<String>>,
    /// Also move indirect modules to their newest versions
    #[arg(long, requires = "held", help_heading = HELD)]
    indirect: bool,
    #[command(flatten, next_help_heading = HELD)]
    pub limits: LimitArgs,
}

impl GraphArgs {
    /// The upgrade whose holds are to be drawn.
    pub fn aim(&self) -> Option<Aim> {
        self.held.clone().map(|patterns| Aim::Newest { patterns, indirect: self.indirect })
    }
}

#[derive(Args)]
pub struct Options {
    /// The whole command line.
    #[arg(skip)]
    pub arguments: Vec<std::ffi::OsString>,
    /// Run in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "Input")]
    pub folder: Option<PathBuf>,
    /// Read saved `go mod graph` output in place of the project, or - for standard input
    #[arg(long, value_name = "FILE", global = true, help_heading = "Input")]
    pub graph: Option<PathBuf>,
    /// Read saved `go list -m -json all` output in place of the project, or - for standard input
    #[arg(long, value_name = "FILE", global = true, help_heading = "Input")]
    pub list: Option<PathBuf>,
    /// Cover every module at or below the folder
    #[arg(long, global = true, help_heading = "Input", conflicts_with_all = ["graph", "list"])]
    pub recursive: bool,
    /// Use this file in place of the nearest modclash.toml
    #[arg(long, value_name = "FILE", global = true, help_heading = "Input")]
    pub config: Option<PathBuf>,

    /// Also look for vulnerable versions, in this database: a URL, a folder or a zip
    #[arg(long, value_name = "PLACE", global = true, help_heading = "Input")]
    pub db: Option<String>,

    /// Download nothing, and name what could not be read
    #[arg(long, global = true, help_heading = "Analysis")]
    pub offline: bool,
    /// Confirm the result with the real go command, on a scratch copy
    #[arg(long, global = true, help_heading = "Analysis", conflicts_with_all = ["graph", "list"])]
    pub verify: bool,
    /// Like --verify, and also compile the project and its tests with the real go
    #[arg(long, global = true, help_heading = "Analysis", conflicts_with_all = ["graph", "list"])]
    pub build: bool,
    /// Run the project's tests in a copy, and find the module behind each failure. With a command, run that in place of go test
    #[arg(long, value_name = "COMMAND", num_args = 0..=1, require_equals = true, value_parser = shell_line, global = true, help_heading = "Analysis")]
    pub test: Option<Option<String>>,
    /// Also edit the project's own code, where the dependency's source shows how. With `certain`, make no edit that is only likely
    #[arg(long, value_name = "certain", num_args = 0..=1, require_equals = true, default_missing_value = "likely", value_parser = ["certain", "likely"], hide_possible_values = true, global = true, help_heading = "Analysis", conflicts_with = "no_types")]
    pub repair: Option<String>,
    /// Do not check that the build compiles
    #[arg(long, global = true, help_heading = "Analysis")]
    pub no_types: bool,
    /// Do not search for fixes
    #[arg(long, global = true, help_heading = "Analysis")]
    pub no_fixes: bool,
    /// Take longer, to compare all nested modules and look up all retractions
    #[arg(long, global = true, help_heading = "Analysis")]
    pub deep: bool,
    /// Check this platform, and not the builds derived from the project; may be repeated
    #[arg(long, value_name = "GOOS/GOARCH", value_parser = Platform::parse_target, global = true, help_heading = "Analysis")]
    pub platform: Vec<(Name, Name)>,
    /// Check with these build tags, separated by commas, and not the derived builds
    #[arg(long, value_name = "TAGS", value_delimiter = ',', global = true, help_heading = "Analysis")]
    pub tags: Vec<String>,
    /// How many candidates the search may try for one problem, and how many runs --test may make
    #[arg(long, value_name = "N", default_value_t = 120, global = true, help_heading = "Analysis")]
    pub budget: usize,
    /// How long one go or git command, or one run of the tests, may take
    #[arg(long, value_name = "SECONDS", default_value_t = 900, value_parser = clap::value_parser!(u32).range(1..), global = true, help_heading = "Analysis")]
    pub timeout: u32,

    /// Reports: text, json, markdown, sarif, github. Pictures: dot, svg, png, mermaid
    #[arg(long, value_name = "FORMAT", hide_possible_values = true, global = true, help_heading = "Output")]
    pub format: Option<Format>,
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE", global = true, help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Write another format from the same analysis; may be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = extra_output, global = true, help_heading = "Output")]
    pub also: Vec<(Format, PathBuf)>,
    /// The lowest severity that gives exit status 1
    #[arg(long, value_name = "LEVEL", default_value = "error", global = true, help_heading = "Output")]
    pub fail_on: FailOn,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", global = true, help_heading = "Output")]
    pub color: clap::ColorChoice,
    /// Show notes, every change, and all that was tried
    #[arg(short, long, global = true, help_heading = "Output", conflicts_with = "quiet")]
    pub verbose: bool,
    /// Show only errors, their best fix, and the verdict
    #[arg(short, long, global = true, help_heading = "Output")]
    pub quiet: bool,
}

impl EditArgs {
    pub fn edits(&self) -> Edits {
        let update = self
            .update
            .as_deref()
            .map(|kind| if kind == "patch" { Selector::Patch } else { Selector::Upgrade });
        Edits {
            get: Request {
                queries: self.queries.clone(),
                update,
                with_tests: self.with_tests,
                as_tools: self.tool,
            },
            replace: self.replace.clone(),
            exclude: self.exclude.clone(),
            drop_replace: self.drop_replace.clone(),
            import: self.import.clone(),
            with_pins: false,
        }
    }
}

impl Options {
    pub fn settings(&self) -> Settings {
        let Self { recursive, offline, verify, build, no_types, no_fixes, deep, budget, .. } = *self;
        Settings {
            folder: self.folder.clone(),
            graph: self.graph.clone(),
            list: self.list.clone(),
            config: self.config.clone(),
            database: self.db.clone(),
            platform: self.platform.clone(),
            tags: self.tags.clone(),
            test: self.test.clone().map(|line| line.map_or(TestCommand::GoTest, TestCommand::Shell)),
            repair: self
                .repair
                .as_deref()
                .map(|least| if least == "certain" { Confidence::Certain } else { Confidence::Likely }),
            timeout: Duration::from_secs(self.timeout.into()),
            recursive,
            offline,
            verify,
            build,
            no_types,
            no_fixes,
            deep,
            budget,
            wants_picture: false,
        }
    }

    pub fn detail(&self) -> Detail {
        if self.verbose {
            Detail::Verbose
        } else if self.quiet {
            Detail::Quiet
        } else {
            Detail::Normal
        }
    }

    pub fn color_choice(&self) -> ColorChoice {
        match self.color {
            clap::ColorChoice::Auto => ColorChoice::Auto,
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Never => ColorChoice::Never,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    Github,
    Dot,
    Svg,
    Png,
    Mermaid,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CacheAction {
    Dir,
    Clean,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SchemaOf {
    Report,
    Why,
    Config,
}

fn path(text: &str) -> Result<Name, String> {
    check_path(text).map(|()| text.into())
}

fn shell_line(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        return Err("the command is empty; --test alone runs go test".into());
    }
    Ok(text.to_owned())
}

fn package_pair(text: &str) -> Result<(Name, Name), String> {
    let (old, new) = text.split_once('=').ok_or("expected OLD_PACKAGE=NEW_PACKAGE")?;
    Ok((path(old)?, path(new)?))
}

fn release(text: &str) -> Result<Module, String> {
    let module = Module::parse(text)?;
    if major_fits(&module.path, module.version) {
        Ok(module)
    } else {
        Err(format!("{} is not a version of {}", module.version, module.path))
    }
}

fn replaced(text: &str) -> Result<Replaced, String> {
    match text.contains('@') {
        true => release(text).map(|module| Replaced { path: module.path, version: Some(module.version) }),
        false => path(text).map(Replaced::all_versions),
    }
}

fn replacement(text: &str) -> Result<Replacement, String> {
    let (old, new) = text.split_once('=').ok_or("expected OLD=NEW@VERSION or OLD=./FOLDER")?;
    let new =
        if is_folder_path(new) { Source::Folder(new.into()) } else { Source::Release(Module::parse(new)?) };
    Ok(Replacement { old: replaced(old)?, new })
}

fn extra_output(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').ok_or("expected FORMAT=FILE, such as sarif=modclash.sarif")?;
    Ok((Format::from_str(format, false)?, file.into()))
}
