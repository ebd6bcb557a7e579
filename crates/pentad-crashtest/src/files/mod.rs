//! A workload on the real engine, through the Rust API.

mod editor;
mod model;
mod script;
mod versions;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use pentad::{File, FileBuilder, FileSpace, Release, Strategy};
use pentad_format::superblock::{SIGNATURE, Superblock};
use pentad_store::spec::{DriverSpec, OpenDriver};
use pentad_store::{Driver, Mode};

pub use self::editor::Editor;
pub use self::model::{Edit, Model, Node, Storage, Table};
pub use self::script::Script;
pub use self::versions::{Timeline, Versions};
use crate::{History, Simulator, Workload};

pub(crate) const NAME: &str = "simulated.h5";

/// Fails unless a check finds `file` sound.
pub(crate) fn ensure_sound(file: &File) -> Result<()> {
    let report = file.check()?;
    ensure!(report.is_sound(), "{report}");
    Ok(())
}

/// Creates, writes, grows and deletes objects, and flushes, syncs, rolls back and reopens, as its seed says.
#[derive(Clone, Debug)]
pub struct Files {
    /// The seed, which also chooses the format of a new file.
    pub seed: u64,
    /// The file to start from, or nothing to create one.
    pub image: Vec<u8>,
}

impl OpenDriver for Simulator {
    fn open(&self, _: &Path, _: Mode) -> io::Result<Box<dyn Driver>> {
        Ok(Box::new(self.clone()))
    }
}

impl Simulator {
    /// The options that open this file, whatever the name. Only the calls that ask for it make a sync point.
    pub fn options(&self) -> FileBuilder {
        let driver = DriverSpec::Custom(Arc::new(self.clone()));
        File::with_options().driver(driver).sync(true).sync_interval(Duration::MAX)
    }
}

impl Files {
    fn create(&self, options: FileBuilder) -> pentad::Result<File> {
        let paged = FileSpace { strategy: Strategy::Paged, persist: true, ..FileSpace::default() };
        let options = match self.seed % 8 {
            0 | 1 => options.libver_bounds(Release::Earliest, Release::LATEST),
            2 | 3 => options.libver_bounds(Release::LATEST, Release::LATEST),
            4 => options.userblock(512),
            5 => options.file_space(paged),
            _ => options,
        };
        options.create(NAME)
    }
}

struct Run<'a> {
    editor: Editor,
    model: Model,
    script: Script,
    history: &'a mut History<Model>,
}

impl Run<'_> {
    fn edit(&mut self) -> Result<()> {
        let most = if self.script.random.bool() { 2 } else { 12 };
        for _ in 0..self.script.random.usize(1..=most) {
            let (path, edit) = self.script.next(&self.model);
            self.editor.apply(&path, &edit)?;
            self.model.apply(&path, &edit);
        }
        Ok(())
    }

    fn commit(&mut self, commit: impl FnOnce(&File) -> pentad::Result<()>) -> Result<()> {
        Ok(self.history.commit(self.model.clone(), || commit(&self.editor.file))?)
    }

    /// Some changes, and the end of them.
    fn round(&mut self) -> Result<()> {
        match self.script.random.u8(..10) {
            choice @ 0..2 => self.transaction(choice == 0),
            2 => self.flush_under_snapshot(),
            3 | 4 => self.edit().and_then(|()| self.commit(File::sync)).map(|()| self.history.mark_durable()),
            _ => self.edit().and_then(|()| self.commit(File::flush)),
        }
    }

    fn transaction(&mut self, keeps: bool) -> Result<()> {
        let (transaction, before) = (self.editor.file.begin()?, self.model.clone());
        let outcome = self.edit().and_then(|()| match keeps {
            true => self.commit(|_| transaction.commit()),
            false => Ok(transaction.rollback()?),
        });
        if outcome.is_err() || !keeps {
            self.model = before;
        }
        outcome?;
        ensure!(self.model.matches(&Model::read(&self.editor.file)?, false), "a transaction left the wrong state");
        Ok(())
    }

    fn flush_under_snapshot(&mut self) -> Result<()> {
        let before = self.model.clone();
        self.edit()?;
        let snapshot = self.editor.file.snapshot()?;
        for _ in 0..2 {
            self.commit(File::flush)?;
            self.edit()?;
        }
        ensure!(before.matches(&Model::read(&snapshot)?, false), "a snapshot has changed");
        self.commit(File::flush)
    }
}

impl Workload for Files {
    type State = Model;
    type Found = Model;

    fn image(&self) -> Vec<u8> {
        self.image.clone()
    }

    fn run(&self, simulator: &Simulator, history: &mut History<Model>) -> Result<()> {
        let mut script = Script::new(self.seed);
        let options = simulator.options().staging_size(if script.random.bool() { 32 << 10 } else { 1 << 20 });
        let (file, model) = if self.image.is_empty() {
            (history.commit(Model::empty(), || self.create(options.clone()))?, Model::empty())
        } else {
            let model = self.read(&Simulator::new(self.image()), false)?;
            history.commit(model.clone(), || anyhow::Ok(()))?;
            history.mark_durable();
            (options.open_rw(NAME)?, model)
        };
        let mut run = Run { editor: Editor::new(file), model, script, history };
        loop {
            let is_last = run.script.random.u8(..3) > 0;
            // Closing commits whatever was complete, even after an error.
            let outcome = (0..if is_last { 7 } else { 3 }).try_for_each(|_| run.round()).and_then(|()| run.edit());
            let closed = run.history.commit(run.model.clone(), || run.editor.close());
            outcome.and(closed.map_err(Into::into))?;
            if is_last {
                return Ok(());
            }
            if run.script.random.bool() {
                simulator.settle();
                run.history.mark_durable();
            }
            run.editor = Editor::new(options.open_rw(NAME)?);
        }
    }

    fn read(&self, simulator: &Simulator, writable: bool) -> Result<Model> {
        let file = if writable { simulator.options().open_rw(NAME) } else { simulator.options().open(NAME) }?;
        let model = Model::read(&file)?;
        if !writable {
            ensure_sound(&file)?;
        }
        Ok(file.close().map(|()| model)?)
    }

    fn plain(&self, mut image: Vec<u8>) -> Option<Vec<u8>> {
        let start = if image.starts_with(&SIGNATURE) { 0 } else { 512 };
        let end = Superblock::decode(image.get(start..)?).ok()?.end;
        (end <= image.len() as u64).then(|| image.truncate(end as usize)).map(|()| image)
    }

    fn matches(&self, found: &Model, state: &Model, lenient: bool) -> bool {
        state.matches(found, lenient)
    }
}
