//! Images and their palettes (H5IM).

use pentad_array::{Arena, Memory, MemoryMut, Selection};
use pentad_engine::{AttributeSpec, DatasetSpec, Object};
use pentad_format::datatype::ReferenceKind;
use pentad_format::reference::Reference;
use pentad_format::{Dataspace, Datatype};

use super::attributes::{self, get_text, set_text};
use super::{Opened, in_memory, object};
use crate::datatype::H5T_NATIVE_UCHAR;
use crate::location;
use crate::prelude::*;

const PALETTE: &[u8] = b"PALETTE";
const INTERLACE: &[u8] = b"INTERLACE_MODE";
const BY_PIXEL: &[u8] = b"INTERLACE_PIXEL";
const BY_PLANE: &[u8] = b"INTERLACE_PLANE";
const REFERENCE: Datatype = Datatype::reference(ReferenceKind::Object, Arena::PLACEMENT);

fn make(location: hid_t, name: Text, dims: &[u64], pixels: In<c_uchar>, notes: &[(&[u8], &[u8])]) -> Result<()> {
    let made = Opened::create(location, name, &DatasetSpec::new(Datatype::U8, Dataspace::fixed(dims)))?;
    if !pixels.is_null() {
        made.write_from(&Selection::All, H5T_NATIVE_UCHAR.get(), pixels.untyped())?;
    }
    notes.iter().try_for_each(|(name, text)| set_text(&made, name, text))
}

fn image_notes(subclass: &[u8]) -> [(&[u8], &[u8]); 3] {
    [(b"CLASS", b"IMAGE"), (b"IMAGE_VERSION", b"1.2"), (b"IMAGE_SUBCLASS", subclass)]
}

fn palettes(image: &Object) -> Result<Vec<Reference>> {
    let Some(attribute) = attributes::find(image, PALETTE)? else { return Ok(Vec::new()) };
    let (mut bytes, mut arena) =
        (vec![0; attribute.dataspace().element_count() as usize * REFERENCE.size], Arena::new());
    attribute.read(MemoryMut::flat(&REFERENCE, &mut bytes).with_sink(&mut arena))?;
    bytes.chunks(REFERENCE.size).map(|descriptor| Ok(arena.reference(descriptor)?)).collect()
}

/// Has `change` add a palette to an image's list, or take it out.
fn relink(location: hid_t, image: Text, palette: Text, change: fn(&mut Vec<Reference>, Reference)) -> Result<()> {
    let (image, palette) = (Opened::by_name(location, image)?, object(location, palette)?);
    ensure!(image.file() == palette.file(), "the image and the palette are in different files");
    let (mut list, mut arena) = (palettes(&image)?, Arena::new());
    change(&mut list, Reference::to_object(palette.address()));
    let shape = match list.len() {
        0 => return Ok(image.delete_attribute(PALETTE)?),
        1 => Dataspace::Scalar,
        count => Dataspace::fixed(&[count as u64]),
    };
    let bytes: Vec<_> = list.into_iter().flat_map(|reference| arena.push_reference(reference)).collect();
    let spec = AttributeSpec::new(REFERENCE, shape);
    attributes::set(&image, PALETTE, &spec, Memory::flat(&REFERENCE, &bytes).with_source(&mut arena))
}

fn nth_palette(location: hid_t, image: Text, index: c_int) -> Result<Opened> {
    let image = object(location, image)?;
    let reference = palettes(&image)?.into_iter().nth(index as usize);
    let reference = reference.ok_or_else(|| Error::bad_range("the image has no such palette"))?;
    Opened::at(image.at(image.file().dereference(&reference)?))
}

fn has_class(location: hid_t, name: Text, class: &str) -> Result<c_int> {
    Ok(get_text(&Opened::by_name(location, name)?.dataset, b"CLASS")?.is_some_and(|found| found == class).into())
}

/// Stores an image whose pixels are positions in a palette.
#[api]
pub fn H5IMmake_image_8bit(
    location: hid_t,
    name: Text,
    width: hsize_t,
    height: hsize_t,
    pixels: In<c_uchar>,
) -> Result<()> {
    make(location, name, &[height, width], pixels, &image_notes(b"IMAGE_INDEXED"))
}

