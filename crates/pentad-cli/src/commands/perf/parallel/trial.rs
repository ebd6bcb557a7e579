//! Writing and reading the files once, through one interface.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use pentad_array::{Memory, MemoryMut, Selection};
use pentad_engine::{
    Access, Alignment, Creation, Dataset, DatasetAccess, DatasetSpec, File, IfExists, LayoutSpec, LinkSpec,
};
use pentad_format::{Dataspace, Datatype};
use pentad_mpi::{Communicator, Mpi};

use super::{Api, Pattern, Plan, mpi_io};
use crate::commands::perf::buffer;
use crate::ranks::agree;

/// What is timed, in the order of the report: the transfers, the datasets, the files, and their opening and closing.
pub const PHASES: usize = 5;

/// For writing and then for reading, each phase's least and greatest seconds among the ranks.
pub type Times = Vec<[[f64; 2]; PHASES]>;

enum Target {
    Posix(fs::File),
    MpiIo(mpi_io::File),
    Hdf5(File),
}

pub struct Trial<'a> {
    pub plan: &'a Plan<'a>,
    pub pattern: &'a Pattern,
    pub ranks: &'a Mpi,
}

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let (start, value) = (Instant::now(), work());
    *seconds += start.elapsed().as_secs_f64();
    value
}

