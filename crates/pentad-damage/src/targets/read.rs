//! Asking a file everything.

use std::ops::{ControlFlow, Range};

use pentad::{Dataset, Datatype, File, Group, Object, Order, Result, Value, diff};

use crate::Disk;

/// A few bytes can describe a vast dataset, so about this many are read at each end of one.
const SAMPLE: usize = 1024;

/// No larger element is read, and no larger dataset is handled whole.
const MODEST: usize = 1 << 16;

pub fn thoroughly(file: &File) -> Result<()> {
    _ = file.check().map(|report| report.to_string());
    for version in file.versions().iter().flatten() {
        _ = file.open_version(&version.name).and_then(|past| past.check());
    }
    let objects = objects(file);
    objects.iter().for_each(|object| _ = everything_of(file, object));
    if objects.iter().filter_map(|object| object.clone().into_dataset().ok()).all(|dataset| is_modest(&dataset)) {
        let other = Disk::default().options().create(Disk::PATH)?;
        diff::compare(file, &other.copy(&file.group("/")?, "copy")?, &diff::Options::default())?;
    }
    Ok(())
}

/// The root, and all that can be found below it.
pub fn objects(file: &File) -> Vec<Object> {
    let mut objects = Vec::from_iter(file.object("/"));
    _ = file.visit(|member| {
        objects.extend(member.open());
        Ok(())
    });
    objects
}

pub fn bytes_in(dataset: &Dataset, shape: &[usize]) -> usize {
    shape.iter().fold(dataset.dtype().size, |size, &len| size.saturating_mul(len))
}

pub fn is_modest(dataset: &Dataset) -> bool {
    [dataset.shape(), dataset.chunk().unwrap_or_default()].iter().all(|shape| bytes_in(dataset, shape) <= MODEST)
}

/// A small box at the start of the dataset, and one at its end.
pub fn corners(dataset: &Dataset) -> Vec<Vec<Range<usize>>> {
    let (shape, size) = (dataset.shape(), dataset.dtype().size);
    let mut room = (SAMPLE / size.max(1)).max(1);
    let mut first = vec![0..0; shape.len()];
    for (side, &len) in first.iter_mut().zip(&shape).rev() {
        side.end = len.min(room);
        room /= side.end.max(1);
    }
    let last = first.iter().zip(&shape).map(|(side, &len)| len - side.end..len).collect();
    let mut corners = if size > MODEST { Vec::new() } else { vec![first, last] };
    corners.dedup();
    corners
}

fn everything_of(file: &File, object: &Object) -> Result<()> {
    _ = (object.info(), object.comment(), object.attrs(Order::Creation));
    for name in object.attr_names().iter().flatten() {
        _ = object.attr(name).and_then(|attribute| attribute.read_values()).map(|all| follow(file, &mut all.iter()));
    }
    match object.clone().into_group() {
        Ok(group) => links(&group),
        Err(_) => elements(file, &object.clone().into_dataset()?),
    }
}

fn links(group: &Group) -> Result<()> {
    _ = (group.len(), group.links(Order::Creation));
    group.links(Order::Name)?.iter().for_each(|link| _ = group.object(&link.name));
    Ok(())
}

fn elements(file: &File, dataset: &Dataset) -> Result<()> {
    _ = (dataset.size(), dataset.max_shape(), dataset.storage_size(), dataset.offset(), dataset.named_type());
    _ = (dataset.external_files(), dataset.virtual_mappings(), dataset.fill_value::<f64>());
    _ = (dataset.scale_name(), dataset.scales(0), dataset.axis_label(0));
    for corner in corners(dataset) {
        _ = dataset.read_slice_values(&corner[..]).map(|values| follow(file, &mut values.iter()));
        _ = dataset.lossy().read_slice_bytes_as(&Datatype::F32, &corner[..]);
    }
    if dataset.dtype().size > MODEST {
        _ = dataset.lossy().read_slice_bytes_as(&Datatype::F32, &vec![0..1; dataset.ndim()][..]);
    }
    let mut last = None;
    dataset.visit_chunks(|chunk| {
        last = Some(chunk.start.iter().map(|&at| at as usize).collect::<Vec<_>>());
        ControlFlow::Continue(())
    })?;
    _ = (dataset.num_chunks(), dataset.chunk_info(1));
    last.map_or(Ok(()), |start| dataset.read_chunk(&start).map(drop))
}

fn follow(file: &File, values: &mut dyn Iterator<Item = &Value>) {
    for value in values {
        match value {
            Value::Reference(reference) => {
                _ = file.dereference(reference).map(|object| object.name());
                if let Some((dataset, region)) = file.dereference_region(reference).ok().filter(|it| is_modest(&it.0)) {
                    _ = dataset.read_slice_values(region);
                }
            }
            Value::List(items) => follow(file, &mut items.iter()),
            Value::Record(fields) => follow(file, &mut fields.iter().map(|(_, value)| value)),
            _ => {}
        }
    }
}
