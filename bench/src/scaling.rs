//! Whether time grows no faster than the job, and memory not at all.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Result, ensure};
use pentad::{File, Selection};
use pentad_engine::pool;

use crate::Settings;
use crate::report::peak_megabytes;
use crate::workloads::{field, mix};

type Job = fn(&Path, usize) -> Result<()>;

/// Each job with its larger size.
const JOBS: [(&str, Job, usize); 8] = [
    ("attributes", attributes, 100_000),
    ("hyperslab_union", hyperslab_union, 100_000),
    ("objects", objects, 200_000),
    ("deletes", deletes, 100_000),
    ("chunks", chunks, 1_000_000),
    ("chunks_by_index", chunks_by_index, 100_000),
    ("strings", strings, 2_000_000),
    ("deflated_bytes", deflated_bytes, 512 << 20),
];

pub fn run(settings: &Settings) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("data.h5");
    if settings.wants("memory") {
        deflated_bytes(&path, 4 << 30)?;
        println!("4 GiB written and read in blocks: peak {} MB", peak_megabytes()?);
    }
    if settings.wants("threads") {
        println!("Two threads that read one file: {:.2}x of one", second_reader(&path, settings)?);
    }
    println!("{:18}{:>11}{:>12}{:>12}{:>8}", "", "size", "a tenth ms", "all ms", "ratio");
    for (name, job, size) in JOBS.into_iter().filter(|(name, ..)| settings.wants(name)) {
        let mut best = [f64::MAX; 2];
        for _ in 0..settings.repeats {
            for (best, size) in best.iter_mut().zip([size / 10, size]) {
                let started = Instant::now();
                job(&path, size)?;
                *best = best.min(started.elapsed().as_secs_f64() * 1e3);
                std::fs::remove_file(&path)?;
            }
        }
        println!("{name:18}{size:11}{:12.1}{:12.1}{:7.1}x", best[0], best[1], best[1] / best[0]);
    }
    Ok(())
}

/// What a second thread of the program's gains on deflated data, with no workers to help either.
fn second_reader(path: &Path, settings: &Settings) -> Result<f64> {
    const SIDE: usize = 8192;
    const BAND: usize = 256;
    let mut values = field(SIDE * SIDE);
    let file = File::create(path)?;
    file.new_dataset::<f32>()
        .shape([SIDE; 2])
        .chunk([BAND; 2])
        .shuffle()
        .deflate(4)
        .create("data")?
        .write_raw(&values)?;
    file.close()?;
    let (workers, mut best) = (pool::threads(), [f64::MAX; 2]);
    pool::set_threads(1);
    for (readers, _) in [1, 2].into_iter().cycle().zip(0..2 * settings.repeats) {
        values.fill(0.0);
        let (data, bands) =
            (File::open(path)?.dataset("data")?, Mutex::new(values.chunks_mut(BAND * SIDE).enumerate()));
        let read = || {
            std::iter::from_fn(|| bands.lock().ok()?.next())
                .try_for_each(|(index, band)| data.read_slice_into_raw(band, index * BAND..(index + 1) * BAND))
        };
        let started = Instant::now();
        std::thread::scope(|scope| {
            let other = (readers == 2).then(|| scope.spawn(read));
            read().and(other.map_or(Ok(()), |other| other.join().expect("the reader does not panic")))
        })?;
        best[readers - 1] = best[readers - 1].min(started.elapsed().as_secs_f64());
    }
    pool::set_threads(workers);
    ensure!(values == field(SIDE * SIDE), "wrong values");
    Ok(best[0] / best[1])
}

fn attributes(path: &Path, count: usize) -> Result<()> {
    let file = File::create(path)?;
    (0..count).try_for_each(|number| file.set_attr(format!("a{number}"), &number))?;
    file.close()?;
    let file = File::open(path)?;
    for name in file.attr_names()? {
        ensure!(file.attr(&name)?.read_scalar::<usize>()? == name[1..].parse::<usize>()?, "{name} is wrong");
    }
    Ok(())
}

fn hyperslab_union(path: &Path, count: usize) -> Result<()> {
    const WIDTH: usize = 64;
    let grid: Vec<_> = (0..count * WIDTH).map(|index| (index / WIDTH) as u32).collect();
    let data = File::create(path)?.new_dataset::<u32>().shape((count, WIDTH)).create("data")?;
    data.write_raw(&grid)?;
    let slab = |row: usize| Selection::from((row..=row, mix(row) % 60..mix(row) % 60 + 4));
    // A prime step visits every row, far out of order.
    let union = (1..count).map(|turn| slab(turn * 7919 % count)).fold(slab(0), Selection::union);
    ensure!(
        data.read_slice_raw::<u32>(union)?.into_iter().eq((0..count as u32).flat_map(|row| [row; 4])),
        "wrong values"
    );
    Ok(())
}

fn create_objects(path: &Path, count: usize) -> Result<()> {
    let file = File::create(path)?;
    for number in 0..count {
        file.new_dataset_builder().with_data(&[number]).create(format!("d{number}"))?;
    }
    Ok(file.close()?)
}

fn objects(path: &Path, count: usize) -> Result<()> {
    create_objects(path, count)?;
    let file = File::open(path)?;
    for number in 0..count {
        ensure!(file.dataset(format!("d{number}"))?.read_scalar::<usize>()? == number, "d{number} is wrong");
    }
    Ok(())
}

fn deletes(path: &Path, count: usize) -> Result<()> {
    create_objects(path, count)?;
    let file = File::open_rw(path)?;
    (0..count).try_for_each(|number| file.unlink(format!("d{number}")))?;
    ensure!(file.is_empty()?, "links remain");
    Ok(file.close()?)
}

fn chunks(path: &Path, count: usize) -> Result<()> {
    let values = field(8 * count);
    File::create(path)?.new_dataset_builder().with_data(&values).chunk(8).create("data")?;
    ensure!(File::open(path)?.dataset("data")?.read_raw::<f32>()? == values, "wrong values");
    Ok(())
}

fn chunks_by_index(path: &Path, count: usize) -> Result<()> {
    let data = File::create(path)?.new_dataset_builder().with_data(&vec![1_u8; count]).chunk(1).create("data")?;
    for index in (0..count).map(|turn| mix(turn) % count) {
        ensure!(data.chunk_info(index)?.is_some_and(|chunk| chunk.start[0] == index as u64), "wrong chunk");
    }
    Ok(())
}

fn strings(path: &Path, count: usize) -> Result<()> {
    let values: Vec<_> = (0..count).map(|number| mix(number).to_string()).collect();
    File::create(path)?.new_dataset_builder().with_data(&values).create("data")?;
    ensure!(File::open(path)?.dataset("data")?.read_raw::<String>()? == values, "wrong values");
    Ok(())
}

fn deflated_bytes(path: &Path, bytes: usize) -> Result<()> {
    const WIDTH: usize = 8192;
    const BAND: usize = 256;
    let (band, bands) = (field(BAND * WIDTH), bytes / 4 / WIDTH / BAND);
    let file = File::create(path)?;
    let data = file.new_dataset::<f32>().shape((0.., WIDTH)).chunk([BAND; 2]).shuffle().deflate(4).create("data")?;
    (0..bands).try_for_each(|_| data.append(&band))?;
    drop(data);
    file.close()?;
    let mut count = 0;
    for block in File::open(path)?.dataset("data")?.blocks::<f32>() {
        let values = block?.data.into_raw_vec_and_offset().0;
        ensure!(values.chunks(band.len()).all(|part| part == band), "wrong values");
        count += values.len();
    }
    ensure!(count == bands * band.len(), "values are missing");
    Ok(())
}
