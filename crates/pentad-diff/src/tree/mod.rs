//! Comparing two trees of objects: many small ones side by side, and each large one on all cores.

mod entry;
mod pairing;
mod references;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use bstr::BStr;
use parking_lot::Mutex;
use pentad_engine::{Error, Object, Result, pool};

use self::entry::Visit;
use self::pairing::{Entry, Node};
pub(crate) use self::references::Referents;
use self::references::Targets;
use crate::listener::{Halt, Output, Turn};
use crate::options::normalise;
use crate::{Kind, Listener, Options, Totals};

/// How many entries are compared side by side before their output is delivered.
const WAVE: usize = 2048;

/// Small files are done sooner than another thread could start.
const ALONE: Duration = Duration::from_micros(300);

/// The most differences that those may list meanwhile.
const HELD_DIFFERENCES: u64 = 100_000;

/// The paths below two objects, paired and ready to be compared. Neither file may change while it lives.
pub struct Comparison {
    start: Entry,
    entries: Vec<Entry>,
    options: Options,
    targets: Targets,
}

impl Comparison {
    /// Pairs what lies below two places, each an object and a path from it. The path's last link is not followed,
    /// unless the options say so.
    pub fn new(places: [(&Object, &[u8]); 2], options: &Options) -> Result<Self> {
        let options = options.normalised()?;
        let [a, b] = places.map(|(object, path)| {
            if normalise(path).is_empty() {
                return if path.starts_with(b"/") { object.open(path) } else { Ok(object.clone()) }.map(Node::Object);
            }
            let group = object.as_location();
            Ok(Node::of(&group, path, &group.link(path)?.target, &options))
        });
        let start = Entry { path: "".into(), nodes: [Some(a?), Some(b?)] };
        let are_datasets = start.nodes.iter().flatten().all(|node| node.kind() == Some(Kind::Dataset));
        if !are_datasets && options.subsets.iter().any(|subset| !subset.is_empty()) {
            return Err(Error::invalid("only datasets have subsets"));
        }
        let entries = pairing::entries(start.clone(), &options, &options.excluded_paths);
        Ok(Self { start, entries, options, targets: Targets::default() })
    }

    /// Each path that will be compared, and what it is on each side that has it.
    pub fn paths(&self) -> impl ExactSizeIterator<Item = (&BStr, [Option<Kind>; 2])> {
        self.entries.iter().map(|entry| (entry.path.as_ref(), entry.nodes.each_ref().map(|node| node.as_ref()?.kind())))
    }

    /// Compares everything. `deliver` gets the listener's batches in order; only its errors end the run.
    pub fn run<L: Listener>(&self, listener: &L, deliver: &mut dyn FnMut(L::Batch) -> Result<()>) -> Result<Totals> {
        self.run_part(0..self.entries.len(), listener, deliver)
    }

    /// Like [`run`](Self::run) for a range of [`paths`](Self::paths), so that processes can share the work.
    pub fn run_part<L: Listener>(
        &self,
        part: Range<usize>,
        listener: &L,
        deliver: &mut dyn FnMut(L::Batch) -> Result<()>,
    ) -> Result<Totals> {
        let (entries, mut totals) = (&self.entries[part], Totals::default());
        for (number, wave) in entries.chunks(WAVE).enumerate() {
            let progress = |done: f64| listener.progress(((number * WAVE) as f64 + done) / entries.len() as f64);
            for (index, (entry, held)) in wave.iter().zip(self.hold(wave, listener)).enumerate() {
                let (batch, found) = match held {
                    Some(done) => done,
                    None => {
                        let mut out = Output::new(listener, Turn::Now(deliver));
                        let progress = &|fraction| progress(index as f64 + fraction);
                        progress(0.0);
                        if let Err(Halt::Undelivered(error)) =
                            (Visit { comparison: self, out: &mut out, progress }).entry(entry)
                        {
                            return Err(error);
                        }
                        (out.batch, out.totals)
                    }
                };
                totals.merge(found);
                deliver(batch)?;
            }
            progress(wave.len() as f64);
        }
        Ok(totals)
    }

    /// Compares the small entries side by side, and returns the output of each.
    fn hold<L: Listener>(&self, entries: &[Entry], listener: &L) -> impl Iterator<Item = Option<(L::Batch, Totals)>> {
        let held: Vec<_> = entries.iter().map(|_| Mutex::new(None)).collect();
        let room = AtomicU64::new(HELD_DIFFERENCES);
        let visit = |index: usize| {
            let mut out = Output::new(listener, Turn::Later(&room));
            if (Visit { comparison: self, out: &mut out, progress: &|_| {} }).entry(&entries[index]).is_ok() {
                *held[index].lock() = Some((out.batch, out.totals));
            }
            Ok::<_, std::convert::Infallible>(())
        };
        let start = Instant::now();
        let alone = (0..entries.len()).take_while(|&index| start.elapsed() < ALONE && visit(index).is_ok()).count();
        let Ok(()) = pool::try_for_each(entries.len() - alone, |index| visit(alone + index));
        held.into_iter().map(Mutex::into_inner)
    }
}
