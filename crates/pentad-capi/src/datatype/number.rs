//! The size of a type, and where its bits lie.

use pentad_format::Datatype;
use pentad_format::datatype::{Bits, ByteOrder, Class, Float, Normalization, Placement};

use super::{change, change_innermost, edit_innermost, get, innermost, undefined};
use crate::prelude::*;

const NORMALIZATIONS: [Normalization; 3] = [Normalization::Implied, Normalization::MsbSet, Normalization::None];

fn bits_mut(datatype: &mut Datatype) -> Result<&mut Bits> {
    match &mut datatype.class {
        Class::Integer { bits, .. } | Class::Time(bits) | Class::Bitfield(bits) => Ok(bits),
        Class::Float(float) => Ok(&mut float.bits),
        _ => Err(undefined()),
    }
}

/// The bits of a number, or `None` and the precision of text.
fn bits(datatype: hid_t) -> Result<(Option<Bits>, usize)> {
    let datatype = get(datatype)?;
    let datatype = innermost(datatype.datatype());
    match (datatype.bits(), &datatype.class) {
        (Some(bits), _) => Ok((Some(bits), bits.precision.into())),
        (_, Class::String(_)) => Ok((None, 8 * datatype.size)),
        (_, Class::VarString(_)) => Ok((None, 8)),
        _ => Err(undefined()),
    }
}

fn float(datatype: hid_t) -> Result<Float> {
    if let Class::Float(float) = innermost(get(datatype)?.datatype()).class { Ok(float) } else { Err(undefined()) }
}

fn change_float(datatype: hid_t, edit: impl FnOnce(&mut Float) -> Result<()>) -> Result<()> {
    change_innermost(
        datatype,
        |it| if let Class::Float(float) = &mut it.class { edit(float) } else { Err(undefined()) },
    )
}

fn narrow<T: TryFrom<usize>>(value: usize) -> Result<T> {
    value.try_into().map_err(|_| Error::bad_range(format!("{value} is more than a file can hold in that field")))
}

fn is_one(pad: H5T_pad_t) -> Result<bool> {
    match pad {
        H5T_PAD_ZERO | H5T_PAD_ONE => Ok(pad == H5T_PAD_ONE),
        H5T_PAD_BACKGROUND => Err(Error::unsupported("padding with the background, which no file can record")),
        _ => Err(Error::bad_value("invalid pad type")),
    }
}

fn fields_end(float: &Float) -> usize {
    let end = |position: u8, size: u8| usize::from(position) + usize::from(size);
    let ends = [end(float.exponent_position, float.exponent_size), end(float.mantissa_position, float.mantissa_size)];
    ends.into_iter().fold(end(float.sign_position, 1), usize::max)
}

/// Gives a number `size` bytes and `precision` bits, which move down as far as they must.
fn fit(number: &mut Datatype, size: usize, precision: usize) -> Result<()> {
    let offset = usize::from(bits_mut(number)?.offset).min(8 * size - precision);
    let cuts_fields = matches!(&number.class, Class::Float(float) if fields_end(float) > offset + precision);
    ensure!(!cuts_fields, "adjust sign, mantissa, and exponent fields first");
    let bits = bits_mut(number)?;
    (bits.offset, bits.precision) = (narrow(offset)?, narrow(precision)?);
    number.size = size;
    Ok(())
}

/// Gives a type another size, or its items if it has any.
pub fn resize(datatype: &mut Datatype, size: usize) -> Result<()> {
    if datatype.base().is_some() && !matches!(datatype.class, Class::Complex(_)) {
        return edit_innermost(datatype, |inner| resize(inner, size));
    }
    ensure!(size > 0, "size must be positive");
    match datatype.class {
        Class::String(text) | Class::VarString(text) if size == H5T_VARIABLE => {
            *datatype = Datatype { size: Placement::C.string, class: Class::VarString(text) };
            return Ok(());
        }
        _ if size == H5T_VARIABLE => return Err(Error::bad_value("only strings may be variable length")),
        _ if size > isize::MAX as usize / 8 => return Err(Error::bad_range("the size is larger than any memory")),
        Class::String(text) | Class::VarString(text) => datatype.class = Class::String(text),
        Class::Opaque(_) => {}
        Class::Compound(ref members) => {
            let fits = members.iter().all(|member| member.offset + member.datatype.size <= size);
            ensure!(fits, "size shrinking will cut off last member");
        }
        _ => {
            let precision = usize::from(bits_mut(datatype)?.precision).min(8 * size);
            fit(datatype, size, precision)?;
        }
    }
    datatype.size = size;
    Ok(())
}

