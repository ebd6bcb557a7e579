//! Walks over stored elements, for the heap objects that they point to.

use std::borrow::Cow;

use foldhash::HashSet;
use pentad_format::datatype::Class;
use pentad_format::global_heap::{Collection, Descriptor};
use pentad_format::reference::Element;
use pentad_format::{Address, Datatype};

use super::{GlobalId, NAME, SOLE, UNCOUNTED, doom, get, insert_counted, missing};
use crate::limits::Quota;
use crate::meta::Meta;
use crate::{Error, ErrorKind, Kind, Result};

/// Calls `visit` with the type and the position of each descriptor in `len` bytes of elements.
fn for_each_descriptor(
    datatype: &Datatype,
    len: usize,
    visit: &mut dyn FnMut(&Datatype, std::ops::Range<usize>) -> Result<()>,
) -> Result<()> {
    if !datatype.is_indirect() || datatype.size == 0 {
        return Ok(());
    }
    let mut starts = (0..len / datatype.size).map(|element| element * datatype.size);
    match &datatype.class {
        Class::Array(array) => for_each_descriptor(&array.base, len, visit),
        Class::Compound(members) => starts.try_for_each(|start| {
            members.iter().try_for_each(|member| {
                let start = start + member.offset;
                let size = member.datatype.size.min(len.saturating_sub(start));
                for_each_descriptor(&member.datatype, size, &mut |leaf, at| {
                    visit(leaf, start + at.start..start + at.end)
                })
            })
        }),
        _ => starts.try_for_each(|start| visit(datatype, start..start + datatype.size)),
    }
}

/// The descriptor in `element`, if it is variable-length data and not null, and the bytes that it claims.
fn descriptor(meta: &Meta, leaf: &Datatype, element: &[u8]) -> Result<Option<(Descriptor, usize)>> {
    let unit = match &leaf.class {
        Class::VarString(_) => 1,
        Class::Sequence(base) => base.size,
        _ => return Ok(None),
    };
    Ok(Descriptor::decode(element, meta.widths)?.map(|found| (found, unit.saturating_mul(found.count as usize))))
}

/// The type of a sequence's items, if they hold descriptors in turn.
fn nested(leaf: &Datatype) -> Option<&Datatype> {
    leaf.base().filter(|base| base.is_indirect())
}

/// Removes the objects that belong to `elements` alone, which are being deleted.
pub(crate) fn release(meta: &mut Meta, datatype: &Datatype, elements: &[u8]) -> Result<()> {
    release_replaced(meta, datatype, elements, &[])
}

/// Like [`release`] for the `old` elements, but spares each descriptor that `new` has in the same place.
pub(crate) fn release_replaced(meta: &mut Meta, datatype: &Datatype, old: &[u8], new: &[u8]) -> Result<()> {
    let mut ids = Vec::new();
    collect_owned(meta, datatype, old, new, &mut ids, &mut HashSet::default())?;
    doom(meta, ids)
}

/// Makes the objects of `elements` outlast them, since other elements may point to the same.
pub(crate) fn share(meta: &mut Meta, datatype: &Datatype, elements: &[u8]) -> Result<()> {
    let mut ids = Vec::new();
    collect_owned(meta, datatype, elements, &[], &mut ids, &mut HashSet::default())?;
    ids.into_iter().try_for_each(|id| {
        meta.modify::<Collection>(id.collection, ())?.set_owners(id.index, UNCOUNTED);
        meta.trim()
    })
}

fn collect_owned(
    meta: &mut Meta,
    datatype: &Datatype,
    old: &[u8],
    new: &[u8],
    ids: &mut Vec<GlobalId>,
    entered: &mut HashSet<GlobalId>,
) -> Result<()> {
    for_each_descriptor(datatype, old.len(), &mut |leaf, at| {
        let is_kept = new.get(at.clone()) == Some(&old[at.clone()]);
        let Some((Descriptor { id, .. }, len)) = descriptor(meta, leaf, &old[at])?.filter(|_| !is_kept) else {
            return Ok(());
        };
        meta.trim()?;
        let collection = match meta.peek::<Collection>(id.collection, ()) {
            // Damaged elements can be overwritten and deleted like any others.
            Err(error) if matches!(error.kind(), ErrorKind::Damaged { .. }) => return Ok(()),
            found => found?,
        };
        let is_owned = |data: &&[u8]| data.len() == len && collection.owners(id.index) == Some(SOLE);
        let Some(data) = collection.get(id.index).filter(is_owned) else { return Ok(()) };
        ids.push(id);
        match nested(leaf).filter(|_| entered.insert(id)).map(|base| (base, data.to_vec())) {
            Some((base, items)) => collect_owned(meta, base, &items, &[], ids, entered),
            None => Ok(()),
        }
    })
}

/// Points the variable-length parts of `elements` to copies of their own.
pub(crate) fn duplicate(meta: &mut Meta, datatype: &Datatype, elements: &mut [u8]) -> Result<()> {
    let quota = Quota::new(meta);
    elements.chunks_mut(datatype.size).try_for_each(|element| duplicate_within(meta, datatype, element, &mut { quota }))
}

fn duplicate_within(meta: &mut Meta, datatype: &Datatype, elements: &mut [u8], quota: &mut Quota) -> Result<()> {
    for_each_descriptor(datatype, elements.len(), &mut |leaf, at| {
        let Some((old, _)) = descriptor(meta, leaf, &elements[at.clone()])? else { return Ok(()) };
        let mut data = if old.count == 0 { Vec::new() } else { get(meta, old.id)?.to_vec() };
        quota.take("the fill value", data.len())?;
        nested(leaf).map_or(Ok(()), |base| duplicate_within(meta, base, &mut data, quota))?;
        Descriptor { id: insert_counted(meta, &data, SOLE)?, ..old }.encode(&mut elements[at]);
        meta.trim()
    })
}

/// Verifies what `elements` point to, and visits each collection that is not in `seen`.
pub(crate) fn extents(
    meta: &mut Meta,
    datatype: &Datatype,
    elements: &[u8],
    seen: &mut HashSet<Address>,
    visit: &mut dyn FnMut(Kind, Address, u64),
) -> Result<()> {
    let mut entered = HashSet::default();
    let mut waiting = vec![(datatype.clone(), Cow::Borrowed(elements))];
    while let Some((datatype, elements)) = waiting.pop() {
        for_each_descriptor(&datatype, elements.len(), &mut |leaf, at| {
            let found = match leaf.class {
                Class::Reference(kind) => match Element::decode(&elements[at], kind, meta.widths)? {
                    Element::InHeap(_, id) => Some((id, 0)),
                    _ => None,
                },
                _ => descriptor(meta, leaf, &elements[at])?.map(|(found, len)| (found.id, len)),
            };
            let Some((id, len)) = found else { return Ok(()) };
            let collection = meta.peek::<Collection>(id.collection, ())?;
            if seen.insert(id.collection) {
                visit(Kind::GlobalHeap, id.collection, collection.size() as u64);
            }
            let data = collection.get(id.index).ok_or_else(|| missing(id))?;
            let data = data.get(..len).ok_or_else(|| too_short(id))?;
            waiting
                .extend(nested(leaf).filter(|_| entered.insert(id)).map(|base| (base.clone(), data.to_vec().into())));
            meta.trim()
        })?;
    }
    Ok(())
}

#[cold]
pub(super) fn too_short(id: GlobalId) -> Error {
    Error::damaged(NAME, id.collection, format!("object {} is shorter than its element says", id.index))
}
