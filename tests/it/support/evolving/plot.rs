//! What sets one release of a module apart from all the others. Random changes alone seldom do that.

use super::super::random::Dice;
use super::code::{Form, Members, Operand, Package, PackageId, Shape, Use};
use super::history::{decoy_of, fitting_use};
use super::{Release, State, Universe};

/// The index of a package that only a plot writes. It is the last one, so every sibling may import it.
pub const RELAY: usize = PackageId::PER_MODULE - 1;

pub struct Plot {
    special: usize,
    twist: Twist,
}

/// How the special release differs.
#[derive(Clone, Copy)]
enum Twist {
    None,
    /// Only it has the root's constant as the first release has it.
    Provides,
    /// Only it does not require the newest release of this module.
    AsksLess(usize),
    /// The others have a use that a later release of a dependency breaks. It has a decoy in that place.
    Adapts {
        brittle: Use,
        decoy: Use,
    },
    /// In the others, the relay package hands out a dependency's type, which later loses a field or a
    /// method. In it, the relay has a type of its own, so the user is mended without being changed.
    Relays {
        brittle: Use,
        by: Relay,
        is_used_by_root: bool,
    },
}

#[derive(Clone, Copy)]
enum Relay {
    Variable,
    Alias,
    Embedding,
}

/// A use of one of the packages that compiles with its module's first release, and not with a later one.
fn brittle_use(
    dice: &mut Dice,
    universe: &Universe,
    packages: &[PackageId],
    fits: fn(Form) -> bool,
) -> Option<Use> {
    if packages.is_empty() {
        return None;
    }
    for _ in 0..50 {
        let package = dice.pick(packages);
        let first = universe.scope(&State::from([(package.module, 0)]));
        let later = State::from([(package.module, dice.below(universe.modules[package.module].len()))]);
        let used = fitting_use(dice, &first, package, &[package]);
        if fits(used.form) && !universe.scope(&later).holds(used) {
            return Some(used);
        }
    }
    None
}

fn is_call(form: Form) -> bool {
    matches!(form, Form::Call(_))
}

fn selects_from_type(form: Form) -> bool {
    matches!(form, Form::Field(Operand::Literal, _) | Form::Method(Operand::Literal, _))
}

fn draw_twist(dice: &mut Dice, universe: &Universe, roots: &[PackageId]) -> Option<Twist> {
    match dice.below(8) {
        0 => None,
        1 => Some(Twist::Provides),
        2 | 3 => Some(Twist::AsksLess(brittle_use(dice, universe, roots, |_| true)?.package.module)),
        4 | 5 => {
            let call = brittle_use(dice, universe, roots, is_call);
            let brittle = call.or(brittle_use(dice, universe, roots, |_| true))?;
            Some(Twist::Adapts { brittle, decoy: decoy_of(dice, brittle) })
        }
        _ => {
            let brittle = brittle_use(dice, universe, roots, selects_from_type)?;
            let by = dice.pick(&[Relay::Variable, Relay::Alias, Relay::Embedding]);
            Some(Twist::Relays { brittle, by, is_used_by_root: dice.chance(0.7) })
        }
    }
}

impl Plot {
    /// `roots` are the root packages of the module's dependencies, and `length` is that of its history.
    pub fn new(dice: &mut Dice, universe: &Universe, roots: &[PackageId], length: usize) -> Self {
        Self {
            special: 1 + dice.below(length - 1),
            twist: draw_twist(dice, universe, roots).unwrap_or(Twist::None),
        }
    }

    /// Changes the draft of a release, before the rest of it is made to fit.
    pub fn prepare(&self, universe: &Universe, number: usize, draft: &mut Release) {
        let is_like_first = number == 0 || number == self.special;
        match self.twist {
            Twist::Provides => draft.packages.get_mut(&0).unwrap().constant = usize::from(!is_like_first),
            Twist::AsksLess(other) => {
                draft.requires.insert(other, if is_like_first { 0 } else { universe.newest(other) });
            }
            _ => {}
        }
    }

    /// Adds to a release what its author does not keep in step with its requirements.
    pub fn finish(&self, module: usize, number: usize, release: &mut Release) {
        let is_special = number == self.special;
        let used = match self.twist {
            Twist::Adapts { decoy, .. } if is_special => decoy,
            Twist::Adapts { brittle, .. } => brittle,
            Twist::Relays { brittle, by, is_used_by_root } => {
                let id = PackageId { module, index: RELAY };
                let (form, own) = through_variable(brittle.form);
                let embedding = Members { field: None, method: None, embeds: Some(brittle.package) };
                let (shape, value) = match by {
                    _ if is_special => (Shape::Struct(own), id),
                    Relay::Variable => (Shape::Absent, brittle.package),
                    Relay::Alias => (Shape::Alias(brittle.package), id),
                    Relay::Embedding => (Shape::Struct(embedding), id),
                };
                release.packages.insert(RELAY, Package { shape, value: Some(value), ..Package::default() });
                if !is_used_by_root {
                    return;
                }
                Use { package: id, form }
            }
            _ => return,
        };
        release.packages.get_mut(&0).unwrap().uses.push(used);
    }
}

/// The same selection from `V`, and a struct that has what it selects.
fn through_variable(form: Form) -> (Form, Members) {
    let empty = Members { field: None, method: None, embeds: None };
    match form {
        Form::Field(_, basic) => {
            (Form::Field(Operand::Variable, basic), Members { field: Some(basic), ..empty })
        }
        Form::Method(_, basic) => {
            (Form::Method(Operand::Variable, basic), Members { method: Some(basic), ..empty })
        }
        _ => unreachable!("a relay is only drawn for a selection"),
    }
}
