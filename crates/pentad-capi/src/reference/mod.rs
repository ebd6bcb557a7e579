//! References to objects, regions and attributes (H5R).

pub mod original;
pub mod revised;

use std::ptr;

use pentad_array::Selection;
use pentad_engine::{DatasetAccess, Object};
use pentad_format::datatype::ReferenceKind;
use pentad_format::reference::{Element, Part, Reference};
use pentad_format::{Decoder, Encoder, Widths};

use crate::location::{self, Location};
use crate::prelude::*;
use crate::{dataspace, object};

/// A reference, with what is needed to follow it. An `H5R_ref_t` points to one.
#[derive(Clone)]
struct Held {
    reference: Reference,
    /// An object in the file that the reference is from, which stays open.
    home: Option<Location>,
}

/// An `H5R_ref_t` has its pointer again under this mask, so that stray bytes are not followed.
const SEAL: usize = 0x5065_6e74;

const WORD: usize = size_of::<usize>();

impl Held {
    /// The pointer in an `H5R_ref_t`. That of a null reference is null.
    fn pointer(element: &[u8]) -> Result<*mut Self> {
        let [address, seal]: [usize; 2] = bytemuck::pod_read_unaligned(&element[..2 * WORD]);
        ensure!(address ^ seal == if address == 0 { 0 } else { SEAL }, "invalid reference");
        Ok(ptr::with_exposed_provenance_mut(address))
    }

    fn read(element: &[u8]) -> Result<Option<&Self>> {
        // SAFETY: a sealed pointer came from `write`, and the program has not yet destroyed the reference.
        Ok(unsafe { Self::pointer(element)?.as_ref() })
    }

    fn write(self, element: &mut [u8]) {
        element.fill(0);
        if self.reference.object.is_some() {
            let address = Box::into_raw(Box::new(self)).expose_provenance();
            element[..2 * WORD].copy_from_slice(bytemuck::bytes_of(&[address, address ^ SEAL]));
        }
    }

    /// A reference to a part of the object that `name` leads to.
    fn to(location: hid_t, name: Text, access: hid_t, part: impl FnOnce(&Location) -> Result<Part>) -> Result<Self> {
        let target = location::get(location)?.open(name.name()?, access)?;
        let reference = Reference { part: part(&target)?, ..Reference::to_object(target.address()) };
        Ok(Self { reference, home: Some(target.at(target.file().root()?.into())) })
    }

    fn home(&self) -> Result<&Location> {
        self.home.as_ref().ok_or_else(|| Error::bad_value("the reference belongs to no file"))
    }

    fn open(&self) -> Result<Location> {
        ensure!(self.reference.object.is_some(), "undefined reference pointer");
        let home = self.home()?.clone().refreshed();
        Ok(home.at(home.file().dereference(&self.reference)?))
    }

    fn open_region(&self) -> Result<hid_t> {
        let Part::Region { selection, .. } = &self.reference.part else {
            return Err(Error::bad_value("not a region reference"));
        };
        let dataset = Object::clone(&*self.open()?).into_dataset(&DatasetAccess::DEFAULT)?;
        let (extent, selection) = (dataset.dataspace(), decode(selection)?);
        ensure!(selection.rank().is_none_or(|rank| rank == extent.rank()), "the region and its dataset differ in rank");
        dataspace::create(extent, selection)
    }

    fn object_type(&self) -> Result<H5O_type_t> {
        Ok(object::kind(self.open()?.kind()))
    }

    fn object_name(&self, name: Out<c_char>, size: usize) -> Result<isize> {
        Ok(name.text(size, &self.open()?.path()?.unwrap_or_default()))
    }

    /// The name of the file that holds the object.
    fn file_name(&self) -> Result<&[u8]> {
        match &self.reference.file {
            Some(name) => Ok(name),
            None => Ok(self.home()?.file().name().as_os_str().as_encoded_bytes()),
        }
    }
}

/// The selection of `space`, as the file of `target` would store it.
fn region(space: hid_t, target: &Location) -> Result<Part> {
    ensure!(space > H5S_PLIST, "reference region dataspace id must be valid");
    let (space, file, mut selection) = (dataspace::get(space)?, target.file(), Vec::new());
    space.selection()?.encode(file.bounds(), &mut Encoder::new(&mut selection, file.widths()))?;
    Ok(Part::Region { rank: Some(space.extent().rank() as u32), selection })
}

fn decode(region: &[u8]) -> Result<Selection> {
    Ok(Selection::decode(&mut Decoder::new("selection", region, Widths::default()))?)
}

/// The reference in an element in memory, as it is to be stored in the file of `destination`.
pub fn load(element: &[u8], kind: ReferenceKind, destination: Option<&Location>) -> Result<Reference> {
    match (kind, destination) {
        (ReferenceKind::Revised, _) => {}
        (_, Some(home)) => return Ok(home.file().load_reference(element, kind)?),
        (_, None) => {
            return match Element::decode(element, kind, Widths::default())? {
                Element::Null => Ok(Reference::default()),
                Element::Object(address) => Ok(Reference::to_object(address)),
                Element::InHeap(..) => Err(region_without_file()),
            };
        }
    }
    let Some(held) = Held::read(element)? else { return Ok(Reference::default()) };
    let is_local = held.reference.file.is_none()
        && match (&held.home, destination) {
            (Some(home), Some(destination)) => home.shares_file_with(destination),
            (home, destination) => home.is_none() && destination.is_none(),
        };
    let file = if is_local { None } else { Some(held.file_name()?.into()) };
    Ok(Reference { file, ..held.reference.clone() })
}

/// Writes a reference from the file of `home` as an element in memory.
pub fn store(reference: &Reference, kind: ReferenceKind, home: Option<&Location>, element: &mut [u8]) -> Result<()> {
    match (kind, reference.object) {
        (ReferenceKind::Revised, _) => Held { reference: reference.clone(), home: home.cloned() }.write(element),
        (_, None) => element.fill(0),
        (ReferenceKind::Object, Some(address)) => element.copy_from_slice(&address.to_le_bytes()),
        (ReferenceKind::Region, Some(_)) => return Err(region_without_file()),
    }
    Ok(())
}

/// Its bytes are a place in a file's heap, and a property list belongs to no file.
fn region_without_file() -> Error {
    Error::unsupported("an original region reference as a fill value, unless it is null")
}

/// Ends the `H5R_ref_t` in `element`, and makes it null.
pub fn destroy(element: &mut [u8]) -> Result<()> {
    let held = Held::pointer(element)?;
    element.fill(0);
    if !held.is_null() {
        // SAFETY: a sealed pointer came from a box, and the program ends each reference once.
        drop(unsafe { Box::from_raw(held) });
    }
    Ok(())
}
