//! Which file holds each kind of data.

use std::ffi::OsString;

use super::DriverSpec;

/// The kinds of data, in this order: superblock, B-trees, elements, global heaps, local heaps, object headers.
pub const KINDS: usize = 6;

const RAW: usize = 2;

/// The settings of [`DriverSpec::Multi`]. A file that exists keeps its own layout, and only the member that holds the
/// superblock has to be named right.
#[derive(Clone, Debug)]
pub struct MultiSpec {
    /// For each of the [`KINDS`], the index of the member that holds it.
    pub homes: [usize; KINDS],
    /// The members. Those that hold nothing are ignored.
    pub members: [MemberSpec; KINDS],
    /// Whether a file may be opened for reading with members missing. Reading from one is then the error.
    pub relax: bool,
}

/// One file of several.
#[derive(Clone, Debug)]
pub struct MemberSpec {
    /// Its name, in which `%s` stands for the name of the whole.
    pub name: OsString,
    /// The address of its first byte.
    pub start: u64,
    /// Its driver.
    pub driver: DriverSpec,
}

/// Six members, from `%s-s.h5` to `%s-o.h5`.
impl Default for MultiSpec {
    fn default() -> Self {
        let member = |kind: usize| MemberSpec {
            name: format!("%s-{}.h5", ['s', 'b', 'r', 'g', 'l', 'o'][kind]).into(),
            start: kind as u64 * (u64::MAX / KINDS as u64),
            driver: DriverSpec::Sec2,
        };
        Self { homes: std::array::from_fn(|kind| kind), members: std::array::from_fn(member), relax: true }
    }
}

impl MultiSpec {
    /// One member for metadata and one for elements. A name without `%s` is an ending for the name of the whole.
    pub fn split(metadata: impl Into<OsString>, raw: impl Into<OsString>) -> Self {
        let template = |name: OsString| match name.to_string_lossy().contains("%s") {
            true => name,
            false => OsString::from_iter(["%s".into(), name]),
        };
        let mut spec = Self { homes: [0, 0, RAW, RAW, 0, 0], ..Self::default() };
        spec.members[0].name = template(metadata.into());
        (spec.members[RAW].name, spec.members[RAW].start) = (template(raw.into()), u64::MAX / 2);
        spec
    }
}
