//! Datatypes and their conversion (H5T).

mod composite;
mod conversion;
mod memory;
mod named;
mod number;
mod predefined;
mod text;
mod transfer;
mod user;

use pentad_engine::TypeSpec;
use pentad_format::datatype::{Class, Placement};
use pentad_format::{Bounds, Datatype, Decoder, Encoder, Release, Widths};

pub use named::{H5Tcommit2, H5Topen2};
pub use number::resize;
pub use predefined::*;
pub use transfer::{Transfer, convert, reading, writing};

use crate::ffi::encoded;
use crate::location::Location;
use crate::prelude::*;

/// An encoded datatype starts with the type of its header message, and a version.
const SIGNATURE: [u8; 2] = [3, 0];

/// What a datatype id holds.
pub struct Type {
    datatype: Datatype,
    state: State,
}

enum State {
    Transient,
    /// It can be neither changed nor closed.
    Locked,
    Named(Box<named::Named>),
}

id::handle!(Type, H5I_DATATYPE, "a datatype");

impl Type {
    /// The type, as it is in memory.
    #[inline]
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }

    /// Where it is stored, if it is a named type.
    #[inline]
    pub fn location(&self) -> Option<&Location> {
        if let State::Named(named) = &self.state { Some(&named.location) } else { None }
    }
}

/// Defines the predefined ids.
pub fn start() {
    predefined::all().for_each(|(id, datatype)| id.define(Type { datatype, state: State::Locked }));
}

#[inline]
#[track_caller]
pub fn get(datatype: hid_t) -> Result<id::Ref<Type>> {
    id::get(datatype)
}

/// The type behind an id, which the program's callbacks are then free to change or close.
#[inline]
#[track_caller]
pub fn cloned(datatype: hid_t) -> Result<Datatype> {
    Ok(get(datatype)?.datatype.clone())
}

/// The type for a new dataset or attribute.
#[inline]
pub fn spec(datatype: hid_t) -> Result<TypeSpec> {
    let datatype = get(datatype)?;
    if let State::Named(named) = &datatype.state {
        return Ok(TypeSpec::Named(named.stored.clone()));
    }
    storable(&datatype.datatype).map(|datatype| TypeSpec::Inline(datatype.clone()))
}

#[inline]
fn storable(datatype: &Datatype) -> Result<&Datatype> {
    match &datatype.class {
        Class::Compound(members) if members.is_empty() => Err(Error::bad_type("the compound has no members")),
        Class::Enum(labels) if labels.variants.is_empty() => Err(Error::bad_type("the enumeration has no members")),
        _ => Ok(datatype),
    }
}

/// An id for a type in any placement, and for the named type at `location` if there is one.
#[inline]
pub fn create(datatype: &Datatype, location: Option<Location>) -> Result<hid_t> {
    let state = location.map(named::Named::at).transpose()?.map_or(State::Transient, State::Named);
    id::create(Type { datatype: datatype.placed(Placement::C), state })
}

/// An id for a type that is placed for memory already.
#[inline]
pub fn transient(datatype: Datatype) -> Result<hid_t> {
    id::create(Type { datatype, state: State::Transient })
}

/// An id that lasts for a call into the program.
pub fn lend(datatype: &Datatype) -> Result<id::Owned> {
    transient(datatype.clone()).map(id::Owned::new)
}

/// Changes a type. A failure must leave it as it was.
fn change(datatype: hid_t, edit: impl FnOnce(&mut Datatype) -> Result<()>) -> Result<()> {
    if !matches!(get(datatype)?.state, State::Transient) {
        return Err(Error::bad_value("datatype is read-only"));
    }
    edit(&mut id::get_mut::<Type>(datatype)?.datatype)
}

/// The type at the end of a chain of enumerations, arrays, sequences and complex numbers.
fn innermost(datatype: &Datatype) -> &Datatype {
    datatype.base().map_or(datatype, innermost)
}

/// Changes that type, and the sizes of those around it.
fn change_innermost(datatype: hid_t, edit: impl FnOnce(&mut Datatype) -> Result<()>) -> Result<()> {
    change(datatype, |datatype| edit_innermost(datatype, edit))
}

fn edit_innermost(datatype: &mut Datatype, edit: impl FnOnce(&mut Datatype) -> Result<()>) -> Result<()> {
    let Some(mut base) = datatype.base().cloned() else { return edit(datatype) };
    if matches!(&datatype.class, Class::Enum(labels) if !labels.variants.is_empty()) {
        return Err(Error::bad_value("operation not allowed after members are defined"));
    }
    edit_innermost(&mut base, edit)?;
    *datatype = match &datatype.class {
        Class::Enum(_) => Datatype::enumeration(base, Vec::new()),
        Class::Array(array) => Datatype::array(base, &array.dims),
        Class::Complex(_) => Datatype::complex(base),
        _ => Datatype::sequence(base, Placement::C),
    };
    Ok(())
}

#[cold]
#[track_caller]
fn undefined() -> Error {
    Error::bad_type("operation not defined for datatype class")
}

