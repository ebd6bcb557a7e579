//! The C interface as its Rust source defines it, from which the headers and the table of support are made.

mod header;
mod scan;
mod support;
mod translate;
mod versions;

pub use header::headers;
pub use support::support_table;

/// Everything that `pentad-capi` offers, in C's words.
#[derive(Default)]
pub struct Interface {
    /// Whether it has the folders and files named `mpi`.
    is_parallel: bool,
    core: Definitions,
    /// Those in the folders and files named `fast_forward`.
    fast_forward: Definitions,
    functions: Vec<Function>,
}

#[derive(Default)]
struct Definitions {
    /// Each macro's name and value.
    constants: Vec<(String, String)>,
    types: Vec<Type>,
    /// Each predefined id's macro and variable.
    ids: Vec<(String, String)>,
}

struct Type {
    name: String,
    /// `struct` or `union`, for the types that can be pointed to before they are defined.
    tag: Option<&'static str>,
    definition: String,
}

struct Function {
    name: String,
    /// None for the functions that are exported but not declared.
    prototype: Option<String>,
    summary: String,
    support: Support,
    is_fast_forward: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    Full,
    Hint,
    None,
}

impl Function {
    /// The prefix that names its part of the interface, such as `H5D`.
    fn family(&self) -> &str {
        if self.is_fast_forward {
            return "FastForward";
        }
        let is_ours = self.name.starts_with("pentad_");
        let end = self.name.find(|letter: char| (letter.is_lowercase() && !is_ours) || letter == '_');
        if self.name.starts_with("H5TBA") { "H5TB" } else { &self.name[..end.unwrap_or(self.name.len())] }
    }

    /// The header that declares it.
    fn header(&self) -> &str {
        match self.family() {
            "H5DO" | "H5DS" | "H5IM" | "H5LD" | "H5LT" | "H5PT" | "H5TB" => "hdf5_hl.h",
            "pentad" => "pentad.h",
            "FastForward" => "pentad_ff.h",
            _ => "hdf5.h",
        }
    }
}
