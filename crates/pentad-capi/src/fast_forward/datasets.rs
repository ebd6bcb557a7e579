//! Datasets in transactions and contexts, and their bytes in the tiers.

use pentad_engine::Replica;

use super::container;
use super::context::{self, ReadContext, read};
use super::handles::unbind;
use super::properties::options;
use super::transaction::{self, change};
use crate::dataset::{self, OpenDataset};
use crate::event_set::{Call, may_convert_later};
use crate::ffi::Context;
use crate::plist::dataset::Storage;
use crate::plist::{self, Kind, Parts};
use crate::prelude::*;
use crate::{dataspace, datatype};

/// A copy of a creation list that asks for checksums, unless the list declines them or its layout cannot have them.
fn with_checksums(list: hid_t) -> Result<id::Owned> {
    let mut parts = plist::view(list, Kind::DatasetCreate, Parts::clone)?;
    let creation = &mut parts.get_mut::<Storage>().creation;
    creation.checksums = options(list, Kind::DatasetCreate)?.has_checksums && creation.allows_checksums();
    plist::create(Kind::DatasetCreate, parts).map(id::Owned::new)
}

/// Creates a dataset in a transaction.
#[api(H5E_DATASET, H5E_CANTCREATE, "unable to create dataset")]
pub fn H5Dcreate_ff(
    location: hid_t,
    name: Text,
    datatype: hid_t,
    space: hid_t,
    link_creation: hid_t,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<hid_t> {
    change(c"H5Dcreate_ff", (transaction, stack), [location], |[at]| {
        unbind(dataset::H5Dcreate2(at, name, datatype, space, link_creation, with_checksums(creation)?.get(), access)?)
    })
}

/// Creates a dataset with no link to it, for `H5Olink_ff` to link in the same transaction.
#[api(H5E_DATASET, H5E_CANTCREATE, "unable to create dataset")]
pub fn H5Dcreate_anon_ff(
    location: hid_t,
    datatype: hid_t,
    space: hid_t,
    creation: hid_t,
    access: hid_t,
    transaction: hid_t,
    stack: hid_t,
) -> Result<hid_t> {
    change(c"H5Dcreate_anon_ff", (transaction, stack), [location], |[at]| {
        unbind(dataset::H5Dcreate_anon(at, datatype, space, with_checksums(creation)?.get(), access)?)
    })
}

/// Opens a dataset by its path in a context.
#[api(H5E_DATASET, H5E_CANTOPENOBJ, "unable to open dataset")]
pub fn H5Dopen_ff(location: hid_t, name: Text, access: hid_t, context: hid_t, stack: hid_t) -> Result<hid_t> {
    read(c"H5Dopen_ff", (context, stack), [location], |[at]| unbind(dataset::H5Dopen2(at, name, access)?))
}

/// Gives the shape that a dataset has in a context.
#[api]
pub fn H5Dget_space_ff(dataset: hid_t, context: hid_t, stack: hid_t) -> Result<hid_t> {
    read(c"H5Dget_space_ff", (context, stack), [dataset], |[dataset]| dataset::H5Dget_space(dataset))
}

/// Changes the shape of a dataset in a transaction.
#[api(H5E_DATASET, H5E_CANTSET, "unable to set dataset extent")]
pub fn H5Dset_extent_ff(dataset: hid_t, dims: In<hsize_t>, transaction: hid_t, stack: hid_t) -> Result<()> {
    change(c"H5Dset_extent_ff", (transaction, stack), [dataset], |[dataset]| dataset::H5Dset_extent(dataset, dims))
}

/// Closes a dataset. The queued work on it goes on.
#[api(H5E_DATASET, H5E_CANTDEC, "can't decrement count on dataset ID")]
pub fn H5Dclose_ff(dataset: hid_t, stack: hid_t) -> Result<()> {
    Call::new(c"H5Dclose_ff", stack)?.at_once(|| dataset::H5Dclose(dataset))
}

/// A transfer that is queued. The program may change or close the ids that it gave, so these are copies.
struct Queued {
    ids: [id::Owned; 3],
    list: id::Owned,
    buffer: Context,
}

impl Queued {
    /// It is none if the transfer may call the program, or use memory beyond the buffer.
    fn new(open: &OpenDataset, ids: [hid_t; 3], list: hid_t, buffer: Context) -> Result<Option<Self>> {
        let (datatype, parts) = (datatype::cloned(ids[0])?, plist::view(list, Kind::Transfer, Parts::clone)?);
        let has_callback = parts.get::<plist::Transfer>().conversion_callback.0.is_some();
        if has_callback || datatype.is_indirect() || open.dataset.datatype().is_indirect() || !may_convert_later() {
            return Ok(None);
        }
        let copy = |space| if space > H5S_PLIST { dataspace::H5Scopy(space) } else { Ok(space) }.map(id::Owned::new);
        let ids = [datatype::lend(&datatype)?, copy(ids[1])?, copy(ids[2])?];
        Ok(Some(Self { ids, list: id::Owned::new(plist::create(Kind::Transfer, parts)?), buffer }))
    }

    fn ids(&self) -> [hid_t; 3] {
        self.ids.each_ref().map(id::Owned::get)
    }

    fn buffer(&self) -> Out<'_, c_void> {
        // SAFETY: the program keeps the buffer until the event is over.
        unsafe { Out::new(self.buffer.get()) }
    }
}

