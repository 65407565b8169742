//! A universe on the disk, where modclash runs and go judges.

use std::fs;
use std::path::{Path, PathBuf};

use super::super::apis::path;
use super::super::{Run, World, archive, run};
use super::{Pins, State, Universe};

/// Tidy has nothing to change, and the project compiles with its tests.
const IS_SOUND: &str = "cp go.mod go.old && go mod tidy && diff go.mod go.old && rm go.old && go vet ./...";

pub struct Trial<'a> {
    pub universe: &'a Universe,
    pub world: World,
    /// A copy of the project, in which modclash runs.
    project: PathBuf,
    /// The commands that ran there.
    commands: Vec<String>,
}

/// What a go.mod says.
pub struct Written {
    pub state: State,
    pub pins: Pins,
    /// It has an `exclude`, or a `replace` that is no pin.
    pub has_other_directives: bool,
}

pub struct Fault {
    /// One word, to count faults by. `model` is a fault of these worlds, and not of modclash.
    kind: &'static str,
    detail: String,
}

impl Fault {
    pub fn new(kind: &'static str, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into() }
    }
}

impl<'a> Trial<'a> {
    pub fn new(universe: &'a Universe) -> Self {
        let world = World::new(&universe.files());
        world.sh("go mod tidy").exits(0);
        Self { universe, project: world.copy(), world, commands: Vec::new() }
    }

    /// Runs modclash with a JSON report. A search that was cut short is a fault.
    pub fn modclash(&mut self, arguments: &str) -> Result<Run, Fault> {
        let command = format!("modclash {arguments}");
        let done = self.world.sh_in(&self.project, &format!("{command} --format json"));
        self.commands.push(command);
        archive::write(&self.world.root.join(format!("report{}.json", self.commands.len())), &done.stdout);
        if !matches!(done.code, 0 | 1) {
            return Err(Fault::new("exit", format!("exit status {}: {}", done.code, done.stderr)));
        }
        let is_cut_short =
            ["stopped at its budget", "\"budget\""].iter().any(|text| done.stdout.contains(text));
        if is_cut_short {
            return Err(Fault::new("budget", "the search was cut short"));
        }
        Ok(done)
    }

    /// The go.mod that modclash has left.
    pub fn written(&self) -> Written {
        self.read(&self.project)
    }

    pub fn go_mod_text(&self) -> String {
        fs::read_to_string(self.project.join("go.mod")).unwrap()
    }

    pub fn read(&self, project: &Path) -> Written {
        let mut written = Written { state: State::new(), pins: Pins::new(), has_other_directives: false };
        for line in fs::read_to_string(project.join("go.mod")).unwrap().lines() {
            if line.starts_with("exclude") {
                written.has_other_directives = true;
            } else if let Some((_, replacement)) = line.split_once("=>") {
                match self.release_in(replacement) {
                    Some((module, release)) => _ = written.pins.insert(module, release),
                    None => written.has_other_directives = true,
                }
            } else if let Some((module, release)) = self.release_in(line) {
                // An excluded release follows the required one.
                written.state.entry(module).or_insert(release);
            }
        }
        for (module, release) in &mut written.state {
            *release = written.pins.get(module).copied().unwrap_or(*release);
        }
        // Tidy lists the test kit only where the project asks for more than its dependencies do.
        let kit = self.universe.kit();
        if let Some(&release) = self.universe.build(&written.state, &written.pins).state.get(&kit) {
            written.state.entry(kit).or_insert(release);
        }
        written
    }

    fn release_in(&self, line: &str) -> Option<(usize, usize)> {
        let mut words = line.split_once("example.com/m")?.1.split_whitespace();
        let (module, version): (usize, &str) = (words.next()?.parse().ok()?, words.next()?);
        let release =
            self.universe.modules[module].iter().position(|release| release.version() == version)?;
        Some((module, release))
    }

    /// The state after `go get` and tidy, whether it works or not.
    pub fn after_go_get(&self, module: usize, release: usize) -> State {
        let (copy, version) = (self.world.copy(), self.universe.version(module, release));
        self.world.sh_in(&copy, &format!("go get {}@{version}; go mod tidy -e", path(module)));
        self.read(&copy).state
    }

