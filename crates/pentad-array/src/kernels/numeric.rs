//! Vector kernels over dense, native numbers. Each is plain Rust that the compiler vectorises, built once for the
//! baseline and once for AVX2, and chosen at run time.

use std::marker::PhantomData;

use bytemuck::{Pod, pod_read_unaligned};

/// What a kernel met: a union of the three constants. Narrower lanes would cost a pack in every step.
pub(crate) type Flags = u32;
/// A value was clipped, or is finite and above the largest float of the destination.
pub(crate) const RANGE: Flags = 1;
/// An integer was rounded, or a float's fraction was dropped.
pub(crate) const INEXACT: Flags = 2;
/// NaN became an integer.
pub(crate) const NAN: Flags = 4;

#[inline(always)]
fn flag(raised: bool, flag: Flags) -> Flags {
    if raised { flag } else { 0 }
}

/// A float of up to 32 bits in the manner of IEEE 754, and how libhdf5 treats it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SmallFloat {
    pub exponent_size: u32,
    pub mantissa_size: u32,
    /// Whether to follow [`Rounding::Away`](crate::number::Rounding::Away).
    pub away: bool,
}

/// One pass over as many elements as both buffers hold.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    function: unsafe fn(SmallFloat, &[u8], &mut [u8]) -> Flags,
    layout: SmallFloat,
    /// The bytes in each element that it writes.
    pub size: usize,
}

/// The numbers that the machine computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

macro_rules! with_type {
    ($primitive:expr, $name:ident => $body:expr) => {
        with_type!($primitive, $name => $body; I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64)
    };
    ($primitive:expr, $name:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $primitive {
            $(Primitive::$variant => {
                type $name = $type;
                $body
            })*
        }
    };
}

impl Kernel {
    fn of<M: Map>(layout: SmallFloat) -> Self {
        let size = size_of::<M::Dst>();
        #[cfg(target_arch = "x86_64")]
        if std::is_x86_feature_detected!("avx2") {
            return Self { function: map_with_avx2::<M>, layout, size };
        }
        Self { function: map::<M>, layout, size }
    }

    /// Reverses the bytes of elements of 2, 4, 8 or 16 bytes.
    pub fn swap(size: usize) -> Option<Self> {
        let layout = SmallFloat::default();
        match size {
            2 => Some(Self::of::<Swap<u16>>(layout)),
            4 => Some(Self::of::<Swap<u32>>(layout)),
            8 => Some(Self::of::<Swap<u64>>(layout)),
            16 => Some(Self::of::<Swap<u128>>(layout)),
            _ => None,
        }
    }

    /// Clips to integers, with zero for NaN, and rounds to floats as IEEE 754 asks.
    pub fn cast(src: Primitive, dst: Primitive) -> Self {
        with_type!(src, S => with_type!(dst, D => Self::of::<Cast<S, D>>(SmallFloat::default())))
    }

    /// From small floats of 1, 2 or 4 bytes to `f64`.
    pub fn widen(layout: SmallFloat, size: usize) -> Self {
        match size {
            1 => Self::of::<Widen<u8>>(layout),
            2 => Self::of::<Widen<u16>>(layout),
            _ => Self::of::<Widen<u32>>(layout),
        }
    }

    /// From `f64` to small floats of 1, 2 or 4 bytes. What it flags, it may have got wrong.
    pub fn narrow(layout: SmallFloat, size: usize) -> Self {
        match (size, layout.away) {
            (1, false) => Self::of::<Narrow<u8, false>>(layout),
            (1, true) => Self::of::<Narrow<u8, true>>(layout),
            (2, false) => Self::of::<Narrow<u16, false>>(layout),
            (2, true) => Self::of::<Narrow<u16, true>>(layout),
            (_, false) => Self::of::<Narrow<u32, false>>(layout),
            (_, true) => Self::of::<Narrow<u32, true>>(layout),
        }
    }

    /// Between `f32` and IEEE 754's binary16, where the processor has instructions for that.
    pub fn half(layout: SmallFloat, _narrows: bool) -> Option<Self> {
        let SmallFloat { exponent_size: 5, mantissa_size: 10, away: false } = layout else { return None };
        #[cfg(target_arch = "x86_64")]
        if std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("f16c") {
            return Some(match _narrows {
                true => Self { function: super::half::narrow, layout, size: 2 },
                false => Self { function: super::half::widen, layout, size: 4 },
            });
        }
        None
    }

