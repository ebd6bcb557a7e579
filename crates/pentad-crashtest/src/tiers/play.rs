//! A seeded run of interleaved transactions, aborts, pins, persists, evictions and prefetches.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Context as _, Result, ensure};
use fastrand::Rng;
use pentad::ndarray::ArrayView2;
use pentad::tiers::{Container, Context, Replica, Request, Transaction};
use pentad::{File, s};

use super::model::{COLUMNS, Change, Content, FILL, row};
use crate::files::ensure_sound;

/// How many of each thing a run has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Played {
    /// Transactions that became versions.
    pub commits: usize,
    /// Transactions that a conflict aborted.
    pub conflicts: usize,
    /// Evictions that went through.
    pub evictions: usize,
    /// Reads of versions that were older than the one in the file.
    pub old_reads: usize,
    /// Reads through replicas.
    pub replica_reads: usize,
}

struct Part {
    transaction: Transaction,
    base: u64,
    rank: u64,
    /// The base with its own changes.
    sees: Content,
}

#[derive(Default)]
struct Open {
    parts: Vec<Part>,
    changes: BTreeMap<u64, Vec<Change>>,
    needs: Option<u64>,
}

/// Members of one container, and the model that they must agree with.
pub struct Play {
    members: Vec<Container>,
    random: Rng,
    /// Every version that there has been.
    pub(super) history: BTreeMap<u64, Content>,
    kept: BTreeSet<u64>,
    pub(super) persisted: u64,
    /// The lowest number that is not over, and the lowest that has not been thought of.
    next: u64,
    unused: u64,
    /// Numbers that were passed over, and must be skipped or used.
    gaps: Vec<u64>,
    open: BTreeMap<u64, Open>,
    /// Numbers that were skipped, or with `true` aborted.
    retired: BTreeMap<u64, bool>,
    pins: Vec<(usize, Context, Option<Replica>)>,
    ids: u64,
    /// What it has done so far.
    pub played: Played,
}

/// Makes a random change to `file`, which holds `sees`.
pub(super) fn change(file: &File, sees: &Content, id: u64, random: &mut Rng) -> Result<Option<Change>> {
    let span = |random: &mut Rng, len: usize| -> Range<usize> {
        let start = random.usize(..len);
        if random.bool() { 0..len } else { start..random.usize(start + 1..=len) }
    };
    let name = format!("table {}", random.u8(..5));
    let Some(&old) = sees.names.get(&name) else {
        let (rows, fill) = (random.usize(1..40), if random.bool() { FILL } else { 0 });
        let table = file.new_dataset::<u32>().checksums(random.bool()).fill_value(fill);
        let table = match random.u8(..4) {
            0 => table.shape((rows.., COLUMNS)).chunk((random.usize(1..9), random.usize(300..=COLUMNS))).deflate(1),
            1 => table.shape((rows.., COLUMNS)).chunk((random.usize(1..16), COLUMNS - random.usize(..2) * 700)),
            _ => table.shape((rows, COLUMNS)),
        };
        table.create(&name)?;
        return Ok(Some(Change::Create { name, id, rows, fill }));
    };
    let table = file.dataset(&name)?;
    Ok(Some(match random.u8(..12) {
        0 => file.unlink(&name).map(|()| Change::Unlink { name })?,
        1 => {
            let (name, text) = (format!("note {id}"), "word ".repeat(random.usize(..30)));
            file.set_attr(&name, &text).map(|()| Change::Note { name, text })?
        }
        2 | 3 if table.chunk().is_none() => return Ok(None),
        2 | 3 => {
            let rows = random.usize(1..40);
            table.resize((rows, COLUMNS)).map(|()| Change::Resize { id: old, rows })?
        }
        _ => {
            let (rows, value) = (span(random, sees.rows(old)), random.u32(..1 << 30));
            let columns = if random.u8(..4) == 0 { span(random, COLUMNS) } else { 0..COLUMNS };
            let values = row(&columns, value).repeat(rows.len());
            let values = ArrayView2::from_shape((rows.len(), columns.len()), &values)?;
            table.write_slice(&values, s![rows.clone(), columns.clone()])?;
            Change::Write { id: old, rows, columns, value }
        }
    }))
}

impl Play {
    /// Begins on an empty container at version 1.
    pub fn new(members: Vec<Container>, seed: u64) -> Self {
        let (gaps, open, retired, pins, played) = Default::default();
        let (history, random) = ([(1, Content::default())].into(), Rng::with_seed(seed));
        let (kept, persisted, next, unused) = ([1].into(), 1, 2, 2);
        Self { members, random, history, kept, persisted, next, unused, gaps, open, retired, pins, ids: 0, played }
    }

