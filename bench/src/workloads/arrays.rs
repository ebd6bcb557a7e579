//! Whole arrays, tiles, and reading against the grain.

use std::ops::Range;

use anyhow::Result;
use pentad::datatype::ByteOrder;
use pentad::{Dataset, DatasetBuilder, Datatype, Selection, s};

use super::job::{Job, field, mix, room};

const BIG: usize = 8192;
const SIDE: usize = 4096;
const CHUNK: usize = 256;

fn deflated(builder: DatasetBuilder) -> DatasetBuilder {
    builder.shuffle().deflate(4)
}

fn write_whole(job: &mut Job, shape: &[usize], layout: impl FnOnce(DatasetBuilder) -> DatasetBuilder) -> Result<()> {
    let values = field(shape.iter().product());
    let file = job.create()?;
    let data = layout(file.new_dataset::<f32>().shape(shape)).create("data")?;
    data.write_raw(&values)?;
    job.finish(file, data)
}

pub fn write_contiguous(job: &mut Job) -> Result<()> {
    write_whole(job, &[job.sized(BIG); 2], |builder| builder)
}

pub fn write_chunked(job: &mut Job) -> Result<()> {
    let chunk = [job.sized(CHUNK); 2];
    write_whole(job, &[job.sized(BIG); 2], |builder| builder.chunk(chunk))
}

pub fn write_deflated(job: &mut Job) -> Result<()> {
    let chunk = [job.sized(CHUNK); 2];
    write_whole(job, &[job.sized(SIDE); 2], |builder| deflated(builder.chunk(chunk)))
}

pub fn write_tiny_chunks(job: &mut Job) -> Result<()> {
    let chunk = [job.sized(10), job.sized(12)];
    write_whole(job, &[job.sized(SIDE); 2], |builder| builder.chunk(chunk))
}

pub fn write_big_endian(job: &mut Job) -> Result<()> {
    write_whole(job, &[job.sized(SIDE); 2], |builder| builder.empty_as(&Datatype::float(11, 52, ByteOrder::Big)))
}

pub fn write_cube(job: &mut Job) -> Result<()> {
    let grid = job.sized(300);
    write_whole(job, &[job.sized(200), grid, grid], |builder| deflated(builder.chunk([1, grid, grid])))
}

/// Times `read` of `count` values from the dataset, and digests them.
pub fn read_with(job: &mut Job, count: usize, read: impl FnOnce(&Dataset, &mut [f32]) -> Result<()>) -> Result<()> {
    let mut values = room(count);
    let file = job.open()?;
    let data = file.dataset("data")?;
    read(&data, &mut values)?;
    job.finish(file, data)?;
    job.absorb(&values);
    Ok(())
}

pub fn read_whole(job: &mut Job) -> Result<()> {
    let count = pentad::File::open(&job.path)?.dataset("data")?.size();
    read_with(job, count, |data, values| Ok(data.read_into_raw(values)?))
}

/// Square tiles that cover a square, each with its place in a buffer that holds them one after another.
fn tiles(side: usize, tile: usize, by_column: bool) -> impl Iterator<Item = ([Range<usize>; 2], Range<usize>)> {
    let spans = move || (0..side).step_by(tile).map(move |start| start..side.min(start + tile));
    let pairs = spans().flat_map(move |outer| spans().map(move |inner| [outer.clone(), inner]));
    pairs.scan(0, move |used, mut tile| {
        if by_column {
            tile.reverse();
        }
        let start = std::mem::replace(used, *used + tile[0].len() * tile[1].len());
        Some((tile, start..*used))
    })
}

fn write_sweep(
    job: &mut Job,
    tile: usize,
    by_column: bool,
    layout: impl FnOnce(DatasetBuilder) -> DatasetBuilder,
) -> Result<()> {
    let side = job.sized(SIDE);
    let values = field(side * side);
    let file = job.create()?;
    let data = layout(file.new_dataset::<f32>().shape([side, side])).create("data")?;
    let mut reach = data.shape();
    for ([rows, columns], place) in tiles(side, job.sized(tile), by_column) {
        for (axis, end) in [rows.end, columns.end].into_iter().enumerate() {
            if reach[axis] < end {
                reach[axis] = end;
                data.resize(&reach)?;
            }
        }
        data.write_slice_raw(&values[place], (rows, columns))?;
    }
    job.finish(file, data)
}

fn read_sweep(job: &mut Job, tile: usize, by_column: bool) -> Result<()> {
    let (side, tile) = (job.sized(SIDE), job.sized(tile));
    read_with(job, side * side, |data, values| {
        for ([rows, columns], place) in tiles(side, tile, by_column) {
            data.read_slice_into_raw(&mut values[place], (rows, columns))?;
        }
        Ok(())
    })
}

pub fn write_tiles(job: &mut Job) -> Result<()> {
    write_sweep(job, 128, true, |builder| builder)
}

pub fn write_growing_tiles(job: &mut Job) -> Result<()> {
    let chunk = [job.sized(64); 2];
    write_sweep(job, 128, true, |builder| builder.shape((0.., 0..)).chunk(chunk))
}

pub fn write_windows(job: &mut Job) -> Result<()> {
    let chunk = [job.sized(100); 2];
    write_sweep(job, 150, false, |builder| deflated(builder.chunk(chunk)))
}

pub fn read_tiles(job: &mut Job) -> Result<()> {
    read_sweep(job, 128, true)
}

pub fn read_windows(job: &mut Job) -> Result<()> {
    read_sweep(job, 150, false)
}

pub fn read_time_series(job: &mut Job) -> Result<()> {
    let (steps, grid) = (job.sized(200), job.sized(300));
    read_with(job, 8 * steps, |data, values| {
        for (place, series) in values.chunks_mut(steps).enumerate() {
            data.read_slice_into_raw(series, (.., mix(place) % grid, mix(place + 99) % grid))?;
        }
        Ok(())
    })
}

pub fn read_strided(job: &mut Job) -> Result<()> {
    let (rows, columns) = (job.sized(BIG) / 2, job.sized(BIG) / 3);
    read_with(job, rows * columns, |data, values| {
        Ok(data.read_slice_into_raw(values, s![..2 * rows;2, ..3 * columns;3])?)
    })
}

pub fn read_points(job: &mut Job) -> Result<()> {
    let (count, side) = (job.sized(300_000), job.sized(BIG));
    let points: Vec<_> = (0..count).map(|i| [mix(2 * i) % side, mix(2 * i + 1) % side]).collect();
    read_with(job, count, |data, values| Ok(data.read_slice_into_raw(values, Selection::points(&points))?))
}

pub fn read_on_two_threads(job: &mut Job) -> Result<()> {
    let (side, band) = (job.sized(SIDE), job.sized(CHUNK));
    read_with(job, side * side, |data, values| {
        let (even, odd) = values.chunks_mut(band * side).enumerate().partition(|(index, _)| index % 2 == 0);
        let read = |bands: Vec<(usize, &mut [f32])>| {
            bands.into_iter().try_for_each(|(index, values)| {
                data.read_slice_into_raw(values, (index * band..side.min((index + 1) * band), ..))
            })
        };
        std::thread::scope(|scope| {
            let other = scope.spawn(|| read(odd));
            Ok(read(even).and(other.join().expect("the reader does not panic"))?)
        })
    })
}
