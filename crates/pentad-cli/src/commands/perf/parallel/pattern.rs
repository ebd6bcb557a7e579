//! Which bytes of a dataset each process moves, and when.

use anyhow::{Result, ensure};
use pentad_array::Selection;

use crate::commands::perf::volume;

#[derive(Clone, Copy)]
pub struct Pattern {
    pub processes: u64,
    /// The dataset's length, or its side, for each process.
    pub share: u64,
    pub buffer: u64,
    pub block: u64,
    pub is_square: bool,
    pub is_interleaved: bool,
}

impl Pattern {
    pub fn check(&self) -> Result<()> {
        let Self { share, buffer, block, .. } = *self;
        volume(&vec![volume(&[share, self.processes])?; self.dims().len()])?;
        ensure!(share % buffer == 0, "the {share} bytes of a process are not a multiple of the buffer's {buffer}");
        match self.is_square {
            true => {
                ensure!(share % block == 0, "the {share} bytes of a process are not a multiple of the block's {block}")
            }
            false if self.is_interleaved => {
                ensure!(buffer % block == 0, "the buffer's {buffer} bytes are not a multiple of the block's {block}");
            }
            false => {}
        }
        Ok(())
    }

    pub fn dims(&self) -> Vec<u64> {
        vec![self.share.saturating_mul(self.processes); 1 + usize::from(self.is_square)]
    }

    pub fn dataset_bytes(&self) -> u64 {
        self.dims().iter().product()
    }

    pub fn buffer_dims(&self) -> Vec<u64> {
        match (self.is_square, self.is_interleaved) {
            (false, _) => vec![self.buffer],
            (true, false) => vec![self.block, self.buffer],
            (true, true) => vec![self.buffer, self.block],
        }
    }

    /// What the process `rank` moves in each of its transfers.
    pub fn transfers(&self, rank: u64) -> impl Iterator<Item = Result<Selection>> {
        let (Self { processes, share, buffer, block, .. }, shape) = (*self, self.buffer_dims());
        (0..self.dataset_bytes() / processes / shape.iter().product::<u64>()).map(move |number| {
            Ok(match (self.is_square, self.is_interleaved) {
                (false, false) => Selection::block(&[rank * share + number * buffer], &shape),
                (false, true) => {
                    let start = number * buffer * processes + rank * block;
                    Selection::hyperslab(&[start], &[block * processes], &[buffer / block], &[block])?
                }
                (true, false) => {
                    let across = share * processes / buffer;
                    Selection::block(&[rank * share + number / across * block, number % across * buffer], &shape)
                }
                (true, true) => {
                    let across = share / block;
                    Selection::block(&[number / across * buffer, (number % across * processes + rank) * block], &shape)
                }
            })
        })
    }
}
