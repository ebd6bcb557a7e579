//! Elements that lie in plain files of their own.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use parking_lot::Mutex;
use pentad_format::external_files::{ExternalFiles, Slot};

use crate::confine::{Prefix, confine, expand_origin, trust};
use crate::heap::local::LocalHeap;
use crate::limits::Quota;
use crate::meta::Meta;
use crate::{Core, Error, ExternalFile, Result};

pub(in crate::dataset) struct External {
    pub files: Vec<ExternalFile>,
    /// Where each file's range ends in the dataset, saturating.
    ends: Vec<u64>,
    /// The folder of the dataset's own file, if that is in one.
    folder: Option<PathBuf>,
    prefix: Option<PathBuf>,
    /// The file that the present call last used: its number, whether it can be written, and its handle.
    open: Mutex<Option<(usize, bool, fs::File)>>,
}

impl External {
    /// Stores the names of `files`, and returns the message that lists them.
    pub fn store(meta: &mut Meta, files: &[ExternalFile]) -> Result<ExternalFiles> {
        let size: usize = files.iter().map(|file| (file.name.len() + 1).next_multiple_of(8)).sum();
        let heap = LocalHeap::create(meta, 8 + size as u64)?;
        // libhdf5 demands an empty name at the start.
        heap.insert(meta, b"")?;
        let slot = |file: &ExternalFile| {
            Ok(Slot { name: heap.insert(meta, &file.name)?, offset: file.offset, size: file.size })
        };
        Ok(ExternalFiles { heap: heap.0, slots: files.iter().map(slot).collect::<Result<_>>()? })
    }

    pub fn load(core: &Core, meta: &mut Meta, message: &ExternalFiles, prefix: Option<&Path>) -> Result<Self> {
        let (mut files, mut ends, mut quota) = (Vec::new(), Vec::<u64>::new(), Quota::new(meta));
        for &Slot { name, offset, size } in &message.slots {
            let name = LocalHeap(message.heap).string(meta, name)?;
            quota.take("the names of external files", name.len())?;
            files.push(ExternalFile { name, offset, size });
            ends.push(ends.last().map_or(size, |end| end.saturating_add(size)));
        }
        // As in libhdf5, the environment overrides the program.
        let chosen = std::env::var_os(Prefix::Storage.variable()).filter(|value| !value.is_empty()).map(PathBuf::from);
        let prefix = chosen.as_deref().or(prefix).filter(|prefix| !prefix.as_os_str().is_empty());
        let expand = |prefix| expand_origin(prefix, core.folder());
        let folder = core.own_folder().map(Path::to_owned);
        Ok(Self { files, ends, folder, prefix: prefix.map(expand), open: Mutex::default() })
    }

    /// The bytes that the files have room for.
    pub fn room(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Records that this process gave the files' names.
    pub fn trust(&self) {
        self.files.iter().for_each(|file| trust(&self.path(file, true)));
    }

    /// Ends a call, so that the next one sees the files as they then are.
    pub fn close(&self) {
        self.open.lock().take();
    }

    /// libhdf5 counts a name from the prefix or the working directory. Failing that, the file may lie beside ours.
    fn path(&self, file: &ExternalFile, writes: bool) -> PathBuf {
        let name = file.name.to_path_lossy();
        match (&self.prefix, self.folder.as_ref().map(|folder| folder.join(&name))) {
            (Some(prefix), _) => prefix.join(name),
            (_, Some(beside)) if !name.exists() && (beside.exists() || (!writes && name.is_relative())) => beside,
            _ => name.into(),
        }
    }

    fn open(&self, file: &ExternalFile, writes: bool) -> Result<fs::File> {
        let folders: Vec<&Path> = self.prefix.as_deref().into_iter().chain(self.folder.as_deref()).collect();
        let path = self.path(file, writes);
        let path = confine(&path, &folders).ok_or_else(|| Prefix::Storage.refusal(&path))?;
        // Opening a pipe or a device could block, or worse.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::invalid(format!("the external file {:?} is not a plain file", file.name)));
        }
        let mut options = OpenOptions::new();
        options.read(true).write(writes).create(writes).truncate(false).open(path).map_err(|error| named(file, error))
    }

    /// Calls `transfer` for each file that holds some of `len` bytes from `start`, with those bytes' place among them.
    fn for_each(
        &self,
        (start, len): (u64, usize),
        writes: bool,
        mut transfer: impl FnMut(&mut fs::File, Range<usize>) -> io::Result<()>,
    ) -> Result<()> {
        let (mut open, mut done) = (self.open.lock(), 0);
        while done < len {
            let at = start + done as u64;
            let number = self.ends.partition_point(|&end| end <= at);
            let file = self.files.get(number).ok_or_else(|| Error::invalid("the external files are too small"))?;
            let handle = match &mut *open {
                Some((known, is_writable, handle)) if *known == number && *is_writable >= writes => handle,
                other => &mut other.insert((number, writes, self.open(file, writes)?)).2,
            };
            let into = at - number.checked_sub(1).map_or(0, |before| self.ends[before]);
            let end = done + (self.ends[number] - at).min((len - done) as u64) as usize;
            let sought = handle.seek(SeekFrom::Start(file.offset.saturating_add(into)));
            sought.and_then(|_| transfer(handle, done..end)).map_err(|error| named(file, error))?;
            done = end;
        }
        Ok(())
    }

    /// What lies past a file's end reads as zeros.
    pub fn read(&self, start: u64, into: &mut [u8]) -> Result<()> {
        self.for_each((start, into.len()), false, |file, range| {
            let stored = file.metadata()?.len().saturating_sub(file.stream_position()?).min(range.len() as u64);
            let (stored, missing) = into[range].split_at_mut(stored as usize);
            missing.fill(0);
            file.read_exact(stored)
        })
    }

    pub fn write(&self, start: u64, bytes: &[u8]) -> Result<()> {
        self.for_each((start, bytes.len()), true, |file, range| file.write_all(&bytes[range]))
    }
}

fn named(file: &ExternalFile, error: io::Error) -> Error {
    io::Error::new(error.kind(), format!("external file {:?}: {error}", file.name)).into()
}
