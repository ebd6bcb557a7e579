//! Running a program on a damaged file, and judging how it ends.
//!
//! Damage can make a dataset honestly vast, so printing much is no fault: after [`MOST_OUTPUT`] bytes the pipe is
//! closed. A program hangs if it has used [`CPU_SECONDS`], or been there for [`PATIENCE`], without ending either way.

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, mem, ptr, thread};

const MOST_OUTPUT: u64 = 1 << 20;
const CPU_SECONDS: u64 = 10;
const PATIENCE: Duration = Duration::from_secs(180);

/// The most memory that a program may use.
const MOST_RESIDENT: u64 = 2 << 30;

/// Larger allocations fail. It lies well above the other, so that it spares the machine and hides little.
const MOST_MAPPED: u64 = 8 << 30;

pub struct Ending {
    status: ExitStatus,
    resident: u64,
    cpu: Duration,
    is_cut_short: bool,
    errors: String,
}

pub fn watch(command: &mut Command, errors: &Path) -> Ending {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(fs::File::create(errors).unwrap());
    #[expect(clippy::zombie_processes, reason = "wait4 reaps it, and also says what it has used")]
    let mut child = command.spawn().unwrap();
    let (id, output) = (child.id() as libc::pid_t, child.stdout.take().unwrap());
    for (resource, most) in [(libc::RLIMIT_CPU, CPU_SECONDS), (libc::RLIMIT_DATA, MOST_MAPPED), (libc::RLIMIT_CORE, 0)]
    {
        // SAFETY: the call only reads the limit.
        unsafe { libc::prlimit(id, resource, &libc::rlimit { rlim_cur: most, rlim_max: most }, ptr::null_mut()) };
    }
    let (running, ended) = mpsc::channel::<()>();
    thread::spawn(move || (ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout)).then(|| child.kill()));
    let is_cut_short = io::copy(&mut output.take(MOST_OUTPUT), &mut io::sink()).unwrap() == MOST_OUTPUT;
    // SAFETY: the usage is plain numbers, and the call writes only to it and the status.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, mem::zeroed::<libc::rusage>());
        assert_eq!(libc::wait4(id, &mut status, 0, &mut usage), id);
        (ExitStatus::from_raw(status), usage)
    };
    drop(running);
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let (cpu, resident) = (duration(usage.ru_utime) + duration(usage.ru_stime), usage.ru_maxrss as u64 * 1024);
    Ending { status, resident, cpu, is_cut_short, errors: String::from_utf8_lossy(&fs::read(errors).unwrap()).into() }
}

/// How all the runs have ended.
#[derive(Debug, Default)]
pub struct Tally {
    pub succeeded: u64,
    pub refused: u64,
    pub faults: u64,
    cut_short: u64,
    most_resident: u64,
    most_cpu: Duration,
}

impl Tally {
    /// Counts one more, and says what was wrong with it.
    pub fn add(&mut self, Ending { status, resident, cpu, is_cut_short, errors }: Ending) -> Option<String> {
        // The C library survives a panic, but still prints it.
        let panic = errors.split_once("panicked at").map(|(_, rest)| rest);
        let is_fault = panic.is_some() || !matches!(status.code(), Some(0..=2)) || resident > MOST_RESIDENT;
        *match () {
            () if is_fault => &mut self.faults,
            () if is_cut_short => &mut self.cut_short,
            () if status.success() => &mut self.succeeded,
            () => &mut self.refused,
        } += 1;
        (self.most_resident, self.most_cpu) = (self.most_resident.max(resident), self.most_cpu.max(cpu));
        let words = || panic.unwrap_or(&errors).lines().take(2).collect::<Vec<_>>().join(" ");
        is_fault.then(|| format!("{status} after {cpu:.1?} in {} MiB: {}", resident >> 20, words()))
    }
}
