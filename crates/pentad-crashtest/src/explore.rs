//! Stages every crash of a workload, and judges what each leaves.

use std::ops::AddAssign;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;

use crate::simulator::Fault;
use crate::{History, Sabotage, Simulator};

const EIO: i32 = 5;
const ENOSPC: i32 = 28;

/// A seeded program that changes one file.
pub trait Workload {
    /// What the program believes the file to hold.
    type State;
    /// What a reader finds in it.
    type Found;

    /// The file that it starts from, which is on the device.
    fn image(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Runs until it ends or a call fails. It must make the same calls each time.
    fn run(&self, simulator: &Simulator, history: &mut History<Self::State>) -> Result<()>;

    /// Opens the file, reads all of it and closes it.
    fn read(&self, simulator: &Simulator, writable: bool) -> Result<Self::Found>;

    /// The part of `image` that a library which knows no journal would read, or nothing if it would refuse the file.
    fn plain(&self, image: Vec<u8>) -> Option<Vec<u8>>;

    /// Whether `found` is `state`. If `lenient`, elements that were never written may hold anything.
    fn matches(&self, found: &Self::Found, state: &Self::State, lenient: bool) -> bool;
}

/// How thoroughly to explore.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The power cuts staged at each moment.
    pub power_cuts: usize,
    /// One crashed file in this many is also recovered on disk, with a crash at each moment of that.
    pub recover_one_in: usize,
    /// One call in this many is made to fail, in each of four ways.
    pub fail_one_in: usize,
    /// The safeguard that is taken out.
    pub sabotage: Sabotage,
}

impl Effort {
    /// For continuous integration.
    pub const QUICK: Self = Self { power_cuts: 1, recover_one_in: 12, fail_one_in: 16, sabotage: Sabotage::None };
    /// Fails every call.
    pub const FULL: Self = Self { power_cuts: 4, recover_one_in: 3, fail_one_in: 1, sabotage: Sabotage::None };
}

/// The numbers of crashed files that were checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// After a kill.
    pub kills: usize,
    /// After a power cut.
    pub power_cuts: usize,
    /// After a call that failed.
    pub faults: usize,
    /// Of all those, how many were cut short during recovery.
    pub in_recovery: usize,
    /// Of the kills, how many a library that knows no journal refused.
    pub refused: usize,
}

impl Tally {
    /// The number of crash states.
    pub fn states(&self) -> usize {
        self.kills + self.power_cuts + self.faults
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.kills += other.kills;
        self.power_cuts += other.power_cuts;
        self.faults += other.faults;
        self.in_recovery += other.in_recovery;
        self.refused += other.refused;
    }
}

/// Runs `workload`, and checks every way in which it can be cut short. An error describes a broken promise.
pub fn explore<W: Workload>(workload: &W, effort: Effort) -> Result<Tally> {
    let run = |fault| {
        let simulator = Simulator::new(workload.image());
        simulator.rig(effort.sabotage, fault);
        let mut history = History::new(&simulator);
        let outcome = workload.run(&simulator, &mut history);
        (simulator, history, outcome)
    };
    let (simulator, history, outcome) = run(None);
    outcome.context("with no fault")?;
    let mut explorer =
        Explorer { workload, effort, history, moment: 0, random: Rng::with_seed(1), tally: Tally::default() };
    explorer.cut_from(&simulator, 0)?;

    let calls: Vec<_> = (0..simulator.calls()).filter(|_| explorer.random.usize(..effort.fail_one_in) == 0).collect();
    for call in calls {
        for (errno, lasts) in [(ENOSPC, false), (ENOSPC, true), (EIO, false), (EIO, true)] {
            let fault = Fault { call, errno, lasts };
            let (simulator, history, outcome) = run(Some(fault));
            explorer.history = history;
            explorer.after_fault(&simulator, outcome, fault).with_context(|| format!("after {fault:?}"))?;
        }
    }
    Ok(explorer.tally)
}

