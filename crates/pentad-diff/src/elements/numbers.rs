//! Comparing numbers of any two types by their exact values.

use bytemuck::pod_read_unaligned;
use pentad_array::{Context, Conversion, Magnitude, Number, Real, Rules, Strides};
use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Class, Float};

use super::kernels::{Kernel, Lane, Limits};
use super::{Column, Marking};
use crate::{Gap, Tolerance};

/// The plan for two numeric types.
pub(crate) struct Numbers {
    readers: [Reader; 2],
    limits: Limits,
    /// A native type that holds the values of both, or most of them, and the ways to it.
    common: Option<(Kernel, [Conversion; 2])>,
}

/// Decodes single numbers of one type.
pub(super) struct Reader {
    datatype: Datatype,
    read: fn(&Datatype, &[u8]) -> Number,
}

impl Reader {
    /// A reader, if `datatype` is a number, a bitfield or a time.
    pub fn new(datatype: &Datatype) -> Option<Self> {
        let class = match datatype.class {
            Class::Integer { .. } | Class::Float(_) => datatype.class.clone(),
            Class::Bitfield(bits) => Class::Integer { bits, signed: false },
            Class::Time(bits) => Class::Integer { bits, signed: true },
            _ => return None,
        };
        let datatype = Datatype { size: datatype.size, class };
        macro_rules! native {
            ($($constant:ident $type:ty => $kind:ident),*) => {$(
                if datatype == Datatype::$constant {
                    let read = |_: &_, bytes: &[u8]| {
                        Number::$kind(pod_read_unaligned::<$type>(&bytes[..size_of::<$type>()]).into())
                    };
                    return Some(Self { datatype, read });
                }
            )*};
        }
        native!(F64 f64 => Float, F32 f32 => Float, I64 i64 => Integer, I32 i32 => Integer, I16 i16 => Integer);
        native!(I8 i8 => Integer, U64 u64 => Integer, U32 u32 => Integer, U16 u16 => Integer, U8 u8 => Integer);
        Number::decode(&datatype, &vec![0; datatype.size])?;
        Some(Self { datatype, read: |datatype, bytes| Number::decode(datatype, bytes).expect("the type was tried") })
    }

    #[inline]
    pub fn read(&self, bytes: &[u8]) -> Number {
        (self.read)(&self.datatype, bytes)
    }

    fn float(&self) -> Option<&Float> {
        if let Class::Float(float) = &self.datatype.class { Some(float) } else { None }
    }

    fn is_signed(&self) -> bool {
        !matches!(self.datatype.class, Class::Integer { signed: false, .. })
    }

    fn precision(&self) -> usize {
        self.datatype.bits().map_or(0, |bits| bits.precision.into())
    }

    /// Whether an IEEE float with these fields holds every value. An integer need only do so if `is_strict`.
    fn fits(&self, exponent_size: u8, mantissa_size: u8, is_strict: bool) -> bool {
        self.float().map_or(!is_strict || self.precision() <= mantissa_size.into(), |float| {
            float.exponent_size <= exponent_size
                && float.mantissa_size <= mantissa_size
                && float.exponent_bias == Float::ieee(float.exponent_size, 1, ByteOrder::Little).exponent_bias
        })
    }
}

impl Numbers {
    pub fn new(types: [&Datatype; 2], tolerance: &Tolerance) -> Option<Self> {
        let readers = [Reader::new(types[0])?, Reader::new(types[1])?];
        let digits = readers.iter().filter_map(Reader::float).map(|float| float.mantissa_size).max();
        let epsilon = digits.filter(|_| tolerance.epsilon).map(|digits| 0.5_f64.powi(digits.into()).next_down());
        let absolute = tolerance.absolute.max(epsilon.unwrap_or(0.0));
        let nans_are_equal = !tolerance.distinguish_nans || absolute > 0.0 || tolerance.relative > 0.0;
        let limits = Limits { absolute, whole: absolute as u128, relative: tolerance.relative, nans_are_equal };
        let common = kernel(&readers, &limits).and_then(|kernel| {
            let [a, b] = readers.each_ref().map(|it| Conversion::new(&it.datatype, &kernel.datatype, Rules::Exact));
            Some((kernel, [a.ok()?, b.ok()?]))
        });
        Some(Self { readers, limits, common })
    }

