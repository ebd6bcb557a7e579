//! Changing everything in a file. A failed change may poison it, so each round opens it anew.

use pentad::{Dataset, File, Group, Object, Order, Result, Value};

use super::read::{bytes_in, corners, is_modest, objects};
use crate::Disk;

/// Writing to a larger chunk may rightly take long.
const LARGEST_CHUNK: usize = 1 << 16;

pub fn everything(disk: &Disk) -> Result<()> {
    for round in [add, take_away] {
        let file = disk.open_rw()?;
        objects(&file).iter().rev().for_each(|object| _ = round(object));
        _ = turn_versions(&file);
        _ = file.close();
    }
    disk.open()?.check().map(drop)
}

/// Drops the oldest version, and names a new one if there was any.
fn turn_versions(file: &File) -> Result<()> {
    let oldest = file.versions()?.into_iter().next();
    oldest.map_or(Ok(()), |oldest| file.name_version("new").and(file.drop_version(&oldest.name)))
}

fn add(object: &Object) -> Result<()> {
    _ = (object.set_attr("new", &"text"), object.set_comment("changed"));
    if let Some(name) = object.attr_names().iter().flatten().next() {
        _ = object.attr(name).and_then(|it| it.write_values(&it.read_values()?.into_raw_vec_and_offset().0));
        _ = object.rename_attr(name, "a longer name than before");
    }
    match object.clone().into_group() {
        Ok(group) => add_members(&group),
        Err(_) => rewrite(&object.clone().into_dataset()?),
    }
}

fn add_members(group: &Group) -> Result<()> {
    _ = group.new_dataset_builder().with_data(&[1, 2, 3]).create("new");
    _ = group.link_soft("new", "soft");
    let first = group.links(Order::Name)?.into_iter().next();
    first.map_or(Ok(()), |link| group.relink(&link.name, "moved"))
}

fn rewrite(dataset: &Dataset) -> Result<()> {
    let is_heavy = dataset.chunk().is_some_and(|chunk| bytes_in(dataset, &chunk) > LARGEST_CHUNK);
    if is_heavy || !dataset.external_files()?.is_empty() {
        return Ok(());
    }
    if is_modest(dataset) {
        let limits = dataset.shape().into_iter().zip(dataset.max_shape());
        let grown = limits.map(|(len, most)| len.saturating_add(3).min(most.unwrap_or(usize::MAX)));
        _ = dataset.resize(grown.collect::<Vec<_>>());
    }
    corners(dataset).iter().try_for_each(|corner| {
        let values = dataset.read_slice_values(&corner[..]).map(|values| values.into_raw_vec_and_offset().0);
        let numbers = |_| vec![Value::Integer(1); corner.iter().map(ExactSizeIterator::len).product()];
        dataset.write_slice_values(&values.unwrap_or_else(numbers), &corner[..])
    })
}

fn take_away(object: &Object) -> Result<()> {
    object.attr_names().iter().flatten().skip(1).for_each(|name| _ = object.delete_attr(name));
    if let Ok(group) = object.clone().into_group() {
        return group.links(Order::Name)?.iter().try_for_each(|link| group.unlink(&link.name));
    }
    let dataset = object.clone().into_dataset()?;
    let halved: Vec<_> = dataset.shape().iter().map(|len| len / 2).collect();
    if is_modest(&dataset) { dataset.resize(halved) } else { Ok(()) }
}
