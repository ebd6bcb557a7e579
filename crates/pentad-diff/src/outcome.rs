//! What a comparison finds.

use std::cmp::Ordering;
use std::sync::Arc;

use bstr::BString;
use pentad_array::Number;
use pentad_engine::Error;
use pentad_format::{Dataspace, Datatype, Dims};

/// One of the two things that are compared. It indexes pairs, as a `usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first, which relative differences are measured against.
    First,
    /// The second.
    Second,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Group,
    Dataset,
    NamedType,
    Attribute,
    SoftLink,
    ExternalLink,
    UserLink,
    /// A link that was followed, and leads nowhere.
    DanglingLink,
}

/// How one name fared. An object's attributes have outcomes of their own.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// Both sides hold the same.
    Same,
    /// Values differ. Links and named types count as one difference.
    Different(Summary),
    /// The other side lacks the name.
    OnlyIn(Side),
    /// They differ too much for values to be paired.
    NotComparable(Mismatch),
    /// Something could not be read.
    Failed(Arc<Error>),
}

/// Why values cannot be paired.
#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    /// They are different kinds of thing.
    Kinds([Kind; 2]),
    /// The arrays have different shapes.
    Shapes(Box<[Dataspace; 2]>),
    /// The types have different classes, fields, array shapes or opaque tags.
    Types {
        /// The part of an element where they part ways; empty for the whole.
        field: BString,
        /// The types of that part.
        types: Box<[Datatype; 2]>,
    },
}

/// One value that differs.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The element's coordinates on the first side.
    pub position: Dims,
    /// The way to the value inside the element, such as `track.hits[2]`; empty for the whole element.
    pub field: BString,
    /// What each side has.
    pub values: [Value; 2],
    /// How far apart they are, if they are numbers.
    pub gap: Option<Gap>,
}

/// One side of a [`Difference`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number, or an enumeration's value that has no label.
    Number(Number),
    /// A real and an imaginary part.
    Complex(Box<[Number; 2]>),
    /// A string, without its padding.
    Text(BString),
    /// An enumeration's label.
    Label(BString),
    /// Opaque bytes.
    Bytes(Vec<u8>),
    /// The length of a sequence.
    Length(u64),
    /// What a reference points to, in words.
    Reference(BString),
}

/// How far apart two numbers are. Both measures are NaN if either number is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// `|a - b|`.
    pub absolute: f64,
    /// `|a - b| / |a|`, which is infinite if `a` is zero.
    pub relative: f64,
}

/// The differences of one array. Only `count` is set unless [`Options::summarise`](crate::Options::summarise) is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// How many values differ.
    pub count: u64,
    /// The one at the lowest position.
    pub first: Option<Box<Difference>>,
    /// The one with the largest absolute gap.
    pub largest_absolute: Option<Box<Difference>>,
    /// The one with the largest relative gap.
    pub largest_relative: Option<Box<Difference>>,
}

impl Summary {
    /// Adds the summary of another part of the same array. The order of merging does not matter.
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        let kept = [&other.first, &other.largest_absolute, &other.largest_relative];
        kept.into_iter().flatten().for_each(|difference| self.consider(difference));
    }

    /// Keeps `new` in whichever places it earns, without counting it.
    pub(crate) fn consider(&mut self, new: &Difference) {
        keep_larger(&mut self.first, new, |_| Some(0.0));
        keep_larger(&mut self.largest_absolute, new, |it| Some(it.gap?.absolute));
        keep_larger(&mut self.largest_relative, new, |it| Some(it.gap?.relative));
    }
}

fn keep_larger(kept: &mut Option<Box<Difference>>, new: &Difference, measure: impl Fn(&Difference) -> Option<f64>) {
    let Some(size) = measure(new).filter(|size| !size.is_nan()) else { return };
    let Some(old) = kept else { return *kept = Some(Box::new(new.clone())) };
    let order = Some(size).partial_cmp(&measure(old)).unwrap_or(Ordering::Less);
    if order.then_with(|| old.position.cmp(&new.position)).is_gt() {
        **old = new.clone();
    }
}

/// How many names had each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// [`Outcome::Same`].
    pub same: u64,
    /// [`Outcome::Different`].
    pub different: u64,
    /// [`Outcome::OnlyIn`].
    pub unmatched: u64,
    /// [`Outcome::NotComparable`].
    pub not_comparable: u64,
    /// [`Outcome::Failed`].
    pub failed: u64,
}

impl Totals {
    /// Whether everything was read, and found the same.
    pub fn is_same(&self) -> bool {
        *self == Self { same: self.same, ..Self::default() }
    }

    /// Adds the totals of another part of the same comparison.
    pub fn merge(&mut self, other: Self) {
        self.same += other.same;
        self.different += other.different;
        self.unmatched += other.unmatched;
        self.not_comparable += other.not_comparable;
        self.failed += other.failed;
    }

    pub(crate) fn count(&mut self, outcome: &Outcome) {
        *match outcome {
            Outcome::Same => &mut self.same,
            Outcome::Different(_) => &mut self.different,
            Outcome::OnlyIn(_) => &mut self.unmatched,
            Outcome::NotComparable(_) => &mut self.not_comparable,
            Outcome::Failed(_) => &mut self.failed,
        } += 1;
    }
}
