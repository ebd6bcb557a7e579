//! Reads many ranges with few requests.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use super::Device;
use crate::extent;
use crate::ranges::copy_overlap;

type Target<'a> = (u64, &'a mut [u8]);

/// When neighbours are fetched together, through a buffer.
struct Merging {
    /// Skipping this many bytes costs about what another request does.
    gap: u64,
    /// A range this long is better read straight into its place.
    alone: usize,
    span: u64,
}

const LOCAL: Merging = Merging { gap: 4 << 10, alone: 16 << 10, span: 128 << 10 };
const REMOTE: Merging = Merging { gap: 1 << 20, alone: 8 << 20, span: REMOTE_ROUND };

/// The most bytes that are buffered for one round of remote requests.
const REMOTE_ROUND: u64 = 128 << 20;

thread_local! {
    static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Merging {
    /// Splits the first group off `sorted`, and gives its span.
    fn next<'a, 'b, 'c>(&self, sorted: &mut &'a mut [&'b mut Target<'c>]) -> Option<Group<'a, 'b, 'c>> {
        let (first, rest) = sorted.split_first()?;
        let (mut span, mut count) = (extent(first.0, first.1), 1);
        for next in rest.iter().take_while(|next| first.1.len().max(next.1.len()) < self.alone) {
            let range = extent(next.0, next.1);
            if range.start > span.end + self.gap || range.end - span.start > self.span {
                break;
            }
            (span.end, count) = (span.end.max(range.end), count + 1);
        }
        Some(Group { span, members: sorted.split_off_mut(..count)? })
    }
}

struct Group<'a, 'b, 'c> {
    span: Range<u64>,
    members: &'a mut [&'b mut Target<'c>],
}

impl Group<'_, '_, '_> {
    fn len(&self) -> usize {
        (self.span.end - self.span.start) as usize
    }

    fn scatter(&mut self, bytes: &[u8]) {
        self.members.iter_mut().for_each(|target| copy_overlap((self.span.start, bytes), (target.0, target.1)));
    }
}

impl Device {
    pub fn read_batch(&self, targets: &mut [Target]) -> io::Result<()> {
        if targets.len() == 1 || self.traits.in_memory {
            return targets.iter_mut().try_for_each(|(offset, buffer)| self.read(*offset, buffer));
        }
        let mut sorted: Vec<_> = targets.iter_mut().collect();
        if self.traits.remote
            && let Some(cache) = self.cache()
        {
            sorted.retain_mut(|target| !cache.try_read(target.0, target.1));
        }
        sorted.sort_unstable_by_key(|target| target.0);
        if self.traits.remote { self.read_remote(&mut sorted) } else { self.read_local(&mut sorted) }
    }

    fn read_local(&self, mut sorted: &mut [&mut Target]) -> io::Result<()> {
        let mut scratch = SCRATCH.take();
        while let Some(mut group) = LOCAL.next(&mut sorted) {
            if let [only] = group.members {
                self.read(only.0, only.1)?;
            } else {
                scratch.resize(scratch.len().max(group.len()), 0);
                self.read(group.span.start, &mut scratch[..group.len()])?;
                group.scatter(&scratch);
            }
        }
        SCRATCH.set(scratch);
        Ok(())
    }

    fn read_remote(&self, mut sorted: &mut [&mut Target]) -> io::Result<()> {
        while !sorted.is_empty() {
            let (mut round, mut buffered) = (Vec::new(), 0);
            while buffered < REMOTE_ROUND
                && let Some(group) = REMOTE.next(&mut sorted)
            {
                let buffer = vec![0; if group.members.len() > 1 { group.len() } else { 0 }];
                buffered += buffer.len() as u64;
                round.push((group, buffer));
            }
            let mut requests = Vec::with_capacity(round.len());
            for (group, buffer) in &mut round {
                let target = if let [only] = group.members { &mut *only.1 } else { buffer };
                requests.push((group.span.start, self.zero_past_end(group.span.start, target)?));
            }
            requests.retain(|request| !request.1.is_empty());
            self.driver.read_batch(&mut requests)?;
            round.iter_mut().for_each(|(group, buffer)| group.scatter(buffer));
        }
        Ok(())
    }
}
