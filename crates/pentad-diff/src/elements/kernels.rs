//! Comparing dense columns of native numbers, in plain Rust that the compiler vectorises.

use bytemuck::{Pod, pod_read_unaligned};
use pentad_format::Datatype;

use super::Marking;
use crate::Gap;

/// A [`Tolerance`](crate::Tolerance), worked out for one pair of types.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub absolute: f64,
    /// `absolute` rounded down, so that integers are judged without rounding.
    pub whole: u128,
    pub relative: f64,
    pub nans_are_equal: bool,
}

impl Limits {
    /// Whether more than equality passes.
    fn strictness(&self) -> u8 {
        if self.relative > 0.0 {
            RELATIVE
        } else if self.absolute > 0.0 {
            ABSOLUTE
        } else {
            EXACT
        }
    }
}

const EXACT: u8 = 0;
const ABSOLUTE: u8 = 1;
const RELATIVE: u8 = 2;

/// A number that the machine computes with.
pub(super) trait Lane: Pod {
    fn gap(self, other: Self) -> Gap;

    /// Whether they count as the same, when the limits go no further than `LIMITS`. It has no branches.
    fn matches<const LIMITS: u8>(self, other: Self, limits: &Limits) -> bool;

    /// The gap, unless they count as the same.
    #[inline(always)]
    fn judge(self, other: Self, limits: &Limits) -> Option<Gap> {
        (!self.matches::<RELATIVE>(other, limits)).then(|| self.gap(other))
    }
}

macro_rules! integer_lanes {
    ($($type:ty: $unsigned:ty),*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn gap(self, other: Self) -> Gap {
                let absolute = self.abs_diff(other) as f64;
                Gap { absolute, relative: absolute / (self as f64).abs() }
            }

            #[inline(always)]
            fn matches<const LIMITS: u8>(self, other: Self, limits: &Limits) -> bool {
                let whole = if LIMITS == EXACT { 0 } else { limits.whole.try_into().unwrap_or(<$unsigned>::MAX) };
                (self.abs_diff(other) <= whole) | ((LIMITS == RELATIVE) & (self.gap(other).relative <= limits.relative))
            }
        }
    )*};
}
integer_lanes!(i8: u8, i16: u16, i32: u32, i64: u64, i128: u128, u8: u8, u16: u16, u32: u32, u64: u64);

macro_rules! float_lanes {
    ($($type:ty),*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn gap(self, other: Self) -> Gap {
                let (a, b) = (f64::from(self), f64::from(other));
                // Halving is exact for large numbers, and keeps their difference finite.
                let scale = if size_of::<Self>() == 8 && a.abs() > 1.0 { 0.5 } else { 1.0 };
                Gap { absolute: (a - b).abs(), relative: ((a * scale - b * scale) / (a * scale)).abs() }
            }

            #[inline(always)]
            fn matches<const LIMITS: u8>(self, other: Self, limits: &Limits) -> bool {
                let nans_match = limits.nans_are_equal | (self.to_bits() == other.to_bits());
                let gap = self.gap(other);
                (self == other)
                    | (self.is_nan() & other.is_nan() & nans_match)
                    | ((LIMITS >= ABSOLUTE) & (gap.absolute <= limits.absolute))
                    | ((LIMITS == RELATIVE) & (gap.relative <= limits.relative))
            }
        }
    )*};
}
float_lanes!(f32, f64);

/// The passes over two columns of one native type.
pub(super) struct Kernel {
    pub datatype: Datatype,
    count: unsafe fn([&[u8]; 2], &Limits) -> u32,
    pub mark: fn([&[u8]; 2], &Limits, Marking, &mut [bool]),
}

impl Kernel {
    /// For integers of `size` bytes.
    pub fn integer(size: usize, signed: bool, limits: &Limits) -> Self {
        match (size, signed) {
            (1, true) => Self::of::<i8>(Datatype::I8, limits),
            (2, true) => Self::of::<i16>(Datatype::I16, limits),
            (4, true) => Self::of::<i32>(Datatype::I32, limits),
            (_, true) => Self::of::<i64>(Datatype::I64, limits),
            (1, false) => Self::of::<u8>(Datatype::U8, limits),
            (2, false) => Self::of::<u16>(Datatype::U16, limits),
            (4, false) => Self::of::<u32>(Datatype::U32, limits),
            (_, false) => Self::of::<u64>(Datatype::U64, limits),
        }
    }

    /// For the floats of `size` bytes.
    pub fn float(size: usize, limits: &Limits) -> Self {
        if size == 4 { Self::of::<f32>(Datatype::F32, limits) } else { Self::of::<f64>(Datatype::F64, limits) }
    }

    fn of<T: Lane>(datatype: Datatype, limits: &Limits) -> Self {
        let count = match limits.strictness() {
            EXACT => best_count::<T, EXACT>(),
            ABSOLUTE => best_count::<T, ABSOLUTE>(),
            _ => best_count::<T, RELATIVE>(),
        };
        Self { datatype, count, mark: mark::<T> }
    }

    /// How many pairs differ.
    #[inline]
    pub fn count(&self, columns: [&[u8]; 2], limits: &Limits) -> u32 {
        // SAFETY: `best_count` chose a function whose target features this machine has.
        unsafe { (self.count)(columns, limits) }
    }
}

fn best_count<T: Lane, const LIMITS: u8>() -> unsafe fn([&[u8]; 2], &Limits) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if std::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T: Lane, const LIMITS: u8>(columns: [&[u8]; 2], limits: &Limits) -> u32 {
            count::<T, LIMITS>(columns, limits)
        }
        return with_avx2::<T, LIMITS>;
    }
    count::<T, LIMITS>
}

#[inline(always)]
fn pairs<T: Lane>([a, b]: [&[u8]; 2]) -> impl Iterator<Item = (T, T)> {
    let values = |bytes| <[u8]>::chunks_exact(bytes, size_of::<T>()).map(pod_read_unaligned);
    values(a).zip(values(b))
}

#[inline(always)]
fn count<T: Lane, const LIMITS: u8>(columns: [&[u8]; 2], limits: &Limits) -> u32 {
    let mut count = 0;
    for (a, b) in pairs::<T>(columns) {
        count += u32::from(!a.matches::<LIMITS>(b, limits));
    }
    count
}

fn mark<T: Lane>(columns: [&[u8]; 2], limits: &Limits, marking: Marking, marks: &mut [bool]) {
    let differing = pairs::<T>(columns).enumerate().filter_map(|(index, (a, b))| Some((index, a.judge(b, limits)?)));
    if marking == Marking::All {
        return differing.for_each(|(index, _)| marks[index] = true);
    }
    let (mut first, mut absolute, mut relative) = (None, (-1.0, None), (-1.0, None));
    for (index, gap) in differing {
        first.get_or_insert(index);
        if gap.absolute > absolute.0 {
            absolute = (gap.absolute, Some(index));
        }
        if gap.relative > relative.0 {
            relative = (gap.relative, Some(index));
        }
    }
    [first, absolute.1, relative.1].into_iter().flatten().for_each(|index| marks[index] = true);
}
