use pentad_array::Selection;
use pentad_format::Dataspace;

use super::{H5Oopen, H5Oopen_by_idx};
use crate::datatype::H5T_NATIVE_INT;
use crate::file::testing::file_in_memory;
use crate::plist::dataset_access::H5Pset_chunk_cache;
use crate::plist::{self, Kind, Parts};
use crate::prelude::*;
use crate::reference::original::{H5Rcreate, H5Rdereference2};
use crate::reference::revised::{H5Rcreate_object, H5Ropen_object};
use crate::{dataset, dataspace};

#[test]
fn a_dataset_gets_its_access_list_however_it_is_opened() -> Result<()> {
    let (file, name) = (file_in_memory(c"opened")?, c"data".into());
    let space = dataspace::create(Dataspace::Scalar, Selection::All)?;
    dataset::H5Dcreate1(file, name, H5T_NATIVE_INT.get(), space, H5P_DEFAULT)?;
    let access = plist::create(Kind::DatasetAccess, Parts::default())?;
    H5Pset_chunk_cache(access, 11, 12_345, 0.5)?;
    let (mut original, mut revised) = (hobj_ref_t::zeroed(), H5R_ref_t::zeroed());
    let (original, revised) = (Out::from(&mut original).untyped(), Out::from(&mut revised));
    H5Rcreate(original, file, name, H5R_OBJECT, H5I_INVALID_HID)?;
    H5Rcreate_object(file, name, H5P_DEFAULT, revised)?;
    for opened in [
        H5Oopen(file, name, access)?,
        H5Oopen_by_idx(file, c".".into(), H5_INDEX_NAME, H5_ITER_INC, 0, access)?,
        H5Rdereference2(file, access, H5R_OBJECT, original.into())?,
        H5Ropen_object(revised, H5P_DEFAULT, access)?,
    ] {
        assert_eq!(dataset::get(opened)?.settings.chunk_cache.bytes, 12_345);
    }
    Ok(())
}
