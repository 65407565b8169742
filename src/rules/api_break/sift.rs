//! Which of the type checker's messages are real errors, and which of those are new.

use super::{Break, Check};
use crate::formats::Name;
use crate::outside::helper::{Message, Verdict};
use crate::resolve::build_plan::Unit;
use crate::resolve::planner::Planner;

impl Check<'_> {
    pub(super) fn cycle(&self, index: usize) -> Option<Break> {
        let unit = &self.plan.units[index];
        let text = format!("import cycle not allowed: {} leads back to this package", unit.cycle?);
        let message = Message { file: Name::default(), line: 0, column: 0, text, left_out: false };
        (!unit.module.is_main()).then(|| Break { unit: index, messages: vec![message], is_inherited: false })
    }

    /// The package's messages in the baseline, and whether its own source is the same there.
    fn earlier(&self, unit: &Unit) -> Result<Option<(Vec<String>, bool)>, String> {
        let Some(baseline) = self.standard.baseline else { return Ok(None) };
        if !baseline.view().packages.get(unit.path).is_some_and(|loaded| loaded.in_all) {
            return Ok(None);
        }
        let planner = Planner { view: baseline.view(), patched: (self.patched_before)(), ..self.planner };
        let Some((old, verdict)) = self.recheck(planner, unit)? else { return Ok(None) };
        let texts = verdict.messages.iter().map(|message| message.text.clone());
        Ok(Some((texts.collect(), old.module == unit.module || old.dir() == unit.dir())))
    }

    pub(super) fn sift(&self, index: usize, verdict: &Verdict) -> Result<Break, String> {
        let unit = &self.plan.units[index];
        let earlier = self.earlier(unit)?;
        let was_there =
            |message: &Message| earlier.as_ref().is_some_and(|(texts, _)| texts.contains(&message.text));
        let is_added =
            |message: &Message| earlier.as_ref().is_some_and(|(_, is_same)| *is_same) && !was_there(message);
        let has_syntax_error = verdict.messages.iter().any(Message::is_syntax_error);
        let is_real = |message: &&Message| {
            let is_known = self
                .standard
                .known
                .iter()
                .any(|known| known.package == unit.path && known.message == message.text);
            let is_undefined = message
                .text
                .strip_prefix("undefined: ")
                .is_some_and(|name| name.contains('.') && !name.starts_with("C."));
            is_known
                || match (unit.module.is_main(), verdict.downstream, verdict.near_cgo) {
                    (true, true, _) => is_undefined && !was_there(message),
                    (true, false, _) => !was_there(message),
                    _ if has_syntax_error => message.is_syntax_error(),
                    _ if message.left_out => is_added(message),
                    (_, true, _) => is_undefined,
                    (_, _, true) => is_undefined || is_added(message),
                    _ => true,
                }
        };
        let messages: Vec<Message> = verdict.messages.iter().filter(is_real).cloned().collect();
        Ok(Break { unit: index, is_inherited: messages.iter().all(was_there), messages })
    }
}