impl Trial<'_> {
    pub fn run(&self, api: Api) -> Result<Times> {
        let (options, ending) = (self.plan.options, ["posix", "mpio", "h5"][api as usize]);
        let folder = PathBuf::from(env::var_os("HDF5_PARAPREFIX").unwrap_or_default());
        let mut bytes = agree(self.ranks, buffer(&self.pattern.buffer_dims()))?;
        let mut seconds = vec![[0.0; PHASES]; if options.write_only { 1 } else { 2 }];
        for path in (1..=options.num_files).map(|number| folder.join(format!("#pio_tmp_{number}.{ending}"))) {
            let mut passes = seconds.iter_mut().zip([true, false]);
            let outcome =
                passes.try_for_each(|(seconds, is_write)| self.pass(api, &path, is_write, &mut bytes, seconds));
            if self.ranks.rank() == 0 && env::var_os("HDF5_NOCLEANUP").is_none() {
                // There is none if creating it has failed.
                _ = fs::remove_file(&path);
            }
            outcome?;
        }
        let extremes = |own: &[f64; PHASES]| {
            // Numbers that are not negative are ordered as their bits are.
            let mut bits = own.map(|seconds| [!seconds.to_bits(), seconds.to_bits()]);
            self.ranks.max(bits.as_flattened_mut())?;
            Ok(bits.map(|[least, most]| [!least, most].map(f64::from_bits)))
        };
        seconds.iter().map(extremes).collect()
    }

    /// Writes or reads one file.
    fn pass(&self, api: Api, path: &Path, is_write: bool, bytes: &mut [u8], seconds: &mut [f64; PHASES]) -> Result<()> {
        let [raw, datasets, whole, opening, closing] = seconds;
        bytes.fill(self.mark());
        agree(self.ranks, Ok(()))?;
        let outcome = timed(whole, || {
            let opened = timed(opening, || self.open(api, path, is_write)).with_context(|| path.display().to_string());
            let target = agree(self.ranks, opened)?;
            let moved = timed(datasets, || {
                let mut numbers = 0..self.plan.options.num_dsets;
                numbers.try_for_each(|number| agree(self.ranks, self.dataset(&target, number, is_write, bytes, raw)))
            });
            moved.and(timed(closing, || match target {
                Target::Posix(_) => Ok(()),
                Target::MpiIo(file) => file.close(),
                Target::Hdf5(file) => Ok(file.close()?),
            }))
        });
        match outcome {
            Err(error) if error.is::<crate::ranks::Elsewhere>() => agree(self.ranks, Ok(())).and(Err(error)),
            outcome => agree(self.ranks, outcome),
        }
    }

    /// The byte that this rank writes.
    fn mark(&self) -> u8 {
        (self.ranks.rank() % 255) as u8 + 1
    }

    fn open(&self, api: Api, path: &Path, create: bool) -> Result<Target> {
        Ok(match api {
            Api::Posix => {
                Target::Posix(fs::File::options().read(true).write(create).create(create).truncate(false).open(path)?)
            }
            Api::Mpiio => Target::MpiIo(mpi_io::File::open(self.ranks, path, create)?),
            Api::Phdf5 => {
                let alignment = Alignment { threshold: self.plan.options.threshold, multiple: self.plan.options.align };
                let access = Access { ranks: Some(self.ranks.duplicate()?), alignment, ..Access::default() };
                Target::Hdf5(match create {
                    true => File::create(path, IfExists::Truncate, &Creation::default(), &access),
                    false => File::open(path, &access),
                }?)
            }
        })
    }

    fn open_dataset(&self, file: &File, number: u64, create: bool) -> Result<Dataset> {
        let (name, root, dims) = (format!("Dataset_{}", number + 1), file.root()?, self.pattern.dims());
        if !create {
            return Ok(root.open(name.as_bytes())?.into_dataset(&DatasetAccess::DEFAULT)?);
        }
        let mut spec = DatasetSpec::new(Datatype::U8, Dataspace::fixed(&dims));
        if self.plan.options.chunk {
            spec.creation.layout = LayoutSpec::Chunked(dims.iter().map(|_| self.pattern.block).collect());
        }
        Ok(root.create_dataset(name.as_bytes(), &spec, &LinkSpec::default(), &DatasetAccess::DEFAULT)?)
    }

    /// Moves this rank's part of one dataset. It goes on after a failure, since others wait in collective transfers.
    fn dataset(&self, target: &Target, number: u64, is_write: bool, bytes: &mut [u8], raw: &mut f64) -> Result<()> {
        let dataset =
            if let Target::Hdf5(file) = target { Some(self.open_dataset(file, number, is_write)?) } else { None };
        let (verifies, mut outcome) = (!is_write && self.plan.debugs("v"), Ok(()));
        for selection in self.pattern.transfers(self.ranks.rank() as u64) {
            if verifies {
                bytes.fill(0);
            }
            let moved = timed(raw, || match &dataset {
                Some(dataset) => self.through_hdf5(dataset, &selection?, is_write, bytes),
                None => self.through_bytes(target, number, &selection?, is_write, bytes),
            });
            outcome = outcome.and(moved).and_then(|()| {
                ensure!(
                    !verifies || bytes.iter().all(|&byte| byte == self.mark()),
                    "what was read is not what was written"
                );
                Ok(())
            });
        }
        outcome
    }

    fn through_hdf5(&self, dataset: &Dataset, selection: &Selection, is_write: bool, bytes: &mut [u8]) -> Result<()> {
        let mut transfer = || match is_write {
            true => dataset.write(selection, Memory::flat(&Datatype::U8, bytes)),
            false => dataset.read(selection, MemoryMut::flat(&Datatype::U8, bytes)),
        };
        Ok(match (self.plan.options.collective, is_write) {
            (false, _) => transfer(),
            (true, true) => dataset.write_collectively(transfer),
            (true, false) => dataset.read_collectively(transfer),
        }?)
    }

    fn through_bytes(
        &self,
        target: &Target,
        number: u64,
        part: &Selection,
        is_write: bool,
        mut bytes: &mut [u8],
    ) -> Result<()> {
        let (base, mut ranges) = (number * self.pattern.dataset_bytes(), Vec::new());
        let dims = self.pattern.dims();
        part.runs(&dims).for_each(&mut |run| ranges.extend(run.stretches().map(|it| base + it.start..base + it.end)));
        if let (Target::MpiIo(file), true) = (target, self.plan.options.collective) {
            return file.transfer_all(&ranges, bytes, is_write);
        }
        ranges.into_iter().try_for_each(|range| {
            let piece = bytes.split_off_mut(..(range.end - range.start) as usize).context("the buffer is too short")?;
            match target {
                Target::MpiIo(file) => file.transfer(range.start, piece, is_write),
                Target::Posix(file) if is_write => Ok(file.write_all_at(piece, range.start)?),
                Target::Posix(file) => Ok(file.read_exact_at(piece, range.start)?),
                Target::Hdf5(_) => unreachable!("an HDF5 file has datasets"),
            }
        })
    }
}
