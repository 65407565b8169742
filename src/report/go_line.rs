//! What a higher `go` line changes about code that stays the same.

use crate::formats::GoVersion;
use crate::formats::text::listing;
use crate::resolve::Outcome;

/// go takes any lower line for this one when it sets the defaults of GODEBUG.
const OLDEST_DEFAULTS: u32 = 20;
const LOOP_VARIABLES: u32 = 22;
const FORMAT_STRINGS: u32 = 24;
/// For each minor release, the change of a default that most programs can meet. The rest is in go.dev/doc/godebug.
const DEFAULTS: [(u32, &str); 6] = [
    (21, "panic(nil)"),
    (22, "ServeMux patterns"),
    (23, "timer channels"),
    (24, "rand.Seed"),
    (25, "GOMAXPROCS in containers"),
    (26, "colons in URL hosts"),
];

/// One sentence for all members whose line rises past a change of meaning. `None` if none does.
pub fn new_meaning(changes: &[(&Outcome, &Outcome)]) -> Option<String> {
    let mut rises = Vec::new();
    for (before, after) in changes {
        for (member, manifest) in after.project.members.iter().zip(&after.state.manifests) {
            let Some(same) = before.project.member(member.path) else { continue };
            let from = before.project.members[same].document.file.go_version();
            let [from, to] = [from, manifest.go].map(|go| go.unwrap_or_else(GoVersion::undeclared).minor());
            if to > from.max(OLDEST_DEFAULTS) {
                rises.push((from, to));
            }
        }
    }
    let crosses = |minor: u32| rises.iter().any(|(from, to)| *from < minor && minor <= *to);
    let from = rises.iter().map(|(from, _)| *from).min()?;
    let to = rises.iter().map(|(_, to)| *to).max()?;

    let mut effects = Vec::new();
    if crosses(LOOP_VARIABLES) {
        effects.push("each turn of a loop gets its own loop variables".to_owned());
    }
    let examples = DEFAULTS.iter().filter(|(minor, _)| crosses(*minor)).map(|(_, example)| example);
    effects.push(match listing(examples, DEFAULTS.len()) {
        examples if examples.is_empty() => "GODEBUG has new defaults".to_owned(),
        examples => format!("GODEBUG has new defaults, as for {examples}"),
    });
    if crosses(FORMAT_STRINGS) {
        effects.push("vet, which go test runs, refuses a format string that is no constant".to_owned());
    }
    Some(format!("From go 1.{from} to 1.{to}, the same code means something else: {}.", effects.join("; ")))
}
