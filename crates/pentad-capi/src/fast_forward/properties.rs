//! The properties of transactions, contexts, replicas and integrity.

use pentad_array::Selection;

use crate::dataspace;
use crate::plist::{self, Kind, Shared, Transfer};
use crate::prelude::*;

id::predefined! {
    fn classes() -> Kind;
    H5P_TR_START as H5P_CLS_TR_START_ID_g = Kind::TransactionStart;
    H5P_TR_FINISH as H5P_CLS_TR_FINISH_ID_g = Kind::TransactionFinish;
    H5P_RC_ACQUIRE as H5P_CLS_RC_ACQUIRE_ID_g = Kind::ContextAcquire;
}

/// They belong to several classes, but share one part so that other lists stay small.
#[derive(Clone, PartialEq)]
pub struct Options {
    pub(super) peers: u32,
    pub(super) request: H5RC_request_t,
    pub(super) has_checksums: bool,
    pub(super) replica: hrpl_t,
    pub(super) prefetched: Selection,
    /// All but `H5_CHECKSUM_IOD`, which is [`Transfer::verifies`].
    pub(super) integrity: u32,
}

impl Default for Options {
    fn default() -> Self {
        let (prefetched, integrity) = (Selection::All, H5_CHECKSUM_ALL & !H5_CHECKSUM_IOD);
        Self { peers: 1, request: H5RC_EXACT, has_checksums: true, replica: 0, prefetched, integrity }
    }
}

/// What a list of the class `kind` says.
pub(super) fn options(list: hid_t, kind: Kind) -> Result<Shared<Options>> {
    plist::view(list, kind, |parts| parts.share())
}

fn edit(list: hid_t, kind: Kind, change: impl FnOnce(&mut Options)) -> Result<()> {
    plist::view(list, kind, |_| ()).and_then(|()| plist::edit(list, change))
}

/// Sets how many leaders start and finish a transaction.
#[api]
pub fn H5Pset_trspl_num_peers(list: hid_t, peers: c_uint) -> Result<()> {
    edit(list, Kind::TransactionStart, |it| it.peers = peers)
}

/// Tells how many leaders start and finish a transaction.
#[api]
pub fn H5Pget_trspl_num_peers(list: hid_t, peers: Out<c_uint>) -> Result<()> {
    peers.put(options(list, Kind::TransactionStart)?.peers)
}

/// Sets which version `H5RCacquire` pins.
#[api]
pub fn H5Pset_rcapl_version_request(list: hid_t, request: H5RC_request_t) -> Result<()> {
    ensure!(matches!(request, H5RC_EXACT | H5RC_NEXT | H5RC_PREV | H5RC_LAST), "invalid version request");
    edit(list, Kind::ContextAcquire, |it| it.request = request)
}

/// Tells which version `H5RCacquire` pins.
#[api]
pub fn H5Pget_rcapl_version_request(list: hid_t, request: Out<H5RC_request_t>) -> Result<()> {
    request.put(options(list, Kind::ContextAcquire)?.request)
}

/// Sets whether a dataset that is created in a numbered transaction has stored checksums, as it does by default.
#[api]
pub fn H5Pset_ocpl_enable_checksum(list: hid_t, has_checksums: bool) -> Result<()> {
    edit(list, Kind::ObjectCreate, |it| it.has_checksums = has_checksums)
}

/// Tells whether a dataset that is created in a numbered transaction has stored checksums.
#[api]
pub fn H5Pget_ocpl_enable_checksum(list: hid_t, has_checksums: Out<bool>) -> Result<()> {
    has_checksums.put(options(list, Kind::ObjectCreate)?.has_checksums)
}

/// Names the replica that a read goes through, or that `H5Devict_ff` frees. 0 means none.
#[api]
pub fn H5Pset_dxpl_replica(list: hid_t, replica: hrpl_t) -> Result<()> {
    edit(list, Kind::Transfer, |it| it.replica = replica)
}

/// Gives the replica that a list names.
#[api]
pub fn H5Pget_dxpl_replica(list: hid_t, replica: Out<hrpl_t>) -> Result<()> {
    replica.put(options(list, Kind::Transfer)?.replica)
}

/// Has `H5Dprefetch_ff` copy only the selected elements.
#[api]
pub fn H5Pset_prefetch_selection(list: hid_t, space: hid_t) -> Result<()> {
    let selection = if space == H5S_ALL { Selection::All } else { dataspace::get(space)?.selection()?.into_owned() };
    edit(list, Kind::Transfer, |it| it.prefetched = selection)
}

/// Sets which checksums a transfer verifies, as a mask of `H5_CHECKSUM_` flags. The default is all.
#[api]
pub fn H5Pset_rawdata_integrity_scope(list: hid_t, scope: u32) -> Result<()> {
    ensure!(scope & !H5_CHECKSUM_ALL == 0, "invalid integrity scope");
    plist::edit(list, |it: &mut Transfer| it.verifies = scope & H5_CHECKSUM_IOD != 0)?;
    edit(list, Kind::Transfer, |it| it.integrity = scope & !H5_CHECKSUM_IOD)
}

/// Tells which checksums a transfer verifies.
#[api]
pub fn H5Pget_rawdata_integrity_scope(list: hid_t, scope: Out<u32>) -> Result<()> {
    let stored = if plist::transfer(list)?.verifies { H5_CHECKSUM_IOD } else { 0 };
    scope.put(options(list, Kind::Transfer)?.integrity | stored)
}
