//! Open attributes, and what any object can do with its own.

use bstr::{BStr, BString};
use pentad_array::{Memory, MemoryMut};
use pentad_format::datatype::Charset;
use pentad_format::object::AttributeMessage;
use pentad_format::{Address, Dataspace, Datatype, Decoder};
use smallvec::SmallVec;

use super::{Description, Renames, Stored, edit, find, find_whole, list, require};
use crate::heap::global::{self, HeapSink, HeapSource};
use crate::meta::{Meta, zeroed};
use crate::object::listing::{self, Members};
use crate::object::{AttributeSpec, Change, NamedType, Object, Order, header, lifetime};
use crate::{Error, File, Operation, Outcome, Result};

/// A small array that is attached to an object. It keeps that object open.
#[derive(Clone)]
pub struct Attribute {
    owner: Object,
    state: Box<State>,
}

type Short = SmallVec<[u8; 32]>;

/// A handle keeps no more elements than fill this many bytes.
const MOST_KEPT: usize = 256;

#[derive(Clone)]
struct State {
    name: Short,
    /// Its elements, if they are few and cannot change.
    elements: Option<Short>,
    description: Description,
    creation_order: Option<u32>,
    since: Renames,
}

impl State {
    #[inline]
    fn new(
        message: &AttributeMessage,
        description: Description,
        order: Option<u32>,
        (since, is_fixed): Epoch,
    ) -> Box<Self> {
        let kept = message.data.get(..description.size()).filter(|kept| is_fixed && kept.len() <= MOST_KEPT);
        let (name, elements) = (Short::from_slice(message.name), kept.map(Short::from_slice));
        Box::new(Self { name, elements, description, creation_order: order, since })
    }

    fn of(meta: &mut Meta, stored: &Stored, is_tracked: bool) -> Result<Box<Self>> {
        Ok(Self::new(&stored.message()?, stored.describe(meta)?, is_tracked.then_some(stored.order), epoch(meta)))
    }

    #[inline]
    fn open(meta: &mut Meta, object: Address, name: &[u8]) -> Result<Box<Self>> {
        let (widths, epoch, header) = (meta.widths, epoch(meta), header::peek(meta, object)?);
        let is_tracked = header.prefix().attribute_order.is_tracked();
        let Some((slot, message)) = find_whole(header, name)? else {
            let stored = require(meta, object, name)?;
            return Self::of(meta, &stored, is_tracked);
        };
        let datatype = Datatype::decode(&mut Decoder::new("datatype message", message.datatype.bytes, widths))?;
        let description = Description::new(&message, (datatype, None), message.dataspace.bytes, widths)?;
        Ok(Self::new(&message, description, is_tracked.then(|| header.get(slot).order.into()), epoch))
    }
}

/// The present point in the history of names, and whether attributes stay as they are.
type Epoch = (Renames, bool);

#[inline]
fn epoch(meta: &Meta) -> Epoch {
    (meta.objects.renames.clone(), !meta.objects.is_writable && !meta.storage.is_followed)
}

#[inline]
fn is_tracked(meta: &mut Meta, object: Address) -> Result<bool> {
    Ok(header::peek(meta, object)?.prefix().attribute_order.is_tracked())
}

fn names(meta: &mut Meta, object: Address, order: Order) -> Result<Vec<BString>> {
    list(meta, object, order, &mut |_, stored| Ok(BString::from(stored.message()?.name)), |name| name)
}

impl Object {
    /// The number of its attributes.
    pub fn attribute_count(&self) -> Result<u64> {
        self.file().view(|meta| super::count(meta, self.address()))
    }

    /// Whether it has the attribute `name`.
    pub fn has_attribute(&self, name: &[u8]) -> Result<bool> {
        self.file().view(|meta| Ok(find(meta, self.address(), name)?.is_some()))
    }

    /// The attribute `name`.
    pub fn attribute(&self, name: &[u8]) -> Result<Attribute> {
        let state = self
            .file()
            .view(|meta| State::open(meta, self.address(), name).map_err(|error| error.at(self.address())))?;
        Ok(Attribute { owner: self.clone(), state })
    }

