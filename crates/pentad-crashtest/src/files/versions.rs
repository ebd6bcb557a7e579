//! A workload that names and drops versions between its changes.

use anyhow::{Result, ensure};
use pentad::File;

use super::{Editor, Files, Model, NAME, Script, ensure_sound};
use crate::{History, Simulator, Workload};

/// Changes a new file, and names, drops, rolls back and reopens, as its seed says.
#[derive(Clone, Copy, Debug)]
pub struct Versions {
    /// The seed, which also chooses the file's format.
    pub seed: u64,
    /// How many times it commits.
    pub rounds: usize,
}

/// A file's present state, and its versions by name.
#[derive(Clone)]
pub struct Timeline<V> {
    present: Model,
    versions: Vec<(String, V)>,
}

/// A version that cannot be read has the error's text.
type Found = Timeline<Result<Model, String>>;

fn read(file: &File) -> Result<Found> {
    let version = |name: &str| -> Result<Model> { Model::read(&file.open_version(name)?) };
    let read = |name: String| (name.clone(), version(&name).map_err(|error| format!("{error:#}")));
    let versions = file.versions()?.into_iter().map(|version| read(version.name)).collect();
    Ok(Timeline { present: Model::read(file)?, versions })
}

struct Run<'a> {
    editor: Editor,
    script: Script,
    state: Timeline<Model>,
    history: &'a mut History<Timeline<Model>>,
}

impl Run<'_> {
    fn edit(&mut self) -> Result<()> {
        for _ in 0..self.script.random.usize(1..=8) {
            let (path, edit) = self.script.next(&self.state.present);
            self.editor.apply(&path, &edit)?;
            self.state.present.apply(&path, &edit);
        }
        Ok(())
    }

    /// Runs `commit`, which is to leave the file in `state`.
    fn commit(&mut self, state: Timeline<Model>, commit: impl FnOnce(&File) -> pentad::Result<()>) -> Result<()> {
        self.history.commit(state.clone(), || commit(&self.editor.file))?;
        self.state = state;
        Ok(())
    }

    fn transaction(&mut self, keeps: bool) -> Result<()> {
        let (transaction, before) = (self.editor.file.begin()?, self.state.clone());
        let outcome = self.edit();
        let after = std::mem::replace(&mut self.state, before);
        outcome?;
        if keeps { self.commit(after, |_| transaction.commit()) } else { Ok(transaction.rollback()?) }
    }

    fn round(&mut self, round: usize) -> Result<()> {
        let choice = if round == 0 { 0 } else { self.script.random.u8(..9) };
        // Until a file has a version, writing in place is not atomic.
        if matches!(choice, 4 | 5) || self.state.versions.is_empty() {
            self.transaction(choice != 4)?;
        } else {
            self.edit().and_then(|()| self.commit(self.state.clone(), File::flush))?;
        }
        let mut next = self.state.clone();
        match choice {
            0..4 => {
                let name = format!("round {round}");
                next.versions.push((name.clone(), next.present.clone()));
                self.commit(next, |file| file.name_version(&name))
            }
            6 | 7 if !next.versions.is_empty() => {
                let (name, _) = next.versions.remove(self.script.random.usize(..next.versions.len()));
                self.commit(next, |file| file.drop_version(&name))
            }
            8 => self.commit(next, File::sync).map(|()| self.history.mark_durable()),
            _ => Ok(()),
        }
    }
}

impl Versions {
    fn files(&self) -> Files {
        // Another seed would choose pages, and such a file has no versions.
        Files { seed: self.seed % 5, image: Vec::new() }
    }

    /// Runs with no crash, and compares the file and all its versions with the model.
    pub fn verify(&self) -> Result<()> {
        let simulator = Simulator::new(Vec::new());
        let mut history = History::new(&simulator);
        self.run(&simulator, &mut history)?;
        let found = self.read(&simulator, false)?;
        let failure = found.versions.iter().find_map(|(_, version)| version.as_ref().err());
        ensure!(history.last().is_some_and(|state| self.matches(&found, state, false)), "it differs: {failure:?}");
        Ok(())
    }
}

impl Workload for Versions {
    type State = Timeline<Model>;
    type Found = Found;

    fn run(&self, simulator: &Simulator, history: &mut History<Self::State>) -> Result<()> {
        let (mut script, state) = (Script::new(self.seed), Timeline { present: Model::empty(), versions: Vec::new() });
        let options = simulator.options().staging_size(if script.random.bool() { 32 << 10 } else { 1 << 20 });
        let options = options.in_place(self.seed % 3 == 2);
        let editor = Editor::new(history.commit(state.clone(), || self.files().create(options.clone()))?);
        let mut run = Run { editor, script, state, history };
        let mut round = 0;
        loop {
            let last = self.rounds.min(round + run.script.random.usize(2..10));
            // Closing commits whatever was complete, even after an error.
            let outcome = (round..last).try_for_each(|round| run.round(round));
            let closed = run.history.commit(run.state.clone(), || run.editor.close());
            outcome.and(closed.map_err(Into::into))?;
            if last == self.rounds {
                return Ok(());
            }
            simulator.settle();
            run.history.mark_durable();
            (run.editor, round) = (Editor::new(options.open_rw(NAME)?), last);
        }
    }

    fn read(&self, simulator: &Simulator, writable: bool) -> Result<Found> {
        let file = if writable { simulator.options().open_rw(NAME) } else { simulator.options().open(NAME) }?;
        let found = read(&file)?;
        ensure_sound(&file)?;
        Ok(file.close().map(|()| found)?)
    }

    fn plain(&self, image: Vec<u8>) -> Option<Vec<u8>> {
        self.files().plain(image)
    }

    /// Where elements that were never written have changed behind the journal's back, a version may be refused.
    fn matches(&self, found: &Found, state: &Self::State, lenient: bool) -> bool {
        let agrees = |found: &Result<Model, String>, model: &Model| {
            found.as_ref().map_or_else(|why| lenient && why.contains("has lost"), |it| model.matches(it, false))
        };
        state.present.matches(&found.present, lenient)
            && found.versions.len() == state.versions.len()
            && found.versions.iter().zip(&state.versions).all(|(a, b)| a.0 == b.0 && agrees(&a.1, &b.1))
    }
}
