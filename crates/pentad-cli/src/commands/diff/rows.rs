//! The table of differences, in h5diff's columns.

use std::io::Write;

use pentad_array::FloatFormat;
use pentad_diff::{Difference, Number, Value};

/// The width of a column, with the space after it.
const COLUMN: usize = 16;

/// The digits that h5diff prints.
pub const DIGITS: usize = 6;

/// Those that it prints beside a relative difference.
const RELATIVE_DIGITS: usize = 10;

/// Appends one line. The field's name comes last, so that the columns stay where scripts expect them.
pub fn row(difference: &Difference, has_relative: bool, out: &mut Vec<u8>) {
    position(&difference.position, out);
    out.extend_from_slice(if difference.position.is_empty() { &[b' '; 16] } else { &[b' '; 10] });
    let Difference { values, gap, field, .. } = difference;
    let digits = if has_relative { RELATIVE_DIGITS } else { DIGITS };
    pair(values, digits, out);
    column(out, COLUMN - 1, |out| absolute(difference, digits, out));
    if has_relative {
        out.push(b' ');
        column(out, COLUMN - 2, |out| match (gap, values) {
            (None, _) => {}
            (_, [Value::Number(a), _]) if a.to_f64() == 0.0 => out.extend_from_slice(b"not comparable"),
            (Some(gap), [Value::Number(Number::Integer(_)), Value::Number(Number::Integer(_))]) => {
                FloatFormat::fixed(6).write(gap.relative, out);
            }
            (Some(gap), _) => FloatFormat::general(digits).write(gap.relative, out),
        });
    }
    if !field.is_empty() {
        out.push(b' ');
        out.extend_from_slice(&crate::console::printable(field));
    }
    out.push(b'\n');
}

pub fn position(position: &[u64], out: &mut Vec<u8>) {
    if !position.is_empty() {
        out.extend_from_slice(b"[ ");
        for &index in position {
            out.extend_from_slice(itoa::Buffer::new().format(index).as_bytes());
            out.push(b' ');
        }
        out.push(b']');
    }
}

#[inline]
fn column(out: &mut Vec<u8>, width: usize, write: impl FnOnce(&mut Vec<u8>)) {
    let end = out.len() + width;
    write(out);
    out.resize(end.max(out.len()), b' ');
}

/// Appends two columns, with as many digits as tell the values apart.
fn pair(values: &[Value; 2], digits: usize, out: &mut Vec<u8>) {
    let start = out.len();
    for digits in least_digits(values).max(digits)..=MOST_DIGITS {
        out.truncate(start);
        let [first, second] = values.each_ref().map(|it| {
            let start = out.len();
            column(out, COLUMN - 1, |out| value(it, digits, out));
            out.push(b' ');
            start..out.len()
        });
        if out[first] != out[second] {
            break;
        }
    }
}

/// Enough for any float that is decoded.
const MOST_DIGITS: usize = 40;

/// The digits that show a difference in these values, unless rounding hides it.
pub fn least_digits(values: &[Value; 2]) -> usize {
    let digits = |a: &Number, b: &Number| {
        let (x, y) = (a.to_f64(), b.to_f64());
        match x.abs().max(y.abs()) / (x - y).abs() {
            _ if a == b => DIGITS,
            ratio if ratio >= 1e6 && x.is_finite() && y.is_finite() => (ratio.log10().min(16.0) as usize) + 1,
            _ => DIGITS,
        }
    };
    match values {
        [Value::Number(a), Value::Number(b)] => digits(a, b),
        [Value::Complex(a), Value::Complex(b)] => digits(&a[0], &b[0]).max(digits(&a[1], &b[1])),
        _ => DIGITS,
    }
}

pub fn value(value: &Value, digits: usize, out: &mut Vec<u8>) {
    let written = match value {
        Value::Number(it) => return number(it, digits, out),
        Value::Complex(parts) => return complex(parts, digits, out),
        Value::Text(text) => write!(out, "{text:?}"),
        Value::Label(text) | Value::Reference(text) => out.write_all(&crate::console::printable(text)),
        Value::Bytes(bytes) => write!(out, "0x").and_then(|()| bytes.iter().try_for_each(|it| write!(out, "{it:02x}"))),
        Value::Length(len) => write!(out, "length {len}"),
    };
    written.expect("writing to memory");
}

#[inline]
fn number(number: &Number, digits: usize, out: &mut Vec<u8>) {
    match number {
        Number::Integer(value) => out.extend_from_slice(itoa::Buffer::new().format(*value).as_bytes()),
        Number::Float(value) => FloatFormat::general(digits).write(*value, out),
        Number::Extended(value) => FloatFormat::general(digits).write_real(*value, out),
        Number::Big(value) => out.extend_from_slice(value.to_string().as_bytes()),
    }
}

fn complex([real, imaginary]: &[Number; 2], digits: usize, out: &mut Vec<u8>) {
    number(real, digits, out);
    out.extend(Some(b'+').filter(|_| !imaginary.to_real().negative));
    number(imaginary, digits, out);
    out.push(b'i');
}

/// Appends the absolute difference, if there is such a thing.
pub fn absolute(difference: &Difference, digits: usize, out: &mut Vec<u8>) {
    match (&difference.values, difference.gap) {
        ([Value::Number(Number::Integer(a)), Value::Number(Number::Integer(b))], _) => {
            out.extend_from_slice(itoa::Buffer::new().format(a.abs_diff(*b)).as_bytes());
        }
        ([Value::Complex(a), Value::Complex(b)], _) => {
            complex(&[0, 1].map(|part| Number::Float((a[part].to_f64() - b[part].to_f64()).abs())), digits, out);
        }
        (_, Some(gap)) => FloatFormat::general(digits).write(gap.absolute, out),
        (_, None) => {}
    }
}