/// Writes elements in a transaction. With a stack, the buffer must stay as it is until the event is over.
#[api(H5E_DATASET, H5E_WRITEERROR, "can't write data", always)]
pub fn H5Dwrite_ff(
    dataset: hid_t,
    datatype: hid_t,
    memory_space: hid_t,
    file_space: hid_t,
    transfer: hid_t,
    buffer: In<c_void>,
    transaction: hid_t,
    stack: hid_t,
) -> Result<()> {
    let (call, ids) = (Call::new(c"H5Dwrite_ff", stack)?, [datatype, memory_space, file_space]);
    let transaction = transaction::get(transaction)?;
    let reach = || transaction.datasets.get(dataset, 0, |object| transaction.participant.reach(object));
    let prepare = || {
        transaction.origin.wait();
        let open = reach()?;
        let Some(queued) = Queued::new(&open, ids, transfer, Context::new(buffer.as_ptr()))? else { return Ok(None) };
        let is_guarded = options(transfer, Kind::Transfer)?.integrity & H5_CHECKSUM_MEMORY != 0;
        Ok::<_, Error>(Some((is_guarded.then(|| open.sum(ids, transfer, buffer)).transpose()?, open, queued)))
    };
    // What fails here fails again in its turn, and is then reported like any failure.
    let Some((sum, open, queued)) = call.has_set().then(prepare).and_then(|it| it.ok().flatten()) else {
        return transaction.change_now(call, || reach()?.write(ids, transfer, buffer));
    };
    transaction.change_later(call, move |_| {
        let (ids, list, buffer) = (queued.ids(), queued.list.get(), queued.buffer().into());
        open.write(ids, list, buffer)?;
        if sum.is_some() && sum != Some(open.sum(ids, list, buffer)?) {
            let why = "the buffer has changed since the write was queued, so its checksum does not match";
            return Err(open.dataset.blame(pentad_engine::Error::invalid(why)).into());
        }
        Ok(())
    })
}

/// Reads elements in a context. With a stack, the buffer has them once the event is over.
#[api(H5E_DATASET, H5E_READERROR, "can't read data", always)]
pub fn H5Dread_ff(
    dataset: hid_t,
    datatype: hid_t,
    memory_space: hid_t,
    file_space: hid_t,
    transfer: hid_t,
    buffer: Out<c_void>,
    context: hid_t,
    stack: hid_t,
) -> Result<()> {
    let (call, ids) = (Call::new(c"H5Dread_ff", stack)?, [datatype, memory_space, file_space]);
    let (context, replica) = (context::get(context)?, options(transfer, Kind::Transfer)?.replica);
    let through = (replica != 0).then_some(Replica(replica));
    let reach = || context.datasets.get(dataset, replica, |object| context.context.reach(object, through));
    let prepare = || {
        context.origin.wait();
        let open = reach().ok()?;
        Some((Queued::new(&open, ids, transfer, Context::new(buffer.as_ptr())).ok()??, open))
    };
    match call.has_set().then(prepare).flatten() {
        Some((queued, open)) => {
            context.perform(call, move |_| open.read(queued.ids(), queued.list.get(), queued.buffer()))
        }
        None => call.after(&context.origin).now(|| reach()?.read(ids, transfer, buffer)),
    }
}

/// Copies a dataset, or the list's selection, into the burst buffer. `replica` is set by the time the event is over.
#[api(H5E_DATASET, H5E_CANTLOAD, "unable to prefetch dataset")]
pub fn H5Dprefetch_ff(
    dataset: hid_t,
    context: hid_t,
    replica: Out<hrpl_t>,
    transfer: hid_t,
    stack: hid_t,
) -> Result<()> {
    let (dataset, options) = (dataset::get(dataset)?.dataset.clone(), options(transfer, Kind::Transfer)?);
    replica.put(0)?;
    let place = Context::new(replica.as_ptr().cast());
    context::get(context)?.perform(Call::new(c"H5Dprefetch_ff", stack)?, move |it| {
        let Replica(made) = it.context.prefetch(&dataset, &options.prefetched)?;
        // SAFETY: the program keeps the variable until the event is over.
        unsafe { Out::new(place.get().cast()) }.put(made)
    })
}

/// Frees the replica that the list names or, with none, what the buffer holds of a dataset in a persisted version.
#[api(H5E_DATASET, H5E_CANTFREE, "unable to evict dataset")]
pub fn H5Devict_ff(dataset: hid_t, version: u64, transfer: hid_t, stack: hid_t) -> Result<()> {
    let (home, replica) = (container::get(dataset)?, options(transfer, Kind::Transfer)?.replica);
    let (dataset, call) = (dataset::get(dataset)?.dataset.clone(), Call::new(c"H5Devict_ff", stack)?);
    ReadContext::new(home.container.context(version)?, home).perform(call, move |it| match replica {
        0 => Ok(it.context.evict(&dataset)?),
        _ => Ok(it.context.container().evict_replica(Replica(replica))?),
    })
}
