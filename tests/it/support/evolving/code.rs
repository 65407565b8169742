//! What a package declares and uses, and Go's rules for whether a use compiles.

use super::Release;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageId {
    pub module: usize,
    /// The root package has 0.
    pub index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basic {
    Int,
    String,
    Bool,
}

/// The type `T` of a package.
#[derive(Clone, Copy, Default)]
pub enum Shape {
    #[default]
    Absent,
    Alias(PackageId),
    Struct(Members),
}

#[derive(Clone, Copy)]
pub struct Members {
    /// The type of the field `X`.
    pub field: Option<Basic>,
    /// The parameter of the method `M`.
    pub method: Option<Basic>,
    pub embeds: Option<PackageId>,
}

#[derive(Clone, Default)]
pub struct Package {
    /// The parameter of the function `F`.
    pub function: Option<Basic>,
    /// The value of the constant `C`.
    pub constant: usize,
    /// The type arguments that the function `G` takes. With none, it takes any.
    pub constraint: Vec<Basic>,
    /// The interface `I` has the methods `N0`, `N1` and so on, this many.
    pub methods: usize,
    /// The package whose `I` is embedded in this one's.
    pub extends: Option<PackageId>,
    pub shape: Shape,
    /// The package whose `T` is the type of the variable `V`.
    pub value: Option<PackageId>,
    pub uses: Vec<Use>,
    /// What its test uses of the test kit. The package has to be there, but the use need not compile.
    pub test: Option<Use>,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub package: PackageId,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// A blank import.
    Import,
    /// An import, and something that only looks like `Call`.
    Decoy(Decoy, Basic),
    /// It names `T`.
    Type,
    Call(Basic),
    /// It needs this value of `C`.
    Constant(usize),
    /// It gives `G` this type argument.
    Instance(Basic),
    /// It implements `I` with this many methods.
    Implements(usize),
    Field(Operand, Basic),
    Method(Operand, Basic),
    /// It assigns `V` to a variable that has the type `T` of this package.
    Assigns(PackageId),
}

#[derive(Clone, Copy)]
pub enum Decoy {
    Field,
    Parameter,
    Local,
    Comment,
    String,
}

/// What a field or a method is selected from.
#[derive(Clone, Copy)]
pub enum Operand {
    /// `T{}`
    Literal,
    /// `V`
    Variable,
}

/// Why a use is not known to compile.
#[derive(PartialEq, Eq)]
pub enum Doubt {
    Broken,
    /// It depends on a module that has no release yet.
    Undecided,
}

/// The release of each module, as far as one has been chosen.
#[derive(Clone)]
pub struct Scope<'a>(pub Vec<Option<&'a Release>>);

impl Use {
    pub fn imports(&self) -> Vec<PackageId> {
        match self.form {
            Form::Assigns(other) => vec![self.package, other],
            _ => vec![self.package],
        }
    }
}

impl Shape {
    pub fn refers_to(self) -> Option<PackageId> {
        match self {
            Self::Absent => None,
            Self::Alias(other) => Some(other),
            Self::Struct(members) => members.embeds,
        }
    }
}

impl Package {
    /// What its declarations need of other packages, or of its own `T`.
    pub fn declared_uses(&self) -> Vec<Use> {
        let mut uses = Vec::new();
        for package in [self.shape.refers_to(), self.value].into_iter().flatten() {
            uses.push(Use { package, form: Form::Type });
        }
        if let Some(package) = self.extends {
            uses.push(Use { package, form: Form::Import });
        }
        uses
    }

    pub fn all_uses(&self) -> Vec<Use> {
        [self.declared_uses(), self.uses.clone()].concat()
    }
}

impl<'a> Scope<'a> {
    pub fn holds(&self, used: Use) -> bool {
        self.check(used).is_ok()
    }

    pub fn check(&self, used: Use) -> Result<(), Doubt> {
        let (id, package) = (used.package, self.package(used.package)?);
        let holds = match used.form {
            Form::Import | Form::Decoy(..) => true,
            Form::Type => !matches!(package.shape, Shape::Absent),
            Form::Call(argument) => package.function == Some(argument),
            Form::Constant(value) => package.constant == value,
            Form::Instance(basic) => package.constraint.is_empty() || package.constraint.contains(&basic),
            Form::Implements(methods) => self.interface_methods(id)? <= methods,
            Form::Field(operand, basic) => self.member(self.type_of(id, operand)?, |of| of.field)? == basic,
            Form::Method(operand, basic) => self.member(self.type_of(id, operand)?, |of| of.method)? == basic,
            Form::Assigns(other) => {
                self.definition(self.type_of(id, Operand::Variable)?)?.0 == self.definition(other)?.0
            }
        };
        if holds { Ok(()) } else { Err(Doubt::Broken) }
    }

    fn package(&self, id: PackageId) -> Result<&'a Package, Doubt> {
        let release = self.0[id.module].ok_or(Doubt::Undecided)?;
        release.packages.get(&id.index).ok_or(Doubt::Broken)
    }

    fn type_of(&self, id: PackageId, operand: Operand) -> Result<PackageId, Doubt> {
        match operand {
            Operand::Literal => Ok(id),
            Operand::Variable => self.package(id)?.value.ok_or(Doubt::Broken),
        }
    }

    /// The struct that a package's `T` stands for, and the package that defines it.
    fn definition(&self, id: PackageId) -> Result<(PackageId, Members), Doubt> {
        match self.package(id)?.shape {
            Shape::Absent => Err(Doubt::Broken),
            Shape::Alias(other) => self.definition(other),
            Shape::Struct(members) => Ok((id, members)),
        }
    }

    /// A struct's own field or method, or else the promoted one.
    fn member(&self, id: PackageId, select: fn(Members) -> Option<Basic>) -> Result<Basic, Doubt> {
        let (_, members) = self.definition(id)?;
        match select(members) {
            Some(own) => Ok(own),
            None => self.member(members.embeds.ok_or(Doubt::Broken)?, select),
        }
    }

    fn interface_methods(&self, id: PackageId) -> Result<usize, Doubt> {
        let package = self.package(id)?;
        match package.extends {
            Some(other) => Ok(package.methods.max(self.interface_methods(other)?)),
            None => Ok(package.methods),
        }
    }
}
