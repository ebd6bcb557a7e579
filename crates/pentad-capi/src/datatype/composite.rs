//! Types that are made of others: compounds, enumerations, arrays, sequences and complex numbers.

use std::sync::Arc;

use bstr::BString;
use pentad_format::datatype::{
    Array, ByteOrder, Charset, Class, Enum, MAX_NESTING, Member, Padding, Placement, Variant,
};
use pentad_format::{Datatype, Dims};

use super::{change, class, cloned, get, number, transient, undefined};
use crate::ffi::heap;
use crate::prelude::*;

/// The type behind an id, to become part of another.
fn part(datatype: hid_t) -> Result<Datatype> {
    fn depth(datatype: &Datatype) -> usize {
        datatype.parts().map(|part| 1 + depth(part)).max().unwrap_or(0)
    }
    let datatype = cloned(datatype)?;
    ensure!(depth(&datatype) < MAX_NESTING, "the type would be nested more than {MAX_NESTING} deep");
    Ok(datatype)
}

fn members(datatype: &Datatype) -> Result<&[Member]> {
    if let Class::Compound(members) = &datatype.class { Ok(members) } else { Err(not_compound()) }
}

fn not_compound() -> Error {
    Error::bad_type("not a compound datatype")
}

fn labels(datatype: &Datatype) -> Result<&Enum> {
    if let Class::Enum(labels) = &datatype.class { Ok(labels) } else { Err(not_enumeration()) }
}

fn not_enumeration() -> Error {
    Error::bad_type("not an enumeration data type")
}

fn array(datatype: &Datatype) -> Result<&Array> {
    if let Class::Array(array) = &datatype.class { Ok(array) } else { Err(Error::bad_type("not an array datatype")) }
}

fn nth<T>(items: &[T], index: c_uint) -> Result<&T> {
    items.get(index as usize).ok_or_else(|| Error::bad_value("invalid member number"))
}

/// The names of a compound's members, or of an enumeration's.
fn names(datatype: &Datatype) -> Result<Box<dyn ExactSizeIterator<Item = &BString> + '_>> {
    match &datatype.class {
        Class::Compound(members) => Ok(Box::new(members.iter().map(|member| &member.name))),
        Class::Enum(labels) => Ok(Box::new(labels.variants.iter().map(|variant| &variant.name))),
        _ => Err(undefined()),
    }
}

/// Creates a compound, an enumeration, a string or an opaque type.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to create type")]
pub fn H5Tcreate(kind: H5T_class_t, size: usize) -> Result<hid_t> {
    let mut datatype = match kind {
        H5T_COMPOUND => Datatype::compound(1, []),
        H5T_OPAQUE => Datatype::opaque(1, ""),
        H5T_STRING => Datatype::string(1, Padding::NullTerminated, Charset::Ascii),
        H5T_ENUM => {
            ensure!(matches!(size, 1 | 2 | 4 | 8), "no applicable native integer type");
            return transient(Datatype::enumeration(Datatype::integer(size, true, ByteOrder::NATIVE), Vec::new()));
        }
        _ => return Err(Error::new(&H5E_DATATYPE, &H5E_UNSUPPORTED, "a type of that class is made from another")),
    };
    number::resize(&mut datatype, size)?;
    transient(datatype)
}

/// Gives the type that an enumeration, array, sequence or complex number is made of.
#[api]
pub fn H5Tget_super(datatype: hid_t) -> Result<hid_t> {
    let datatype = get(datatype)?;
    let character = matches!(datatype.datatype().class, Class::VarString(_)).then_some(Datatype::U8);
    transient(
        datatype.datatype().base().cloned().or(character).ok_or_else(|| Error::bad_type("not a derived data type"))?,
    )
}

/// Adds a member to a compound.
#[api(H5E_DATATYPE, H5E_CANTINSERT, "unable to insert member")]
pub fn H5Tinsert(compound: hid_t, name: Text, offset: usize, member: hid_t) -> Result<()> {
    ensure!(compound != member, "can't insert compound datatype within itself");
    let new = Member { name: name.name()?.into(), offset, datatype: part(member)? };
    change(compound, |compound| {
        let Class::Compound(members) = &mut compound.class else { return Err(not_compound()) };
        let refuse = |why| Err(Error::new(&H5E_DATATYPE, &H5E_CANTINSERT, why));
        let end = offset.saturating_add(new.datatype.size);
        // Names mostly differ at their ends, which spares a call.
        if members.iter().any(|old| old.name.last() == new.name.last() && old.name == new.name) {
            return refuse("member name is not unique");
        } else if members.iter().any(|old| old.offset < end && offset < old.offset + old.datatype.size) {
            return refuse("member overlaps with another member");
        } else if end > compound.size {
            return refuse("member extends past end of compound type");
        }
        members.to_mut().push(new);
        Ok(())
    })
}

