//! The functions on ids of any kind.

use crate::prelude::*;

/// Gives the kind of an id, or `H5I_BADID` if it is stale.
#[api]
pub fn H5Iget_type(id: hid_t) -> Result<H5I_type_t> {
    Ok(if id::is_valid(id) { id::kind(id) } else { H5I_BADID })
}

/// Tells whether an id is live.
#[api]
pub fn H5Iis_valid(id: hid_t) -> Result<bool> {
    Ok(id::is_valid(id))
}

/// Adds a reference to an id.
#[api(H5E_ID, H5E_CANTINC, "can't increment ID ref count")]
pub fn H5Iinc_ref(id: hid_t) -> Result<c_int> {
    Ok(id::retain(id)? as c_int)
}

/// Drops a reference to an id, closing it with the last.
#[api(H5E_ID, H5E_CANTDEC, "can't decrement ID ref count")]
pub fn H5Idec_ref(id: hid_t) -> Result<c_int> {
    Ok(id::release(id)? as c_int)
}

/// Counts the references to an id.
#[api(H5E_ID, H5E_CANTGET, "can't get ID ref count")]
pub fn H5Iget_ref(id: hid_t) -> Result<c_int> {
    Ok(id::references(id).ok_or_else(super::stale)? as c_int)
}