    /// The attribute at `index` in `order`. Going through them this way sorts them only once.
    pub fn attribute_at(&self, order: Order, index: u64) -> Result<Attribute> {
        let object = self.address();
        let state = self.file().view(|meta| {
            let of = (object, Members::Attributes);
            let name = listing::name_at(meta, of, order, index, &mut |meta| names(meta, object, order))?;
            State::open(
                meta,
                object,
                &name.ok_or_else(|| Error::not_found("attribute number", index.to_string().as_bytes()))?,
            )
            .map_err(|error| error.at(object))
        })?;
        Ok(Attribute { owner: self.clone(), state })
    }

    /// The names of all its attributes.
    pub fn attribute_names(&self, order: Order) -> Result<Vec<BString>> {
        self.file().view(|meta| names(meta, self.address(), order))
    }

    /// All its attributes.
    pub fn attributes(&self, order: Order) -> Result<Vec<Attribute>> {
        let states = self.file().view(|meta| {
            let is_tracked = is_tracked(meta, self.address())?;
            list(meta, self.address(), order, &mut |meta, stored| State::of(meta, stored, is_tracked), |state| {
                &state.name
            })
            .map_err(|error| error.at(self.address()))
        })?;
        Ok(states.into_iter().map(|state| Attribute { owner: self.clone(), state }).collect())
    }

    /// Creates an attribute that holds `value`, or zeros.
    pub fn create_attribute(&self, name: &[u8], spec: &AttributeSpec, value: Option<Memory>) -> Result<Attribute> {
        let value = value.map(Memory::shorten);
        match self.file().apply(Operation::Object(Change::CreateAttribute { object: self, name, spec, value }))? {
            Outcome::Attribute(attribute) => Ok(attribute),
            _ => unreachable!("the change that creates an attribute returns it"),
        }
    }

    /// Deletes the attribute `name`.
    pub fn delete_attribute(&self, name: &[u8]) -> Result<()> {
        self.file().change_object(Change::DeleteAttribute { object: self.address(), name })
    }

    /// Renames an attribute, which keeps its place in creation order.
    pub fn rename_attribute(&self, name: &[u8], new_name: &[u8]) -> Result<()> {
        self.file().change_object(Change::RenameAttribute { object: self.address(), name, new_name })
    }
}

impl Attribute {
    /// The object that it is attached to.
    pub fn owner(&self) -> &Object {
        &self.owner
    }

    /// Its name, or its last one if it has been deleted.
    pub fn name(&self) -> &BStr {
        BStr::new(self.state.since.follow(self.owner.address(), &self.state.name).unwrap_or(&self.state.name))
    }

    /// Its name, unless it has been deleted.
    #[inline]
    pub(crate) fn present_name(&self) -> Result<&[u8]> {
        let name = self.state.since.follow(self.owner.address(), &self.state.name);
        name.ok_or_else(|| Error::not_found("attribute", &self.state.name))
    }

    /// The name's encoding.
    pub fn charset(&self) -> Charset {
        self.state.description.charset
    }

    /// The type of its elements, as it is in the file.
    #[inline]
    pub fn datatype(&self) -> &Datatype {
        &self.state.description.datatype
    }

    /// The named type that it uses, if it uses one.
    pub fn named_type(&self) -> Result<Option<NamedType>> {
        let address = self.state.description.named_type;
        address.map(|address| self.owner.file().object_at(address)?.into_named_type()).transpose()
    }

    /// Its shape.
    #[inline]
    pub fn dataspace(&self) -> &Dataspace {
        &self.state.description.dataspace
    }

    /// Its number, if its object tracks creation order.
    pub fn creation_order(&self) -> Option<u32> {
        self.state.creation_order
    }

    /// The bytes that its elements take in the file.
    pub fn storage_size(&self) -> u64 {
        self.state.description.size() as u64
    }

    #[inline]
    fn stored(&self, meta: &mut Meta) -> Result<Stored> {
        require(meta, self.owner.address(), self.present_name()?)
    }