    #[inline]
    pub fn run(&self, src: &[u8], dst: &mut [u8]) -> Flags {
        // SAFETY: the function was chosen for target features that this machine has.
        unsafe { (self.function)(self.layout, src, dst) }
    }
}

trait Map {
    type Src: Pod;
    type Dst: Pod;
    fn apply(layout: SmallFloat, value: Self::Src) -> (Self::Dst, Flags);
}

#[inline(always)]
fn map<M: Map>(layout: SmallFloat, src: &[u8], dst: &mut [u8]) -> Flags {
    let mut flags = 0;
    for (src, dst) in src.chunks_exact(size_of::<M::Src>()).zip(dst.chunks_exact_mut(size_of::<M::Dst>())) {
        let (value, met) = M::apply(layout, pod_read_unaligned(src));
        dst.copy_from_slice(bytemuck::bytes_of(&value));
        flags |= met;
    }
    flags
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn map_with_avx2<M: Map>(layout: SmallFloat, src: &[u8], dst: &mut [u8]) -> Flags {
    map::<M>(layout, src, dst)
}

struct Swap<T>(PhantomData<T>);
struct Cast<S, D>(PhantomData<(S, D)>);
struct Widen<T>(PhantomData<T>);
struct Narrow<T, const AWAY: bool>(PhantomData<T>);

macro_rules! implement {
    ($map:ty, $src:ty => $dst:ty, |$layout:pat_param, $value:ident| $body:expr) => {
        impl Map for $map {
            type Src = $src;
            type Dst = $dst;
            #[inline(always)]
            fn apply($layout: SmallFloat, $value: $src) -> ($dst, Flags) {
                $body
            }
        }
    };
}

macro_rules! swaps {
    ($($type:ty)*) => { $(implement!(Swap<$type>, $type => $type, |_, value| (value.swap_bytes(), 0));)* };
}
swaps!(u16 u32 u64 u128);

macro_rules! integer_to_integer {
    ($src:ty, $dst:ty) => {
        implement!(Cast<$src, $dst>, $src => $dst, |_, value| {
            const LOW: $src = if <$dst>::MIN as i128 > <$src>::MIN as i128 { <$dst>::MIN as $src } else { <$src>::MIN };
            const HIGH: $src = if <$src>::MAX as i128 > <$dst>::MAX as i128 { <$dst>::MAX as $src } else { <$src>::MAX };
            let clipped = value.clamp(LOW, HIGH);
            (clipped as $dst, flag(clipped != value, RANGE))
        });
    };
}

macro_rules! integer_and_float {
    ($integer:ty, $float:ty) => {
        implement!(Cast<$integer, $float>, $integer => $float, |_, value| {
            // Large numbers are merely suspect, which is far cheaper to see.
            let is_large = <$integer>::BITS > <$float>::MANTISSA_DIGITS
                && value.abs_diff(0) as u64 > 1 << <$float>::MANTISSA_DIGITS;
            (value as $float, flag(is_large, INEXACT))
        });
        implement!(Cast<$float, $integer>, $float => $integer, |_, value| {
            const LOW: $float = <$integer>::MIN as $float;
            const PAST: $float = (<$integer>::MAX as i128 + 1) as $float;
            let (is_high, is_low) = (value >= PAST, value < LOW);
            let inside = if (LOW..PAST).contains(&value) { value } else { 0.0 };
            // SAFETY: `inside` is finite, and in the integer's range once its fraction is dropped.
            let whole: $integer = unsafe { inside.to_int_unchecked() };
            let flags = flag(is_high | is_low, RANGE) | flag(value.is_nan(), NAN) | flag(whole as $float != inside, INEXACT);
            (if is_high { <$integer>::MAX } else if is_low { <$integer>::MIN } else { whole }, flags)
        });
    };
}

macro_rules! integers {
    ($($src:ty)*) => { $(integers!($src => i8 i16 i32 i64 u8 u16 u32 u64);)* };
    ($src:ty => $($dst:ty)*) => {
        $(integer_to_integer!($src, $dst);)*
        integer_and_float!($src, f32);
        integer_and_float!($src, f64);
    };
}
integers!(i8 i16 i32 i64 u8 u16 u32 u64);

implement!(Cast<f32, f32>, f32 => f32, |_, value| (value, 0));
implement!(Cast<f64, f64>, f64 => f64, |_, value| (value, 0));
implement!(Cast<f32, f64>, f32 => f64, |_, value| (value.into(), 0));
implement!(Cast<f64, f32>, f64 => f32, |_, value| {
    (value as f32, flag((value.abs() > f32::MAX.into()) & (value.abs() < f64::INFINITY), RANGE))
});

const SIGN: u64 = 1 << 63;
const INFINITY: u64 = f64::INFINITY.to_bits();
const QUIET: u64 = 1 << 51;

impl SmallFloat {
    #[inline(always)]
    fn sign_position(self) -> u32 {
        self.exponent_size + self.mantissa_size
    }

    #[inline(always)]
    fn infinity(self) -> u64 {
        ((1 << self.exponent_size) - 1) << self.mantissa_size
    }

    /// The bits of the `f64` whose value is the smallest normal number.
    #[inline(always)]
    fn smallest_normal(self) -> u64 {
        (1025 - (1 << (self.exponent_size - 1))) << 52
    }

    #[inline(always)]
    fn widen(self, bits: u64) -> u64 {
        let magnitude = bits & ((1 << self.sign_position()) - 1);
        let (moved, least) = (magnitude << (52 - self.mantissa_size), self.smallest_normal());
        let subnormal = (f64::from_bits(moved + least) - f64::from_bits(least)).to_bits();
        let finite = if (moved as i64) < 1 << 52 { subnormal } else { moved + least - (1 << 52) };
        let payload = if self.away { !SIGN } else { QUIET };
        let special = moved | INFINITY | if magnitude == self.infinity() { 0 } else { payload };
        (if magnitude as i64 >= self.infinity() as i64 { special } else { finite }) | bits >> self.sign_position() << 63
    }

    #[inline(always)]
    fn narrow<const AWAY: bool>(self, bits: u64) -> (u64, Flags) {
        let (magnitude, dropped, least) = (bits & !SIGN, 52 - self.mantissa_size, self.smallest_normal());
        let (value, half) = (f64::from_bits(magnitude), 1 << (dropped - 1));
        let rebiased = magnitude.wrapping_sub(least - (1 << 52));
        let normal = rebiased.wrapping_add(if AWAY { half } else { half - 1 + (rebiased >> dropped & 1) }) >> dropped;
        // Adding a number whose last bit is worth the smallest subnormal makes the machine round.
        let scale = least + (u64::from(dropped) << 52);
        let subnormal = (value + f64::from_bits(scale)).to_bits().wrapping_sub(scale);
        let is_subnormal = value < f64::from_bits(least);
        let all = (1 << self.mantissa_size) - 1;
        let payload = if AWAY { all } else { (magnitude | QUIET) >> dropped & all };
        let is_finite = value < f64::INFINITY;
        let special = self.infinity() | if value.is_nan() { payload } else { 0 };
        let result = if is_subnormal {
            subnormal
        } else if is_finite {
            normal
        } else {
            special
        };
        let largest = f64::from_bits(((self.infinity() - 1) << dropped) + least - (1 << 52));
        let is_suspect = (is_finite & (value > largest)) | (AWAY & is_subnormal & (value != 0.0));
        (result | bits >> 63 << self.sign_position(), flag(is_suspect, RANGE))
    }
}

macro_rules! small_floats {
    ($($type:ty)*) => {$(
        implement!(Widen<$type>, $type => u64, |layout, value| (layout.widen(value.into()), 0));
        small_floats!($type, false);
        small_floats!($type, true);
    )*};
    ($type:ty, $away:literal) => {
        implement!(Narrow<$type, $away>, u64 => $type, |layout, value| {
            let (bits, flags) = layout.narrow::<$away>(value);
            (bits as $type, flags)
        });
    };
}
small_floats!(u8 u16 u32);
