//! One rank's view of the metadata: the file as it was last committed, under what the rank has written since.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use pentad_store::{Driver, Traits};

use super::SharedFile;

/// Runs of bytes that do not overlap, by their offsets.
pub(super) type Patches = BTreeMap<u64, Vec<u8>>;

/// The driver of a rank's store. Nothing that is written to it reaches the file by itself.
#[derive(Clone)]
pub(crate) struct Replica {
    file: Arc<SharedFile>,
    state: Arc<RwLock<State>>,
    is_writable: bool,
}

struct State {
    patches: Patches,
    /// The start of the file, as the first rank read it for all.
    head: Vec<u8>,
    len: u64,
}

/// Copies the bytes that `source` and `target` have in common, given where each belongs, and counts them.
fn overlay((from, source): (u64, &[u8]), (to, target): (u64, &mut [u8])) -> usize {
    let (start, end) = (from.max(to), (from + source.len() as u64).min(to + target.len() as u64));
    let len = end.saturating_sub(start) as usize;
    if len > 0 {
        target[(start - to) as usize..][..len].copy_from_slice(&source[(start - from) as usize..][..len]);
    }
    len
}

/// Makes `offset` the start of a patch, if one reaches across it.
pub(super) fn cut(patches: &mut Patches, offset: u64) {
    if let Some((&start, bytes)) = patches.range_mut(..offset).next_back()
        && start + bytes.len() as u64 > offset
    {
        let rest = bytes.split_off((offset - start) as usize);
        patches.insert(offset, rest);
    }
}

impl Replica {
    pub fn new(file: Arc<SharedFile>, len: u64, head: Vec<u8>, is_writable: bool) -> Self {
        Self { file, state: Arc::new(State { patches: Patches::new(), head, len }.into()), is_writable }
    }

    /// Reads from the file from now on, since it is about to change.
    pub fn drop_head(&self) {
        self.state.write().head = Vec::new();
    }

    /// Drops what was written in `range`.
    pub fn forget(&self, range: &Range<u64>) {
        let patches = &mut self.state.write().patches;
        cut(patches, range.end);
        cut(patches, range.start);
        patches.extract_if(range.clone(), |_, _| true).for_each(drop);
    }

    /// Has `commit` make what was written below `end` part of the file, and then lets go of all that was written.
    pub fn commit<T, E>(&self, end: u64, commit: impl FnOnce(&mut Patches) -> Result<T, E>) -> Result<T, E> {
        self.forget(&(end..u64::MAX));
        let patches = &mut self.state.write().patches;
        commit(patches).inspect(|_| patches.clear())
    }
}

impl Driver for Replica {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (state, end) = (self.state.read(), offset + buffer.len() as u64);
        let meeting =
            state.patches.range(..end).rev().take_while(|(start, bytes)| *start + bytes.len() as u64 > offset);
        let lay = |buffer: &mut [u8]| {
            meeting.clone().map(|(&at, bytes)| overlay((at, bytes), (offset, buffer))).sum::<usize>()
        };
        if buffer.len() == lay(buffer) {
            return Ok(());
        }
        match state.head.get(offset as usize..end as usize) {
            Some(known) => buffer.copy_from_slice(known),
            None => self.file.read(offset, buffer)?,
        }
        lay(buffer);
        Ok(())
    }

    fn write(&self, mut offset: u64, mut data: &[u8]) -> io::Result<()> {
        /// A patch stops growing here, so that cutting one stays cheap.
        const LONGEST: usize = 256 << 10;
        let State { patches, len, .. } = &mut *self.state.write();
        *len = (offset + data.len() as u64).max(*len);
        while !data.is_empty() {
            let room = patches.range(offset + 1..).next().map_or(u64::MAX, |(next, _)| next - offset);
            let here = data.split_off(..room.min(data.len() as u64) as usize).expect("no more than there is");
            match patches.range_mut(..=offset).next_back().map(|(start, bytes)| ((offset - start) as usize, bytes)) {
                Some((at, bytes)) if at < bytes.len() || (at == bytes.len() && at < LONGEST) => {
                    let (inside, beyond) = here.split_at(here.len().min(bytes.len() - at));
                    bytes[at..][..inside.len()].copy_from_slice(inside);
                    bytes.extend_from_slice(beyond);
                }
                _ => drop(patches.insert(offset, here.to_vec())),
            }
            offset += here.len() as u64;
        }
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.state.read().len)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.forget(&(len..u64::MAX));
        self.state.write().len = len;
        Ok(())
    }

    fn system_file(&self) -> Option<&std::fs::File> {
        self.file.driver().system_file()
    }

    fn incarnation(&self) -> Option<u64> {
        self.file.driver().incarnation()
    }

    fn traits(&self) -> Traits {
        Traits { journal: true, shared: self.is_writable, ..self.file.driver().traits() }
    }
}
