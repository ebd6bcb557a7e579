//! A file and its buffer's folder on one simulated machine.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;
use pentad::driver::{DriverSpec, OpenDriver};
use pentad::tiers::{BurstBuffer, Folder};
use pentad::{File, FileBuilder};
use pentad_store::{Driver, Mode, Traits};

use crate::Simulator;

/// Each file, with how far it had come. The one with no name is the lasting one.
type Moment = Vec<(String, Simulator, usize)>;

struct Machine {
    files: BTreeMap<String, Simulator>,
    moments: Vec<Moment>,
    capacity: u64,
    boots: u64,
}

impl Machine {
    fn tick(&mut self) {
        self.moments.push(self.files.iter().map(|(name, file)| (name.clone(), file.clone(), file.now())).collect());
    }
}

/// It remembers the order of all changes, so that a crash can be staged between any two. Clones share it.
#[derive(Clone)]
pub struct Site(Arc<Mutex<Machine>>);

impl std::fmt::Debug for Site {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Site")
    }
}

impl Default for Site {
    fn default() -> Self {
        Self::of([(String::new(), Simulator::new(Vec::new()))].into(), 1)
    }
}

impl Site {
    fn of(files: BTreeMap<String, Simulator>, boots: u64) -> Self {
        Self(Arc::new(Mutex::new(Machine { files, moments: Vec::new(), capacity: u64::MAX, boots })))
    }

    /// Options that open the lasting file, whatever its name, with the buffer in front.
    pub fn options(&self) -> FileBuilder {
        let options = File::with_options().sync(true).driver(DriverSpec::Custom(Arc::new(self.clone())));
        options.buffer(BurstBuffer::Custom(Arc::new(self.clone())))
    }

    /// Lets the buffer's files take only so many bytes.
    pub fn limit(&self, capacity: u64) {
        self.0.lock().capacity = capacity;
    }

    /// Brings everything to the device, and forgets the moments so far.
    pub(super) fn settle(&self) {
        let mut machine = self.0.lock();
        machine.files.values().for_each(Simulator::settle);
        machine.moments.clear();
    }

    /// The number of changes so far.
    pub(super) fn now(&self) -> usize {
        self.0.lock().moments.len()
    }

    /// The machine after its processes were killed just after the change with this number.
    pub(super) fn killed(&self, moment: usize) -> Self {
        let machine = self.0.lock();
        let files = machine.moments[moment].iter().map(|(name, file, now)| (name.clone(), file.killed(*now)));
        Self::of(files.collect(), machine.boots)
    }

    /// The same after a power cut, in which a file that was never synced may go altogether.
    pub(super) fn after_power_cut(&self, random: &mut Rng) -> Self {
        let (machine, is_gentle) = (self.0.lock(), random.bool());
        let mut cut = |(name, file): (&String, &Simulator)| match random.u8(..if is_gentle { 24 } else { 3 }) {
            0 if !name.is_empty() && !name.starts_with("log.") => None,
            0 | 1 => Some((name.clone(), file.after_power_cut(random))),
            _ if name.is_empty() => Some((name.clone(), file.after_power_cut(random))),
            _ => Some((name.clone(), file.copied())),
        };
        Self::of(machine.files.iter().filter_map(&mut cut).collect(), machine.boots + 1)
    }

    /// The same once its buffer has been lost.
    pub(super) fn without_buffer(self) -> Self {
        self.0.lock().files.retain(|name, _| name.is_empty());
        self
    }

    fn handle(&self, name: &str, mode: Mode) -> io::Result<Box<dyn Driver>> {
        let mut machine = self.0.lock();
        match machine.files.get(name) {
            Some(_) if mode == Mode::CreateNew => return Err(io::ErrorKind::AlreadyExists.into()),
            None if !mode.creates() => return Err(io::ErrorKind::NotFound.into()),
            Some(_) => {}
            None => {
                let file = Simulator::booted(Vec::new(), machine.boots);
                machine.files.insert(name.into(), file);
                machine.tick();
            }
        }
        Ok(Box::new(Handle { site: self.clone(), file: machine.files[name].clone(), is_buffered: !name.is_empty() }))
    }
}

impl OpenDriver for Site {
    fn open(&self, _: &Path, _: Mode) -> io::Result<Box<dyn Driver>> {
        self.handle("", Mode::ReadWrite)
    }
}

impl Folder for Site {
    fn path(&self) -> &Path {
        Path::new("simulated")
    }

    fn create(&self) -> io::Result<()> {
        Ok(())
    }

    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn Driver>> {
        self.handle(name, mode)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.files.remove(name).map(|_| machine.tick()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.0.lock().files.keys().filter(|name| !name.is_empty()).cloned().collect())
    }

    fn delete(&self) -> io::Result<()> {
        Ok(())
    }
}

struct Handle {
    site: Site,
    file: Simulator,
    is_buffered: bool,
}

impl Handle {
    fn change(&self, end: u64, change: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let mut machine = self.site.0.lock();
        let growth = end.saturating_sub(self.file.len()?);
        let used = machine.files.iter().filter(|it| !it.0.is_empty()).map(|it| it.1.len()).sum::<io::Result<u64>>()?;
        if self.is_buffered && growth > 0 && used + growth > machine.capacity {
            return Err(io::ErrorKind::StorageFull.into());
        }
        change().map(|()| machine.tick())
    }
}

impl Driver for Handle {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        // A kill can tear a write where it passes into another page.
        let (front, back) = data.split_at(data.len().min(4096 - offset as usize % 4096));
        let pieces = [(offset, front), (offset + front.len() as u64, back)];
        let mut pieces = pieces.into_iter().filter(|piece| !piece.1.is_empty());
        pieces.try_for_each(|(at, bytes)| self.change(at + bytes.len() as u64, || self.file.write(at, bytes)))
    }

    fn len(&self) -> io::Result<u64> {
        self.file.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.change(len, || self.file.set_len(len))
    }

    fn sync(&self) -> io::Result<()> {
        self.change(0, || self.file.sync())
    }

    fn incarnation(&self) -> Option<u64> {
        self.file.incarnation()
    }

    fn traits(&self) -> Traits {
        self.file.traits()
    }
}
