//! A driver that remembers everything, so that any crash can be staged afterwards.

use std::io;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;
use pentad_store::{Driver, Traits};

/// A kill tears a write only at multiples of this.
const PAGE: usize = 4096;

/// A power cut keeps or loses this many bytes at a time.
const SECTOR: usize = 512;

/// The end of file that a fence states, with addresses of eight bytes.
pub(crate) const FENCED_END: u64 = i64::MAX as u64 - 1;

#[derive(Clone)]
enum Event {
    Write(usize, Arc<[u8]>),
    SetLen(usize),
    Sync,
}

impl Event {
    fn apply(&self, image: &mut Vec<u8>) {
        match self {
            Self::Write(offset, bytes) => {
                set_len(image, image.len().max(offset + bytes.len()));
                image[*offset..][..bytes.len()].copy_from_slice(bytes);
            }
            Self::SetLen(len) => set_len(image, *len),
            Self::Sync => {}
        }
    }

    /// The front of a write that spans pages.
    fn torn(&self, random: &mut Rng) -> Option<Self> {
        let Self::Write(offset, bytes) = self else { return None };
        let end = random.choice(offset / PAGE + 1..(offset + bytes.len()).div_ceil(PAGE))? * PAGE;
        Some(Self::Write(*offset, bytes[..end - offset].into()))
    }
}

/// `Vec::resize` is a loop in a build without optimisation.
fn set_len(image: &mut Vec<u8>, len: usize) {
    image.truncate(len);
    image.extend_from_slice(&vec![0; len - image.len()]);
}

/// A safeguard that the simulator takes out, to show that the checks notice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sabotage {
    /// Nothing is taken out.
    #[default]
    None,
    /// The sync with this number does nothing.
    Sync(usize),
    /// The superblock that keeps other libraries out is never written.
    Fence,
}

/// A call that fails.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub call: usize,
    pub errno: i32,
    /// Whether every later change fails too.
    pub lasts: bool,
}

#[derive(Default)]
struct Machine {
    /// What the device held before the first event.
    base: Vec<u8>,
    events: Vec<Event>,
    /// What the system's cache holds.
    image: Vec<u8>,
    boots: u64,
    calls: usize,
    syncs: usize,
    fault: Option<Fault>,
    sabotage: Sabotage,
}

impl Machine {
    fn call(&mut self, changes: bool) -> io::Result<()> {
        self.calls += 1;
        let fails = |fault: &Fault| fault.call + 1 == self.calls || (fault.lasts && changes && fault.call < self.calls);
        self.fault.filter(fails).map_or(Ok(()), |fault| Err(io::Error::from_raw_os_error(fault.errno)))
    }

    fn record(&mut self, event: Event) {
        event.apply(&mut self.image);
        self.events.push(event);
    }
}

/// One file on a simulated machine. Clones share it.
#[derive(Clone)]
pub struct Simulator(Arc<Mutex<Machine>>);

impl std::fmt::Debug for Simulator {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Simulator")
    }
}

impl Simulator {
    /// A file whose bytes are all on the device.
    pub fn new(image: Vec<u8>) -> Self {
        Self::booted(image, 1)
    }

    pub(crate) fn booted(image: Vec<u8>, boots: u64) -> Self {
        Self(Arc::new(Mutex::new(Machine { base: image.clone(), image, boots, ..Machine::default() })))
    }

    pub(crate) fn rig(&self, sabotage: Sabotage, fault: Option<Fault>) {
        let mut machine = self.0.lock();
        (machine.sabotage, machine.fault) = (sabotage, fault);
    }

    /// The number of writes, changes of length and syncs so far.
    pub fn now(&self) -> usize {
        self.0.lock().events.len()
    }

    /// The number of calls so far that could have failed.
    pub(crate) fn calls(&self) -> usize {
        self.0.lock().calls
    }

    /// The number of syncs that were asked for.
    pub fn syncs(&self) -> usize {
        self.0.lock().syncs
    }

    /// What a program would read.
    pub fn image(&self) -> Vec<u8> {
        self.0.lock().image.clone()
    }

