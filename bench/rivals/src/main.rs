//! `pentad-rivals RIVAL write|read CASE FILE SHAPE`: one half of one case, which prints its seconds and its digest.

#[path = "../../src/workloads/job.rs"]
mod job;

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use hdf5_pure::AttrValue;
use hidefix::prelude::*;
use unsafe_cell_slice::UnsafeCellSlice;
use zarrs::array::codec::{ShuffleCodec, ZlibCodec};
use zarrs::array::{Array, ArrayBuilder, ArrayBytesFixedDisjointView, data_type};
use zarrs::filesystem::FilesystemStore;

use crate::job::{Job, field, room};

const VALUES: usize = 64;
const EACH: usize = VALUES + 8;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [rival, direction, case, file, shape] = &arguments[..] else { bail!("five arguments are needed") };
    let job = &mut Job::new(file.into(), shape.parse()?);
    let is_deflated = case == "deflate";
    let square = Square { side: job.sized(if is_deflated { 4096 } else { 8192 }), chunk: job.sized(256), is_deflated };
    match (rival.as_str(), direction.as_str()) {
        ("hidefix", "read") => read_hidefix(job, square),
        ("rust-hdf5", "write") => write_rust_hdf5(job, square),
        ("rust-hdf5", "read") => read_rust_hdf5(job, square),
        ("hdf5-pure", "write") => write_hdf5_pure(job),
        ("hdf5-pure", "read") => read_hdf5_pure(job),
        ("zarrs", "write") => write_zarrs(job, square),
        ("zarrs", "read") => read_zarrs(job, square),
        _ => bail!("{rival} cannot {direction}"),
    }?;
    println!("{:.6} {:016x} 0", job.elapsed.as_secs_f64(), job.digest);
    Ok(())
}

/// The array of the cases `chunked` and `deflate`.
#[derive(Clone, Copy)]
struct Square {
    side: usize,
    chunk: usize,
    is_deflated: bool,
}

fn read_into(job: &mut Job, count: usize, read: impl FnOnce(&Job, &mut [f32]) -> Result<()>) -> Result<()> {
    let mut values = room(count);
    job.start();
    read(job, &mut values)?;
    job.stop();
    job.absorb(&values);
    Ok(())
}

fn read_hidefix(job: &mut Job, square: Square) -> Result<()> {
    read_into(job, square.side.pow(2), |job, values| {
        let index = Index::index(&job.path)?;
        index.dataset("data").context("no dataset")?.as_par_reader(&job.path)?.values_to_par(.., values).map(drop)
    })
}

fn read_rust_hdf5(job: &mut Job, square: Square) -> Result<()> {
    read_into(job, square.side.pow(2), |job, values| {
        Ok(rust_hdf5::H5File::open(&job.path)?.dataset("data")?.read_raw_into(values)?)
    })
}

fn write_rust_hdf5(job: &mut Job, square: Square) -> Result<()> {
    let values = field(square.side.pow(2));
    job.start();
    let file = rust_hdf5::H5File::create(&job.path)?;
    let builder = file.new_dataset::<f32>().shape([square.side as u64; 2]).chunk(&[square.chunk as u64; 2]);
    if square.is_deflated { builder.shuffle_deflate(4) } else { builder }.create("data")?.write_raw(&values)?;
    file.close_no_sync()?;
    job.stop();
    Ok(())
}

fn write_hdf5_pure(job: &mut Job) -> Result<()> {
    let members = job.sized(100);
    let values = field(job.sized(200) * members * EACH);
    job.start();
    let mut file = hdf5_pure::FileBuilder::new();
    for (number, values) in values.chunks(members * EACH).enumerate() {
        let mut group = file.create_group(&format!("group{number}"));
        for (number, values) in values.chunks(EACH).enumerate() {
            let data = group.create_dataset(&format!("dataset {number}")).with_f32_data(&values[..VALUES]);
            data.set_attr("tags", AttrValue::F32Array(values[VALUES..].to_vec()));
        }
        file.add_group(group.finish());
    }
    file.write(&job.path)?;
    job.stop();
    Ok(())
}

fn read_hdf5_pure(job: &mut Job) -> Result<()> {
    let members = job.sized(100);
    read_into(job, job.sized(200) * members * EACH, |job, values| {
        let file = hdf5_pure::File::open(&job.path)?;
        for (number, values) in values.chunks_mut(members * EACH).enumerate() {
            let group = file.group(&format!("group{number}"))?;
            // Listing a group once is far quicker in this library than looking each name up.
            for member in group.iter_datasets()? {
                let (name, data) = member;
                let values = &mut values[name["dataset ".len()..].parse::<usize>()? * EACH..][..EACH];
                values[..VALUES].copy_from_slice(&data.read_f32()?);
                let Some(AttrValue::F32Array(tags)) = data.attrs()?.remove("tags") else { bail!("no tags") };
                values[VALUES..].copy_from_slice(&tags);
            }
        }
        Ok(())
    })
}

fn write_zarrs(job: &mut Job, square: Square) -> Result<()> {
    let values = field(square.side.pow(2));
    job.start();
    let (shape, chunk) = (vec![square.side as u64; 2], vec![square.chunk as u64; 2]);
    let mut builder = ArrayBuilder::new(shape, chunk, data_type::float32(), 0.0_f32);
    if square.is_deflated {
        let level = 4_u32.try_into().ok().context("no such level")?;
        builder.bytes_to_bytes_codecs(vec![Arc::new(ShuffleCodec::new(4)), Arc::new(ZlibCodec::new(level))]);
    }
    let array = builder.build(Arc::new(FilesystemStore::new(&job.path)?), "/")?;
    array.store_metadata()?;
    array.store_array_subset(&array.subset_all(), &values[..])?;
    job.stop();
    Ok(())
}

fn read_zarrs(job: &mut Job, square: Square) -> Result<()> {
    read_into(job, square.side.pow(2), |job, values| {
        let array = Array::open(Arc::new(FilesystemStore::new(&job.path)?), "/")?;
        let bytes = UnsafeCellSlice::new(bytemuck::cast_slice_mut(values));
        // SAFETY: this is the only view of those bytes.
        let mut view = unsafe { ArrayBytesFixedDisjointView::new(bytes, 4, array.shape(), array.subset_all()) }?;
        Ok(array.retrieve_array_subset_into(&array.subset_all(), (&mut view).into())?)
    })
}