    /// The newest version.
    pub fn head(&self) -> u64 {
        self.history.last_key_value().map_or(1, |(version, _)| *version)
    }

    fn member(&mut self) -> (usize, Container) {
        let index = self.random.usize(..self.members.len());
        (index, self.members[index].clone())
    }

    /// Does one random thing, and checks what can be seen afterwards.
    pub fn step(&mut self) -> Result<()> {
        let action = self.random.u8(..32);
        match action {
            0..4 if self.open.len() < 3 => self.start(),
            0..16 => self.write(),
            16..21 => self.finish(),
            21 if self.random.bool() => self.abort(),
            21 | 22 => self.skip(),
            23..26 => self.pin(),
            26 => self.persist(),
            27 | 28 => self.evict(),
            29 => self.prefetch(),
            _ => self.read(),
        }
        .with_context(|| format!("in action {action}"))?;
        let bases = self.open.values().flat_map(|open| &open.parts).map(|part| part.base);
        let pinned: BTreeSet<_> = self.pins.iter().map(|pin| pin.1.version()).chain(bases).collect();
        self.kept.retain(|version| *version >= self.persisted || pinned.contains(version));
        let versions = self.member().1.versions()?;
        ensure!(versions.iter().eq(&self.kept), "after action {action}, {versions:?} are kept, not {:?}", self.kept);
        Ok(())
    }

    fn start(&mut self) -> Result<()> {
        let number = self.gaps.pop_if(|_| self.random.bool()).unwrap_or_else(|| {
            self.gaps.extend((self.random.u8(..4) == 0).then_some(self.unused));
            self.unused += 1 + u64::from(self.gaps.last() == Some(&self.unused));
            self.unused - 1
        });
        let (leaders, mut open) = (self.random.u32(1..3), Open::default());
        for rank in (0..leaders.into()).rev() {
            let (container, base) = (self.member().1, if self.random.bool() { self.head() } else { self.any_kept() });
            let context = container.acquire(Request::Exact(base))?;
            let transaction = container.transaction(&context, number).rank(rank).start(leaders)?;
            open.parts.push(Part { transaction, base, rank, sees: self.history[&base].clone() });
        }
        open.needs = self.open.range(..number).next().map(|(lower, _)| *lower).filter(|_| self.random.u8(..4) == 0);
        open.needs.map_or(Ok(()), |lower| open.parts[0].transaction.depend_on(lower))?;
        self.open.insert(number, open);
        Ok(())
    }

    fn any_kept(&mut self) -> u64 {
        self.random.choice(&self.kept).copied().unwrap_or(1)
    }

    fn any_unfinished(&mut self) -> Option<u64> {
        self.random.choice(self.open.iter().filter(|it| !it.1.parts.is_empty()).map(|it| *it.0).collect::<Vec<_>>())
    }