/// Sets the bytes in an element. `H5T_VARIABLE` makes a string of any length.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to set size for datatype")]
pub fn H5Tset_size(datatype: hid_t, size: usize) -> Result<()> {
    change(datatype, |datatype| match datatype.class {
        Class::Array(_) | Class::Sequence(_) => Err(undefined()),
        _ => resize(datatype, size),
    })
}

fn order(datatype: &Datatype) -> H5T_order_t {
    let datatype = innermost(datatype);
    let own = match datatype.class {
        Class::VarString(_) => Some(ByteOrder::NATIVE),
        _ => datatype.bits().map(|bits| bits.order),
    };
    match own {
        Some(ByteOrder::Little) => H5T_ORDER_LE,
        Some(ByteOrder::Big) => H5T_ORDER_BE,
        Some(ByteOrder::Vax) => H5T_ORDER_VAX,
        None => {
            let orders = datatype.parts().map(order).filter(|&order| order != H5T_ORDER_NONE);
            orders.reduce(|a, b| if a == b { a } else { H5T_ORDER_MIXED }).unwrap_or(H5T_ORDER_NONE)
        }
    }
}

/// Gives the order of a type's bytes.
#[api]
pub fn H5Tget_order(datatype: hid_t) -> Result<H5T_order_t> {
    Ok(order(get(datatype)?.datatype()))
}

fn reorder(datatype: &mut Datatype, order: H5T_order_t) -> Result<()> {
    match &datatype.class {
        Class::String(_) | Class::VarString(_) | Class::Opaque(_) | Class::Reference(_) => {}
        Class::Compound(members) => {
            ensure!(!members.is_empty(), "no member is in the compound datatype");
            let mut members = members.to_vec();
            members.iter_mut().try_for_each(|it| edit_innermost(&mut it.datatype, |inner| reorder(inner, order)))?;
            datatype.class = Class::Compound(members.into());
        }
        _ => {
            bits_mut(datatype)?.order = match order {
                H5T_ORDER_LE => ByteOrder::Little,
                H5T_ORDER_BE => ByteOrder::Big,
                H5T_ORDER_VAX => ByteOrder::Vax,
                _ => return Err(Error::bad_value("illegal byte order for type")),
            }
        }
    }
    Ok(())
}

/// Sets the order of a type's bytes, or of all its members'.
#[api(H5E_DATATYPE, H5E_UNSUPPORTED, "can't set order")]
pub fn H5Tset_order(datatype: hid_t, order: H5T_order_t) -> Result<()> {
    ensure!((H5T_ORDER_LE..=H5T_ORDER_NONE).contains(&order) && order != H5T_ORDER_MIXED, "illegal byte order");
    change_innermost(datatype, |inner| reorder(inner, order))
}

/// Gives the number of significant bits.
#[api]
pub fn H5Tget_precision(datatype: hid_t) -> Result<usize> {
    Ok(bits(datatype)?.1)
}

/// Sets the number of significant bits. The element grows to hold them.
#[api(H5E_DATATYPE, H5E_CANTSET, "unable to set precision")]
pub fn H5Tset_precision(datatype: hid_t, precision: usize) -> Result<()> {
    ensure!(narrow::<u16>(precision)? > 0, "precision must be positive");
    change_innermost(datatype, |inner| fit(inner, inner.size.max(precision.div_ceil(8)), precision))
}

/// Gives the position of the lowest significant bit.
#[api]
pub fn H5Tget_offset(datatype: hid_t) -> Result<c_int> {
    Ok(bits(datatype)?.0.map_or(0, |bits| bits.offset.into()))
}

/// Sets the position of the lowest significant bit. The element grows to hold the rest.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to set offset")]
pub fn H5Tset_offset(datatype: hid_t, offset: usize) -> Result<()> {
    change_innermost(datatype, |inner| {
        if offset != 0 || !matches!(inner.class, Class::String(_)) {
            let bits = bits_mut(inner)?;
            bits.offset = narrow(offset)?;
            inner.size = (offset + usize::from(bits.precision)).div_ceil(8).max(inner.size);
        }
        Ok(())
    })
}

/// Tells what the unused bits below and above a number hold.
#[api]
pub fn H5Tget_pad(datatype: hid_t, low: Out<H5T_pad_t>, high: Out<H5T_pad_t>) -> Result<()> {
    let (bits, _) = bits(datatype)?;
    low.set(bits.is_some_and(|bits| bits.low_pad).into());
    high.set(bits.is_some_and(|bits| bits.high_pad).into());
    Ok(())
}