/// Stores an image of three colours, laid out as `INTERLACE_PIXEL` or `INTERLACE_PLANE`.
#[api]
pub fn H5IMmake_image_24bit(
    location: hid_t,
    name: Text,
    width: hsize_t,
    height: hsize_t,
    interlace: Text,
    pixels: In<c_uchar>,
) -> Result<()> {
    let interlace = interlace.bytes()?;
    ensure!(matches!(interlace, BY_PIXEL | BY_PLANE), "the interlace is neither INTERLACE_PIXEL nor INTERLACE_PLANE");
    let dims = if interlace == BY_PIXEL { [height, width, 3] } else { [3, height, width] };
    make(location, name, &dims, pixels, &[&image_notes(b"IMAGE_TRUECOLOR")[..], &[(INTERLACE, interlace)]].concat())
}

/// Gives the size of an image, its interlace if it has one, and its number of palettes.
#[api]
pub fn H5IMget_image_info(
    location: hid_t,
    name: Text,
    width: Out<hsize_t>,
    height: Out<hsize_t>,
    planes: Out<hsize_t>,
    interlace: Out<c_char>,
    palette_count: Out<hssize_t>,
) -> Result<()> {
    let image = Opened::by_name(location, name)?;
    let mode = get_text(&image, INTERLACE)?;
    let (rows, columns, depth) = match (mode.as_ref().map(|mode| mode.as_slice()), &image.dims()[..]) {
        (Some(BY_PIXEL), &[rows, columns, depth]) | (Some(BY_PLANE), &[depth, rows, columns]) => (rows, columns, depth),
        (None | Some(BY_PIXEL | BY_PLANE), &[rows, columns] | &[rows, columns, 1]) => (rows, columns, 1),
        _ => return Err(Error::bad_value("the dataset's shape and interlace are not those of an image")),
    };
    width.set(columns);
    height.set(rows);
    planes.set(depth);
    mode.inspect(|mode| _ = interlace.text(mode.len() + 1, mode));
    palette_count.set(palettes(&image)?.len() as hssize_t);
    Ok(())
}

/// Reads the pixels of an image.
#[api]
pub fn H5IMread_image(location: hid_t, name: Text, pixels: Out<c_uchar>) -> Result<()> {
    Opened::by_name(location, name)?.read_into(&Selection::All, H5T_NATIVE_UCHAR.get(), pixels.untyped())
}

/// Stores a palette of two axes, unless the name is taken.
#[api]
pub fn H5IMmake_palette(location: hid_t, name: Text, dims: In<hsize_t>, colours: In<c_uchar>) -> Result<()> {
    if location::get(location)?.group().exists(name.name()?)? {
        return Ok(());
    }
    make(location, name, dims.slice(2)?, colours, &[(b"CLASS", PALETTE), (b"PAL_VERSION", b"1.2")])
}

/// Adds a palette to those of an image.
#[api]
pub fn H5IMlink_palette(location: hid_t, image: Text, palette: Text) -> Result<()> {
    relink(location, image, palette, Vec::push)
}

/// Removes a palette from those of an image.
#[api]
pub fn H5IMunlink_palette(location: hid_t, image: Text, palette: Text) -> Result<()> {
    relink(location, image, palette, |list, palette| list.retain(|other| *other != palette))
}

/// Counts the palettes of an image.
#[api]
pub fn H5IMget_npalettes(location: hid_t, image: Text, count: Out<hssize_t>) -> Result<()> {
    count.put(palettes(&*object(location, image)?)?.len() as hssize_t)
}

/// Gives the shape of one of an image's palettes.
#[api]
pub fn H5IMget_palette_info(location: hid_t, image: Text, index: c_int, dims: Out<hsize_t>) -> Result<()> {
    let found = nth_palette(location, image, index)?.dims();
    ensure!(found.len() <= 2, "a palette has more than two axes");
    dims.set_all(&found);
    Ok(())
}

/// Reads one of an image's palettes.
#[api]
pub fn H5IMget_palette(location: hid_t, image: Text, index: c_int, colours: Out<c_uchar>) -> Result<()> {
    let palette = nth_palette(location, image, index)?;
    palette.read_into(&Selection::All, in_memory(palette.datatype())?.get(), colours.untyped())
}

/// Tells whether a dataset is marked as an image.
#[api]
pub fn H5IMis_image(location: hid_t, name: Text) -> Result<c_int> {
    has_class(location, name, "IMAGE")
}

/// Tells whether a dataset is marked as a palette.
#[api]
pub fn H5IMis_palette(location: hid_t, name: Text) -> Result<c_int> {
    has_class(location, name, "PALETTE")
}

/// The Fortran wrappers call this.
#[api]
fn H5IM_find_palette(image: hid_t) -> Result<bool> {
    Ok(location::get(image)?.has_attribute(PALETTE)?)
}
