//! Random module graphs, with the go command as the oracle.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::support::random::{Dice, MODULES, VERSIONS, faults, outgrow_go, seeds};
use crate::support::{World, for_all, list, text, versions};

const TIDY: &str = "for round in 1 2 3 4 5 6; do old=$(cat go.mod); go mod tidy || exit; [ \"$old\" = \"$(cat go.mod)\" ] && break; done; true";

fn errors(report: &Value) -> Vec<&Value> {
    let fails_tidy = |finding: &&Value| {
        let message = text(&finding["message"]);
        finding["severity"] == "error" || message.contains("Go 1.16 would") || message.contains("needs Go")
    };
    list(&report["findings"])
        .iter()
        .filter(|finding| finding["status"] != "resolved")
        .filter(fails_tidy)
        .collect()
}

fn import_assumed(report: &Value, project: &Path) {
    let packages = list(&report["assumed_imports"]).iter().flat_map(|assumed| list(&assumed["packages"]));
    let imports: String = packages.map(|path| format!("import _ {path}\n")).collect();
    std::fs::write(project.join("assumed.go"), format!("package p\n{imports}")).unwrap();
}

#[test]
fn check_agrees_with_go() {
    for_all(&seeds(40), |&seed| {
        let mut dice = Dice::new(seed);
        let world = World::new(&dice.universe(0.5));
        let workspace = dice.chance(0.25) && world.sh(TIDY).code == 0;
        if workspace {
            world.write(
                "other/go.mod",
                format!(
                    "module example.com/other\ngo 1.21.0\nrequire {} {}\n",
                    dice.pick(&MODULES),
                    dice.pick(&VERSIONS)
                ),
            );
            world.sh("go work init . ./other && go work edit -go=1.21.0").exits(0);
        }
        let report = world.report("check --no-types --no-fixes");
        let copy = world.copy();
        let listed = world.sh_in(&copy, "go list -m all").code == 0;
        let expected = listed.then(|| world.build_list(&copy));
        let go = world.sh_in(
            &copy,
            &if workspace {
                format!(
                    "go list -test ./... >/dev/null && go list all && (cd other && {TIDY}) && go list all"
                )
            } else {
                TIDY.into()
            },
        );
        let is_out_of_step =
            workspace && list(&report["findings"]).iter().any(|finding| finding["rule"] == "out-of-sync");
        let fault = match (errors(&report).is_empty() && !is_out_of_step, go.code == 0) {
            (true, false) => Some(format!("go fails and modclash does not: {}", go.stderr)),
            (false, true) => {
                Some(format!("go passes and modclash does not: {}", report["findings"][0]["message"]))
            }
            _ => expected
                .filter(|list| *list != versions(&report["modules"]))
                .map(|list| format!("go selects {list:?}, not {}", report["modules"])),
        };
        faults(seed, &world, fault)
    });
}

#[test]
fn audit_agrees_with_go_get_and_tidy() {
    let passing = AtomicUsize::new(0);
    for_all(&seeds(60), |&seed| {
        let mut dice = Dice::new(seed);
        let mut files = dice.universe(0.3);
        if seed % 5 == 4 {
            outgrow_go(&mut files, MODULES[seed as usize / 5 % MODULES.len()]);
        }
        let world = World::new(&files);
        if dice.chance(0.85) {
            world.sh(TIDY);
        }
        let query = |dice: &mut Dice| {
            let version = dice.pick(&[
                "v1.0.0",
                "v1.0.0",
                "v1.1.0",
                "v1.1.0",
                "v1.2.0",
                "v1.3.0",
                "none",
                "none",
                "latest",
                "v1.2",
                "'<v1.2.0'",
                "upgrade",
            ]);
            format!(
                "{}{}@{version}",
                dice.pick(&MODULES),
                if version != "none" && dice.chance(0.15) { "/p" } else { "" }
            )
        };
        let mut arguments = query(&mut dice);
        match dice.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 2, 3]) {
            1 => arguments = format!("{arguments} {}", query(&mut dice)),
            2 => arguments = format!("-u {arguments}"),
            3 => arguments = "-u ./...".into(),
            _ => {}
        }
        let audit = world.modclash(&format!("audit {arguments} --no-types --no-fixes --format json"));
        let copy = world.copy();
        let mut go = world.sh_in(&copy, &format!("ulimit -t 5; go get {arguments}"));
        // On a few graphs go get loops for ever, which modclash has to say.
        if !matches!(go.code, 0 | 1) {
            return faults(
                seed,
                &world,
                (audit.code != 2).then(|| format!("go get {arguments} does not end")),
            );
        }
        let report = (!audit.stdout.is_empty()).then(|| audit.json());
        if let (0, Some(report)) = (go.code, &report) {
            import_assumed(report, &copy);
            go = world.sh_in(&copy, TIDY);
        }
        let fault = match (report.filter(|report| errors(report).is_empty()), go.code == 0) {
            (Some(_), false) => Some(format!("go fails and modclash does not: {}", go.stderr)),
            (None, true) => Some(format!("go passes and modclash does not: {}", audit.stderr)),
            (None, false) => None,
            (Some(report), true) => {
                passing.fetch_add(1, Ordering::Relaxed);
                let (theirs, ours) = (world.build_list(&copy), versions(&report["modules"]));
                (theirs != ours)
                    .then(|| format!("go selects {:?}, not {:?}", &theirs - &ours, &ours - &theirs))
            }
        };
        faults(seed, &world, fault.map(|fault| format!("audit {arguments}: {fault}")))
    });
    eprintln!("{passing:?} of {} upgrades pass, and their build lists were compared", seeds(60).len());
}

#[test]
fn every_offered_fix_holds() {
    let (fixed, applied) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_all(&seeds(15), |&seed| {
        let mut dice = Dice::new(seed);
        // Draws until a project or an upgrade has exactly one error, since each fix mends one.
        let (world, arguments) = loop {
            let world = World::new(&dice.universe(0.9));
            let upgrade = format!("audit {}@{}", dice.pick(&MODULES), dice.pick(&VERSIONS[1..]));
            let arguments = if world.sh(TIDY).code == 0 { upgrade } else { "check".into() };
            let run = world.modclash(&format!("{arguments} --no-types --no-fixes --format json"));
            if run.code == 1 && errors(&run.json()).len() == 1 {
                break (world, arguments);
            }
        };
        let report = world.report(&format!("{arguments} --no-types"));
        let fixes: Vec<&Value> = list(&errors(&report)[0]["fixes"])
            .iter()
            .filter(|fix| !list(&fix["commands"]).is_empty())
            .collect();
        fixed.fetch_add(usize::from(fixes.iter().any(|fix| fix["kind"] != "hold")), Ordering::Relaxed);
        applied.fetch_add(fixes.len(), Ordering::Relaxed);
        let failure = |fix: &&Value| {
            let broken = world
                .apply(fix)
                .map(|project| world.first_error(&project, &[TIDY, "go list -test -deps ./..."]));
            broken.unwrap_or_else(Some).map(|why| format!("{arguments}: {} fails: {why}", fix["commands"]))
        };
        faults(seed, &world, fixes.iter().find_map(failure))
    });
    eprintln!(
        "{fixed:?} of {} conflicts got a fix that is neither hold nor drop; {applied:?} fixes were run",
        seeds(15).len()
    );
    assert!(applied.into_inner() > 0);
}
