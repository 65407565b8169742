//! The guesses by which the search saves work, and how far it trusts them.
//!
//! A search starts out trusting all of them, which orders the candidates well. Before it answers, it goes
//! through the same steps again without those that the answer may not rest on.

use std::cell::Cell;

#[derive(Clone, Copy)]
pub enum Guess {
    /// A release has a compile error because the tokens around it are the same. A check of the one package
    /// settles that.
    Tokens,
    /// A release or a module is passed over unread. Only downloads or trials settle that.
    Sample,
}

/// The guesses that may rule a release out.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    #[default]
    Nothing,
    Samples,
    Everything,
}

/// The trust of one pass of a search, and the guesses that it has used so far.
pub struct Guesses {
    trust: Trust,
    /// The least trust that allows all of those.
    used: Cell<Trust>,
}

impl Guesses {
    pub fn new(trust: Trust) -> Self {
        Self { trust, used: Cell::new(Trust::Nothing) }
    }

    /// Whether such a guess may be used. It counts as used if so.
    pub fn rely_on(&self, guess: Guess) -> bool {
        let needed = match guess {
            Guess::Tokens => Trust::Everything,
            Guess::Sample => Trust::Samples,
        };
        if self.trust < needed {
            return false;
        }
        self.used.set(self.used.get().max(needed));
        true
    }

    pub fn allows_samples(&self) -> bool {
        self.trust >= Trust::Samples
    }

    /// Whether a guess was used that this trust does not allow.
    pub fn went_beyond(&self, trust: Trust) -> bool {
        self.used.get() > trust
    }
}