/// The class as programs see it.
pub fn class(class: &Class) -> H5T_class_t {
    match class {
        Class::Integer { .. } => H5T_INTEGER,
        Class::Float(_) => H5T_FLOAT,
        Class::Time(_) => H5T_TIME,
        Class::String(_) | Class::VarString(_) => H5T_STRING,
        Class::Bitfield(_) => H5T_BITFIELD,
        Class::Opaque(_) => H5T_OPAQUE,
        Class::Compound(_) => H5T_COMPOUND,
        Class::Reference(_) => H5T_REFERENCE,
        Class::Enum(_) => H5T_ENUM,
        Class::Sequence(_) => H5T_VLEN,
        Class::Array(_) => H5T_ARRAY,
        Class::Complex(_) => H5T_COMPLEX,
    }
}

/// The class as files hold it, where a string of any length is a sequence.
fn stored_class(datatype: &Datatype) -> H5T_class_t {
    if matches!(datatype.class, Class::VarString(_)) { H5T_VLEN } else { class(&datatype.class) }
}

/// Copies a type, or the type of a dataset. The copy can be changed, and is not stored in any file.
#[api]
pub fn H5Tcopy(source: hid_t) -> Result<hid_t> {
    if id::kind(source) == H5I_DATASET {
        return H5Tcopy(id::Owned::new(crate::dataset::H5Dget_type(source)?).get());
    }
    transient(cloned(source)?)
}

/// Closes a type.
#[api(async = H5Tclose_async)]
pub fn H5Tclose(datatype: hid_t) -> Result<()> {
    ensure!(!matches!(get(datatype)?.state, State::Locked), "immutable datatype");
    id::close::<Type>(datatype)
}

/// Keeps a type from being changed or closed.
#[api]
pub fn H5Tlock(datatype: hid_t) -> Result<()> {
    match get(datatype)?.state {
        State::Transient => {}
        State::Locked => return Ok(()),
        State::Named(_) => return Err(Error::bad_value("unable to lock named datatype")),
    }
    id::get_mut::<Type>(datatype)?.state = State::Locked;
    Ok(())
}

/// Tells whether two types describe the same elements.
#[api]
pub fn H5Tequal(first: hid_t, second: hid_t) -> Result<bool> {
    Ok(get(first)?.datatype.is_equivalent(&get(second)?.datatype))
}

/// Gives the class of a type.
#[api]
pub fn H5Tget_class(datatype: hid_t) -> Result<H5T_class_t> {
    Ok(class(&get(datatype)?.datatype.class))
}

/// Tells whether a type is of a class, or holds one that is.
#[api]
pub fn H5Tdetect_class(datatype: hid_t, wanted: H5T_class_t) -> Result<bool> {
    ensure!((0..H5T_NCLASSES).contains(&wanted), "not a datatype class");
    let is_wanted = |it: &Class| {
        class(it) == wanted
            || matches!(it, Class::Compound(members) if members.iter().any(|it| stored_class(&it.datatype) == wanted))
    };
    Ok(get(datatype)?.datatype.contains(&is_wanted))
}

/// Gives the bytes in an element.
#[api]
pub fn H5Tget_size(datatype: hid_t) -> Result<usize> {
    Ok(get(datatype)?.datatype.size)
}

/// Gives the type in which a C program on this machine would hold the values of `datatype`.
#[api(H5E_ARGS, H5E_BADTYPE, "cannot retrieve native type")]
pub fn H5Tget_native_type(datatype: hid_t, direction: H5T_direction_t) -> Result<hid_t> {
    ensure!((H5T_DIR_DEFAULT..=H5T_DIR_DESCEND).contains(&direction), "not valid direction value");
    transient(pentad_array::native(&get(datatype)?.datatype)?)
}

/// Writes a type as bytes.
#[api(H5E_DATATYPE, H5E_CANTENCODE, "can't encode datatype")]
pub fn H5Tencode(datatype: hid_t, buffer: Out<c_void>, size: Out<usize>) -> Result<()> {
    encoded::give(&encode(&get(datatype)?.datatype)?, buffer, size)
}

/// A type as `H5Tencode` writes it.
pub fn encode(datatype: &Datatype) -> pentad_format::Result<Vec<u8>> {
    let (version, mut bytes) =
        (datatype.version(Bounds { low: Release::Earliest, high: Release::LATEST })?, SIGNATURE.to_vec());
    datatype.encode(version, &mut Encoder::new(&mut bytes, Widths::default()));
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> pentad_format::Result<Datatype> {
    let input = &mut Decoder::new("encoded datatype", bytes, Widths::default());
    input.signature(&SIGNATURE)?;
    Datatype::decode(input)
}

/// Makes a type from the `size` bytes that `H5Tencode` wrote.
#[api(H5E_DATATYPE, H5E_CANTDECODE, "can't decode object")]
pub fn H5Tdecode2(buffer: In<c_void>, size: usize) -> Result<hid_t> {
    create(&decode(buffer.bytes(size)?)?, None)
}

/// Makes a type from the bytes that `H5Tencode` wrote.
#[api(H5E_DATATYPE, H5E_CANTDECODE, "can't decode object")]
pub fn H5Tdecode1(buffer: In<c_void>) -> Result<hid_t> {
    create(&encoded::take_unsized(buffer, decode)?, None)
}
