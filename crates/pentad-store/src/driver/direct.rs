//! A file that is read and written around the system's cache: libhdf5's `direct`.

use std::io;
use std::ops::Range;
use std::path::Path;

use parking_lot::Mutex;

use super::{Disk, Driver, Identity, Lock, Locked, Mode, Traits};
use crate::ranges::{copy_overlap, widen};
use crate::spec::DirectSpec;
use crate::system::{self, FileExt};
use crate::{Piece, adjacent, extent};

/// A longer copy would leave the CPU's cache, and the device gains nothing by it.
const LONGEST_COPY: usize = 4 << 20;

pub(crate) struct Direct {
    disk: Disk,
    spec: DirectSpec,
    /// Writes take turns, since two may share a block, or pad the same end of the file.
    writing: Mutex<()>,
}

impl Direct {
    pub fn open(path: &Path, mode: Mode, spec: DirectSpec) -> io::Result<Self> {
        let is_sound = |size: usize| size.is_power_of_two() && size <= 1 << 30;
        if !is_sound(spec.block_size) || !is_sound(spec.memory_alignment) {
            let why = "the direct driver's alignment and block size must be powers of two, up to 1 GiB";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
        let disk = Disk::open(path, mode)?;
        system::bypass_cache(disk.file()).map_err(|error| {
            io::Error::new(io::ErrorKind::Unsupported, format!("the file system has no direct I/O: {error}"))
        })?;
        Ok(Self { disk, spec, writing: Mutex::new(()) })
    }

    fn is_aligned(&self, offset: u64, bytes: &[u8]) -> bool {
        (offset | bytes.len() as u64).is_multiple_of(self.spec.block_size as u64)
            && bytes.as_ptr().addr().is_multiple_of(self.spec.memory_alignment)
    }

    /// Calls `transfer` for each stretch of the blocks that `range` meets, with an aligned buffer for it.
    fn by_blocks(
        &self,
        range: &Range<u64>,
        mut transfer: impl FnMut(u64, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let DirectSpec { memory_alignment, block_size, buffer_size } = self.spec;
        let blocks = widen(range, block_size as u64);
        let step =
            buffer_size.clamp(1, LONGEST_COPY).next_multiple_of(block_size).min((blocks.end - blocks.start) as usize);
        let mut room = vec![0; step + memory_alignment];
        let skipped = room.as_ptr().align_offset(memory_alignment);
        (blocks.start..blocks.end)
            .step_by(step.max(1))
            .try_for_each(|start| transfer(start, &mut room[skipped..][..step.min((blocks.end - start) as usize)]))
    }

    /// Reads blocks, of which the last may reach past the end of the file. The first `needed` bytes must not.
    fn read_blocks(&self, offset: u64, buffer: &mut [u8], needed: u64) -> io::Result<()> {
        let mut filled = 0;
        while filled < buffer.len() && (filled as u64) < needed {
            match self.disk.file().read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(count) if count > 0 => filled += count,
                Ok(_) => return Err(super::shrunk()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        buffer[filled..].fill(0);
        Ok(())
    }

    /// Writes pieces that follow each other without a gap.
    fn write_run(&self, mut run: &[Piece]) -> io::Result<()> {
        let _turn = self.writing.lock();
        let (last, block) = (run[run.len() - 1], self.spec.block_size);
        let (range, len) = (run[0].0..extent(last.0, last.1).end, self.disk.len()?);
        if run.len() == 1 && self.is_aligned(last.0, last.1) {
            return self.disk.write(last.0, last.1);
        }
        self.by_blocks(&range, |start, buffer| {
            let (end, last_block) = (extent(start, buffer).end, buffer.len() - block);
            let mut edges = vec![(start < range.start).then_some(0), (end > range.end).then_some(last_block)];
            edges.dedup();
            for edge in edges.into_iter().flatten() {
                let offset = start + edge as u64;
                self.read_blocks(offset, &mut buffer[edge..][..block], len.saturating_sub(offset))?;
            }
            run = &run[run.partition_point(|piece| extent(piece.0, piece.1).end <= start)..];
            run.iter().take_while(|piece| piece.0 < end).for_each(|&piece| copy_overlap(piece, (start, buffer)));
            self.disk.write(start, buffer)
        })?;
        let wanted = len.max(range.end);
        if widen(&range, block as u64).end > wanted { self.disk.set_len(wanted) } else { Ok(()) }
    }
}

impl Driver for Direct {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if self.is_aligned(offset, buffer) {
            return self.disk.read(offset, buffer);
        }
        let range = extent(offset, buffer);
        self.by_blocks(&range, |start, blocks| {
            self.read_blocks(start, blocks, range.end - start)?;
            copy_overlap((start, blocks), (offset, buffer));
            Ok(())
        })
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.write_run(&[(offset, data)])
    }

    fn write_batch(&self, ranges: &[(u64, &[u8])]) -> io::Result<()> {
        ranges.chunk_by(adjacent).try_for_each(|run| self.write_run(run))
    }

    fn len(&self) -> io::Result<u64> {
        let _turn = self.writing.lock();
        self.disk.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let _turn = self.writing.lock();
        self.disk.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.disk.sync()
    }

    fn lock(&self, lock: Lock) -> io::Result<Locked> {
        self.disk.lock(lock)
    }

    fn unlock(&self) -> io::Result<()> {
        self.disk.unlock()
    }

    fn identity(&self) -> Option<Identity> {
        self.disk.identity()
    }

    fn system_file(&self) -> Option<&std::fs::File> {
        self.disk.system_file()
    }

    fn incarnation(&self) -> Option<u64> {
        self.disk.incarnation()
    }

    fn traits(&self) -> Traits {
        Traits { alignment: self.spec.block_size, ..self.disk.traits() }
    }
}
