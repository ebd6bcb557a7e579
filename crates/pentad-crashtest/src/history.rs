//! The states that a workload committed, and when.

use crate::Simulator;

struct Commit<S> {
    state: S,
    begun: usize,
    returned: Option<usize>,
    /// From this moment on, a power cut must not lose it.
    durable: Option<usize>,
}

/// What a crash at any moment may leave.
pub struct History<S> {
    simulator: Simulator,
    commits: Vec<Commit<S>>,
}

impl<S> History<S> {
    pub(crate) fn new(simulator: &Simulator) -> Self {
        Self { simulator: simulator.clone(), commits: Vec::new() }
    }

    /// Runs `commit`, which is to leave the file in `state`.
    pub fn commit<T, E>(&mut self, state: S, commit: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let (begun, outcome) = (self.simulator.now(), commit());
        self.commits.push(Commit {
            state,
            begun,
            returned: outcome.is_ok().then(|| self.simulator.now()),
            durable: None,
        });
        outcome
    }

    /// Says that the last commit is on the device.
    pub fn mark_durable(&mut self) {
        if let Some(last) = self.commits.last_mut() {
            last.durable.get_or_insert(self.simulator.now());
        }
    }

    /// The last state that was committed.
    pub fn last(&self) -> Option<&S> {
        self.commits.last().map(|commit| &commit.state)
    }

    /// The states that a crash at `moment` may leave, latest first, or nothing if nothing is promised yet.
    pub(crate) fn allowed(&self, moment: usize, loses_power: bool) -> Option<impl Iterator<Item = &S> + Clone> {
        let promised = |commit: &Commit<S>| if loses_power { commit.durable } else { commit.returned };
        let oldest = self.commits.iter().rposition(|commit| promised(commit).is_some_and(|at| at <= moment))?;
        Some(
            self.commits[oldest..]
                .iter()
                .rev()
                .filter(move |commit| commit.begun <= moment)
                .map(|commit| &commit.state),
        )
    }
}
