//! Meeting the differences of marked blocks in order.

use std::ops::Range;

use parking_lot::Mutex;
use pentad_engine::{Result as EngineResult, pool};

use super::Job;
use super::block::{Block, State};
use crate::listener::{Halt, Output};
use crate::{Event, Listener, Subject, Summary};

/// About how many differences go into one batch.
const PAGE: u64 = 1024;

/// The differences of one array that have been met so far, and where they go.
pub(super) struct Listing<'a, 'b, L: Listener> {
    pub job: &'a Job<'a>,
    pub subject: &'a Subject<'a>,
    pub out: &'a mut Output<'b, L>,
    pub summary: Summary,
}

impl<L: Listener> Listing<'_, '_, L> {
    /// How many more differences are wanted.
    pub fn wanted(&self) -> u64 {
        self.job.options.limit.map_or(u64::MAX, |limit| limit.saturating_sub(self.summary.count))
    }

    /// Does what examining `block` left to do.
    pub fn finish(&mut self, block: &mut Block, state: State) -> Result<(), Halt> {
        match state {
            State::Done => Ok(()),
            _ if self.wanted() == 0 => Ok(()),
            State::Marked => self.list(block),
            State::TooLarge => {
                pentad_array::halves(&block.region).expect("one element always fits").into_iter().try_for_each(|half| {
                    let state = self.job.examine(half, block, &mut self.summary)?;
                    self.finish(block, state)
                })
            }
        }
    }

    fn list(&mut self, block: &Block) -> Result<(), Halt> {
        let (job, subject, listener) = (self.job, self.subject, self.out.listener);
        if job.options.list {
            self.out.reserve(block.marked.min(self.wanted()))?;
            if self.summary.count == 0 {
                self.out.tell(subject, Event::Listing);
            }
        }
        let render = |words: Range<usize>, wanted: u64, batch: &mut L::Batch| -> EngineResult<Summary> {
            let mut summary = Summary::default();
            for index in words.flat_map(|word| ones(block.marks[word]).map(move |bit| word * 64 + bit)) {
                job.walk(block, index, |difference| {
                    if summary.count < wanted {
                        summary.count += 1;
                        if job.options.summarise {
                            summary.consider(difference);
                        }
                        if job.options.list {
                            listener.hear(subject, Event::Difference(difference), batch);
                        }
                    }
                })?;
                if summary.count == wanted {
                    break;
                }
            }
            Ok(summary)
        };
        let pages = pages(block);
        if self.out.is_held() || block.marked > self.wanted() || pages.len() == 1 {
            for page in pages {
                if self.wanted() > 0 {
                    self.summary.merge(&render(page, self.wanted(), &mut self.out.batch)?);
                    self.out.flush(None)?;
                }
            }
            return Ok(());
        }
        for wave in pages.chunks(8 * pool::threads()) {
            let rendered: Vec<Mutex<(L::Batch, Summary)>> = wave.iter().map(|_| Mutex::default()).collect();
            pool::try_for_each(wave.len(), |page| {
                let mut batch = L::Batch::default();
                render(wave[page].clone(), u64::MAX, &mut batch)
                    .map(|summary| *rendered[page].lock() = (batch, summary))
            })?;
            self.out.flush(rendered.into_iter().map(Mutex::into_inner).map(|(batch, summary)| {
                self.summary.merge(&summary);
                batch
            }))?;
        }
        Ok(())
    }
}

fn ones(word: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// Runs of the words of the block's marks, each with about a page of differences.
fn pages(block: &Block) -> Vec<Range<usize>> {
    let elements: u64 = block.marks.iter().map(|word| u64::from(word.count_ones())).sum();
    let per_element = block.marked.div_ceil(elements);
    let (mut pages, mut start, mut held) = (Vec::new(), 0, 0);
    for (index, word) in block.marks.iter().enumerate() {
        held += u64::from(word.count_ones()) * per_element;
        if held >= PAGE || index + 1 == block.marks.len() {
            pages.push(start..index + 1);
            (start, held) = (index + 1, 0);
        }
    }
    pages
}