fn packed(datatype: &Datatype) -> Datatype {
    match &datatype.class {
        Class::Array(array) => Datatype::array(packed(&array.base), &array.dims),
        Class::Sequence(base) => Datatype::sequence(packed(base), Placement::C),
        Class::Compound(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|member| member.offset);
            let packed = Datatype::packed(members.into_iter().map(|it| (it.name.clone(), packed(&it.datatype))));
            Datatype { size: packed.size.max(1), ..packed }
        }
        _ => datatype.clone(),
    }
}

/// Removes the gaps from a compound, and from those inside it.
#[api]
pub fn H5Tpack(datatype: hid_t) -> Result<()> {
    let old = cloned(datatype)?;
    if !old.contains(&|class| matches!(class, Class::Compound(_))) {
        return Err(not_compound());
    }
    let new = packed(&old);
    if old.is_equivalent(&new) {
        return Ok(());
    }
    change(datatype, |datatype| {
        *datatype = new;
        Ok(())
    })
}

/// Gives the number of members of a compound or an enumeration.
#[api]
pub fn H5Tget_nmembers(datatype: hid_t) -> Result<c_int> {
    Ok(names(get(datatype)?.datatype())?.len() as c_int)
}

/// Gives the name of a member, for the caller to free.
#[api]
pub fn H5Tget_member_name(datatype: hid_t, index: c_uint) -> Result<*mut c_char> {
    match &get(datatype)?.datatype().class {
        Class::Compound(members) => heap::text(&nth(members, index)?.name),
        Class::Enum(labels) => heap::text(&nth(&labels.variants, index)?.name),
        _ => Err(undefined()),
    }
}

/// Gives the number of the member with a name, or -1 if there is none.
#[api]
pub fn H5Tget_member_index(datatype: hid_t, name: Text) -> Result<c_int> {
    let name = name.bytes()?;
    Ok(names(get(datatype)?.datatype())?.position(|it| it == name).map_or(-1, |index| index as c_int))
}

/// Gives where a member of a compound starts.
#[api]
pub fn H5Tget_member_offset(compound: hid_t, index: c_uint) -> Result<usize> {
    Ok(nth(members(get(compound)?.datatype())?, index)?.offset)
}

/// Gives the class of a member of a compound.
#[api]
pub fn H5Tget_member_class(compound: hid_t, index: c_uint) -> Result<H5T_class_t> {
    Ok(class(&nth(members(get(compound)?.datatype())?, index)?.datatype.class))
}

/// Gives the type of a member of a compound.
#[api]
pub fn H5Tget_member_type(compound: hid_t, index: c_uint) -> Result<hid_t> {
    transient(nth(members(get(compound)?.datatype())?, index)?.datatype.clone())
}

/// Creates an enumeration of integers, with no members.
#[api]
pub fn H5Tenum_create(base: hid_t) -> Result<hid_t> {
    let base = cloned(base)?;
    let Class::Integer { .. } = base.class else { return Err(Error::bad_type("not an integer data type")) };
    transient(Datatype::enumeration(base, Vec::new()))
}

/// Adds a member to an enumeration.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to insert new enumeration member")]
pub fn H5Tenum_insert(enumeration: hid_t, name: Text, value: In<c_void>) -> Result<()> {
    change(enumeration, |datatype| {
        let Class::Enum(labels) = &mut datatype.class else { return Err(not_enumeration()) };
        let new = Variant { name: name.name()?.into(), value: value.bytes(datatype.size)?.into() };
        if let Some(old) = labels.variants.iter().find(|old| old.name == new.name || old.value == new.value) {
            let why = if old.name == new.name { "name redefinition" } else { "value redefinition" };
            return Err(Error::new(&H5E_DATATYPE, &H5E_CANTINIT, why));
        }
        Arc::make_mut(labels).variants.push(new);
        Ok(())
    })
}

