use std::fmt::{self, Display, Formatter};

use crate::findings::{Notice, PlanEnd};
use crate::formats::Module;
use crate::formats::text::{count, listing};

impl Display for Notice {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::SavedOutput => {
                write!(
                    f,
                    "Saved output has no imports, so missing packages and compilation were not checked."
                )
            }
            Self::TypesSkipped => write!(f, "Compilation was not checked."),
            Self::OnlyVendor => write!(
                f,
                "Only vendor/ could be read, which does not show overlaps between dependencies or what tidy would do."
            ),
            Self::BanOfPackage { package, module } => {
                write!(f, "The ban of {package} matches nothing, since that is a package of {module}.")
            }
            Self::RetractionsUnknown(number) => {
                write!(f, "Retractions could not be looked up for {}.", count(*number, "module"))
            }
            Self::UnusedSuppression { file, line, rule } => {
                write!(f, "{file}:{line}: the suppression of {rule} matches nothing.")
            }
            Self::VendorEdits(edited) => write!(
                f,
                "vendor/ has edits in {}, which `go mod vendor` would discard. --write keeps them, and moves no patched module.",
                listing(edited, 3)
            ),
            Self::ForeignVendor(folder) => {
                write!(f, "{folder}/ has no modules.txt, so go did not write it and it is left as it is.")
            }
            Self::CopiesGone(files) => write!(
                f,
                "Removed {}, copied from an old release, since no module that is vendored now has that.",
                listing(files, 3)
            ),
            Self::CopiesRefreshed(files) => write!(
                f,
                "Brought {} into step with the local folder, which had changed since it was vendored.",
                listing(files, 10)
            ),
            Self::BrokenFollowersLeft(folders) => write!(
                f,
                "A replace leads from {} to a module that changes. The plan leaves that out, since tidy failed there before; `modclash check -C FOLDER` says why.",
                listing(folders, 5)
            ),
            Self::FollowersLeft(folders) => write!(
                f,
                "A replace leads from {} to a module that changes. The plan does not cover that, so run `go mod tidy` there.",
                listing(folders, 5)
            ),
            Self::UnusedHold { file, pattern } => {
                write!(f, "{file}: the hold of {pattern} matches no module.")
            }
            Self::WriteUndone => write!(f, "An earlier --write was interrupted, and has been undone."),
            Self::WriteFinished => {
                write!(f, "An earlier --write was interrupted after it had put its files in place.")
            }
            Self::WriteLeft(changed) => write!(
                f,
                "An earlier --write was interrupted halfway. It was neither finished nor undone, since {} changed after it.",
                listing(changed, 3)
            ),
            Self::PlanEnd(end) => end.fmt(f),
            Self::GetRefuses(why) => write!(f, "go get itself would fail and change nothing: {why}."),
            Self::PinnedByReplace(path, new) => {
                write!(f, "A replace holds {path} at {}, so its code would not change.", new.name_for(*path))
            }
            Self::StillRequired(kept, requirers) => {
                let requirers = listing(requirers, 3);
                write!(
                    f,
                    "The build would still have {kept}, which {requirers} requires, so it would not change as asked."
                )
            }
            Self::RaisedByTidy(asked, later) => {
                write!(
                    f,
                    "{asked} lacks a package that is imported, so go mod tidy would raise it to {later}."
                )
            }
            Self::StillImported(Module { path, version }) => {
                write!(f, "{path} is still imported, so go mod tidy would bring it back at {version}.")
            }
            Self::NotImported(module) => {
                write!(f, "Nothing imports {module}, so go mod tidy would undo that.")
            }
            Self::IdleReplace(old) => {
                write!(f, "Nothing requires {old}, so that replace would have no effect.")
            }
            Self::WakesVendor => {
                write!(
                    f,
                    "With the new go line, go builds from vendor/, so the change includes `go mod vendor`."
                )
            }
            Self::DefaultBase(revision) => write!(f, "The base is {revision}, the remote's default branch."),
            Self::UnreadBase(why) => {
                write!(f, "The base could not be read, so every finding counts as introduced ({why}).")
            }
            Self::Untouched => {
                write!(f, "No module file and no import has changed, so compilation was not checked.")
            }
            Self::UntouchedModules(number) => {
                write!(
                    f,
                    "Compilation was not checked in {} that the change does not touch.",
                    count(*number, "module")
                )
            }
            Self::NewModule(path) => write!(f, "{path} is new, so every finding counts as introduced."),
            Self::DeletedModule(folder) => write!(f, "The module in {folder} is no longer there."),
            Self::UnreadMember { folder, reason } => {
                write!(f, "The member {folder} could not be read, so there may be more: {reason}")
            }
            Self::UnreadModules(modules) => {
                write!(f, "{} could not be read, so there may be more.", listing(modules, 2))
            }
            Self::OnlyRequirements => {
                write!(f, "Saved output has no imports, so only requirements are shown.")
            }
            Self::RepairsFailed(why) => write!(f, "No repairs could be worked out, because {why}."),
            Self::OnlyList => write!(f, "A saved list does not say who requires what; pass --graph too."),
            Self::Tests(text) | Self::Aside(text) | Self::Text(text) => f.write_str(text),
        }
    }
}

impl Display for PlanEnd {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingToChange => write!(f, "There is nothing to change."),
            Self::NotWritten => write!(f, "Nothing was written; --write applies the plan."),
            Self::Written(files) => write!(f, "Wrote {}.", listing(files, 6)),
            Self::Mended(files) => write!(f, "Wrote {}. No error is left.", listing(files, 6)),
            Self::Unsure => {
                write!(f, "Too much could not be read to be sure of a plan, so nothing was written.")
            }
            Self::ErrorsLeft(number) => write!(
                f,
                "No plan was found that mends everything ({} left), so nothing was written. A hold or a drop is yours to choose.",
                count(*number, "error")
            ),
            Self::Untested => write!(f, "No plan has passed the tests yet, so nothing was written."),
            Self::TestsFail => write!(f, "No plan was found that passes the tests, so nothing was written."),
            Self::EditsLeft(number) => write!(
                f,
                "The repairs leave {} to you, so nothing was written. --write --partial writes them all the same.",
                count(*number, "edit")
            ),
            Self::Unfinished => write!(
                f,
                "Nothing was written. --write --partial writes the move, and leaves the rest to you."
            ),
            Self::BrokenBefore(causes) => {
                write!(f, "The plan cannot be written, because go mod tidy failed before it too")?;
                if !causes.is_empty() {
                    write!(f, ": {}", listing(causes, 2))?;
                }
                write!(f, ". Run `modclash fix` first.")
            }
        }
    }
}
