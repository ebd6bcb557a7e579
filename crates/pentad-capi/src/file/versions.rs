//! Pentad's own calls, which `pentad.h` declares: transactions and named versions.

use std::time::SystemTime;

use pentad_engine::Transaction;

use super::{Opening, current, get};
use crate::prelude::*;

pub fn version_name<'a>(name: Text<'a>) -> Result<&'a str> {
    str::from_utf8(name.name()?).map_err(|_| pentad_engine::Error::invalid("a version's name must be UTF-8").into())
}

fn take_transaction(file: hid_t) -> Result<Transaction> {
    let transaction = get(file)?.transaction.lock().take();
    transaction.ok_or_else(|| pentad_engine::Error::invalid("no transaction is open on this id").into())
}

/// Flushes, and begins a transaction that holds every thread's changes to the file.
#[api(H5E_FILE, H5E_CANTINIT, "unable to begin a transaction")]
pub fn pentad_begin(file: hid_t) -> Result<()> {
    let opening = get(file)?;
    let transaction = opening.file.begin_for_all()?;
    *opening.transaction.lock() = Some(transaction);
    Ok(())
}

/// Commits all the changes of the transaction at once. If that fails, they are rolled back.
#[api(H5E_FILE, H5E_CANTFLUSH, "unable to commit the transaction")]
pub fn pentad_commit(file: hid_t) -> Result<()> {
    Ok(take_transaction(file)?.commit()?)
}

/// Undoes all the changes of the transaction. Closing the file's id does so too.
#[api(H5E_FILE, H5E_CANTRESTORE, "unable to roll back the transaction")]
pub fn pentad_rollback(file: hid_t) -> Result<()> {
    Ok(take_transaction(file)?.rollback()?)
}

/// Flushes, and keeps the result in the file under a name.
#[api(H5E_FILE, H5E_CANTCREATE, "unable to name a version")]
pub fn pentad_name_version(file: hid_t, name: Text) -> Result<()> {
    Ok(get(file)?.file.name_version(version_name(name)?)?)
}

/// Flushes, and frees the space that only this version needs.
#[api(H5E_FILE, H5E_CANTDELETE, "unable to drop the version")]
pub fn pentad_drop_version(file: hid_t, name: Text) -> Result<()> {
    Ok(get(file)?.file.drop_version(version_name(name)?)?)
}

/// Opens a named version as a read-only file, for `H5Fclose` to close.
#[api(H5E_FILE, H5E_CANTOPENFILE, "unable to open the version")]
pub fn pentad_open_version(file: hid_t, name: Text) -> Result<hid_t> {
    let opening = get(file)?;
    Opening::new(current(file)?.open_version(version_name(name)?)?, opening.name.clone(), opening.settings.clone()).id()
}

/// Counts the named versions.
#[api(H5E_FILE, H5E_CANTGET, "unable to list the versions")]
pub fn pentad_count_versions(file: hid_t) -> Result<isize> {
    Ok(current(file)?.versions()?.len() as isize)
}

/// Gives a version's name and its time in seconds since 1970, and returns the name's length. The oldest has index 0.
#[api(H5E_FILE, H5E_CANTGET, "unable to list the versions")]
pub fn pentad_get_version(file: hid_t, index: usize, name: Out<c_char>, size: usize, time: Out<u64>) -> Result<isize> {
    let versions = current(file)?.versions()?;
    ensure!(index < versions.len(), "the index is past the last version");
    time.set(versions[index].time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs()));
    Ok(name.text(size, versions[index].name.as_bytes()))
}
