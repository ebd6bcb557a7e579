//! Numbers as text, exactly as C's `printf` writes them.

mod decimal;

pub use self::decimal::write_integer;
use self::decimal::{Cut, Decimal, Long, Short};
use crate::{Magnitude, Real};

/// The most digits or columns that a format may ask for.
const MAX_FIELD: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Notation {
    Fixed,
    Scientific,
    General,
    Hexadecimal,
}

/// What fills a field that is wider than its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fill {
    SpacesBefore,
    SpacesAfter,
    Zeros,
}

/// One conversion of `printf`: `%f`, `%e`, `%g` or `%a`, with its flags, width and precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    notation: Notation,
    precision: Option<usize>,
    width: usize,
    fill: Fill,
    /// What stands before a number that is not negative.
    plus: Option<u8>,
    /// Whether the point, and the zeros that `%g` would drop, are kept.
    is_alternate: bool,
    is_upper: bool,
}

impl FloatFormat {
    /// `%g` with this many significant digits. C's default is 6.
    pub const fn general(digits: usize) -> Self {
        Self::new(Notation::General, Some(digits))
    }

    /// `%f` with this many decimals.
    pub const fn fixed(decimals: usize) -> Self {
        Self::new(Notation::Fixed, Some(decimals))
    }

    const fn new(notation: Notation, precision: Option<usize>) -> Self {
        Self {
            notation,
            precision,
            width: 0,
            fill: Fill::SpacesBefore,
            plus: None,
            is_alternate: false,
            is_upper: false,
        }
    }

    /// The same, with a sign before every number.
    pub const fn signed(self) -> Self {
        Self { plus: Some(b'+'), ..self }
    }

