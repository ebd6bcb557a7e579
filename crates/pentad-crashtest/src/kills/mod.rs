//! Real kills of a real writer, with libhdf5 looking on.

mod witness;

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use pentad::{File, Recovery, Release};

pub use self::witness::Witness;
use crate::files::ensure_sound;
use crate::{Edit, Editor, Model, Script, Storage, Table};

/// In the process that is to be killed, the file to write.
const VICTIM: &str = "PENTAD_CRASHTEST_VICTIM";

/// A file takes this many kills, each writer starting from what the last one left.
const KILLS_PER_FILE: usize = 4;

/// Its odd width gives it no checksums, to which the write of a killed libhdf5 would be damage.
const FIELD: [usize; 2] = [80, 257];
const LOG_COLUMNS: usize = 32;

/// What came of the kills. Pentad found an exact state after each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kills {
    /// How many there were.
    pub count: usize,
    /// How often libhdf5 refused the file until it was recovered. Otherwise it saw an exact state.
    pub refused: usize,
    /// How many crashed files libhdf5 went on to edit.
    pub edited: usize,
}

fn round_of(model: &Model) -> i32 {
    model.0["/"].attributes.get("round").map_or(0, |round| round[0])
}

/// What the writer does between two flushes.
fn next_round(model: &Model) -> Vec<(String, Edit)> {
    let round = round_of(model) + 1;
    let (mut script, mut edits) = (Script::new(round as u64), Vec::new());
    if round == 1 {
        let mut field = Table { columns: FIELD[1], ..Table::default() };
        field.resize(FIELD[0]);
        let log = Table { columns: LOG_COLUMNS, is_growable: true, ..Table::default() };
        let chunked = Storage::Chunked { shape: [16, LOG_COLUMNS], unlimited: 1, deflated: true };
        edits.push(("/field".into(), Edit::Dataset(field, Storage::Contiguous)));
        edits.push(("/log".into(), Edit::Dataset(log, chunked)));
    }
    let rows = script.random.usize(1..20);
    edits.push(("/log".into(), Edit::Append(script.values(rows * LOG_COLUMNS))));
    edits.push((format!("/group{round}"), Edit::Group));
    if round > 12 {
        edits.push((format!("/group{}", round - 12), Edit::Unlink));
    }
    edits.push(("/field".into(), Edit::Write(0..FIELD[0], vec![round; FIELD[0] * FIELD[1]])));
    edits.push(("/".into(), Edit::Attribute("round".into(), Some(vec![round]))));
    edits
}

fn advance(model: &mut Model) {
    next_round(model).iter().for_each(|(path, edit)| model.apply(path, edit));
}

/// Writes until it is killed, and notes each flush that has returned.
fn be_the_victim(path: &Path) -> Result<Kills> {
    let file = if path.exists() { File::open_rw(path) } else { File::create(path) }?;
    let (mut model, mut editor) = (Model::read(&file)?, Editor::new(file));
    let progress = fs::File::create(path.with_extension("round"))?;
    for _ in 0..100_000 {
        progress.write_all_at(&round_of(&model).to_le_bytes(), 0)?;
        for (path, edit) in next_round(&model) {
            editor.apply(&path, &edit)?;
            model.apply(&path, &edit);
        }
        editor.file.flush()?;
    }
    anyhow::bail!("nobody killed the writer")
}

/// Runs the writer for a while, kills it, and returns the round of its last flush that returned.
fn kill_a_writer(path: &Path, random: &mut Rng) -> Result<i32> {
    let progress = path.with_extension("round");
    fs::write(&progress, [])?;
    let test = thread::current().name().context("not in a test")?.to_owned();
    let mut command = Command::new(env::current_exe()?);
    let mut child = command.args(["--exact", &test, "--nocapture"]).env(VICTIM, path).stdout(Stdio::null()).spawn()?;
    let noted = || fs::read(&progress).map(|bytes| bytes.try_into().ok().map(i32::from_le_bytes));
    while noted()?.is_none() && child.try_wait()?.is_none() {
        thread::sleep(Duration::from_micros(500));
    }
    thread::sleep(Duration::from_micros(random.u64(..20_000)));
    child.kill()?;
    ensure!(child.wait()?.code().is_none(), "the writer failed");
    noted()?.context("the writer never started")
}