struct Explorer<'a, W: Workload> {
    workload: &'a W,
    effort: Effort,
    history: History<W::State>,
    /// When the workload was cut.
    moment: usize,
    random: Rng,
    tally: Tally,
}

/// What has befallen a file.
#[derive(Clone, Copy)]
struct Past {
    lost_power: bool,
    /// How many recoveries were cut short.
    depth: usize,
}

impl<W: Workload> Explorer<'_, W> {
    fn cut_from(&mut self, simulator: &Simulator, first: usize) -> Result<()> {
        (first..=simulator.now()).try_for_each(|moment| {
            self.moment = moment;
            self.cut(simulator, moment, Past { lost_power: false, depth: 0 })
        })
    }

    fn after_fault(&mut self, simulator: &Simulator, outcome: Result<()>, fault: Fault) -> Result<()> {
        if let Err(error) = outcome {
            let cause = std::io::Error::from_raw_os_error(fault.errno).to_string();
            ensure!(format!("{error:#}").contains(&cause), "the error does not name its cause: {error:#}");
        }
        self.tally.faults += 1;
        // The last moments are those of cleaning up.
        self.cut_from(simulator, simulator.now().saturating_sub(if fault.errno == EIO && !fault.lasts { 6 } else { 0 }))
    }

    fn cut(&mut self, simulator: &Simulator, moment: usize, past: Past) -> Result<()> {
        let killed = simulator.killed(moment);
        self.check_kill(&killed, past).with_context(|| format!("after a kill at {moment}"))?;
        if self.random.u8(..4) == 0 {
            self.check_kill(&killed.copied(), past).with_context(|| format!("in a copy made at {moment}"))?;
        }
        if let Some(torn) = simulator.killed_inside(moment, &mut self.random) {
            self.check_kill(&torn, past).with_context(|| format!("after a kill inside {moment}"))?;
        }
        for _ in 0..if past.depth == 0 { self.effort.power_cuts } else { 1 } {
            if self.history.allowed(self.moment, true).is_some() {
                self.tally.power_cuts += 1;
                let file = killed.after_power_cut(&mut self.random);
                self.check(&file, Past { lost_power: true, ..past })
                    .with_context(|| format!("after a power cut at {moment}"))?;
            }
        }
        Ok(())
    }

    fn check_kill(&mut self, file: &Simulator, past: Past) -> Result<()> {
        if self.history.allowed(self.moment, past.lost_power).is_none() {
            return Ok(());
        }
        self.tally.kills += 1;
        if !past.lost_power {
            match self.workload.plain(file.image()) {
                Some(image) => self.judge(&Simulator::new(image), false, past, true).context("without the journal")?,
                None => self.tally.refused += 1,
            }
        }
        self.check(file, past)
    }

    fn check(&mut self, file: &Simulator, past: Past) -> Result<()> {
        self.tally.in_recovery += usize::from(past.depth > 0);
        let start = file.now();
        self.judge(file, false, past, false).context("read-only")?;
        ensure!(file.now() == start, "a read-only open wrote to the file");
        if past.depth > 1 || self.random.usize(..self.effort.recover_one_in << (4 * past.depth)) > 0 {
            return Ok(());
        }
        let file = file.killed(start);
        let (start, deeper) = (file.now(), Past { depth: past.depth + 1, ..past });
        self.judge(&file, true, past, false).context("recovered on disk")?;
        let plain = self.workload.plain(file.image()).context("other libraries refuse the recovered file")?;
        self.judge(&Simulator::new(plain), false, past, false).context("recovered, without the journal")?;
        (start + 1..=file.now()).try_for_each(|moment| self.cut(&file, moment, deeper).context("during recovery"))
    }

    fn judge(&self, file: &Simulator, writable: bool, past: Past, lenient: bool) -> Result<()> {
        let found = self.workload.read(file, writable)?;
        let mut allowed = self.history.allowed(self.moment, past.lost_power).context("nothing is promised")?;
        if !allowed.any(|state| self.workload.matches(&found, state, lenient)) {
            bail!("the file is in no state that it may be in");
        }
        Ok(())
    }
}