    /// Reads the conversion that `text` starts with, `%` included, and returns it with the rest.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        fn number(text: &str) -> Option<(usize, &str)> {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &text[..text.len() - rest.len()];
            let value = if digits.is_empty() { 0 } else { digits.parse().ok()? };
            (value <= MAX_FIELD).then_some((value, rest))
        }
        let text = text.strip_prefix('%')?;
        let rest = text.trim_start_matches(['-', '+', ' ', '#', '0', '\'']);
        let has = |flag| text[..text.len() - rest.len()].contains(flag);
        let (width, rest) = number(rest)?;
        let (precision, rest) = match rest.strip_prefix('.') {
            Some(rest) => number(rest).map(|(precision, rest)| (Some(precision), rest))?,
            None => (None, rest),
        };
        let (letter, rest) = rest.strip_prefix(['l', 'L']).unwrap_or(rest).split_at_checked(1)?;
        let notation = match letter {
            "f" | "F" => Notation::Fixed,
            "e" | "E" => Notation::Scientific,
            "g" | "G" => Notation::General,
            "a" | "A" => Notation::Hexadecimal,
            _ => return None,
        };
        let fill = match (has('-'), has('0')) {
            (true, _) => Fill::SpacesAfter,
            (_, true) => Fill::Zeros,
            _ => Fill::SpacesBefore,
        };
        let plus = if has('+') { Some(b'+') } else { has(' ').then_some(b' ') };
        let is_upper = letter.as_bytes()[0].is_ascii_uppercase();
        Some((Self { notation, precision, width, fill, plus, is_alternate: has('#'), is_upper }, rest))
    }

    /// Appends `value`.
    #[inline]
    pub fn write(&self, value: f64, out: &mut Vec<u8>) {
        let (bits, biased) = (value.to_bits() & ((1 << 52) - 1), (value.to_bits() >> 52) & 0x7ff);
        let magnitude = match biased {
            0x7ff if bits == 0 => Magnitude::Infinite,
            0x7ff => Magnitude::NaN(0),
            0 => Magnitude::Finite { mantissa: bits.into(), exponent: -1074 },
            _ => Magnitude::Finite { mantissa: (bits | 1 << 52).into(), exponent: biased as i64 - 1075 },
        };
        self.write_real(Real { negative: value.is_sign_negative(), magnitude }, out);
    }

    /// Appends a number of any width. One beyond the range of every C type is written as `%a` would.
    #[inline(always)]
    pub fn write_real(&self, value: Real, out: &mut Vec<u8>) {
        let start = out.len();
        // The sign is always written and then dropped, since a branch on it would be a coin toss.
        out.push(if value.negative { b'-' } else { self.plus.unwrap_or(0) });
        let mut body = start + usize::from(value.negative | self.plus.is_some());
        out.truncate(body);
        match value.magnitude {
            Magnitude::Finite { mantissa, exponent } => {
                if self.notation == Notation::Hexadecimal || exponent.abs() > decimal::MAX_EXPONENT {
                    self.write_hexadecimal(mantissa, exponent, out);
                    body += 2;
                } else {
                    self.write_decimal(mantissa, exponent as i32, out);
                }
            }
            Magnitude::Infinite => out.extend_from_slice(b"inf"),
            Magnitude::NaN(_) => out.extend_from_slice(b"nan"),
        }
        if self.is_upper {
            out[start..].make_ascii_uppercase();
        }
        if out.len() - start < self.width {
            let (at, filler) = match self.fill {
                Fill::SpacesAfter => (out.len(), b' '),
                Fill::Zeros if matches!(value.magnitude, Magnitude::Finite { .. }) => (body, b'0'),
                _ => (start, b' '),
            };
            out.splice(at..at, std::iter::repeat_n(filler, self.width - (out.len() - start)));
        }
    }

    #[inline(always)]
    fn write_decimal(&self, mantissa: u128, exponent: i32, out: &mut Vec<u8>) {
        let precision = self.precision.unwrap_or(6) as i32;
        let cut = match self.notation {
            Notation::Fixed => Cut::Decimals(precision),
            Notation::Scientific => Cut::Digits(precision + 1),
            _ => Cut::Digits(precision.max(1)),
        };
        match Short::round(mantissa, exponent, cut) {
            Some(number) => self.lay_out(number, cut, out),
            None => self.write_long(mantissa, exponent, cut, out),
        }
    }

    #[cold]
    fn write_long(&self, mantissa: u128, exponent: i32, cut: Cut, out: &mut Vec<u8>) {
        self.lay_out(Long::round(mantissa, exponent, cut), cut, out);
    }

    #[inline(always)]
    fn lay_out(&self, number: impl Decimal, cut: Cut, out: &mut Vec<u8>) {
        let power = number.exponent();
        let shown = match (self.notation, cut) {
            (Notation::General, _) if !self.is_alternate => number.significant(),
            (_, Cut::Digits(digits)) => digits,
            (_, Cut::Decimals(decimals)) => power + 1 + decimals,
        };
        let is_fixed = match cut {
            Cut::Digits(digits) => self.notation == Notation::General && (-4..digits).contains(&power),
            Cut::Decimals(_) => true,
        };
        let whole = if is_fixed { power + 1 } else { 1 };
        number.write(whole, shown, out);
        if self.is_alternate && shown <= whole {
            out.push(b'.');
        }
        if !is_fixed {
            out.extend_from_slice(&[b'e', if power < 0 { b'-' } else { b'+' }, b'0']);
            out.truncate(out.len() - usize::from(power.abs() >= 10));
            write_integer(power.unsigned_abs().into(), out);
        }
    }

    #[cold]
    fn write_hexadecimal(&self, mantissa: u128, exponent: i64, out: &mut Vec<u8>) {
        // The leading bit goes to bit 124, which leaves it a digit of its own. A subnormal double has none.
        let top = if exponent == -1074 && mantissa >> 52 == 0 { 52 } else { mantissa.max(1).ilog2() };
        let mut bits = (mantissa << (127 - top)) >> 3;
        if let Some(dropped) = self.precision.filter(|&digits| digits < 31).map(|digits| 124 - 4 * digits) {
            bits = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
        }
        let digits = format!("{bits:032x}");
        let (whole, fraction) = (&digits[..1], digits[1..].trim_end_matches('0'));
        let width = self.precision.unwrap_or(fraction.len());
        let point = if width > 0 || self.is_alternate { "." } else { "" };
        let power = if mantissa == 0 { 0 } else { exponent + i64::from(top) };
        out.extend_from_slice(format!("0x{whole}{point}{fraction:0<width$}p{power:+}").as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::FloatFormat;
    use crate::{Magnitude, Real};

    fn text(format: &str, value: f64) -> String {
        let mut out = Vec::new();
        FloatFormat::parse(format).unwrap().0.write(value, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn writes_what_c_writes() {
        let cases = [
            ("%g", 0.0, "0"),
            ("%g", -0.0, "-0"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 100000.5, "100000"),
            ("%g", 100001.5, "100002"),
            ("%g", 0.0001, "0.0001"),
            ("%g", 0.00001234, "1.234e-05"),
            ("%g", 5e-324, "4.94066e-324"),
            ("%G", f64::NEG_INFINITY, "-INF"),
            ("%#g", 1.0, "1.00000"),
            ("%#.0f", 2.5, "2."),
            ("%.0g", 15.0, "2e+01"),
            ("%.2f", 0.004, "0.00"),
            ("%.2f", 0.006, "0.01"),
            ("%+08.2f", 1.5, "+0001.50"),
            ("%-7.1e", 0.0, "0.0e+00"),
            ("%-6g", 2.5, "2.5   "),
            ("%06g", f64::NAN, "   nan"),
            ("%.20g", 0.1, "0.10000000000000000555"),
            ("%a", 0.1, "0x1.999999999999ap-4"),
            ("%.1a", 1.99, "0x2.0p+0"),
            ("%a", 5e-324, "0x0.0000000000001p-1022"),
        ];
        for (format, value, expected) in cases {
            assert_eq!(text(format, value), expected, "{format} of {value}");
        }
        assert!(["%d", "%s", "%n", "%*g", "%.99999f", "g"].iter().all(|format| FloatFormat::parse(format).is_none()));
    }

    #[test]
    fn writes_integers() {
        for number in (0..20).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power), u64::MAX / 7_u64.pow(power)])
        {
            let mut out = Vec::new();
            super::write_integer(number, &mut out);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }

    #[test]
    fn writes_long_doubles() {
        let mut out = Vec::new();
        let greatest = Magnitude::Finite { mantissa: u64::MAX.into(), exponent: 16320 };
        FloatFormat::general(21).write_real(Real { negative: false, magnitude: greatest }, &mut out);
        assert_eq!(out, b"1.18973149535723176502e+4932");
    }

    #[test]
    fn rounds_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(7);
        for turn in 0..30_000 {
            let value = match turn % 3 {
                0 => f64::from_bits(random.u64(..0x7ff << 52)),
                1 => f64::from(random.u32(..) >> random.u32(..32)) / f64::from(1 << random.u32(..12)),
                _ => f64::from(random.u32(..2000)) * 10_f64.powi(random.i32(-9..20)),
            };
            let precision = random.usize(..22);
            let expected = format!("{value:.precision$e}");
            let (digits, power) = expected.split_once('e').unwrap();
            let power: i32 = power.parse().unwrap();
            assert_eq!(text(&format!("%.{precision}e"), value), format!("{digits}e{power:+03}"));
            assert_eq!(text(&format!("%.{precision}f"), value), format!("{value:.precision$}"));
        }
    }
}
