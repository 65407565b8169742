//! The kinds of file that go takes into a package.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Go,
    C,
    Cpp,
    ObjectiveC,
    Fortran,
    Header,
    Assembly,
    Swig,
    Object,
}

impl Language {
    /// `None` for a file that go does not build.
    pub fn of(file_name: &str) -> Option<Self> {
        Some(match file_name.rsplit_once('.')?.1 {
            "go" => Self::Go,
            "c" => Self::C,
            "cc" | "cpp" | "cxx" => Self::Cpp,
            "m" => Self::ObjectiveC,
            "f" | "F" | "for" | "f90" => Self::Fortran,
            "h" | "hh" | "hpp" | "hxx" => Self::Header,
            "s" | "S" | "sx" => Self::Assembly,
            "swig" | "swigcxx" => Self::Swig,
            "syso" => Self::Object,
            _ => return None,
        })
    }
}
