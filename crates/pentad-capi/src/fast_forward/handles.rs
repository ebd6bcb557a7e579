//! Taking the program's ids into a transaction or a context.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use pentad_engine::Object;
use pentad_format::Address;

use crate::attribute::OpenAttribute;
use crate::dataset::{self, OpenDataset};
use crate::datatype::Type;
use crate::file::OpenFile;
use crate::group::OpenGroup;
use crate::location::{self, Location};
use crate::prelude::*;

/// How many datasets a transaction or a context keeps open.
const MOST_OPEN: usize = 256;

/// What an id with a location holds.
pub trait Movable: id::Handle {
    /// The same where `object`, from another version or transaction, takes the place of its own.
    fn moved_to(&self, object: Object) -> Result<Self>;
}

impl Movable for OpenFile {
    fn moved_to(&self, object: Object) -> Result<Self> {
        Ok(Self(self.0.moved_to(object)))
    }
}

impl Movable for OpenGroup {
    fn moved_to(&self, object: Object) -> Result<Self> {
        Ok(Self(self.0.moved_to(object)))
    }
}

fn moved<T: Movable>(id: hid_t, object: Object) -> Result<T> {
    id::get::<T>(id)?.moved_to(object)
}

fn replace<T: Movable>(id: hid_t, object: Object) -> Result<()> {
    let mut value = moved::<T>(id, object)?;
    std::mem::swap(&mut *id::get_mut::<T>(id)?, &mut value);
    Ok(())
}

/// The location of an id as it is, though its version may be gone.
fn last_seen(id: hid_t) -> Result<Location> {
    location::view(id, Location::clone).ok_or_else(|| Error::bad_type("invalid location identifier"))
}

/// Has `id` describe `object` from here on, and do no more.
fn show(id: hid_t, object: &Object) -> Result<()> {
    if location::view(id, |shown| shown.file() == object.file() && shown.file().is_unbound()) == Some(true) {
        return Ok(());
    }
    let object = object.file().unbound().object_at(object.address())?;
    match id::kind(id) {
        H5I_FILE => replace::<OpenFile>(id, object),
        H5I_GROUP => replace::<OpenGroup>(id, object),
        H5I_DATASET => replace::<OpenDataset>(id, object),
        H5I_ATTR => replace::<OpenAttribute>(id, object),
        _ => replace::<Type>(id, object),
    }
}

/// Readies for the program an id that an ordinary call has made. Past an external link it stays an ordinary one.
pub fn unbind(id: hid_t) -> Result<hid_t> {
    let location = last_seen(id)?;
    if location.opening().container.get().is_some() { show(id, &location).map(|()| id) } else { Ok(id) }
}

/// Has `call` work on ids for what `reach` makes of the objects of `ids`. One that has no location is passed on.
pub fn with_reached<T, const N: usize>(
    mut ids: [hid_t; N],
    reach: impl Fn(&Object) -> pentad_engine::Result<Object>,
    call: impl FnOnce([hid_t; N]) -> Result<T>,
) -> Result<T> {
    let mut twins = [const { None }; N];
    for (id, twin) in ids.iter_mut().zip(&mut twins) {
        let Some(location) = location::view(*id, Location::clone) else { continue };
        let object = reach(&location)?;
        let own = twin.insert(id::Owned::new(match id::kind(*id) {
            H5I_DATASET => id::create(moved::<OpenDataset>(*id, object.clone())?),
            H5I_ATTR => id::create(moved::<OpenAttribute>(*id, object.clone())?),
            H5I_DATATYPE => id::create(moved::<Type>(*id, object.clone())?),
            _ => id::create(OpenGroup(location.moved_to(object.clone()))),
        }?));
        show(std::mem::replace(id, own.get()), &object)?;
    }
    call(ids)
}

/// The datasets that have been read or written through a context or a transaction, each with its replica.
#[derive(Default)]
pub struct Datasets(Mutex<HashMap<(Address, hrpl_t), Arc<OpenDataset>>>);

impl Datasets {
    /// What `reach` makes of a dataset, or has made of it before.
    pub fn get(
        &self,
        dataset: hid_t,
        replica: hrpl_t,
        reach: impl FnOnce(&Object) -> pentad_engine::Result<Object>,
    ) -> Result<Arc<OpenDataset>> {
        let open = dataset::get(dataset)?;
        let key = (open.dataset.address(), replica);
        if let Some(known) = self.0.lock().get(&key).filter(|known| known.dataset.file() == open.dataset.file()) {
            return Ok(known.clone());
        }
        let reached = Arc::new(open.moved_to(reach(&open.dataset)?)?);
        drop(open);
        show(dataset, &reached.dataset)?;
        let mut all = self.0.lock();
        if all.len() == MOST_OPEN {
            all.clear();
        }
        all.insert(key, reached.clone());
        Ok(reached)
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
