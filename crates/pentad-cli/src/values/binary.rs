//! Elements as plain bytes, with no padding between them or their members.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use pentad_array::{Arena, native_with};
use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Class, Padding};

use super::{Extent, Source};
use crate::console::Output;

/// How numbers are laid out.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
pub enum Form {
    /// As this machine holds them.
    #[value(alias = "MEMORY")]
    Native,
    /// As the file holds them.
    File,
    /// Little-endian.
    Le,
    /// Big-endian.
    Be,
}

/// Writes the elements of `extent`. References take no room.
pub fn write_binary(source: Source, extent: &Extent, form: Form, out: &mut Output) -> Result<()> {
    let mut datatype = match form {
        Form::File => source.datatype().placed(Arena::PLACEMENT),
        Form::Native | Form::Le | Form::Be => native_with(source.datatype(), Arena::PLACEMENT)?,
    };
    if matches!(form, Form::Le | Form::Be) {
        let order = if form == Form::Le { ByteOrder::Little } else { ByteOrder::Big };
        set_order(&mut datatype, order);
    }
    let is_plain = is_plain(&datatype);
    source.read(extent, &datatype, true, |batch| {
        if is_plain {
            return Ok(out.write_all(&batch.bytes)?);
        }
        batch.bytes.chunks_exact(datatype.size).try_for_each(|element| {
            pack(&datatype, element, &batch.arena, out.buffer())?;
            Ok(out.spill()?)
        })
    })
}

/// Changes the byte order of each number in a native type.
fn set_order(datatype: &mut Datatype, order: ByteOrder) {
    match &mut datatype.class {
        Class::Integer { bits, .. } | Class::Bitfield(bits) => bits.order = order,
        Class::Float(float) => float.bits.order = order,
        Class::Enum(labels) if order != ByteOrder::NATIVE => {
            let labels = Arc::make_mut(labels);
            set_order(&mut labels.base, order);
            labels.variants.iter_mut().for_each(|label| label.value.reverse());
        }
        Class::Sequence(base) | Class::Complex(base) => set_order(Arc::make_mut(base), order),
        Class::Array(array) => set_order(&mut Arc::make_mut(array).base, order),
        Class::Compound(members) => members.to_mut().iter_mut().for_each(|it| set_order(&mut it.datatype, order)),
        _ => {}
    }
}

/// Whether an element is written just as memory holds it.
fn is_plain(datatype: &Datatype) -> bool {
    let is_packed = |members: &[pentad_format::datatype::Member]| {
        members.iter().try_fold(0, |end, member| (member.offset == end).then(|| end + member.datatype.size))
    };
    match &datatype.class {
        Class::VarString(_) | Class::Sequence(_) | Class::Reference(_) => false,
        Class::String(text) => text.padding != Padding::NullTerminated,
        Class::Compound(members) if is_packed(members) != Some(datatype.size) => false,
        _ => datatype.parts().all(is_plain),
    }
}

fn pack(datatype: &Datatype, bytes: &[u8], arena: &Arena, out: &mut Vec<u8>) -> Result<()> {
    let each = |base: &Datatype, items: &[u8], out: &mut Vec<u8>| {
        items.chunks_exact(base.size).try_for_each(|item| pack(base, item, arena, out))
    };
    match &datatype.class {
        Class::Reference(_) => {}
        Class::String(text) if text.padding == Padding::NullTerminated => {
            out.extend(bytes.iter().take_while(|&&byte| byte != 0));
        }
        Class::VarString(_) => out.extend_from_slice(arena.get(bytes)?.unwrap_or_default()),
        Class::Sequence(base) => each(base, arena.get(bytes)?.unwrap_or_default(), out)?,
        Class::Array(array) => each(&array.base, bytes, out)?,
        Class::Compound(members) => {
            for member in members.iter() {
                pack(&member.datatype, &bytes[member.offset..][..member.datatype.size], arena, out)?;
            }
        }
        _ => out.extend_from_slice(bytes),
    }
    Ok(())
}
