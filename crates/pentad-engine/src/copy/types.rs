//! Copying named types, or finding their equals in the destination.

use foldhash::HashMap;
use pentad_format::{Address, Datatype};

use super::{Copier, is_absent};
use crate::object::{datatype_of, header};
use crate::{Flow, Object, ObjectChange, ObjectKind, ObjectSpec, Order, Place, Result, TypeSpec};

/// The named types of the destination, as far as it has been searched.
#[derive(Default)]
pub(super) struct KnownTypes {
    addresses: HashMap<Datatype, Address>,
    has_searched_paths: bool,
    has_searched_all: bool,
}

impl KnownTypes {
    /// Takes in the named types that `object` is or uses.
    fn note(&mut self, object: &Object) -> Result<()> {
        if object.kind() != ObjectKind::Group {
            let (datatype, named) = object.file().view(|meta| {
                let header = header::get(meta, object.address())?;
                datatype_of(meta, &header)
            })?;
            if let Some(address) = named.or((object.kind() == ObjectKind::NamedType).then(|| object.address())) {
                self.addresses.entry(datatype).or_insert(address);
            }
        }
        for attribute in object.attributes(Order::Native)? {
            if let Some(named) = attribute.named_type()? {
                self.addresses.entry(named.datatype().clone()).or_insert(named.address());
            }
        }
        Ok(())
    }

    fn search(&mut self, start: &Object) -> Result<()> {
        self.note(start)?;
        if start.kind() == ObjectKind::Group {
            start.as_location().visit(Order::Name, &mut |visit| match visit.object {
                Some(object) if object.file != start.file() => Ok(Flow::Skip),
                Some(object) if object.is_first => self.note(&object.open()?).map(|()| Flow::Continue),
                _ => Ok(Flow::Continue),
            })?;
        }
        Ok(())
    }
}

impl Copier<'_> {
    /// The type to give the copy of a dataset or attribute.
    pub(super) fn type_spec(&mut self, source: TypeSpec) -> Result<TypeSpec> {
        let TypeSpec::Named(named) = source else { return Ok(self.hooks.datatype(source.datatype()).into()) };
        let copy = self.object(&named, None, 0)?;
        self.file.object_at(copy)?.into_named_type().map(TypeSpec::Named)
    }

    pub(super) fn named_type(&mut self, source: &Object, place: Option<Place>, spec: &ObjectSpec) -> Result<Object> {
        let datatype = self.placed_type(source)?;
        let copy = self.file.create_object(ObjectChange::CommitType { place, datatype: &datatype, spec })?;
        if self.options.merge_named_types {
            self.known_types.addresses.entry(datatype).or_insert(copy.address());
        }
        Ok(copy)
    }

    fn placed_type(&mut self, named: &Object) -> Result<Datatype> {
        Ok(self.hooks.datatype(named.clone().into_named_type()?.datatype()).placed(self.file.placement()))
    }

    /// The destination's equal of `source`, if that is a named type to be merged.
    pub(super) fn merge(&mut self, source: &Object) -> Result<Option<Address>> {
        if !self.options.merge_named_types || source.kind() != ObjectKind::NamedType {
            return Ok(None);
        }
        let (datatype, root, known) = (self.placed_type(source)?, self.file.root()?, &mut self.known_types);
        if !std::mem::replace(&mut known.has_searched_paths, true) {
            for path in self.hooks.named_type_paths() {
                match root.open(&path) {
                    Ok(start) if start.file() == self.file => known.search(&start)?,
                    Err(error) if !is_absent(&error) => return Err(error),
                    _ => {}
                }
            }
        }
        if !known.addresses.contains_key(&datatype) && !known.has_searched_all && self.hooks.search_whole_file()? {
            known.has_searched_all = true;
            known.search(&root)?;
        }
        let equal = known.addresses.get(&datatype).map(|&address| self.file.object_at(address)).transpose()?;
        Ok(equal.inspect(|equal| self.remember(source, equal)).map(|equal| equal.address()))
    }
}