    fn write(&mut self) -> Result<()> {
        let Some(Open { parts, changes, .. }) = self.any_unfinished().and_then(|it| self.open.get_mut(&it)) else {
            return self.start();
        };
        let index = self.random.usize(..parts.len());
        let Part { transaction, rank, sees, .. } = &mut parts[index];
        self.ids += 1;
        if let Some(change) = change(transaction, sees, self.ids, &mut self.random)? {
            sees.apply(&change).context("a part's own change conflicts")?;
            changes.entry(*rank).or_default().push(change);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let Some(number) = self.any_unfinished() else { return Ok(()) };
        let parts = &mut self.open.get_mut(&number).context("it is open")?.parts;
        let outcome = parts.swap_remove(self.random.usize(..parts.len())).transaction.finish();
        self.settle();
        ensure!(outcome.is_err() == self.retired.contains_key(&number), "finishing {number} gave {outcome:?}");
        Ok(())
    }

    fn abort(&mut self) -> Result<()> {
        if let Some(number) = self.random.choice(self.open.keys().copied()) {
            self.member().1.abort(number)?;
            self.discard(number);
            self.settle();
        }
        Ok(())
    }

    fn skip(&mut self) -> Result<()> {
        for number in std::mem::take(&mut self.gaps) {
            self.member().1.skip(number, 1)?;
            self.retired.insert(number, false);
        }
        self.settle();
        Ok(())
    }

    fn discard(&mut self, number: u64) {
        self.open.remove(&number);
        self.retired.insert(number, true);
        while let Some(later) = self.open.iter().find(|it| it.1.needs == Some(number)).map(|it| *it.0) {
            self.discard(later);
        }
    }

    /// Commits in the model what is due.
    fn settle(&mut self) {
        loop {
            if let Some(open) = self.open.get(&self.next).filter(|open| open.parts.is_empty()) {
                let mut content = self.history[&self.head()].clone();
                if open.changes.values().flatten().try_for_each(|change| content.apply(change)).is_some() {
                    content.reap();
                    self.open.remove(&self.next);
                    self.history.insert(self.next, content);
                    self.kept.insert(self.next);
                    self.played.commits += 1;
                } else {
                    self.discard(self.next);
                    self.played.conflicts += 1;
                }
            } else if !self.retired.contains_key(&self.next) {
                return;
            }
            self.next += 1;
        }
    }

    fn pin(&mut self) -> Result<()> {
        if self.pins.len() > 2 {
            self.pins.swap_remove(self.random.usize(..3));
            return Ok(());
        }
        let number = self.random.u64(self.persisted.saturating_sub(2)..=self.next);
        let (request, expected) = match self.random.u8(..4) {
            0 => (Request::Exact(number), self.kept.get(&number)),
            1 => (Request::Next(number), self.kept.range(number..).next()),
            2 => (Request::Previous(number), self.kept.range(..=number).next_back()),
            _ => (Request::Last, self.kept.last()),
        };
        let (expected, (member, container)) = (expected.copied(), self.member());
        let context = container.acquire(request);
        ensure!(context.as_ref().ok().map(Context::version) == expected, "{request:?} gave {context:?}");
        self.pins.extend(context.map(|context| (member, context, None)));
        Ok(())
    }

    fn persist(&mut self) -> Result<()> {
        let version = if self.random.bool() { self.head() } else { self.any_kept() };
        self.member().1.acquire(Request::Exact(version))?.persist()?;
        self.persisted = self.persisted.max(version);
        Ok(())
    }

    fn any_name(&mut self, version: u64) -> Option<String> {
        self.random.choice(self.history[&version].names.keys()).cloned()
    }

    fn evict(&mut self) -> Result<()> {
        let version = self.any_kept();
        let Some(name) = self.any_name(version) else { return Ok(self.member().1.evict_persisted()?) };
        let context = self.member().1.acquire(Request::Exact(version))?;
        match context.evict(&context.dataset(name)?) {
            Err(error) if version > self.persisted && error.to_string().contains("has not been persisted") => {}
            outcome => self.played.evictions += outcome.map(|()| 1)?,
        }
        self.history[&version].verify(&context)
    }

    fn prefetch(&mut self) -> Result<()> {
        let Some(index) = self.random.choice(0..self.pins.len()) else { return Ok(()) };
        let (version, container) = (self.pins[index].1.version(), self.member().1);
        if let Some(replica) = self.pins[index].2.filter(|_| self.random.bool()) {
            // Its id stays in use, and must be ignored.
            return Ok(container.evict_replica(replica)?);
        }
        let Some(name) = self.any_name(version) else { return Ok(()) };
        let context = container.acquire(Request::Exact(version))?;
        let table = context.dataset(name)?;
        self.pins[index].2 = Some(context.prefetch(&table, s![self.random.usize(..table.shape()[0]).., ..])?);
        self.read()
    }

    fn read(&mut self) -> Result<()> {
        for (member, context, replica) in &self.pins {
            let (version, file) = (context.version(), replica.map(|it| context.through(it)).transpose()?);
            let verified = self.history[&version].verify(file.as_ref().unwrap_or(context));
            verified.with_context(|| format!("in version {version}, on member {member}, through {replica:?}"))?;
            self.played.old_reads += usize::from(version < self.persisted);
            self.played.replica_reads += usize::from(replica.is_some());
        }
        Ok(())
    }

    /// Gives up what is open, and closes the members.
    pub fn close(&mut self) -> Result<()> {
        while let Some((&number, _)) = self.open.last_key_value() {
            self.members[0].abort(number)?;
            self.discard(number);
        }
        self.pins.clear();
        self.members.drain(..).try_for_each(Container::close)?;
        self.persisted = self.head();
        Ok(())
    }

    /// Fails unless `file` is sound, and holds the newest version.
    pub fn verify(&self, file: &File) -> Result<()> {
        ensure_sound(file)?;
        self.history[&self.head()].verify(file)
    }
}