    /// Reads all its elements.
    pub fn read(&self, mut memory: MemoryMut) -> Result<()> {
        self.owner.file().check_bound()?;
        let (file, datatype) = (self.owner.file(), self.datatype());
        let mut source = datatype.is_indirect().then(|| HeapSource::for_attribute(file)).transpose()?;
        let stored;
        let elements = match &self.state.elements {
            Some(kept) => &kept[..],
            None => {
                stored = file.view(|meta| self.stored(meta))?;
                &stored.bytes[stored.elements(self.state.description.size())?]
            }
        };
        let outcome = memory.unpack(datatype, elements, source.as_mut().map(|source| source as _));
        outcome.map_err(|error| Error::from(error).in_file(file.name()))
    }

    /// Writes all its elements.
    pub fn write(&self, value: Memory) -> Result<()> {
        self.owner.file().change_object(Change::WriteAttribute { attribute: self, value: value.shorten() })
    }
}

impl std::fmt::Debug for Attribute {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "<attribute {:?} of {:?}>", self.name(), self.owner)
    }
}

/// Zeros for `size` bytes of elements.
#[inline]
fn room(size: usize) -> Result<SmallVec<[u8; 64]>> {
    Ok(if size <= 64 { SmallVec::from_buf_and_len([0; _], size) } else { zeroed(size)?.into() })
}

/// Converts `value` into `elements`, outside the lock, since that may call the user.
#[inline]
fn pack(file: &File, value: &mut Memory, datatype: &Datatype, elements: &mut [u8]) -> Result<()> {
    if !datatype.is_indirect() {
        return Ok(value.pack(datatype, elements, None)?);
    }
    let mut sink = HeapSink::new(file);
    value.pack(datatype, elements, Some(&mut sink))?;
    sink.finish()
}

/// Carries out [`Change::CreateAttribute`].
pub(in crate::object) fn create(
    owner: &Object,
    name: &[u8],
    spec: &AttributeSpec,
    value: Option<Memory>,
) -> Result<Attribute> {
    let file = owner.file();
    spec.dataspace.validate().map_err(|why| Error::invalid(format!("the attribute's shape is impossible: {why}")))?;
    let description = Description {
        datatype: spec.datatype.datatype().placed(file.placement()),
        named_type: spec.datatype.address_in(file),
        dataspace: spec.dataspace.clone(),
        charset: spec.charset,
    };
    let mut elements = room(description.size())?;
    if let Some(mut value) = value {
        description.datatype.validate().map_err(Error::invalid)?;
        pack(file, &mut value, &description.datatype, &mut elements)?;
    }
    let outcome = file.edit(|meta| {
        let order = edit::insert(meta, owner.address(), name, &description, &elements)?;
        Ok((order, meta.objects.renames.clone()))
    });
    let (creation_order, since) = outcome.inspect_err(|_| {
        // What the elements point to is lost space at worst, so the first error is the one to report.
        let _ = file.edit(|meta| global::release(meta, &description.datatype, &elements));
    })?;
    Ok(Attribute {
        owner: owner.clone(),
        state: Box::new(State { name: Short::from_slice(name), elements: None, description, creation_order, since }),
    })
}

/// Carries out [`Change::WriteAttribute`].
pub(in crate::object) fn write(attribute: &Attribute, mut value: Memory) -> Result<()> {
    let (file, datatype, size) = (attribute.owner.file(), attribute.datatype(), attribute.state.description.size());
    let mut elements = room(size)?;
    let keeps_some = value.datatype != datatype && value.conversion_to(datatype)?.needs_background();
    if keeps_some {
        let stored = file.view(|meta| attribute.stored(meta))?;
        elements.copy_from_slice(&stored.bytes[stored.elements(size)?]);
    }
    pack(file, &mut value, datatype, &mut elements)?;
    file.edit(|meta| {
        let owner = attribute.owner.address();
        let header = header::peek(meta, owner)?;
        if let Some((slot, message)) =
            find_whole(header, attribute.present_name()?)?.filter(|_| !datatype.is_indirect())
        {
            let start = header.get(slot).data.len() - message.data.len();
            super::elements(&message, size)?;
            header::data_mut(meta, owner, slot)?[start..][..size].copy_from_slice(&elements);
            return header::touch(meta, owner);
        }
        let stored = attribute.stored(meta)?;
        if datatype.is_indirect() {
            global::release_replaced(meta, datatype, &stored.bytes[stored.elements(size)?], &elements)?;
        }
        edit::overwrite(meta, owner, stored, &elements)?;
        lifetime::reap(meta)
    })
}
