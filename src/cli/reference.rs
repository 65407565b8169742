//! The commands that need no project: `explain`, `cache`, `completions`, `man` and `schema`.

use std::path::Path;

use clap::CommandFactory;

use super::args::{CacheAction, Cli, SchemaOf};
use crate::error::{Error, Result};
use crate::findings::{Report, Rule, Why};
use crate::io::cache::Cache;
use crate::report::{explain, json};

pub fn rule_of_error(printed: &str) -> Result<Rule> {
    explain::rule_behind(printed).ok_or_else(|| {
        Error::advised(
            "that is no error of go that modclash knows",
            "`modclash check` may still find the cause",
        )
    })
}

pub fn explain(rule: Option<&str>) -> Result<String> {
    rule.map_or(Ok(explain::list()), |name| {
        Rule::parse(name).map(|rule| rule.page().to_owned()).map_err(Error::Refused)
    })
}

pub fn cache(action: CacheAction) -> Result<String> {
    let cache = Cache::open();
    let folder =
        cache.folder().ok_or(Error::advised("there is no cache folder", "set MODCLASH_CACHE or HOME"))?;
    match action {
        CacheAction::Dir => Ok(format!("{}\n", folder.display())),
        CacheAction::Clean => cache.clean().map(|()| String::new()),
    }
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "modclash", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, with the options of every command.
pub fn man() -> Result<String> {
    let mut page = Vec::new();
    let mut render = || -> std::io::Result<()> {
        let command = Cli::command();
        clap_mangen::Man::new(command.clone()).render(&mut page)?;
        for subcommand in
            command.get_subcommands().filter(|subcommand| subcommand.get_arguments().next().is_some())
        {
            let mut section = Vec::new();
            clap_mangen::Man::new(subcommand.clone().disable_help_flag(true))
                .render_options_section(&mut section)?;
            let heading = format!(".SH \"OPTIONS OF {}\"", subcommand.get_name().to_uppercase());
            page.extend(String::from_utf8_lossy(&section).replace(".SH OPTIONS", &heading).bytes());
        }
        Ok(())
    };
    render().map_err(Error::io("render", Path::new("the man page")))?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

pub fn schema(of: SchemaOf) -> String {
    let written = || schemars::generate::SchemaSettings::default().for_serialize().into_generator();
    json(&match of {
        SchemaOf::Report => written().into_root_schema_for::<Report>(),
        SchemaOf::Why => written().into_root_schema_for::<Why>(),
        SchemaOf::Config => schemars::schema_for!(crate::engine::config::ConfigFile),
    })
}
