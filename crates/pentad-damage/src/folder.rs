//! A file and its burst buffer, in memory and as one string of bytes.
//!
//! Items follow marks, so a fuzzer may change their lengths. The log comes last, and each of its records is an item
//! that is given its frame anew.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use parking_lot::Mutex;
use pentad::FileBuilder;
use pentad::driver::{Driver, Mode};
use pentad::tiers::{BurstBuffer, Folder};
use pentad_store::buffer::frame;
use pentad_store::checksum;

use crate::Disk;

const FILE_MARK: &[u8] = b"\xf5FILE";

/// It comes before each record of the log.
pub const RECORD_MARK: &[u8] = b"\xf5REC";

/// The bytes of a log before its first frame, and those of a frame before its record.
const LOG_HEADER: usize = 13;
const FRAME_HEADER: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Buffered {
    pub file: Disk,
    members: Mutex<BTreeMap<String, Disk>>,
}

impl Buffered {
    pub fn options(self: &Arc<Self>) -> FileBuilder {
        self.file.options().buffer(BurstBuffer::Custom(self.clone()))
    }

    pub fn pack(&self) -> io::Result<Vec<u8>> {
        let (mut packed, mut log) = (self.file.image(), Vec::new());
        for (name, disk) in self.members.lock().iter().filter(|(name, _)| *name != "spare") {
            let (image, is_log) = (disk.image(), name.starts_with("log."));
            let (start, mut frames) = image.split_at(if is_log { LOG_HEADER } else { image.len() });
            let out = if is_log { &mut log } else { &mut packed };
            out.extend([FILE_MARK, name.as_bytes(), b"\0", start].concat());
            while let Some(frame) = frames.split_off(..frame::size(frames)? as usize) {
                out.extend([RECORD_MARK, &frame[FRAME_HEADER..]].concat());
            }
        }
        Ok([packed, log].concat())
    }

    pub fn unpack(packed: &[u8]) -> Arc<Self> {
        let mut items = packed.split_str(FILE_MARK);
        let file = Disk::with(items.next().unwrap_or_default());
        let member = |(name, content): (&[u8], &[u8])| {
            let mut parts = content.split_str(RECORD_MARK);
            let mut image = parts.next().unwrap_or_default().to_vec();
            for record in parts {
                let header = [&(record.len() as u64).to_le_bytes()[..], &checksum::of(record).to_le_bytes()].concat();
                image.extend([&header[..], &checksum::of(&header).to_le_bytes(), record].concat());
            }
            (name.to_str_lossy().into_owned(), Disk::with(&image))
        };
        let members = items.filter_map(|item| item.split_once_str("\0")).map(member).collect();
        Arc::new(Self { file, members: Mutex::new(members) })
    }
}

impl Folder for Buffered {
    fn path(&self) -> &Path {
        Path::new("/nonexistent/self.h5.buffer")
    }

    fn create(&self) -> io::Result<()> {
        Ok(())
    }

    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn Driver>> {
        let mut members = self.members.lock();
        match (members.contains_key(name), mode) {
            (false, Mode::Read | Mode::ReadWrite) => Err(io::ErrorKind::NotFound.into()),
            (true, Mode::CreateNew) => Err(io::ErrorKind::AlreadyExists.into()),
            _ => Ok(Box::new(members.entry(name.into()).or_default().clone())),
        }
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.members.lock().remove(name).map(drop).ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.members.lock().keys().cloned().collect())
    }

    fn delete(&self) -> io::Result<()> {
        Ok(())
    }
}