/// Sets what the unused bits below and above a number hold.
#[api]
pub fn H5Tset_pad(datatype: hid_t, low: H5T_pad_t, high: H5T_pad_t) -> Result<()> {
    let pads = (is_one(low)?, is_one(high)?);
    change_innermost(datatype, |inner| match inner.class {
        // These have no unused bits.
        Class::String(_) | Class::VarString(_) => Ok(()),
        _ => bits_mut(inner).map(|bits| (bits.low_pad, bits.high_pad) = pads),
    })
}

/// Tells whether an integer is signed.
#[api]
pub fn H5Tget_sign(datatype: hid_t) -> Result<H5T_sign_t> {
    match innermost(get(datatype)?.datatype()).class {
        Class::Integer { signed, .. } => Ok(signed.into()),
        Class::VarString(_) => Ok(H5T_SGN_NONE),
        _ => Err(undefined()),
    }
}

/// Sets whether an integer is signed.
#[api]
pub fn H5Tset_sign(datatype: hid_t, sign: H5T_sign_t) -> Result<()> {
    ensure!(matches!(sign, H5T_SGN_NONE | H5T_SGN_2), "illegal sign type");
    change_innermost(datatype, |inner| {
        let Class::Integer { signed, .. } = &mut inner.class else { return Err(undefined()) };
        *signed = sign == H5T_SGN_2;
        Ok(())
    })
}

/// Gives the positions and sizes of a float's fields.
#[api]
pub fn H5Tget_fields(
    datatype: hid_t,
    sign_position: Out<usize>,
    exponent_position: Out<usize>,
    exponent_size: Out<usize>,
    mantissa_position: Out<usize>,
    mantissa_size: Out<usize>,
) -> Result<()> {
    let float = float(datatype)?;
    sign_position.set(float.sign_position.into());
    exponent_position.set(float.exponent_position.into());
    exponent_size.set(float.exponent_size.into());
    mantissa_position.set(float.mantissa_position.into());
    mantissa_size.set(float.mantissa_size.into());
    Ok(())
}

/// Sets the positions and sizes of a float's fields.
#[api]
pub fn H5Tset_fields(
    datatype: hid_t,
    sign_position: usize,
    exponent_position: usize,
    exponent_size: usize,
    mantissa_position: usize,
    mantissa_size: usize,
) -> Result<()> {
    change_float(datatype, |float| {
        let changed = Float {
            sign_position: narrow(sign_position)?,
            exponent_position: narrow(exponent_position)?,
            exponent_size: narrow(exponent_size)?,
            mantissa_position: narrow(mantissa_position)?,
            mantissa_size: narrow(mantissa_size)?,
            ..*float
        };
        let end = usize::from(float.bits.offset) + usize::from(float.bits.precision);
        ensure!(fields_end(&changed) <= end, "a field lies outside the significant bits");
        let mut fields = [(sign_position, 1), (exponent_position, exponent_size), (mantissa_position, mantissa_size)];
        fields.sort_unstable();
        ensure!(fields.is_sorted_by(|(start, size), (next, _)| start + size <= *next), "two fields overlap");
        *float = changed;
        Ok(())
    })
}

/// Gives the bias of a float's exponent.
#[api]
pub fn H5Tget_ebias(datatype: hid_t) -> Result<usize> {
    Ok(float(datatype)?.exponent_bias as usize)
}

/// Sets the bias of a float's exponent.
#[api]
pub fn H5Tset_ebias(datatype: hid_t, bias: usize) -> Result<()> {
    change_float(datatype, |float| narrow(bias).map(|bias| float.exponent_bias = bias))
}

/// Tells how a float keeps the leading bit of its mantissa.
#[api]
pub fn H5Tget_norm(datatype: hid_t) -> Result<H5T_norm_t> {
    Ok(match float(datatype)?.normalization {
        Normalization::Implied => H5T_NORM_IMPLIED,
        Normalization::MsbSet => H5T_NORM_MSBSET,
        Normalization::None => H5T_NORM_NONE,
    })
}

/// Sets how a float keeps the leading bit of its mantissa.
#[api]
pub fn H5Tset_norm(datatype: hid_t, normalization: H5T_norm_t) -> Result<()> {
    let chosen = NORMALIZATIONS.get(normalization as usize).ok_or_else(|| Error::bad_value("illegal normalization"));
    change_float(datatype, |float| chosen.map(|&chosen| float.normalization = chosen))
}

/// Tells what the unused bits between a float's fields hold.
#[api]
pub fn H5Tget_inpad(datatype: hid_t) -> Result<H5T_pad_t> {
    Ok(float(datatype)?.inner_pad.into())
}

/// Sets what the unused bits between a float's fields hold.
#[api]
pub fn H5Tset_inpad(datatype: hid_t, pad: H5T_pad_t) -> Result<()> {
    change_float(datatype, |float| is_one(pad).map(|pad| float.inner_pad = pad))
}