    /// Brings everything to the device, as the system does in time.
    pub fn settle(&self) {
        self.0.lock().record(Event::Sync);
    }

    /// The machine after the writer was killed at `moment`.
    pub fn killed(&self, moment: usize) -> Self {
        let machine = self.0.lock();
        let synced = machine.events[..moment].iter().rposition(|event| matches!(event, Event::Sync)).unwrap_or(0);
        let mut base = machine.base.clone();
        machine.events[..synced].iter().for_each(|event| event.apply(&mut base));
        let mut next = Machine { image: base.clone(), base, boots: machine.boots, ..Machine::default() };
        machine.events[synced..moment].iter().for_each(|event| next.record(event.clone()));
        Self(Arc::new(Mutex::new(next)))
    }

    /// The machine after the writer was killed in the middle of the write at `moment`, if that write can be torn.
    pub(crate) fn killed_inside(&self, moment: usize, random: &mut Rng) -> Option<Self> {
        let front = self.0.lock().events.get(moment)?.torn(random)?;
        let killed = self.killed(moment);
        killed.0.lock().record(front);
        Some(killed)
    }

    /// A copy of the file, as another machine sees it.
    pub(crate) fn copied(&self) -> Self {
        let machine = self.0.lock();
        Self::booted(machine.image.clone(), machine.boots + 1)
    }

    /// The file after a power cut. Each sector, and the length, is as it was at some moment since the last sync.
    pub(crate) fn after_power_cut(&self, random: &mut Rng) -> Self {
        let settled = self.killed(self.now());
        let machine = settled.0.lock();
        let (count, odds) = (machine.events.len(), random.f32());
        let (grain, salt) = (if random.bool() { SECTOR } else { PAGE }, random.u64(..));
        let moment = |random: &mut Rng| if random.f32() < odds { count } else { random.usize(..=count) };
        let moment_of_len = moment(random);

        let (mut image, mut len) = (machine.base.clone(), machine.base.len());
        for (index, event) in machine.events.iter().enumerate() {
            match event {
                Event::Write(offset, bytes) => {
                    let end = offset + bytes.len();
                    for unit in offset / grain..end.div_ceil(grain) {
                        if index < moment(&mut Rng::with_seed(salt.wrapping_add(unit as u64))) {
                            let part = (unit * grain).max(*offset)..(unit * grain + grain).min(end);
                            Event::Write(part.start, bytes[part.start - offset..part.end - offset].into())
                                .apply(&mut image);
                        }
                    }
                    len = if index < moment_of_len { len.max(end) } else { len };
                }
                Event::SetLen(new) if index < moment_of_len => {
                    image.truncate(*new);
                    len = *new;
                }
                _ => {}
            }
        }
        set_len(&mut image, len);
        Self::booted(image, machine.boots + 1)
    }
}

impl Driver for Simulator {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.call(false)?;
        let stored = machine.image.get(offset as usize..).and_then(|rest| rest.get(..buffer.len()));
        buffer.copy_from_slice(stored.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let (mut machine, event) = (self.0.lock(), Event::Write(offset as usize, data.into()));
        if let Err(error) = machine.call(true) {
            let mut random = Rng::with_seed(machine.calls as u64);
            event.torn(&mut random).into_iter().for_each(|front| machine.record(front));
            return Err(error);
        }
        let is_fence = || data.len() <= 256 && data.windows(8).any(|field| field == FENCED_END.to_le_bytes());
        if !(machine.sabotage == Sabotage::Fence && is_fence()) {
            machine.record(event);
        }
        Ok(())
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.0.lock().image.len() as u64)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.call(true).map(|()| machine.record(Event::SetLen(len as usize)))
    }

    fn sync(&self) -> io::Result<()> {
        let mut machine = self.0.lock();
        machine.call(true)?;
        if machine.sabotage != Sabotage::Sync(machine.syncs) {
            machine.record(Event::Sync);
        }
        machine.syncs += 1;
        Ok(())
    }

    fn incarnation(&self) -> Option<u64> {
        Some(self.0.lock().boots)
    }

    fn traits(&self) -> Traits {
        Traits { journal: true, ..Traits::default() }
    }
}
