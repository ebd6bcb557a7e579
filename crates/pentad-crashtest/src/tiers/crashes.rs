//! Stages crashes all through a run with a burst buffer, and judges what each leaves.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use pentad::File;
use pentad::tiers::{BurstBuffer, Request};

use super::model::Content;
use super::play::change;
use super::{Play, Site};
use crate::Tally;
use crate::files::{NAME, ensure_sound};

/// What had been promised once a call had returned.
#[derive(Clone, Copy)]
struct Promise {
    moment: usize,
    committed: u64,
    persisted: u64,
}

/// Runs `steps` of a [`Play`], and checks a kill, a power cut and a lost buffer at one moment in `one_in`.
pub fn explore_container(seed: u64, steps: usize, one_in: usize) -> Result<Tally> {
    let site = Site::default();
    let mut play = Play::new(vec![site.options().create_container(NAME)?], seed);
    site.settle();
    let mut promises = vec![Promise { moment: 0, committed: 1, persisted: 1 }];
    for step in 0..=steps {
        if step < steps { play.step() } else { play.close() }?;
        promises.push(Promise { moment: site.now(), committed: play.head(), persisted: play.persisted });
    }
    cut(&site, &promises, (seed, one_in), &|crashed, allowed| {
        let container = crashed.options().open_container_rw(NAME)?;
        let newest = container.acquire(Request::Last)?;
        let version = newest.version();
        ensure!(allowed.contains(&version), "it is at version {version}, not in {allowed:?}");
        play.history[&version].verify(&newest)?;
        container.close()?;
        play.history[&version].verify(&plain(crashed)?)
    })
}

/// The same for an ordinary file, whose flushes drain behind it. Each step is a change, a flush or a sync.
pub fn explore_front(seed: u64, steps: usize, one_in: usize) -> Result<Tally> {
    let (site, mut random, mut content) = (Site::default(), Rng::with_seed(seed), Content::default());
    let file = site.options().create(NAME)?;
    site.settle();
    let (mut promise, mut history) =
        (Promise { moment: 0, committed: 0, persisted: 0 }, BTreeMap::from([(0, content.clone())]));
    let mut promises = vec![promise];
    for step in 1..=steps as u64 {
        match random.u8(..8) {
            0 => file.sync().map(|()| (promise.committed, promise.persisted) = (step, step))?,
            1 | 2 => file.flush().map(|()| promise.committed = step)?,
            3 => {
                let transaction = file.begin().inspect(|_| promise.committed = step)?;
                change(&transaction, &content, step, &mut random)?;
                transaction.rollback()?;
                content.verify(&file)?;
            }
            _ => change(&file, &content, step, &mut random)?.iter().for_each(|change| _ = content.apply(change)),
        }
        history.entry(promise.committed).or_insert_with(|| content.clone());
        promises.push(Promise { moment: site.now(), ..promise });
    }
    file.close()?;
    let last = steps as u64 + 1;
    content.verify(&plain(&site)?)?;
    history.insert(last, content);
    promises.push(Promise { moment: site.now(), committed: last, persisted: last });
    cut(&site, &promises, (seed, one_in), &|crashed, allowed| {
        let is_allowed = |file: &File| history.range(allowed.clone()).rev().any(|(_, it)| it.verify(file).is_ok());
        ensure!(is_allowed(&crashed.options().open(NAME)?), "a reader finds none of the states {allowed:?}");
        crashed.options().open_rw(NAME)?.close()?;
        ensure!(is_allowed(&plain(crashed)?), "the drained file is in none of the states {allowed:?}");
        Ok(())
    })
}

/// The lasting file alone, which must be sound.
fn plain(site: &Site) -> Result<File> {
    let file = site.options().buffer(BurstBuffer::Off).open(NAME)?;
    ensure_sound(&file).map(|()| file)
}

type Judge<'a> = &'a dyn Fn(&Site, RangeInclusive<u64>) -> Result<()>;

fn cut(site: &Site, promises: &[Promise], (seed, one_in): (u64, usize), judge: Judge) -> Result<Tally> {
    let (mut random, mut tally) = (Rng::with_seed(seed), Tally::default());
    for pair in promises.windows(2) {
        let (Promise { committed, persisted, .. }, newest) = (pair[0], pair[1].committed);
        for moment in pair[0].moment..pair[1].moment {
            if random.usize(..one_in) > 0 {
                continue;
            }
            let place = |what| format!("after {what} at moment {moment} of seed {seed}");
            judge(&site.killed(moment), committed..=newest).with_context(|| place("a kill"))?;
            judge(&site.killed(moment).without_buffer(), persisted..=newest).with_context(|| place("a lost buffer"))?;
            let cut = site.killed(moment).after_power_cut(&mut random);
            judge(&cut, persisted..=newest).with_context(|| place("a power cut"))?;
            (tally.kills, tally.power_cuts) = (tally.kills + 2, tally.power_cuts + 1);
        }
    }
    Ok(tally)
}