    /// Whether `go get` and tidy lead there. A module that is on its way out of go.mod can raise others for good,
    /// and then only somebody who deletes its line first gets that state.
    pub fn is_within_reach(&self, state: &State, pins: &Pins) -> bool {
        let (copy, universe) = (self.world.copy(), self.universe);
        archive::write(&copy.join("go.mod"), universe.own_go_mod(&universe.start, pins));
        let mut arguments = String::new();
        for (&module, &release) in state {
            if !pins.contains_key(&module) && universe.start.get(&module) != Some(&release) {
                arguments += &format!(" {}@{}", path(module), universe.version(module, release));
            }
        }
        self.world.sh_in(&copy, &format!("go get{arguments}; go mod tidy -e"));
        self.read(&copy).state == *state
    }

    /// Has go check what modclash has left, and compares the model with that.
    pub fn check_written(&self) -> Result<(), Fault> {
        let (written, done) = (self.written(), self.world.sh_in(&self.project, IS_SOUND));
        if done.code != 0 {
            return Err(Fault::new(
                "unsound",
                format!("go refuses the result: {}{}", done.stdout, done.stderr),
            ));
        }
        let build = self.universe.build(&written.state, &written.pins);
        if !written.has_other_directives && (!build.works || build.state != written.state) {
            return Err(Fault::new("model", "go takes the result, and the model does not"));
        }
        Ok(())
    }

    /// Writes a state to the folder `witness`. Returns go's complaint, unless tidy keeps it and it compiles.
    pub fn complaint(&self, state: &State, pins: &Pins) -> Option<String> {
        let folder = self.world.root.join("witness");
        _ = fs::remove_dir_all(&folder);
        fs::rename(self.world.copy(), &folder).unwrap();
        archive::write(&folder.join("go.mod"), self.universe.own_go_mod(state, pins));
        let done = self.world.sh_in(&folder, "go mod tidy && go vet ./...");
        if done.code != 0 {
            return Some(done.stderr);
        }
        let tidied = self.read(&folder).state;
        if tidied != *state {
            return Some(format!("tidy makes it {}", self.universe.describe(&tidied)));
        }
        None
    }

    /// The fault that a better state shows, once go has confirmed that the state works.
    pub fn beaten_by(&self, kind: &'static str, state: &State, pins: &Pins) -> Fault {
        let witness = self.universe.describe(state);
        match self.complaint(state, pins) {
            None => Fault::new(kind, format!("go confirms {witness}")),
            Some(complaint) => Fault::new("model", format!("go refuses the witness {witness}: {complaint}")),
        }
    }

    /// The message for a fault. `MODCLASH_KEEP=FOLDER` keeps its world in `FOLDER/PROPERTY-SEED`.
    pub fn faults(&self, property: &str, seed: u64, verdict: Result<(), Fault>) -> Vec<String> {
        let Err(Fault { kind, detail }) = verdict else { return Vec::new() };
        let (universe, written) = (self.universe, self.written());
        let mut message = format!("{property} seed {seed}: {kind}: {}", detail.trim_end());
        message += &format!("\n  from {}", universe.describe(&universe.start));
        message += &format!(", pins {}", universe.describe(&universe.pins));
        for command in &self.commands {
            message += &format!("\n  ran  {command}");
        }
        message += &format!("\n  to   {}", universe.describe(&written.state));
        message += &format!(", pins {}", universe.describe(&written.pins));
        if let Ok(folder) = std::env::var("MODCLASH_KEEP") {
            let kept = Path::new(&folder).join(format!("{property}-{seed}"));
            self.keep(&kept, &message);
            message += &format!("\n  see  {}", kept.join("again.sh").display());
        }
        vec![message]
    }

    /// Copies the world, with a script that runs the commands again on a fresh copy of the project.
    fn keep(&self, folder: &Path, message: &str) {
        _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder).unwrap();
        let mut copy = std::process::Command::new("cp");
        run(copy.arg("-r").arg(self.world.root.join(".")).arg(self.world.proxy()).arg(folder)).exits(0);
        let mut script: String = message.lines().map(|line| format!("# {line}\n")).collect();
        script += "cd \"$(dirname \"$0\")\" || exit\n\
                   export GOPROXY=\"file://$PWD/proxy\" GOMODCACHE=\"$PWD/modcache\"\n\
                   export GOFLAGS=-modcacherw GOSUMDB=off GOTOOLCHAIN=local GOENV=off 'GOVCS=*:off'\n\
                   rm -rf again && mkdir again && cp -r project again && cd again/project || exit\n";
        script += &self.commands.join("\n");
        archive::write(&folder.join("again.sh"), script + "\n");
    }
}
