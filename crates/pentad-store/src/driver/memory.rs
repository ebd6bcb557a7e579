//! A file that lives in memory alone.

use std::io;
use std::sync::Arc;

use parking_lot::RwLock;

use super::{Driver, Traits};

/// A file in memory: libhdf5's `core`, with no backing store. Clones share the bytes, so one can be kept to take the
/// image afterwards.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    bytes: Arc<RwLock<Arc<Vec<u8>>>>,
}

impl Memory {
    /// An empty file.
    pub fn new() -> Self {
        Self::default()
    }

    /// A copy of the file's image.
    pub fn to_vec(&self) -> Vec<u8> {
        self.bytes.read().to_vec()
    }

    /// The image as it stands. A write copies it while it is shared.
    pub(crate) fn image(&self) -> Arc<Vec<u8>> {
        self.bytes.read().clone()
    }
}

impl From<Vec<u8>> for Memory {
    fn from(image: Vec<u8>) -> Self {
        Arc::new(image).into()
    }
}

impl From<Arc<Vec<u8>>> for Memory {
    fn from(image: Arc<Vec<u8>>) -> Self {
        Self { bytes: Arc::new(RwLock::new(image)) }
    }
}

fn resize(bytes: &mut Vec<u8>, len: u64) -> io::Result<()> {
    let len = usize::try_from(len).map_err(|_| io::ErrorKind::OutOfMemory)?;
    bytes.try_reserve(len.saturating_sub(bytes.len()))?;
    bytes.resize(len, 0);
    Ok(())
}

impl Driver for Memory {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_batch(&mut [(offset, buffer)])
    }

    fn read_batch(&self, ranges: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        let bytes = self.bytes.read();
        for (offset, buffer) in ranges {
            let source = usize::try_from(*offset).ok().and_then(|start| bytes.get(start..)?.get(..buffer.len()));
            buffer.copy_from_slice(source.ok_or(io::ErrorKind::UnexpectedEof)?);
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let mut shared = self.bytes.write();
        let bytes = Arc::make_mut(&mut shared);
        if offset > bytes.len() as u64 {
            resize(bytes, offset)?;
        }
        let start = offset as usize;
        let (inside, beyond) = data.split_at(data.len().min(bytes.len() - start));
        bytes.try_reserve(beyond.len())?;
        bytes[start..][..inside.len()].copy_from_slice(inside);
        bytes.extend_from_slice(beyond);
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.bytes.read().len() as u64)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        resize(Arc::make_mut(&mut self.bytes.write()), len)
    }

    fn traits(&self) -> Traits {
        Traits { in_memory: true, ..Traits::default() }
    }
}
