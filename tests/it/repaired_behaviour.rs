//! `upgrade --repair` on clients of randomly refactored libraries: what they print stays the same.

use crate::support::random::{Dice, faults, seeds};
use crate::support::{for_all, held, list, refactored, snapshot};

#[test]
fn a_repaired_client_prints_what_it_did() {
    for_all(&seeds(12), |&seed| {
        let mut dice = Dice::new(seed);
        let (world, libraries) = refactored::build(seed, &mut dice);
        let (is_formatted, has_crlf) = (dice.chance(0.7), dice.chance(0.2));
        if is_formatted {
            world.sh("gofmt -w .").exits(0);
        }
        if has_crlf {
            world.sh("perl -pi -e 's/\\n/\\r\\n/' use*.go").exits(0);
        }
        let printed = world.sh("go run .").exits(0).stdout;
        let before = libraries.iter().map(|library| world.read(&library.file)).collect::<Vec<_>>();

        let done = world.sh("modclash upgrade --repair --write --format json");
        if done.code != 0 {
            return faults(seed, &world, [format!("{done:?}")]);
        }
        let report = done.json();
        let holds = held(&report);
        let mut found = Vec::new();
        for (library, old) in libraries.iter().zip(before) {
            let (name, new) = (library.refactoring.name, world.read(&library.file));
            let is_held = holds.contains(&format!("{} own-code", library.name));
            println!("seed {seed}: {name}: {}", if is_held { "held" } else { "repaired" });
            if library.is_upgraded == Some(is_held) {
                found.push(format!("{name}: held is {is_held}: {}\n{new}", report["hand_edits"]));
            }
            if is_held != (old == new) {
                found.push(format!("{name}: held is {is_held}, and the file is\n{new}"));
            }
            if new.matches("// stays").count() != old.matches("// stays").count()
                || (has_crlf && new.matches('\n').count() != new.matches("\r\n").count())
            {
                found.push(format!("{name}: a comment or a line ending is lost\n{new}"));
            }
        }
        let after = world.sh("go run .");
        if after.stdout != printed {
            found.push(format!(
                "it printed\n{printed}\nand now\n{after:?}\n{}",
                report["plan"]["diff"].as_str().unwrap()
            ));
        }
        if is_formatted && !has_crlf && !world.sh("gofmt -l .").stdout.is_empty() {
            found.push("gofmt would change the result".to_owned());
        }
        let written = snapshot(&world.project);
        let again = world.sh("modclash upgrade --repair --write --format json").json();
        if snapshot(&world.project) != written || !list(&again["repairs"]).is_empty() {
            found.push(format!("a second run changes something: {}", again["plan"]["diff"]));
        }
        faults(seed, &world, found)
    });
}
