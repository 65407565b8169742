//! One range of an OSV entry: from its events, which may come in any order, to intervals of versions.

use std::cmp::Ordering;

use serde::Deserialize;

use crate::formats::advisory::{self, Doubt, Interval};
use crate::formats::text::excerpt;
use crate::formats::{Name, Version};

#[derive(Deserialize)]
pub struct Range {
    #[serde(rename = "type")]
    pub kind: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
    last_affected: Option<String>,
    limit: Option<String>,
}

pub fn unreadable(what: &str) -> Doubt {
    Doubt::Unreadable(Name::from(&excerpt(what)))
}

fn odd_version(text: &str) -> Doubt {
    unreadable(&format!("the version {text:?}"))
}

/// Where an event lies among module versions. Both bounds are absent for `0`, which is below them all.
#[derive(Clone, Copy)]
struct Mark {
    low: Option<Version>,
    high: Option<Version>,
    /// Present where its version is no semantic one, so that the bounds differ.
    doubt: Option<Doubt>,
    /// Its place in the list of events.
    position: usize,
    is_last_affected: bool,
}

impl Mark {
    fn of(text: &str, position: usize) -> Result<Self, Doubt> {
        let zero = Self { low: None, high: None, doubt: None, position, is_last_affected: false };
        if text == "0" {
            return Ok(zero);
        }
        if let Some(version) = advisory::version(text) {
            return Ok(Self { low: Some(version), high: Some(version), ..zero });
        }
        let (low, high) = advisory::neighbours(text).ok_or_else(|| odd_version(text))?;
        Ok(Self { low: Some(low), high: Some(high), doubt: Some(odd_version(text)), ..zero })
    }
}

/// The events of a range, in the order of their versions. The lost ones have a version that may lie anywhere.
#[derive(Default)]
struct Timeline {
    starts: Vec<Mark>,
    ends: Vec<Mark>,
    lost_starts: Vec<Doubt>,
    lost_ends: Vec<Doubt>,
}

impl Range {
    pub fn intervals(&self) -> Vec<Interval> {
        let mut intervals = self.timeline().intervals();
        if let Some(limit) = self.limit() {
            for interval in &mut intervals {
                interval.limit = Some(interval.limit.map_or(limit, |own| own.min(limit)));
            }
        }
        intervals
    }

    /// The highest counts, and `*` stands for none.
    fn limit(&self) -> Option<Version> {
        let mut highest = None;
        for text in self.events.iter().filter_map(|event| event.limit.as_deref()) {
            if text.contains('*') {
                return None;
            }
            highest = highest.max(Mark::of(text, 0).ok()?.high);
        }
        highest
    }

    fn timeline(&self) -> Timeline {
        let mut timeline = Timeline::default();
        for (position, event) in self.events.iter().enumerate() {
            match event.introduced.as_deref().map(|text| Mark::of(text, position)) {
                Some(Ok(start)) => timeline.starts.push(start),
                Some(Err(doubt)) => timeline.lost_starts.push(doubt),
                None => {}
            }
            let end = event.fixed.as_deref().or(event.last_affected.as_deref());
            match end.filter(|text| *text != "0").map(|text| Mark::of(text, position)) {
                Some(Ok(end)) => timeline.ends.push(Mark { is_last_affected: event.fixed.is_none(), ..end }),
                Some(Err(doubt)) => timeline.lost_ends.push(doubt),
                None => {}
            }
        }
        if timeline.starts.is_empty() && timeline.lost_starts.is_empty() {
            timeline.lost_starts.push(unreadable("a range without an `introduced` event"));
        }
        timeline.starts.sort_by(|a, b| order(a.low, b.low));
        timeline.ends.sort_by(|a, b| order(a.high, b.high));
        timeline
    }
}

impl Timeline {
    /// Pairs each start with the first end above it. `0, fixed 1.2.0, 2.0.0b1, fixed soon` gives the sure
    /// interval below v1.2.0, and one in doubt from v2.0.0-0 on, since `soon` may be anywhere above that.
    fn intervals(&self) -> Vec<Interval> {
        let mut intervals = Vec::new();
        let mut last_used = None;
        for (index, start) in self.starts.iter().enumerate() {
            let end = self.ends.iter().find(|end| is_closed_by(start, end, last_used));
            last_used = end.map(|end| end.position);
            let next_start = self.starts.get(index + 1);
            let is_paired =
                end.is_some_and(|end| next_start.is_none_or(|next| order(end.low, next.low).is_le()));
            // A start without an end of its own may have one that could not be placed.
            let lost_end = if is_paired { None } else { self.lost_ends.first().copied() };
            if lost_end.is_none() {
                intervals.push(narrowest(start, end));
            }
            if let Some(doubt) = lost_end.or(start.doubt).or(end.and_then(|end| end.doubt)) {
                intervals.push(widest(start.low, end, doubt));
            }
        }
        if let Some(&doubt) = self.lost_starts.first() {
            let are_all_closed = self.starts.len() + self.lost_starts.len() <= self.ends.len();
            let end = if are_all_closed && self.lost_ends.is_empty() { self.ends.last() } else { None };
            intervals.push(widest(None, end, doubt));
        }
        intervals
    }
}

/// One range may spell a version with `+incompatible` and without it.
fn order(a: Option<Version>, b: Option<Version>) -> Ordering {
    match (a, b) {
        (Some(a), Some(b)) => a.precedence(b),
        _ => a.cmp(&b),
    }
}

/// Where an end and a start have one version, the end belongs to the interval before, if there is one.
fn is_closed_by(start: &Mark, end: &Mark, last_used: Option<usize>) -> bool {
    if order(end.low, start.low).is_gt() {
        return true;
    }
    let is_free = last_used != Some(end.position);
    order(end.high, start.low).is_ge() && is_free && (end.is_last_affected || end.position >= start.position)
}

fn narrowest(start: &Mark, end: Option<&Mark>) -> Interval {
    let open = Interval { introduced: start.high, ..Interval::default() };
    end.map_or(open, |end| close(open, end, end.low))
}

fn widest(introduced: Option<Version>, end: Option<&Mark>, doubt: Doubt) -> Interval {
    let open = Interval { introduced, doubt: Some(doubt), ..Interval::default() };
    end.map_or(open, |end| close(open, end, end.high))
}

/// An end in doubt names no release, so the interval then stops at `limit`, one of its bounds.
fn close(open: Interval, end: &Mark, limit: Option<Version>) -> Interval {
    if end.doubt.is_some() {
        Interval { limit, ..open }
    } else if end.is_last_affected {
        Interval { last_affected: end.high, ..open }
    } else {
        Interval { fixed: end.high, ..open }
    }
}
