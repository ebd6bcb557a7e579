//! The two kinds of file that tiles go to and come from.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use pentad_array::{Memory, MemoryMut, Selection};
use pentad_engine::driver::{DriverSpec, FamilySpec};
use pentad_engine::{
    Access, Alignment, Creation, Dataset, DatasetAccess, DatasetSpec, File, IfExists, LayoutSpec, LinkSpec,
};
use pentad_format::file_space::{FileSpace, Strategy};
use pentad_format::{Dataspace, Datatype, UNLIMITED};

use super::Plan;

const FAMILY_MEMBER_SIZE: u64 = 1 << 20;

/// A kind of file, in the steps that are timed.
pub trait Target: Sized {
    type File;

    /// The driver that deletes the file, and the ending of its name.
    fn naming(plan: &Plan) -> (DriverSpec, &'static str);
    fn open_file(plan: &Plan, path: &Path, create: bool) -> Result<Self::File>;
    fn close_file(file: Self::File) -> Result<()>;
    fn open(plan: &Plan, file: &Self::File, create: bool) -> Result<Self>;
    fn write(&mut self, plan: &Plan, start: &[u64], tile: &[u8]) -> Result<()>;
    fn read(&mut self, plan: &Plan, start: &[u64], tile: &mut [u8]) -> Result<()>;
}

/// Where h5perf_serial puts a file: under `HDF5_PREFIX`, in a folder of the user's own.
pub fn path(ending: &str) -> PathBuf {
    let prefix = env::var_os("HDF5_PREFIX").filter(|prefix| !prefix.is_empty()).map(PathBuf::from);
    let folder = prefix.map(|prefix| {
        let own = prefix.join(env::var_os("USER").or_else(|| env::var_os("LOGIN")).unwrap_or_default());
        if own.is_dir() || fs::create_dir(&own).is_ok() { own } else { prefix }
    });
    folder.unwrap_or_default().join(format!("#sio_tmp{ending}"))
}

/// Visits the rows of the tile at `start`: where each lies in the dataset, and where in the tile.
pub fn for_each_row(
    plan: &Plan,
    start: &[u64],
    mut visit: impl FnMut(u64, std::ops::Range<usize>) -> Result<()>,
) -> Result<()> {
    let (mut next, mut outcome) = (0, Ok(()));
    Selection::block(start, &plan.buffer_size).runs(&plan.dataset_size).for_each(&mut |run| {
        if outcome.is_ok() {
            outcome = run.stretches().try_for_each(|row| {
                next += run.length as usize;
                visit(row.start, next - run.length as usize..next)
            });
        }
    });
    outcome
}

pub struct Posix(fs::File);

impl Target for Posix {
    type File = fs::File;

    fn naming(_: &Plan) -> (DriverSpec, &'static str) {
        (DriverSpec::Sec2, ".posix")
    }

    fn open_file(_: &Plan, path: &Path, create: bool) -> Result<fs::File> {
        if create { fs::File::create(path) } else { fs::File::open(path) }.with_context(|| path.display().to_string())
    }

    fn close_file(_: fs::File) -> Result<()> {
        Ok(())
    }

    fn open(_: &Plan, file: &fs::File, _: bool) -> Result<Self> {
        Ok(Self(file.try_clone()?))
    }

    fn write(&mut self, plan: &Plan, start: &[u64], tile: &[u8]) -> Result<()> {
        for_each_row(plan, start, |offset, row| Ok(self.0.write_all_at(&tile[row], offset)?))
    }

    fn read(&mut self, plan: &Plan, start: &[u64], tile: &mut [u8]) -> Result<()> {
        for_each_row(plan, start, |offset, row| Ok(self.0.read_exact_at(&mut tile[row], offset)?))
    }
}

pub struct Hdf5(Dataset);

impl Target for Hdf5 {
    type File = File;

    fn naming(plan: &Plan) -> (DriverSpec, &'static str) {
        match &*plan.driver {
            "family" => {
                let family = FamilySpec { member_size: Some(FAMILY_MEMBER_SIZE), ..FamilySpec::default() };
                (DriverSpec::Family(Box::new(family)), "%05d.h5")
            }
            name => (DriverSpec::named(name).unwrap_or_default(), if name == "multi" { "" } else { ".h5" }),
        }
    }

    fn open_file(plan: &Plan, path: &Path, create: bool) -> Result<File> {
        let access = Access {
            driver: Self::naming(plan).0,
            page_buffer: usize::try_from(plan.page_buffer_size)?,
            alignment: Alignment { threshold: plan.threshold, multiple: plan.alignment },
            ..Access::default()
        };
        let mut creation = Creation::default();
        if plan.page_size > 0 {
            creation.file_space =
                FileSpace { strategy: Strategy::Paged, page_size: plan.page_size, ..creation.file_space };
        }
        Ok(if create { File::create(path, IfExists::Truncate, &creation, &access) } else { File::open(path, &access) }?)
    }

    fn close_file(file: File) -> Result<()> {
        Ok(file.close()?)
    }

    fn open(plan: &Plan, file: &File, create: bool) -> Result<Self> {
        let (name, root, access) = (format!("Dataset_{}", plan.bytes), file.root()?, DatasetAccess::DEFAULT);
        if !create {
            return Ok(Self(root.open(name.as_bytes())?.into_dataset(&access)?));
        }
        let dataspace = match plan.extendable {
            true => Dataspace::growable(&plan.buffer_size, &vec![UNLIMITED; plan.order.len()]),
            false => Dataspace::fixed(&plan.dataset_size),
        };
        let mut spec = DatasetSpec::new(Datatype::U8, dataspace);
        spec.creation.layout =
            plan.chunk_size.as_deref().map_or(LayoutSpec::Contiguous, |chunk| LayoutSpec::Chunked(chunk.into()));
        Ok(Self(root.create_dataset(name.as_bytes(), &spec, &LinkSpec::default(), &access)?))
    }

    fn write(&mut self, plan: &Plan, start: &[u64], tile: &[u8]) -> Result<()> {
        if plan.extendable {
            let dims = self.0.dims();
            let needed: Vec<u64> =
                (0..dims.len()).map(|axis| dims[axis].max(start[axis] + plan.buffer_size[axis])).collect();
            if needed[..] != dims[..] {
                self.0.resize(&needed)?;
            }
        }
        Ok(self.0.write(&Selection::block(start, &plan.buffer_size), Memory::flat(&Datatype::U8, tile))?)
    }

    fn read(&mut self, plan: &Plan, start: &[u64], tile: &mut [u8]) -> Result<()> {
        Ok(self.0.read(&Selection::block(start, &plan.buffer_size), MemoryMut::flat(&Datatype::U8, tile))?)
    }
}
