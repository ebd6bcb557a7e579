//! Many threads on one file, and a file that shrinks under its reader. `PENTAD_SEED` chooses other runs.

use std::collections::BTreeMap;

use fastrand::Rng;
use pentad::tiers::BurstBuffer;
use pentad::{Dataset, DatasetBuilder, Error, File, FileBuilder, FileSpace, Release, Result, Strategy, s};

use crate::Scratch;

const THREADS: usize = 6;
const STEPS: usize = 250;
const ROWS: usize = 3000;

fn seed() -> u64 {
    std::env::var("PENTAD_SEED").map_or(1, |seed| seed.parse().unwrap())
}

/// One thread, with what it knows the file to hold.
struct Worker {
    number: usize,
    random: Rng,
    /// Its datasets, in a group that all share.
    own: BTreeMap<String, Vec<u32>>,
    /// Its column of `grid`, whose chunks all share.
    column: Vec<u32>,
    /// Its attribute of the root.
    note: String,
    /// How many rows it has added to `log`.
    logged: u32,
}

impl Worker {
    fn new(number: usize, seed: u64) -> Self {
        let random = Rng::with_seed(seed * 100 + number as u64);
        Self { number, random, own: BTreeMap::new(), column: vec![0; ROWS], note: String::new(), logged: 0 }
    }

    fn values(&mut self, len: usize) -> Vec<u32> {
        let first = self.random.u32(..1 << 30);
        (first..).take(len).collect()
    }

    /// Changes some of `model`, and says which.
    fn change(&mut self, model: &mut [u32]) -> std::ops::Range<usize> {
        let start = self.random.usize(..model.len());
        let range = start..self.random.usize(start..model.len()) + 1;
        model[range.clone()].copy_from_slice(&self.values(range.len()));
        range
    }

    fn create(&mut self, file: &File, name: String) -> Result<()> {
        let len = self.random.usize(1..[100, 5000, 150_000][self.random.clone().usize(..3)]);
        let (values, chunk) = (self.values(len), len / self.random.usize(1..30) + 1);
        let builder = file.new_dataset_builder().with_data(&values);
        let builder = match self.random.u8(..4) {
            0 if len < 5000 => builder.compact(),
            1 => builder.shape(0..).chunk(chunk),
            2 => builder.shape(0..).chunk(chunk).shuffle().lz4(),
            _ => builder,
        };
        builder.checksums(self.random.bool()).create(&name)?;
        self.own.insert(name, values);
        Ok(())
    }

    fn use_own(&mut self, file: &File) -> Result<()> {
        let name = format!("own/{}-{}", self.number, self.random.u8(..8));
        let Some(mut model) = self.own.remove(&name) else { return self.create(file, name) };
        let dataset = file.dataset(&name)?;
        match self.random.u8(..8) {
            0 | 1 => {
                file.unlink(&name)?;
                assert!(self.random.bool() || dataset.read_raw::<u32>()? == model, "{name} after its unlinking");
                return Ok(());
            }
            2 if dataset.chunk().is_some() => {
                model.resize(self.random.usize(1..=2 * model.len()), 0);
                dataset.resize(model.len())?;
            }
            3..6 => {
                let range = self.change(&mut model);
                dataset.write_slice_raw(&model[range.clone()], range)?;
            }
            _ => assert!(dataset.read_raw::<u32>()? == model, "{name}"),
        }
        self.own.insert(name, model);
        Ok(())
    }

    fn step(&mut self, file: &File) -> Result<()> {
        match self.random.u8(..20) {
            0..9 => self.use_own(file)?,
            9 | 10 => {
                let mut column = std::mem::take(&mut self.column);
                let range = self.change(&mut column);
                file.dataset("grid")?.write_slice_raw(&column[range.clone()], (range, self.number))?;
                self.column = column;
            }
            11 => assert!(file.dataset("grid")?.read_slice_raw::<u32>((.., self.number))? == self.column),
            12 => {
                file.dataset("log")?.append(&[self.number as u32, self.logged])?;
                self.logged += 1;
            }
            13 => {
                self.note = "n".repeat(self.random.usize(..3000));
                file.set_attr(self.number.to_string(), &self.note)?;
            }
            14 => file.dataset("even")?.write_raw(&vec![self.random.u32(..); 20 * ROWS])?,
            15 => assert_even(&file.dataset("even")?)?,
            16 | 17 => file.flush()?,
            18 => assert_even(&file.snapshot()?.dataset("even")?)?,
            _ => {
                let undone = file.transaction(|file| {
                    self.own.keys().try_for_each(|name| file.unlink(name))?;
                    file.dataset("grid")?.write_slice_raw(&[1_u32; ROWS], (.., self.number))?;
                    Err::<(), _>(Error::invalid("on purpose"))
                });
                crate::assert_fails(undone, "on purpose");
            }
        }
        Ok(())
    }

    fn verify(&self, file: &File) -> Result<()> {
        for (name, model) in &self.own {
            assert!(file.dataset(name)?.read_raw::<u32>()? == *model, "{name}");
        }
        assert!(file.dataset("grid")?.read_slice_raw::<u32>((.., self.number))? == self.column);
        assert_eq!(file.attr(self.number.to_string())?.read_scalar::<String>()?, self.note);
        let log = file.dataset("log")?.read_raw::<u32>()?;
        assert!(log.chunks(2).filter(|row| row[0] == self.number as u32).map(|row| row[1]).eq(0..self.logged));
        Ok(())
    }
}

