//! Commands in a spelling that bash and PowerShell both read, which rules out a continued line.

use crate::findings::{FixPlan, Invocation};

/// An edit with this many flags is told one flag at a time.
const MANY_FLAGS: usize = 6;
/// PowerShell ends a quoted text at any of these.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

pub fn line(command: &[String]) -> String {
    match command {
        [env, variable, rest @ ..] if env == "env" && cfg!(windows) => without_env(variable, rest),
        _ => Vec::from_iter(command.iter().map(|word| quoted(word))).join(" "),
    }
}

/// The two shells have no common way to set a variable, and on Windows only one of them has `env`.
fn without_env(variable: &str, command: &[String]) -> String {
    let script = format!("Set-Item env:{}; {}", variable.replacen('=', " ", 1), line(command));
    format!("powershell -NoProfile -Command {}", quoted(&script))
}

/// The lines of a plan. One that sets a variable is told as the command that writes it, which works on any system.
pub fn of_plan(plan: &FixPlan, invocation: &Invocation) -> Vec<String> {
    if plan.commands.iter().any(|command| matches!(&command[..], [program, ..] if program == "env")) {
        return vec![line(&invocation.with_write)];
    }
    lines(&plan.commands)
}

/// One line for each command, or for each flag of a long `go mod edit`.
pub fn lines(commands: &[Vec<String>]) -> Vec<String> {
    let mut lines = Vec::new();
    for command in commands {
        let verb = command.windows(2).position(|words| words == ["mod", "edit"] || words == ["work", "edit"]);
        let (start, flags) = command.split_at(verb.map_or(command.len(), |position| position + 2));
        if flags.len() < MANY_FLAGS {
            lines.push(line(command));
            continue;
        }
        lines.extend(flags.chunks(1).map(|flag| line(&[start, flag].concat())));
    }
    lines
}

fn quoted(word: &str) -> String {
    if is_plain(word) {
        return word.to_owned();
    }
    if !word.contains(SINGLE_QUOTES) {
        return format!("'{word}'");
    }
    if !word.contains(['"', '“', '”', '„', '$', '`', '\\', '!']) {
        return format!("\"{word}\"");
    }
    // PowerShell joins quoted parts as bash does, if the word starts with one that is not quoted.
    let rest = word.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let mut joined = format!("{}'", &word[..word.len() - rest.len()]);
    for c in rest.chars() {
        if SINGLE_QUOTES.contains(&c) {
            joined.push_str(&format!("'\"{c}\"'"));
        } else {
            joined.push(c);
        }
    }
    joined + "'"
}

fn is_plain(word: &str) -> bool {
    // PowerShell cuts `-go=1.21` in two at its dot, and takes `@name` for a variable.
    let is_cut = word.starts_with('-') && !word.starts_with("--") && word.contains(['.', ':']);
    let has_plain_characters = word.chars().all(|c| c.is_ascii_alphanumeric() || "@+=:./_-".contains(c));
    !word.is_empty() && !word.starts_with('@') && !is_cut && has_plain_characters
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn a_word_is_quoted_where_either_shell_needs_it() {
        for (word, expected) in [
            ("a.example/b@v1.0.0+incompatible", "a.example/b@v1.0.0+incompatible"),
            ("./...", "./..."),
            ("-u", "-u"),
            ("-go=1.21", "'-go=1.21'"),
            ("-tags=a,b", "'-tags=a,b'"),
            ("@latest", "'@latest'"),
            ("^TestA$", "'^TestA$'"),
            ("it's", "\"it's\""),
            ("it’s $HOME", "it''\"’\"'s $HOME'"),
        ] {
            assert_eq!(quoted(word), expected);
            assert_eq!(shlex::split(expected).unwrap(), [word]);
        }
    }

    #[test]
    fn no_line_is_continued_or_needs_env_on_windows() {
        let edit = words(&format!("go -C a mod edit{}", " -droprequire=b.example".repeat(MANY_FLAGS)));
        assert_eq!(lines(&[edit]), ["go -C a mod edit '-droprequire=b.example'"; MANY_FLAGS]);
        let get = format!("go get{}", " b.example@v1.0.0".repeat(MANY_FLAGS));
        assert_eq!(lines(&[words(&get)]), [get]);
        assert_eq!(
            without_env("GOWORK=off", &words("go -C a mod vendor")),
            "powershell -NoProfile -Command 'Set-Item env:GOWORK off; go -C a mod vendor'"
        );
    }
}
