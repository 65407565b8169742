//! Verdicts of the type checker for the units of a plan, from the cache where it has them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::build_plan::{Key, Plan};
use crate::formats::constraint::Platform;
use crate::formats::text::count;
use crate::formats::{Map, Set, lock};
use crate::outside::helper::{self, Definition, Helper, Verdict};
use crate::outside::{Go, Store, progress};

/// More than any search adds in one run; beyond it, verdicts of earlier runs are let go.
const MAX_STORED: usize = 50_000;

/// Nearly all verdicts are clean, and those take no more room than their keys.
type Verdicts = Map<Key, Option<Arc<Verdict>>>;

pub struct TypeChecker {
    pub platform: Platform,
    store: Arc<Store>,
    go: Arc<Go>,
    cache_key: String,
    session: Mutex<Session>,
}

#[derive(Default)]
struct Session {
    helper: Option<Result<Helper, String>>,
    ids: Map<Key, i64>,
    verdicts: Verdicts,
    /// The keys of this run whose verdicts may be stored, and those that were stored before.
    durable: Set<Key>,
    stored: Set<Key>,
}

impl TypeChecker {
    pub fn new(store: &Arc<Store>, go: &Arc<Go>, platform: Platform, project: &Path) -> Self {
        let cache_key = format!("{} {platform:?} {}", helper::identity(go), project.display());
        let verdicts: Verdicts = store.cache.get(&["verdicts", &cache_key]).unwrap_or_default();
        let session = Session { stored: verdicts.keys().copied().collect(), verdicts, ..Session::default() };
        Self { platform, store: store.clone(), go: go.clone(), cache_key, session: Mutex::new(session) }
    }

    /// The units among `wanted` that did not pass, with their verdicts.
    pub fn failures(&self, plan: &Plan, wanted: &[usize]) -> Result<Vec<(usize, Arc<Verdict>)>, String> {
        let session = &mut *lock(&self.session);
        let key = |index: &usize| plan.units[*index].key;
        let open: Vec<usize> =
            wanted.iter().copied().filter(|index| !session.verdicts.contains_key(&key(index))).collect();
        if !open.is_empty() {
            let activity = format!("type-checking {}", count(open.len(), "package"));
            let verdicts = progress::during(activity, || self.ask(session, plan, &open))?;
            for (index, verdict) in open.iter().zip(verdicts) {
                let has_passed = verdict.messages.is_empty() && verdict.failure.is_empty();
                session.verdicts.insert(key(index), (!has_passed).then(|| Arc::new(verdict)));
            }
        }
        session.durable.extend(wanted.iter().filter(|index| plan.units[**index].is_durable).map(key));
        Ok(wanted.iter().filter_map(|index| Some((*index, session.verdicts[&key(index)].clone()?))).collect())
    }

    fn ask(&self, session: &mut Session, plan: &Plan, open: &[usize]) -> Result<Vec<Verdict>, String> {
        let mut new = plan.closure(open.iter().copied());
        new.retain(|index| {
            let id = session.ids.len() as i64;
            *session.ids.entry(plan.units[*index].key).or_insert(id) == id
        });
        let id = |index: usize| session.ids[&plan.units[index].key];
        let define = new.into_iter().map(|index| {
            let unit = &plan.units[index];
            Definition {
                id: id(index),
                path: unit.path,
                dir: unit.dir().to_string_lossy().into_owned(),
                language: format!("go1.{}", unit.language),
                files: unit.files,
                imports: unit.imports.iter().map(|(path, target)| (*path, target.map_or(-1, id))).collect(),
            }
        });
        let start = || Helper::start(&self.go, &self.store.cache, &self.platform);
        let helper = session.helper.get_or_insert_with(start).as_mut().map_err(|why| why.clone())?;
        let answer =
            helper.ask(&define.collect::<Vec<_>>(), &open.iter().map(|index| id(*index)).collect::<Vec<_>>());
        if let Err(why) = &answer {
            session.helper = Some(Err(why.clone()));
        }
        answer
    }
}

impl Drop for TypeChecker {
    fn drop(&mut self) {
        let Session { verdicts, durable, stored, .. } = &mut *lock(&self.session);
        if durable.is_subset(stored) {
            return;
        }
        let has_room = stored.len() < MAX_STORED;
        verdicts.retain(|key, verdict| {
            let was_checked = verdict.as_ref().is_none_or(|verdict| verdict.failure.is_empty());
            was_checked && (durable.contains(key) || (has_room && stored.contains(key)))
        });
        self.store.cache.put(&["verdicts", &self.cache_key], verdicts);
    }
}