/// Each write gives all its elements one value, so two values mean that half a write was seen.
#[track_caller]
fn assert_even(dataset: &Dataset) -> Result<()> {
    let values = dataset.read_raw::<u32>()?;
    assert!(values.iter().all(|&value| value == values[0]));
    Ok(())
}

fn mix(options: &FileBuilder, seed: u64) -> Result<()> {
    let scratch = Scratch::new();
    let file = options.create(&scratch.path)?;
    file.new_dataset::<u32>().shape((ROWS, THREADS)).chunk((256, 4)).lz4().create("grid")?;
    file.new_dataset::<u32>().shape(20 * ROWS).chunk(ROWS).lz4().create("even")?;
    file.new_dataset::<u32>().shape((0.., 2)).chunk((8, 2)).create("log")?;
    (0..THREADS).try_for_each(|number| file.set_attr(number.to_string(), &""))?;
    file.flush()?;

    let mut workers: Vec<_> = (0..THREADS).map(|number| Worker::new(number, seed)).collect();
    std::thread::scope(|scope| {
        for worker in &mut workers {
            // Opening the file again shares it.
            let file = if worker.number % 2 == 0 { file.clone() } else { options.open_rw(&scratch.path).unwrap() };
            scope.spawn(move || (0..STEPS).try_for_each(|_| worker.step(&file)).unwrap());
        }
    });
    workers.iter().try_for_each(|worker| worker.verify(&file))?;
    file.close()?;

    let file = scratch.open();
    workers.iter().try_for_each(|worker| worker.verify(&file))?;
    drop(file);
    let own: BTreeMap<_, _> = workers.iter().flat_map(|worker| &worker.own).collect();
    let sums: Vec<u64> = own.values().map(|values| values.iter().copied().map(u64::from).sum()).collect();
    scratch.h5py(&format!(
        "import hdf5plugin; assert [d[:].sum(dtype='u8') for _, d in sorted(f['own'].items())] == {sums:?}"
    ));
    Ok(())
}

#[test]
fn threads_mix_reads_writes_flushes_and_deletes() -> Result<()> {
    let any = || File::with_options().sync(false);
    let paged = FileSpace { strategy: Strategy::Paged, persist: true, ..FileSpace::default() };
    mix(&File::with_options(), seed())?;
    mix(&any().buffer(BurstBuffer::Beside), seed())?;
    mix(&any().libver_bounds(Release::Earliest, Release::LATEST).chunk_cache(20_000), seed())?;
    mix(&any().libver_bounds(Release::LATEST, Release::LATEST).file_space(paged).in_place(true), seed())
}

#[test]
fn threads_open_and_close_one_file_at_once() -> Result<()> {
    let (scratch, options) = (Scratch::new(), File::with_options().sync(false));
    scratch.create().new_dataset::<u32>().shape(0..).chunk(64).create("log")?;
    let add = |value: u32| options.open_rw(&scratch.path)?.dataset("log")?.append(&[value]);
    std::thread::scope(|scope| {
        for thread in 0..THREADS as u32 {
            scope.spawn(move || (0..100).try_for_each(|step| add(100 * thread + step)).unwrap());
        }
    });
    let mut log = scratch.open().dataset("log")?.read_raw::<u32>()?;
    log.sort_unstable();
    assert!(log.into_iter().eq(0..100 * THREADS as u32));
    Ok(())
}

#[test]
fn a_file_that_shrinks_under_its_reader_gives_errors_and_no_other_values() -> Result<()> {
    type Storage = fn(DatasetBuilder) -> DatasetBuilder;
    const STORAGES: [Storage; 3] = [|it| it, |it| it.chunk(9000), |it| it.chunk(9000).shuffle().lz4()];
    let (mut random, values) = (Rng::with_seed(seed()), (1..400_000).collect::<Vec<u32>>());
    let any = File::with_options;
    let drivers = [(any(), "a", "a"), (any().family(1 << 20), "b%d", "b1"), (any().split("-m", "-r"), "c", "c-r")];
    for (options, name, member) in drivers.iter().cycle().take(12) {
        let folder = tempfile::tempdir()?;
        let file = options.create(folder.path().join(name))?;
        for (number, storage) in STORAGES.into_iter().enumerate() {
            storage(file.new_dataset_builder().with_data(&values))
                .create(number.to_string())?
                .set_attr("unit", &"m")?;
        }
        file.close()?;

        let file = options.open(folder.path().join(name))?;
        let early = [file.dataset("0")?, file.dataset("1")?];
        assert_eq!(early[1].read_slice_raw::<u32>(s![..2])?, [1, 2]);
        let member = std::fs::File::options().write(true).open(folder.path().join(member))?;
        member.set_len(random.u64(..member.metadata()?.len() / 2))?;

        let mut failures = 0;
        for dataset in early.into_iter().map(Ok).chain(["0", "1", "2"].map(|name| file.dataset(name))) {
            let parts = (0..20).map(|_| random.usize(..values.len() - 9)).map(|at| at..at + 9);
            for part in parts.chain(std::iter::once(0..values.len())) {
                match dataset.as_ref().map(|dataset| dataset.read_slice_raw::<u32>(part.clone())) {
                    Ok(Ok(read)) => assert!(read == values[part], "{name}"),
                    Ok(Err(ref error)) | Err(&ref error) => {
                        assert!(error.to_string().contains("shrunk"), "{name}: {error}");
                        failures += 1;
                    }
                }
            }
        }
        assert!(failures > 0);
    }
    Ok(())
}
