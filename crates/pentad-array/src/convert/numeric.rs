//! Many numbers at a time: a chain of vector kernels over blocks that stay in the first cache, so that memory is
//! passed over once. A block in which a kernel meets something unusual is done again by [`Scalar`].

use pentad_format::Datatype;
use pentad_format::datatype::{Bits, ByteOrder, Class, Float};
use smallvec::SmallVec;

use super::scalar::{Layout, Scalar};
use super::{Batch, Context, Rules, Strides};
use crate::Result;
use crate::kernels::numeric::{Flags, INEXACT, Kernel, NAN, Primitive, RANGE, SmallFloat};
use crate::number::Rounding;

pub(super) struct Numeric {
    scalar: Scalar,
    /// Empty if the kernels cannot do the pair.
    kernels: SmallVec<[Kernel; 5]>,
    /// The flags after which the kernels' answer is not to be trusted.
    doubtful: Flags,
    /// Whether the types differ in byte order alone.
    is_swap: bool,
}

/// How the kernels see a type.
#[derive(Clone, Copy)]
enum Lanes {
    Primitive(Primitive),
    Small(SmallFloat),
}

fn lanes(layout: Layout, size: usize, away: bool) -> Option<Lanes> {
    use Primitive::*;
    match layout {
        Layout::Integer(bits, signed) if usize::from(bits.precision) == 8 * size && size.is_power_of_two() => {
            let kinds = if signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] };
            kinds.get(size.ilog2() as usize).copied().map(Lanes::Primitive)
        }
        Layout::Float(
            float @ Float { exponent_size: exponent @ 2..=11, mantissa_size: mantissa @ ..=52, bits, .. },
        ) if bits.order != ByteOrder::Vax && float == Float::ieee(exponent, mantissa, bits.order) => {
            match (size, exponent, mantissa) {
                (8, 11, 52) => Some(Lanes::Primitive(F64)),
                (4, 8, 23) if !away => Some(Lanes::Primitive(F32)),
                (1 | 2 | 4, ..=8, ..=23) => Some(Lanes::Small(SmallFloat {
                    exponent_size: exponent.into(),
                    mantissa_size: mantissa.into(),
                    away,
                })),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The type in the other byte order, if reversing its bytes is all that that takes.
fn reversed(datatype: &Datatype) -> Option<Datatype> {
    let mut reversed = datatype.clone();
    let (Class::Integer { bits, .. } | Class::Bitfield(bits) | Class::Time(bits) | Class::Float(Float { bits, .. })) =
        &mut reversed.class
    else {
        return None;
    };
    bits.order = match bits.order {
        ByteOrder::Little => ByteOrder::Big,
        ByteOrder::Big => ByteOrder::Little,
        ByteOrder::Vax => return None,
    };
    Some(reversed)
}

impl Numeric {
    /// `None` unless both types are numbers whose layouts can be converted.
    pub fn new(src: &Datatype, dst: &Datatype, rules: Rules) -> Option<Self> {
        let scalar = Scalar::new(src, dst, rules)?;
        let is_swap = reversed(src).as_ref() == Some(dst) && src.bits().is_some_and(|bits| bits.offset == 0);
        let mut numeric = Self { scalar, kernels: SmallVec::new(), doubtful: 0, is_swap };
        if is_swap {
            numeric.kernels.extend(Kernel::swap(src.size));
        } else if !numeric.scalar.layouts.iter().all(Layout::is_supported) {
            return None;
        } else {
            numeric.chain();
        }
        Some(numeric)
    }

    fn chain(&mut self) -> Option<()> {
        let Scalar { types: [src, dst], layouts, rules, is_cast } = &self.scalar;
        let away = self.scalar.rounding() == Rounding::Away;
        let (from, to) = (lanes(layouts[0], src.size, away)?, lanes(layouts[1], dst.size, away)?);
        if *rules == Rules::Exact && matches!((layouts[0], to), (Layout::Integer(..), Lanes::Small(_))) {
            // Narrowing does not tell when it rounds.
            return None;
        }
        let is_foreign = |bits: Bits| bits.order != ByteOrder::NATIVE;
        let swap =
            |datatype: &Datatype| Kernel::swap(datatype.size).filter(|_| datatype.bits().is_some_and(is_foreign));
        let primitive = |lanes| if let Lanes::Primitive(primitive) = lanes { primitive } else { Primitive::F64 };
        self.kernels.extend(swap(src));
        let direct = match (from, to) {
            (Lanes::Small(layout), Lanes::Primitive(Primitive::F32)) => Kernel::half(layout, false),
            (Lanes::Primitive(Primitive::F32), Lanes::Small(layout)) => Kernel::half(layout, true),
            _ => None,
        };
        if let Some(kernel) = direct {
            self.kernels.push(kernel);
        } else {
            if let Lanes::Small(layout) = from {
                self.kernels.push(Kernel::widen(layout, src.size));
            }
            if primitive(from) != primitive(to) {
                self.kernels.push(Kernel::cast(primitive(from), primitive(to)));
            }
            if let Lanes::Small(layout) = to {
                self.kernels.push(Kernel::narrow(layout, dst.size));
            }
        }
        self.kernels.extend(swap(dst));
        self.doubtful = match (to, layouts[1]) {
            _ if *rules == Rules::Exact || self.scalar.wraps() => RANGE | INEXACT | NAN,
            (Lanes::Small(_), _) => RANGE | INEXACT,
            (_, Layout::Float(_)) if *is_cast => RANGE,
            (_, Layout::Integer(..)) if *is_cast && dst.size >= 4 => NAN,
            _ => 0,
        };
        Some(())
    }

    pub fn can_fail(&self) -> bool {
        let holds_all = match self.scalar.layouts {
            [Layout::Integer(from, from_signed), Layout::Integer(to, signed)] => {
                signed >= from_signed && to.precision - u16::from(signed) >= from.precision - u16::from(from_signed)
            }
            [Layout::Integer(from, _), Layout::Float(to)] => {
                from.precision <= to.mantissa_size.into() && to.exponent_bias >= 127
            }
            [Layout::Float(from), Layout::Float(to)] => {
                from.exponent_size <= to.exponent_size
                    && from.mantissa_size < to.mantissa_size
                    && (1_i64 << from.exponent_size.min(32)) - i64::from(from.exponent_bias)
                        <= (1_i64 << to.exponent_size.min(32)) - i64::from(to.exponent_bias)
            }
            _ => false,
        };
        self.scalar.rules == Rules::Exact && !self.is_swap && !holds_all
    }

    // Its buffers must stay out of the frames of the steps that nest.
    #[inline(never)]
    pub fn run(&self, mut batch: Batch, context: &mut Context) -> Result<()> {
        let is_watched = context.exceptions.is_some() && self.scalar.rules == Rules::Libhdf5 && !self.is_swap;
        match self.kernels.as_slice() {
            [] => self.one_by_one(batch, context),
            _ if is_watched => self.one_by_one(batch, context),
            [only] if batch.is_dense() => batch.for_each_block(1024, |block| {
                let flags = only.run(block.src, block.dst);
                if flags & self.doubtful == 0 { Ok(()) } else { self.one_by_one(block, context) }
            }),
            _ if batch.count <= 16 => self.in_blocks(batch, &mut [Aligned([0; 256]); 2], context),
            _ => self.in_blocks(batch, &mut [Aligned([0; 4096]); 2], context),
        }
    }

    fn one_by_one(&self, mut batch: Batch, context: &mut Context) -> Result<()> {
        batch.for_each(|src, dst| {
            if !self.is_swap {
                return self.scalar.convert(src, dst, context);
            }
            dst.copy_from_slice(src);
            dst.reverse();
            Ok(())
        })
    }

    fn in_blocks<const N: usize>(
        &self,
        mut batch: Batch,
        [front, back]: &mut [Aligned<N>; 2],
        context: &mut Context,
    ) -> Result<()> {
        let sizes = batch.sizes;
        batch.for_each_block(N / sizes.src.max(8), |block| {
            let (mut front, mut back) = (&mut front.0[..], &mut back.0[..]);
            let Batch { src, strides, count, .. } = block;
            // The bytes in `front`, or `None` while the elements are still in `src`.
            let mut held = None;
            if strides.src != sizes.src {
                let strides = Strides { src: strides.src, dst: sizes.src };
                Batch { src, dst: front, sizes: Strides::both(sizes.src), strides, count }.copy();
                held = Some(count * sizes.src);
            }
            let mut flags = 0;
            for (n, kernel) in self.kernels.iter().enumerate() {
                let is_final = n + 1 == self.kernels.len() && strides.dst == sizes.dst;
                flags |= kernel.run(held.map_or(src, |held| &front[..held]), if is_final { block.dst } else { back });
                (front, back, held) = (back, front, Some(count * kernel.size));
            }
            if flags & self.doubtful != 0 {
                return self.one_by_one(block, context);
            }
            if strides.dst != sizes.dst {
                let strides = Strides { src: sizes.dst, dst: strides.dst };
                Batch { src: front, dst: block.dst, sizes: Strides::both(sizes.dst), strides, count }.copy();
            }
            Ok(())
        })
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<const N: usize>([u8; N]);
