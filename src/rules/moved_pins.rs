//! Which `replace` lines a plan moves with their parent.

use crate::findings::{MovedPin, MovedPins};
use crate::resolve::pins::Pin;
use crate::resolve::{Edit, Outcome};

/// What the steps of these outcomes do to the pins on the disk.
pub fn of(outcomes: &[&Outcome]) -> Vec<MovedPins> {
    let mut families: Vec<MovedPins> = Vec::new();
    for Outcome { project, scenario, .. } in outcomes {
        for step in &scenario.steps {
            let Edit::MovePins { parent, edits } = &step.edit else { continue };
            let Some(document) = project.document(step.member) else { continue };
            let file = project.name_of(&document.path);
            let position = families.iter().position(|known| known.file == file && known.parent == *parent);
            let mut family = match position {
                Some(position) => families.remove(position),
                None => MovedPins { file, parent: *parent, lines: Vec::new() },
            };
            let pins = Vec::from_iter(document.file.replacements().filter_map(Pin::of));
            for edit in edits {
                add_line(&mut family.lines, &pins, edit);
            }
            families.push(family);
        }
    }
    families.retain(|family| !family.lines.is_empty());
    families
}

fn add_line(lines: &mut Vec<MovedPin>, on_disk: &[Pin], edit: &Edit) {
    let (old, to) = match edit {
        Edit::Replace(line) => (line.old, line.new.pin_of(line.old.path)),
        Edit::DropReplace(old) => (*old, None),
        _ => return,
    };
    let from = on_disk.iter().find(|pin| pin.old == old).map(|pin| pin.version);
    lines.retain(|line| line.path != old.path);
    lines.push(MovedPin { path: old.path, from, to });
}
