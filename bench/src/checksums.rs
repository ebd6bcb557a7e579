//! What stored checksums cost: each layout with and without them, in turns.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use pentad::{DatasetBuilder, File};

use crate::Settings;
use crate::workloads::{Job, field};

struct Case {
    name: &'static str,
    layout: for<'a> fn(DatasetBuilder<'a>, &Job) -> DatasetBuilder<'a>,
    /// In how many slabs it is written and read. A flush follows each that is written.
    slabs: usize,
}

const CASES: [Case; 6] = [
    Case { name: "contiguous", layout: |builder, _| builder, slabs: 1 },
    Case { name: "slabs", layout: |builder, _| builder, slabs: 32 },
    Case { name: "chunked", layout: |builder, job| builder.chunk([job.sized(256); 2]), slabs: 1 },
    Case { name: "small_chunks", layout: |builder, job| builder.chunk([job.sized(32); 2]), slabs: 1 },
    Case { name: "large_chunks", layout: |builder, job| builder.chunk([job.sized(1000); 2]), slabs: 1 },
    Case { name: "lz4", layout: |builder, job| builder.chunk([job.sized(256); 2]).shuffle().lz4(), slabs: 1 },
];

pub fn run(settings: &Settings) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("data.h5");
    let job = Job::new(path.clone(), settings.shape);
    let shape = [job.sized(8000) * settings.percent as usize / 100, job.sized(8000)];
    let (values, mut found) = (field(shape[0] * shape[1]), vec![1.0; shape[0] * shape[1]]);
    println!("{:22}{:>12}{:>12}{:>8}", "", "without ms", "with ms", "cost");
    for case in CASES.iter().filter(|case| settings.wants(case.name)) {
        let (slab, mut best) = (shape[0].div_ceil(case.slabs), [[f64::MAX; 2]; 2]);
        for has_checksums in (0..settings.repeats).flat_map(|_| [false, true]) {
            _ = std::fs::remove_file(&path);
            let (started, file) = (Instant::now(), File::create(&path)?);
            let data =
                (case.layout)(file.new_dataset::<f32>().shape(shape), &job).checksums(has_checksums).create("data")?;
            for (first, values) in (0..).step_by(slab).zip(values.chunks(slab * shape[1])) {
                data.write_slice_raw(values, (first..first + values.len() / shape[1], ..)).and(file.flush())?;
            }
            drop(data);
            file.close()?;
            let seconds = [started.elapsed().as_secs_f64(), read(&path, &mut found, slab)?];
            ensure!(found == values, "{} read other values than it wrote", case.name);
            found.fill(1.0);
            for (best, seconds) in best.iter_mut().zip(seconds) {
                best[usize::from(has_checksums)] = best[usize::from(has_checksums)].min(seconds * 1e3);
            }
        }
        for (half, [without, with]) in ["write", "read"].into_iter().zip(best) {
            let title = format!("{} {half}", case.name);
            println!("{title:22}{without:12.1}{with:12.1}{:7.0}%", (with / without - 1.0) * 100.0);
        }
    }
    Ok(())
}

fn read(path: &Path, found: &mut [f32], slab: usize) -> Result<f64> {
    let (started, data) = (Instant::now(), File::open(path)?.dataset("data")?);
    let width = data.shape()[1];
    for (first, found) in (0..).step_by(slab).zip(found.chunks_mut(slab * width)) {
        data.read_slice_into_raw(found, (first..first + found.len() / width, ..))?;
    }
    Ok(started.elapsed().as_secs_f64())
}