/// Gives the value of a member of an enumeration, by its number.
#[api]
pub fn H5Tget_member_value(enumeration: hid_t, index: c_uint, value: Out<c_void>) -> Result<()> {
    let enumeration = get(enumeration)?;
    let found = &nth(&labels(enumeration.datatype())?.variants, index)?.value;
    value.bytes(found.len())?.copy_from_slice(found);
    Ok(())
}

fn variant(enumeration: &Datatype, test: impl Fn(&Variant) -> bool) -> Result<&Variant> {
    let found = labels(enumeration)?.variants.iter().find(|variant| test(variant));
    found.ok_or_else(|| Error::new(&H5E_DATATYPE, &H5E_NOTFOUND, "the enumeration has no such member"))
}

/// Gives the value of a member of an enumeration, by its name.
#[api(H5E_DATATYPE, H5E_CANTINIT, "valueof query failed")]
pub fn H5Tenum_valueof(enumeration: hid_t, name: Text, value: Out<c_void>) -> Result<()> {
    let (enumeration, name) = (get(enumeration)?, name.name()?);
    let found = &variant(enumeration.datatype(), |variant| variant.name == name)?.value;
    value.bytes(found.len())?.copy_from_slice(found);
    Ok(())
}

/// Gives the name of a value of an enumeration. It fails if the name does not fit in `size` bytes.
#[api(H5E_DATATYPE, H5E_CANTINIT, "nameof query failed")]
pub fn H5Tenum_nameof(enumeration: hid_t, value: In<c_void>, name: Out<c_char>, size: usize) -> Result<()> {
    let enumeration = get(enumeration)?;
    let value = value.bytes(enumeration.datatype().size)?;
    name.text(size, b"");
    let found = variant(enumeration.datatype(), |variant| *variant.value == *value)?;
    if name.text(size, &found.name) as usize >= size {
        return Err(Error::new(&H5E_RESOURCE, &H5E_NOSPACE, "name has been truncated"));
    }
    Ok(())
}

/// Creates a sequence of any length.
#[api]
pub fn H5Tvlen_create(base: hid_t) -> Result<hid_t> {
    transient(Datatype::sequence(part(base)?, Placement::C))
}

/// Creates a complex number whose parts are the float `base`.
#[api]
pub fn H5Tcomplex_create(base: hid_t) -> Result<hid_t> {
    let base = cloned(base)?;
    let Class::Float(_) = base.class else { return Err(Error::bad_type("base datatype is not a H5T_FLOAT datatype")) };
    transient(Datatype::complex(base))
}

/// Creates an array.
#[api]
pub fn H5Tarray_create2(base: hid_t, rank: c_uint, dims: In<hsize_t>) -> Result<hid_t> {
    ensure!((1..=H5S_MAX_RANK as c_uint).contains(&rank), "invalid dimensionality");
    let dims = dims.slice(rank as usize)?;
    ensure!(!dims.contains(&0), "zero-sized dimension specified");
    let array = Datatype::array(part(base)?, dims);
    ensure!(array.size <= isize::MAX as usize / 8, "the array is larger than any memory");
    transient(array)
}

/// Creates an array. The permutation is not used.
#[api]
pub fn H5Tarray_create1(base: hid_t, rank: c_int, dims: In<hsize_t>, _permutation: In<c_int>) -> Result<hid_t> {
    H5Tarray_create2(base, rank as c_uint, dims)
}

/// Gives the number of axes of an array.
#[api]
pub fn H5Tget_array_ndims(datatype: hid_t) -> Result<c_int> {
    H5Tget_array_dims2(datatype, Out::NULL)
}

/// Gives the size of each axis of an array, and returns their number.
#[api]
pub fn H5Tget_array_dims2(datatype: hid_t, dims: Out<hsize_t>) -> Result<c_int> {
    let found: Dims = array(get(datatype)?.datatype())?.dims.clone();
    dims.set_all(&found);
    Ok(found.len() as c_int)
}

/// Like `H5Tget_array_dims2`. The permutation is not used.
#[api]
pub fn H5Tget_array_dims1(datatype: hid_t, dims: Out<hsize_t>, _permutation: Out<c_int>) -> Result<c_int> {
    H5Tget_array_dims2(datatype, dims)
}