    #[inline]
    pub fn read(&self, elements: [&[u8]; 2]) -> [Number; 2] {
        [self.readers[0].read(elements[0]), self.readers[1].read(elements[1])]
    }

    /// The gap between two numbers, unless they count as the same.
    #[inline]
    pub fn judge(&self, numbers: &[Number; 2]) -> Option<Gap> {
        match numbers {
            [Number::Float(a), Number::Float(b)] => a.judge(*b, &self.limits),
            [Number::Integer(a), Number::Integer(b)] => a.judge(*b, &self.limits),
            [a, b] if a == b => None,
            [a, b] => match exact_gap(a.to_real(), b.to_real()) {
                Some(gap) => {
                    (gap.absolute > self.limits.absolute && gap.relative > self.limits.relative).then_some(gap)
                }
                // One is not finite. A finite one must stay so, however large.
                None => {
                    let finite = |it: &Number| matches!(it.to_real().magnitude, Magnitude::Finite { .. });
                    let [a, b] =
                        [a, b].map(|it| if finite(it) { it.to_f64().clamp(f64::MIN, f64::MAX) } else { it.to_f64() });
                    a.judge(b, &self.limits)
                }
            },
        }
    }

    /// Counts and marks with the vector kernel, unless it cannot take these values. `room` is scratch space.
    pub fn scan(
        &self,
        columns: [Column; 2],
        marking: Marking,
        marks: &mut [bool],
        room: &mut [Vec<u8>; 2],
    ) -> Option<u64> {
        let (kernel, conversions) = self.common.as_ref()?;
        let (count, size) = (marks.len(), kernel.datatype.size);
        let mut dense = columns.map(|column| column.bytes);
        for (side, room) in room.iter_mut().enumerate() {
            let Column { bytes, stride } = columns[side];
            if stride != size || !conversions[side].is_identity() {
                room.resize(room.len().max(count * size), 0);
                let strides = Strides { src: stride, dst: size };
                conversions[side].run_strided(bytes, room, strides, count, &mut Context::default()).ok()?;
                dense[side] = room;
            }
            dense[side] = &dense[side][..count * size];
        }
        let differing = kernel.count(dense, &self.limits);
        if differing > 0 && marking != Marking::Nothing {
            (kernel.mark)(dense, &self.limits, marking, marks);
        }
        Some(differing.into())
    }
}

/// The narrowest kernel for both types. An integer that it cannot hold fails to convert, rather than be rounded.
fn kernel(readers: &[Reader; 2], limits: &Limits) -> Option<Kernel> {
    if readers.iter().all(|reader| reader.float().is_none()) {
        let signed = readers.iter().any(Reader::is_signed);
        let bits =
            readers.iter().map(|reader| reader.precision() + usize::from(signed && !reader.is_signed())).max()?;
        Some(Kernel::integer(bits.div_ceil(8).next_power_of_two().min(8), signed, limits))
    } else if readers.iter().all(|reader| reader.fits(8, 23, true)) {
        Some(Kernel::float(4, limits))
    } else {
        readers.iter().all(|reader| reader.fits(11, 52, false)).then(|| Kernel::float(8, limits))
    }
}

/// The gap between two unequal numbers of any precision, if both are finite. It is never zero.
fn exact_gap(a: Real, b: Real) -> Option<Gap> {
    let parts = |real: Real| match real.magnitude {
        Magnitude::Finite { mantissa, exponent } => Some((mantissa, exponent)),
        _ => None,
    };
    let parts = [parts(a)?, parts(b)?];
    // Counted in this unit, the larger has 127 bits, so their sum cannot overflow.
    let tops =
        parts.iter().filter(|part| part.0 != 0).map(|&(mantissa, exponent)| exponent + i64::from(mantissa.ilog2()));
    let unit = tops.max()? - 126;
    let [x, y] = parts.map(|(mantissa, exponent)| {
        let shift = u32::try_from(exponent.abs_diff(unit)).unwrap_or(u32::MAX);
        if exponent < unit { mantissa.unbounded_shr(shift) } else { mantissa.unbounded_shl(shift) }
    });
    let apart = if a.negative == b.negative { x.abs_diff(y) } else { x + y }.max(1);
    let absolute = Real { negative: false, magnitude: Magnitude::Finite { mantissa: apart, exponent: unit } }.to_f64();
    Some(Gap { absolute: absolute.max(0.0_f64.next_up()), relative: apart as f64 / x as f64 })
}
