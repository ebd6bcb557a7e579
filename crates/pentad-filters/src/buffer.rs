//! Reusable memory.

use crate::Failure;

/// Vector stores are fastest when they do not straddle cache lines.
const ALIGNMENT: usize = 64;

/// Memory that is reused from chunk to chunk and never cleared.
#[derive(Debug, Default)]
pub struct Buffer {
    memory: Vec<u8>,
    start: usize,
}

impl Buffer {
    /// The first `size` bytes. Asking for more than ever before discards the content.
    pub fn room(&mut self, size: usize) -> Result<&mut [u8], Failure> {
        if size > self.memory.len() - self.start {
            *self = Self::default();
            self.memory = pentad_array::pages::zeroed_vec(size.saturating_add(ALIGNMENT))
                .ok_or_else(|| format!("there is no memory for {size} bytes"))?;
            self.start = self.memory.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        }
        Ok(&mut self.memory[self.start..][..size])
    }

    /// Copies `bytes` to the start, and returns their number.
    pub fn set(&mut self, bytes: &[u8]) -> Result<usize, Failure> {
        self.room(bytes.len())?.copy_from_slice(bytes);
        Ok(bytes.len())
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.memory[self.start..]
    }
}
