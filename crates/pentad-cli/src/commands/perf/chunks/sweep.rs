//! Windows that slide over a dataset, whose one filter counts bytes.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use pentad_array::{Blocks, Memory, MemoryMut, Selection};
use pentad_engine::{Access, Creation, DatasetAccess, DatasetSpec, File, IfExists, LayoutSpec, LinkSpec};
use pentad_filters::{Buffer, Failure, Filter, FilterSpec, Output, Step};
use pentad_format::{Dataspace, Datatype};

use crate::commands::perf::{buffer, volume};

const NAME: &[u8] = b"dset";

/// One of the ids that are set aside for testing.
const COUNTER: u16 = 305;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sweep {
    is_diagonal: bool,
    writes: bool,
}

impl Sweep {
    pub const ALL: [Self; 4] = [
        Self { is_diagonal: false, writes: false },
        Self { is_diagonal: false, writes: true },
        Self { is_diagonal: true, writes: false },
        Self { is_diagonal: true, writes: true },
    ];

    pub fn label(self) -> String {
        format!("{}-{}", if self.is_diagonal { "Diag" } else { "Rowmaj" }, if self.writes { "wr" } else { "rd" })
    }

    pub fn title(self) -> String {
        format!(
            "{} {}",
            if self.is_diagonal { "Diagonal" } else { "Row-major" },
            if self.writes { "writing" } else { "reading" }
        )
    }

    /// Where each window starts.
    fn starts(self, dims: [u64; 2], window: [u64; 2]) -> Box<dyn Iterator<Item = [u64; 2]>> {
        if !self.is_diagonal {
            let along = move |axis: usize| (0..dims[axis]).step_by(window[axis] as usize);
            return Box::new(along(0).flat_map(move |row| along(1).map(move |column| [row, column])));
        }
        // The first window that reaches past the edge is the last.
        Box::new(std::iter::successors(Some([0, 0]), move |start: &[u64; 2]| {
            let next = [0, 1].map(|axis| start[axis] + (window[axis] / 2).max(1));
            (0..2).all(|axis| start[axis] + window[axis] <= dims[axis] && next[axis] < dims[axis]).then_some(next)
        }))
    }
}

#[derive(Default)]
struct Counter(AtomicU64);

impl Counter {
    fn pass(&self, input: &[u8]) -> Result<Output, Failure> {
        self.0.fetch_add(input.len() as u64, Relaxed);
        Ok(Output::Kept(input.len()))
    }
}

impl Filter for Counter {
    fn id(&self) -> u16 {
        COUNTER
    }

    fn name(&self) -> &str {
        "counter"
    }

    fn encode(&self, _: &Step, input: &[u8], _: &mut Buffer) -> Result<Output, Failure> {
        self.pass(input)
    }

    fn decode(&self, _: &Step, input: &[u8], _: &mut [u8]) -> Result<Output, Failure> {
        self.pass(input)
    }
}

/// A temporary file whose dataset has every chunk written.
pub struct Bench {
    dims: [u64; 2],
    chunk: [u64; 2],
    counter: Arc<Counter>,
    access: Access,
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Bench {
    pub fn new(dims: [u64; 2], chunk: [u64; 2]) -> Result<Self> {
        let (folder, counter, mut access) = (tempfile::tempdir()?, Arc::new(Counter::default()), Access::writable());
        volume(&dims)?;
        pentad_filters::register(counter.clone());
        access.store.sync = false;
        let path = folder.path().join("chunks.h5");
        let file = File::create(&path, IfExists::Fail, &Creation::default(), &access)?;
        let mut spec = DatasetSpec::new(Datatype::U8, Dataspace::fixed(&dims));
        spec.creation.layout = LayoutSpec::Chunked(chunk[..].into());
        spec.creation.pipeline = [FilterSpec::new(COUNTER, false, &[])].into_iter().collect();
        let dataset = file.root()?.create_dataset(NAME, &spec, &LinkSpec::default(), &DatasetAccess::DEFAULT)?;
        let blocks = Blocks::new(&dims, Some(&chunk), 16 << 20);
        let zeros = buffer(blocks.shape())?;
        for block in blocks {
            let (start, count) =
                ([block[0].start, block[1].start], [0, 1].map(|axis| block[axis].end - block[axis].start));
            dataset.write(
                &Selection::block(&start, &count),
                Memory::flat(&Datatype::U8, &zeros[..volume(&count)? as usize]),
            )?;
        }
        drop(dataset);
        file.close()?;
        Ok(Self { dims, chunk, counter, access, path, _folder: folder })
    }

    /// Sweeps a window of `side` chunks with a `cache` of so many, from opening the file to closing it.
    pub fn efficiency(&self, sweep: Sweep, cache: u32, side: f64) -> Result<f64> {
        let window = [0, 1].map(|axis| ((self.chunk[axis] as f64 * side).round() as u64).clamp(1, self.dims[axis]));
        let chunk_cache = Some(usize::try_from(volume(&self.chunk)?.saturating_mul(cache.into()))?);
        let file = File::open(&self.path, &Access { chunk_cache, ..self.access.clone() })?;
        let dataset = file.root()?.open(NAME)?.into_dataset(&DatasetAccess::DEFAULT)?;
        let (mut bytes, mut needed, mut last_end) = (buffer(&window)?, 0, [0_u64; 2]);
        self.counter.0.store(0, Relaxed);
        for start in sweep.starts(self.dims, window) {
            let count = [0, 1].map(|axis| window[axis].min(self.dims[axis] - start[axis]));
            let (selection, bytes) = (Selection::block(&start, &count), &mut bytes[..(count[0] * count[1]) as usize]);
            match sweep.writes {
                true => dataset.write(&selection, Memory::flat(&Datatype::U8, bytes)),
                false => dataset.read(&selection, MemoryMut::flat(&Datatype::U8, bytes)),
            }?;
            let overlap = [0, 1].map(|axis| last_end[axis].saturating_sub(start[axis]));
            needed += count[0] * count[1] - if sweep.is_diagonal { overlap[0] * overlap[1] } else { 0 };
            last_end = [0, 1].map(|axis| start[axis] + count[axis]);
        }
        drop(dataset);
        file.close()?;
        Ok(needed as f64 / self.counter.0.load(Relaxed) as f64)
    }
}
