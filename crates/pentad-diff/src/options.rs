//! What counts as a difference, and how much is said of each.

use bstr::BString;
use pentad_array::Slice;
use pentad_engine::{Error, Result};

/// How far apart two numbers may be and still count as the same. Meeting any one limit suffices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// The most that `|a - b|` may be.
    pub absolute: f64,
    /// The most that `|a - b| / |a|` may be, where `a` is the first side's number.
    pub relative: f64,
    /// Whether floats may differ by less than the epsilon of the more precise type.
    pub epsilon: bool,
    /// Whether two NaNs must have the same bits, when no limit is set.
    pub distinguish_nans: bool,
}

/// The choices of a comparison. Paths start at the objects that are compared, as in `/group/dataset`.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How far apart numbers may be.
    pub tolerance: Tolerance,
    /// Compare what soft and external links lead to, rather than the links. Two that dangle are the same.
    pub follow_links: bool,
    /// While following links, fail at those that dangle.
    pub refuse_dangling_links: bool,
    /// Leave out these paths, and all below them.
    pub excluded_paths: Vec<BString>,
    /// Leave out these attributes, each given as `object/name`, or all of an object's by its path alone.
    pub excluded_attributes: Vec<BString>,
    /// When two datasets are compared, take only these hyperslabs of them. An empty one means the whole.
    pub subsets: [Vec<Slice>; 2],
    /// Give every difference, and not only their number.
    pub list: bool,
    /// Find the first and the largest differences of each array.
    pub summarise: bool,
    /// Leave each array after this many differences.
    pub limit: Option<u64>,
}

impl Default for Options {
    /// An exact comparison of everything, with summaries.
    fn default() -> Self {
        Self {
            tolerance: Tolerance::default(),
            follow_links: false,
            refuse_dangling_links: false,
            excluded_paths: Vec::new(),
            excluded_attributes: Vec::new(),
            subsets: Default::default(),
            list: false,
            summarise: true,
            limit: None,
        }
    }
}

impl Options {
    /// These options, checked, with each path in the form that entries have.
    pub(crate) fn normalised(&self) -> Result<Self> {
        if ![self.tolerance.absolute, self.tolerance.relative].iter().all(|limit| (0.0..f64::INFINITY).contains(limit))
        {
            return Err(Error::invalid("a tolerance must be finite, and not negative"));
        }
        if self.limit == Some(0) {
            return Err(Error::invalid("the limit on differences must be at least 1"));
        }
        let normalised = |paths: &[BString]| paths.iter().map(|path| normalise(path)).collect();
        Ok(Self {
            excluded_paths: normalised(&self.excluded_paths),
            excluded_attributes: normalised(&self.excluded_attributes),
            ..self.clone()
        })
    }

    /// Whether differences must be met one by one, in order.
    pub(crate) fn is_ordered(&self) -> bool {
        self.list || self.limit.is_some()
    }
}

/// `path` as a comparison gives it, with one slash before each name. The start itself has the empty path.
pub fn normalise(path: &[u8]) -> BString {
    let names = path.split(|&byte| byte == b'/').filter(|name| !matches!(name, [] | [b'.']));
    names.flat_map(|name| [b"/", name]).collect::<Vec<_>>().concat().into()
}
