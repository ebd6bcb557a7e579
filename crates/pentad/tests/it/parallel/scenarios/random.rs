//! Seeded decompositions, beside one process that makes every rank's writes. All ranks draw the same numbers.

use fastrand::Rng;
use pentad::ndarray::{Array3, Slice, s};
use pentad::{Dataset, File, Release, Result, Selection};

use super::Job;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

fn create(file: &File, name: &str, mut random: Rng) -> Result<Dataset> {
    let is_large = random.u8(..12) == 0;
    let shape = if is_large { [3, 310, 420] } else { [random.usize(1..6), random.usize(1..24), random.usize(1..40)] };
    let chunk = shape.map(|side| random.usize(if is_large { side - 2 } else { 1 }..=side));
    let builder = if random.bool() { file.new_dataset::<i32>() } else { file.new_dataset::<f64>() };
    let builder = if random.bool() { builder.fill_value(-7) } else { builder };
    match random.u8(..6) {
        0 if !is_large => builder.shape(shape).compact(),
        0 | 1 => builder.shape(shape),
        2 => builder.shape(shape).chunk(chunk),
        3 => builder.shape((shape[0].., shape[1].., shape[2])).chunk(chunk),
        _ => builder.shape((shape[0].., shape[1].., shape[2])).chunk(chunk).shuffle().deflate(1).fletcher32(),
    }
    .create(name)
}

/// A selection for each rank. They do not overlap, and some may be empty.
fn decompose(shape: &[usize], size: usize, random: &mut Rng) -> Vec<Selection> {
    let (axis, is_small) = (random.usize(..3), shape.iter().product::<usize>() < 10_000);
    let along = |start: usize, end: usize, step: usize| {
        let mut slices = [Slice::from(..); 3];
        slices[axis] = Slice::new(start.min(end) as isize, Some(end as isize), step as isize);
        Selection::from(s![slices[0], slices[1], slices[2]])
    };
    let mut selections: Vec<_> = match random.u8(..if is_small { 4 } else { 2 }) {
        0 => {
            let mut cuts: Vec<_> = (0..=size).map(|_| random.usize(..=shape[axis])).collect();
            cuts.sort_unstable();
            (cuts[0], cuts[size]) = if random.bool() { (0, shape[axis]) } else { (cuts[0], cuts[size]) };
            cuts.windows(2).map(|pair| along(pair[0], pair[1], 1)).collect()
        }
        1 => {
            let step = size + random.usize(..2);
            (0..size).map(|rank| along(rank, shape[axis], step)).collect()
        }
        kind => {
            let owners = Array3::from_shape_simple_fn((shape[0], shape[1], shape[2]), || random.usize(..size + 2));
            let of = |rank| {
                let own = owners.indexed_iter().filter(|(_, owner)| **owner == rank);
                let mut points: Vec<[usize; 3]> = own.map(|(point, _)| point.into()).collect();
                random.shuffle(&mut points);
                match kind {
                    _ if points.is_empty() => along(0, 0, 1),
                    2 => Selection::points(points),
                    _ => Selection::mask(&owners.map(|&owner| owner == rank)),
                }
            };
            (0..size).map(of).collect()
        }
    };
    random.shuffle(&mut selections);
    selections
}

/// Writes on the ranks, and to the `twin` that each rank keeps for itself.
fn write(job: &Job, dataset: &Dataset, twin: &Dataset, random: &mut Rng) -> Result<()> {
    let is_collective = random.bool();
    for (rank, selection) in decompose(&dataset.shape(), job.size, random).into_iter().enumerate() {
        let (first, count) = (random.i32(..1 << 20).max(0), twin.read_slice_raw::<i32>(selection.clone())?.len());
        let values: Vec<i32> = (first + rank as i32..).take(count).collect();
        twin.write_slice_raw(&values, selection.clone())?;
        if rank == job.rank {
            if is_collective { dataset.collective() } else { dataset.clone() }
                .write_slice_raw(&values, selection.clone())?;
            assert_eq!(dataset.read_slice_raw::<i32>(selection)?, values, "a rank sees its own write");
        }
    }
    // Independent writes of the same elements are ordered only by the program.
    job.barrier();
    Ok(())
}

pub fn run(job: &Job, seed: u64) -> Result<()> {
    let (random, path) = (&mut Rng::with_seed(seed), job.folder.join(format!("random-{seed}.h5")));
    let low = [Release::Earliest, Release::V1_8, Release::LATEST][random.usize(..3)];
    let (options, alone) = (job.options.clone().sync(false), File::with_options().sync(false));
    let [options, alone] = [options, alone].map(|options| options.libver_bounds(low, Release::LATEST));
    let twin = alone.create(job.folder.join(format!("random-{seed}-alone-{}.h5", job.rank)))?;

    // One process has made the first datasets, which so have no space yet.
    let start = (job.rank == 0).then(|| alone.create(&path)).transpose()?;
    for name in NAMES {
        let choices = random.fork();
        start.iter().chain([&twin]).try_for_each(|file| create(file, name, choices.clone()).map(drop))?;
    }
    start.map_or(Ok(()), File::close)?;
    let mut file = options.open_rw(&path)?;

    for step in 0..40 {
        let (name, other) = (NAMES[random.usize(..4)], NAMES[random.usize(..4)]);
        match random.u8(..16) {
            0..=2 => {
                let choices = random.fork();
                [&file, &twin].iter().try_for_each(|file| {
                    file.unlink(name).and_then(|()| create(file, name, choices.clone()).map(drop))
                })?;
            }
            3 | 4
                if let (mut shape, [None, ..]) =
                    (twin.dataset(name)?.shape(), &twin.dataset(name)?.max_shape()[..]) =>
            {
                shape[..2].iter_mut().for_each(|side| *side = random.usize((*side / 2).max(1)..*side + 3));
                [&file, &twin].iter().try_for_each(|file| file.dataset(name)?.resize(&shape[..]))?;
            }
            5 if name != other => {
                [&file, &twin].iter().try_for_each(|file| {
                    file.unlink(name).and_then(|()| file.copy(file.object(other)?, name).map(drop))
                })?;
            }
            6 => {
                let text = "x".repeat(random.usize(..6000));
                [&file, &twin].iter().try_for_each(|file| file.set_attr(format!("note {}", step % 12), &text))?;
            }
            7 => file.flush()?,
            8 => file = file.close().and_then(|()| options.open_rw(&path))?,
            9 => {
                let found = file.dataset(name)?.collective().read_raw::<i32>()?;
                assert!(found == twin.dataset(name)?.read_raw::<i32>()?, "{name} at step {step} of seed {seed}");
            }
            _ => write(job, &file.dataset(name)?, &twin.dataset(name)?, random)?,
        }
    }
    // h5diff does not compare a dataset that has no space.
    for file in [&twin, &file].into_iter().take(if job.rank == 0 { 2 } else { 1 }) {
        NAMES.iter().try_for_each(|name| file.dataset(name)?.write_slice_raw(&[5], s![0, 0, 0]))?;
    }
    file.close()?;

    let file = alone.open(&path)?;
    let report = pentad::diff::compare(&file.object("/")?, &twin.object("/")?, &Default::default())?;
    assert!(report.totals.is_same(), "seed {seed}: {report:?}");
    let report = file.check()?;
    assert!(report.is_sound(), "seed {seed}: {report:?}");
    Ok(())
}
