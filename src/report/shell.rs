//! Commands as they are pasted into a POSIX shell.

pub fn line(command: &[String]) -> String {
    let is_plain = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "@%+=:,./_-".contains(c))
    };
    let word = |word: &String| {
        if is_plain(word) { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
    };
    command.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// Commands to paste. A long list of flags gets a line for each.
pub fn lines(commands: &[Vec<String>]) -> Vec<String> {
    const LONG: usize = 6;
    let of_command = |command: &Vec<String>| -> Vec<String> {
        let Some(first) = command
            .iter()
            .position(|word| word.contains(['=', '@']))
            .filter(|first| command.len() - first >= LONG)
        else {
            return vec![line(command)];
        };
        let rest = command[first..].chunks(1).map(|word| format!("  {}", line(word)));
        let mut lines: Vec<String> = [line(&command[..first])].into_iter().chain(rest).collect();
        lines.iter_mut().rev().skip(1).for_each(|text| text.push_str(" \\"));
        lines
    };
    commands.iter().flat_map(of_command).collect()
}