fn read(path: &Path) -> Result<Model> {
    let file = File::open(path)?;
    ensure_sound(&file)?;
    Model::read(&file)
}

struct Trial {
    witness: Witness,
    path: PathBuf,
    random: Rng,
    kills: Kills,
}

impl Trial {
    /// Starts a file in each format in turn, made by either library.
    fn start_file(&mut self, number: usize) -> Result<Model> {
        _ = fs::remove_file(&self.path);
        let ours = |low| File::with_options().libver_bounds(low, Release::LATEST).create(&self.path)?.close();
        match number % 6 {
            0 => return Ok(Model::empty()),
            1 => ours(Release::Earliest)?,
            2 => ours(Release::LATEST)?,
            theirs => self.witness.make(&self.path, ["earliest", "v108", "latest"][theirs - 3])?,
        }
        read(&self.path)
    }

    fn kill(&mut self, model: &mut Model) -> Result<()> {
        let returned = kill_a_writer(&self.path, &mut self.random)?;
        self.kills.count += 1;
        let (found, crashed) = (read(&self.path)?, fs::read(&self.path)?);
        ensure!(
            [returned, returned + 1].contains(&round_of(&found)),
            "the file is not at round {returned} or the next"
        );
        while round_of(model) < round_of(&found) {
            advance(model);
        }
        ensure!(model.matches(&found, false), "Pentad sees a mixture");
        let seen = self.witness.look(&self.path)?;
        ensure!(seen.as_ref().is_none_or(|seen| model.matches(seen, false)), "libhdf5 sees a mixture");
        self.kills.refused += usize::from(seen.is_none());
        ensure!(fs::read(&self.path)? == crashed, "reading changed the file");

        let (copy, renamed) = (self.path.with_extension("copy"), self.path.with_extension("renamed"));
        fs::write(&copy, &crashed)?;
        fs::rename(&copy, &renamed)?;
        File::recover(&renamed)?;
        ensure!(self.witness.look(&renamed)?.is_some_and(|seen| model.matches(&seen, false)), "recovery went wrong");
        if seen.is_some() && round_of(model) > 0 {
            fs::write(&copy, &crashed)?;
            self.edit_with_libhdf5(&copy, model.clone())?;
        }
        Ok(())
    }

    /// The journal that is left must not undo what libhdf5 does.
    fn edit_with_libhdf5(&mut self, path: &Path, mut model: Model) -> Result<()> {
        let ending = ["close", "flush", "write"][self.kills.edited % 3];
        self.kills.edited += 1;
        self.witness.edit(path, ending)?;
        model.apply("/field", &Edit::Write(0..FIELD[0], vec![5; FIELD[0] * FIELD[1]]));
        match read(path) {
            Ok(found) => {
                ensure!(model.matches(&found, false), "Pentad does not see an edit that ended with a {ending}")
            }
            Err(error) => ensure!(ending != "close" && error.to_string().contains("pentad recover"), error),
        }
        let recovered = File::recover(path)?;
        ensure!([Recovery::Clean, Recovery::Superseded].contains(&recovered.journal), "{recovered:?} after a {ending}");
        ensure!(recovered.cleared_mark == (ending != "close"), "{recovered:?} after a {ending}");
        let seen = self.witness.look(path)?.context("libhdf5 refuses the recovered file")?;
        ensure!(model.matches(&seen, false), "recovery undid an edit that ended with a {ending}");
        Ok(())
    }
}

/// Kills a writer `count` times, and checks what Pentad and the libhdf5 of `python` make of each file.
///
/// The writer is the calling test, run again in another process, so this must be the first thing that the test does.
pub fn kill_writers(count: usize, python: impl FnOnce() -> Command) -> Result<Kills> {
    if let Some(path) = env::var_os(VICTIM) {
        return be_the_victim(path.as_ref());
    }
    let folder = tempfile::tempdir()?;
    let (witness, path) = (Witness::new(python())?, folder.path().join("victim.h5"));
    let (mut trial, mut model) =
        (Trial { witness, path, random: Rng::with_seed(1), kills: Kills::default() }, Model::empty());
    for number in 0..count {
        if number % KILLS_PER_FILE == 0 {
            model = trial.start_file(number / KILLS_PER_FILE)?;
        }
        trial.kill(&mut model).with_context(|| format!("kill {number}"))?;
    }
    Ok(trial.kills)
}
