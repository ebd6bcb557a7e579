//! The history cut into pages of blocks, so that opening a version does not cost the size of the file.

use std::ops::Range;

use pentad_format::Address;
use pentad_format::history::{Run, Saved};

use super::History;
use super::table::ABSENT;

/// The blocks in a page.
pub(super) const PAGE: u64 = 512;

pub(super) struct Atlas {
    block: u64,
    pages: Vec<Page>,
}

#[derive(Default)]
struct Page {
    /// Each with the index of its version, oldest first.
    changes: Vec<(usize, Run)>,
    copies: Vec<Saved>,
}

/// One page of one version.
pub(super) struct View {
    pub sums: [u64; PAGE as usize],
    /// Where each block is to be found.
    pub places: [Address; PAGE as usize],
}

/// Cuts the numbers of blocks where pages meet.
pub(super) fn by_page(numbers: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let pages = numbers.start / PAGE..numbers.end.div_ceil(PAGE);
    pages
        .map(move |page| numbers.start.max(page * PAGE)..numbers.end.min((page + 1) * PAGE))
        .filter(|it| !it.is_empty())
}

fn cut(run: &Run) -> impl Iterator<Item = Run> {
    let sums =
        |part: &Range<u64>| run.sums[(part.start - run.first) as usize..(part.end - run.first) as usize].to_vec();
    by_page(run.numbers()).map(move |part| Run { first: part.start, sums: sums(&part) })
}

impl Atlas {
    pub fn of(history: &History) -> Self {
        let (block, end) = (history.block, history.versions.iter().map(|version| version.end).max().unwrap_or(0));
        let mut pages = Vec::from_iter((0..end.div_ceil(block * PAGE)).map(|_| Page::default()));
        for (index, version) in history.versions.iter().enumerate() {
            version
                .changes
                .iter()
                .flat_map(cut)
                .for_each(|run| pages[(run.first / PAGE) as usize].changes.push((index, run)));
        }
        for saved in &history.saved {
            for run in cut(&saved.run) {
                let Some(page) = usize::try_from(run.first / PAGE).ok().and_then(|page| pages.get_mut(page)) else {
                    break;
                };
                page.copies.push(Saved { address: saved.address + (run.first - saved.run.first) * block, run });
            }
        }
        Self { block, pages }
    }

    /// A page of the last of some versions. For each of them, `reach` counts the blocks that none since has cut off.
    pub fn view(&self, number: usize, reach: &[u64]) -> Box<View> {
        let (page, first) = (&self.pages[number], number as u64 * PAGE);
        let places = std::array::from_fn(|at| (first + at as u64) * self.block);
        let mut view = Box::new(View { sums: [ABSENT; _], places });
        for (index, run) in page.changes.iter().take_while(|(index, _)| *index < reach.len()) {
            let len = reach[*index].saturating_sub(run.first).min(run.sums.len() as u64) as usize;
            view.sums[(run.first - first) as usize..][..len].copy_from_slice(&run.sums[..len]);
        }
        for Saved { address, run } in &page.copies {
            for (number, sum) in run.blocks() {
                let at = (number - first) as usize;
                if sum != ABSENT && view.sums[at] == sum {
                    view.places[at] = address + (number - run.first) * self.block;
                }
            }
        }
        view
    }
}
