//! Verifying that an object's attributes can all be decoded and found.

use bstr::ByteSlice;
use foldhash::HashSet;
use pentad_format::Address;

use super::{dense_storage, find, for_each};
use crate::meta::Meta;
use crate::object::dense::Trees;
use crate::object::header;
use crate::{Error, Result};

/// Verifies the attributes, and adds to `named_types` each use that they make of one.
/// A shared attribute counts once however many objects have it, so `shared` holds the ids of those met so far.
pub(crate) fn verify_attributes(
    meta: &mut Meta,
    object: Address,
    shared: &mut HashSet<[u8; 8]>,
    named_types: &mut Vec<Address>,
) -> Result<()> {
    let dense = dense_storage(header::peek(meta, object)?)?;
    dense.map_or(Ok(()), |storage| Trees::ATTRIBUTES.verify_counts(meta, storage))?;
    for_each(meta, object, &mut |meta, stored| {
        let named_type = stored.describe(meta).map_err(|error| error.at(object))?.named_type;
        named_types.extend(named_type.filter(|_| stored.shared.is_none_or(|id| shared.insert(id))));
        let name = stored.message()?.name;
        if dense.is_some() && find(meta, object, name)?.is_none() {
            let why = format!("its attribute {:?} is misplaced in its index", name.as_bstr());
            return Err(Error::damaged("object", object, why));
        }
        Ok(())
    })
}
