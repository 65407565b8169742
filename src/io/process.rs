//! Child processes and scratch folders, none of which outlives an interrupted run.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::files;
use crate::error::{Error, Result};
use crate::formats::lock;

const INTERRUPTED: i32 = 130;
/// What ties git to one repository. Settings from `git -c` are not among them, as they may hold credentials.
const REPOSITORY_VARIABLES: [&str; 16] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

struct Leftovers {
    children: Vec<Weak<Mutex<Child>>>,
    folders: Vec<PathBuf>,
    cleanups: Vec<Weak<Action>>,
}

type Action = dyn Fn() + Send + Sync;

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { children: Vec::new(), folders: Vec::new(), cleanups: Vec::new() });
static WRITING: Mutex<()> = Mutex::new(());

pub fn clean_up_on_signal() {
    // An embedding program may have its own handler, which then stays.
    let _ = ctrlc::set_handler(|| {
        let _writing = lock(&WRITING);
        let leftovers = lock(&LEFTOVERS);
        leftovers.children.iter().filter_map(Weak::upgrade).for_each(|child| stop(&child));
        leftovers.cleanups.iter().filter_map(Weak::upgrade).for_each(|cleanup| cleanup());
        for folder in &leftovers.folders {
            let _ = files::remove_folder(folder);
        }
        std::process::exit(INTERRUPTED);
    });
}

/// Makes a signal wait until `work` is done.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _writing = lock(&WRITING);
    work()
}

/// Something that is done when it is dropped, or at a signal before that.
pub struct Cleanup(Option<Arc<Action>>);

impl Cleanup {
    pub fn new(action: impl Fn() + Send + Sync + 'static) -> Self {
        let action: Arc<Action> = Arc::new(action);
        lock(&LEFTOVERS).cleanups.push(Arc::downgrade(&action));
        Self(Some(action))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        uninterrupted(|| self.0.take().into_iter().for_each(|action| action()));
    }
}

/// A child that does not inherit the repository of a git hook. go hands its environment to git, which
/// would then set up the user's repository as the store of a download.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
}

fn stop(child: &Mutex<Child>) {
    let mut child = lock(child);
    let _ = child.kill();
    let _ = child.wait();
}

/// A child, stopped when dropped.
pub(super) struct Running(Arc<Mutex<Child>>);

pub(super) struct Pipes {
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub errors: ChildStderr,
}

impl Running {
    pub fn start(command: &mut Command) -> io::Result<(Self, Pipes)> {
        let mut leftovers = lock(&LEFTOVERS);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // They are taken before the signal handler knows the child, since stopping it closes its input.
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((input, output), errors) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let child = Arc::new(Mutex::new(child));
        leftovers.children.retain(|child| child.strong_count() > 0);
        leftovers.children.push(Arc::downgrade(&child));
        Ok((Self(child), Pipes { input, output, errors }))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        stop(&self.0);
        // If a signal ended the child, this waits for the exit instead of reporting a failure.
        drop(lock(&LEFTOVERS));
    }
}

pub struct Output {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

/// Runs a command to its end, or to the time limit, which gives `ErrorKind::TimedOut`.
pub fn run(command: &mut Command, input: Vec<u8>, limit: Duration) -> io::Result<Output> {
    run_fed(command, move |stdin| stdin.write_all(&input), limit)
}

/// The same for input that `feed` writes while the command runs.
pub fn run_fed(
    command: &mut Command,
    feed: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    limit: Duration,
) -> io::Result<Output> {
    let started = Instant::now();
    let (running, Pipes { input: mut stdin, output: stdout, errors: stderr }) = Running::start(command)?;
    thread::spawn(move || feed(&mut stdin));
    let [stdout, stderr] = [drain(stdout), drain(stderr)]
        .map(|pipe| pipe.recv_timeout(limit.saturating_sub(started.elapsed())).map_err(|_| timed_out(limit)));
    let (stdout, stderr) = (stdout?, String::from_utf8_lossy(&stderr?).into_owned());
    let succeeded = lock(&running.0).wait()?.success();
    Ok(Output { succeeded, stdout, stderr })
}

pub(super) fn timed_out(limit: Duration) -> io::Error {
    let message = format!("no answer within {} s (--timeout sets the limit)", limit.as_secs());
    io::Error::new(io::ErrorKind::TimedOut, message)
}

pub(super) fn drain(mut pipe: impl Read + Send + 'static) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.read_to_end(&mut bytes);
        sender.send(bytes)
    });
    receiver
}

/// A temporary folder.
pub struct Scratch {
    path: PathBuf,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let parent = &std::env::temp_dir();
        let mut leftovers = lock(&LEFTOVERS);
        let made = dunce::canonicalize(parent)
            .and_then(|parent| tempfile::Builder::new().prefix(".modclash-").tempdir_in(parent));
        let path = made.map_err(Error::io("create a scratch folder in", parent))?.keep();
        leftovers.folders.push(path.clone());
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let _no_clean_up_meanwhile = lock(&LEFTOVERS);
        let file = self.path.join(name);
        fs::create_dir_all(file.parent().unwrap_or(&self.path))
            .and_then(|()| fs::write(&file, contents))
            .map_err(Error::io("write", &file))?;
        Ok(file)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut leftovers = lock(&LEFTOVERS);
        let _ = files::remove_folder(&self.path);
        leftovers.folders.retain(|folder| *folder != self.path);
    }
}
