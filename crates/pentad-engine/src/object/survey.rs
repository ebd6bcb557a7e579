//! Looking at many headers at once: in the order of their addresses, and on all cores.

use std::convert::Infallible;

use parking_lot::Mutex;
use pentad_format::Address;
use pentad_format::header::Header;

use super::links::LinkList;
use super::{ObjectKind, Target, lifetime};
use crate::{Error, File, Result, pool};

/// A group with fewer links is not worth it.
const FEWEST: usize = 512;

/// The headers in one thread's turn.
const TURN: usize = 256;

/// The most bytes that are read at once, and that are skipped between two headers.
const SPAN: u64 = 64 << 10;
const GAP: u64 = 4 << 10;

/// The bytes that are read of each header. Few start with more, and those are left out.
const START: u64 = 1 << 10;

/// So is a header that has more bytes than this in all.
const LARGEST: u64 = 8 << 10;

/// An object's kind, and its count of links.
pub(super) type Facts = (ObjectKind, u32);

/// The facts of what each link leads to, unless the file can change. Whatever is unusual or damaged is left out.
pub(super) fn survey(file: &File, links: &LinkList) -> Result<Vec<Option<Facts>>> {
    let traits = file.driver().traits();
    let is_fixed = !file.is_writable() && !file.storage.is_followed && file.ranks().is_none();
    if links.len() < FEWEST || !is_fixed || traits.remote || traits.calling_thread_only {
        return Ok(Vec::new());
    }
    let (end, mut wanted) = (file.view(|meta| Ok(meta.space.end()))?, Vec::with_capacity(links.len()));
    for index in 0..links.len() {
        if let Target::Hard(address) = links.get(index)?.target()?
            && address < end
        {
            wanted.push((address, index));
        }
    }
    wanted.sort_unstable_by_key(|&(address, _)| address);
    let all = Mutex::new(vec![None; links.len()]);
    let Ok(()) = pool::try_for_each(wanted.len().div_ceil(TURN), |turn| {
        let (mut rest, mut found) =
            (&wanted[turn * TURN..wanted.len().min((turn + 1) * TURN)], Vec::with_capacity(TURN));
        let mut bytes = Vec::new();
        while let Some(&(first, _)) = rest.first() {
            let is_near = |pair: &&[(Address, usize)]| pair[1].0 - pair[0].0 <= GAP && pair[1].0 - first <= SPAN;
            let near;
            (near, rest) = rest.split_at(1 + rest.windows(2).take_while(is_near).count());
            bytes.resize((end.min(near[near.len() - 1].0 + START) - first) as usize, 0);
            if file.storage.read(first, &mut bytes).is_ok() {
                let look = |address| look(file, end, address, &bytes[(address - first) as usize..]).ok();
                found.extend(near.iter().map(|&(address, index)| (index, look(address))));
            }
        }
        let mut all = all.lock();
        found.into_iter().for_each(|(index, facts)| all[index] = facts);
        Ok::<_, Infallible>(())
    });
    Ok(all.into_inner())
}

/// The facts of the object at `address`, where the file has the bytes `start`.
fn look(file: &File, end: Address, address: Address, start: &[u8]) -> Result<Facts> {
    let unusual = || Error::unsupported("a quick look at this header");
    let size = Header::first_chunk_size(start, file.widths())?;
    let first = start.get(..size as usize).ok_or_else(unusual)?;
    let header = Header::decode(address, first.to_vec(), file.widths(), |address, size, image| {
        let known = image.len();
        if size > LARGEST.saturating_sub(known as u64) || address.saturating_add(size) > end {
            return Err(unusual());
        }
        image.resize(known + size as usize, 0);
        file.storage.read(address, &mut image[known..])
    })?;
    super::header::check_readable(&header)?;
    Ok((ObjectKind::of(&header)?, lifetime::stored_count(&header)?))
}
