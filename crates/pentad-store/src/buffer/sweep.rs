//! Giving back the room of what no version and no replica needs.

use std::collections::{HashMap, HashSet};

use super::log::Log;
use super::record::{Place, Record, Source};
use super::transactions::operations_name;
use super::{Appender, Buffer, segment};
use crate::ranges::Ranges;
use crate::{Mode, Result};

impl Buffer {
    /// The log has said that they are not needed, so a read that meets the gap tries again.
    pub(super) fn sweep(&self, log: &mut Appender) -> Result<()> {
        let mut live = HashMap::<Place, Ranges>::new();
        for (range, source) in log.layers.extents().chain(log.replicas.values().flat_map(|(_, map)| map.extents())) {
            if let Source::Stored(place, origin) = source
                && let Some(stretch) = log.stretches.get(&place)
            {
                let bytes = range.start.wrapping_sub(origin)..range.end.wrapping_sub(origin);
                live.entry(place).or_default().insert(stretch.units_around(&bytes));
            }
        }
        let rolling = log.members.values().filter_map(|member| member.rolling);
        let needed: HashSet<_> = live.keys().map(|place| place.segment).chain(rolling).collect();
        let segments: Vec<_> = log.segments.iter().copied().filter(|id| !needed.contains(id)).collect();

        let (mut swept, mut stretches, mut holes) = (self.swept.lock(), Vec::new(), HashMap::<_, Ranges>::new());
        for (place, stretch) in &log.stretches {
            let used = live.remove(place).unwrap_or_default();
            let size = used.parts(0..stretch.len).map(|part| part.end - part.start).sum();
            let is_news = size < stretch.len && swept.insert(*place, size) != Some(size);
            for gap in used.gaps(0..stretch.len).into_iter().filter(|_| is_news && needed.contains(&place.segment)) {
                let at = |offset| place.offset.saturating_add(offset);
                holes.entry(place.segment).or_default().insert(at(gap.start)..at(gap.end));
            }
            if size == 0 {
                swept.remove(place);
                stretches.push(*place);
            }
        }

        // Whatever fails to go now goes with the folder.
        for &id in &segments {
            [segment::name(id), operations_name(id)].iter().for_each(|name| _ = self.folder.remove(name));
        }
        for (id, holes) in holes {
            if let Ok(file) = self.folder.open(&segment::name(id), Mode::ReadWrite) {
                holes.parts(0..u64::MAX).for_each(|hole| segment::discard(&*file, hole));
            }
        }
        self.shelf.clear();
        Log::restock(&*self.folder);
        if stretches.is_empty() && segments.is_empty() {
            Ok(())
        } else {
            log.append(Record::Swept { stretches, segments })
        }
    }
}
