use pentad_array::Memory;
use pentad_engine::AttributeSpec;
use pentad_format::datatype::{Charset, Member};
use pentad_format::{Dataspace, Datatype};

use super::attributes::{self, get_text, set_text, set_values};
use super::object;
use super::packet::{H5PTclose, H5PTcreate, H5PTget_dataset};
use super::table::reshape::H5TBdelete_field;
use crate::datatype::{self, H5T_NATIVE_UCHAR};
use crate::file::testing::file_in_memory;
use crate::location;
use crate::prelude::*;

#[test]
fn an_attribute_that_cannot_be_replaced_stays() -> Result<()> {
    let root = location::get(file_in_memory(c"replaced")?)?;
    set_text(&root, b"note", b"old")?;
    // That is more than a header of the earliest format holds.
    let (large, shape) = (vec![0_u8; 70_000], Dataspace::fixed(&[70_000]));
    assert!(set_values(&root, b"note", H5T_NATIVE_UCHAR.get(), shape, In::from(&large[..]).untyped()).is_err());
    assert_eq!((get_text(&root, b"note")?, root.attribute_count()?), (Some("old".into()), 1));
    set_text(&root, b"note", b"newer")?;
    assert_eq!((get_text(&root, b"note")?, root.attribute_count()?), (Some("newer".into()), 1));
    Ok(())
}

#[test]
fn a_table_keeps_its_attributes_when_it_loses_a_field() -> Result<()> {
    let file = file_in_memory(c"table")?;
    let member = |name: &str, offset| Member { name: name.into(), offset, datatype: Datatype::U8 };
    let record = datatype::lend(&Datatype::compound(2, [member("a", 0), member("b", 1)]))?;
    H5PTclose(H5PTcreate(file, c"table".into(), record.get(), 4, H5P_DEFAULT)?)?;
    let old = object(file, c"table".into())?;
    set_text(&old, b"FIELD_1_NAME", b"b")?;
    set_text(&old, b"FIELD_NOTES", b"kept")?;
    let title = AttributeSpec { charset: Charset::Utf8, ..AttributeSpec::new(Datatype::U8, Dataspace::Scalar) };
    attributes::set(&old, b"TITLE", &title, Memory::flat(&Datatype::U8, &[7]))?;

    H5TBdelete_field(file, c"table".into(), c"a".into())?;
    let new = object(file, c"table".into())?;
    let texts = [&b"FIELD_0_NAME"[..], b"FIELD_1_NAME", b"FIELD_NOTES"].map(|name| get_text(&new, name).unwrap());
    assert_eq!(texts, [Some("b".into()), None, Some("kept".into())]);
    let title = new.attribute(b"TITLE")?;
    assert_eq!((title.datatype(), title.charset()), (&Datatype::U8, Charset::Utf8));
    Ok(())
}

#[test]
fn closing_a_packet_table_drops_only_its_own_reference() -> Result<()> {
    let table = H5PTcreate(file_in_memory(c"packets")?, c"packets".into(), H5T_NATIVE_UCHAR.get(), 4, H5P_DEFAULT)?;
    let dataset = H5PTget_dataset(table)?;
    id::retain(dataset)?;
    H5PTclose(table)?;
    assert_eq!((id::references(table), id::references(dataset)), (None, Some(1)));
    Ok(())
}
