//! Messages of any size. The caller has checked that MPI is running.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{io, thread};

use mpi::ffi::{self, MPI_Request};

use super::{Mpi, check, output};

/// MPI counts in `int`, so longer messages go in pieces.
pub const PIECE: usize = 1 << 30;

/// How long a rank polls before it lets others have its core, unless ranks outnumber cores.
const PATIENCE: Duration = Duration::from_millis(1);

/// Whether this machine has more ranks than cores.
pub static IS_CROWDED: AtomicBool = AtomicBool::new(false);

fn wait(requests: &mut [MPI_Request]) -> io::Result<()> {
    let (count, all, start) = (requests.len() as c_int, requests.as_mut_ptr(), Instant::now());
    // SAFETY: the requests are valid.
    while unsafe { output(|done| ffi::MPI_Testall(count, all, done, ffi::RSMPI_STATUSES_IGNORE)) }? == 0 {
        if IS_CROWDED.load(Relaxed) || start.elapsed() > PATIENCE {
            thread::yield_now();
        }
    }
    Ok(())
}

/// Starts a request, and waits for it.
///
/// # Safety
/// `start` must be one of MPI's calls that begin an operation.
pub unsafe fn complete(start: impl FnOnce(*mut MPI_Request) -> c_int) -> io::Result<()> {
    // SAFETY: such a call stores the request.
    wait(&mut [unsafe { output(start) }?])
}

pub fn max(mpi: &Mpi, values: &mut [u64]) -> io::Result<()> {
    // Some libraries compare unsigned numbers as signed ones, so they are given signed ones in the same order.
    let own: Vec<u64> = values.iter().map(|value| value ^ (1 << 63)).collect();
    let (from, into, count) = (own.as_ptr().cast(), values.as_mut_ptr().cast(), own.len() as c_int);
    // SAFETY: both arrays have `count` values, and outlive the request.
    unsafe { complete(|it| ffi::MPI_Iallreduce(from, into, count, ffi::RSMPI_INT64_T, ffi::RSMPI_MAX, mpi.raw, it)) }?;
    values.iter_mut().for_each(|value| *value ^= 1 << 63);
    Ok(())
}

pub fn broadcast(mpi: &Mpi, root: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
    let send = |piece: &mut [u8]| {
        let (start, len) = (piece.as_mut_ptr().cast(), piece.len() as c_int);
        // SAFETY: the piece outlives the request.
        unsafe { complete(|it| ffi::MPI_Ibcast(start, len, ffi::RSMPI_UINT8_T, root as c_int, mpi.raw, it)) }
    };
    let mut len = bytes.len().to_ne_bytes();
    send(&mut len)?;
    bytes.resize(usize::from_ne_bytes(len), 0);
    bytes.chunks_mut(PIECE).try_for_each(send)
}

pub fn gather(mpi: &Mpi, bytes: &[u8]) -> io::Result<Vec<Vec<u8>>> {
    let (own, mut lens) = (bytes.len() as u64, vec![0_u64; mpi.size]);
    // SAFETY: there is room for a number from each rank.
    unsafe {
        let (from, into, number) = ((&raw const own).cast(), lens.as_mut_ptr().cast(), ffi::RSMPI_UINT64_T);
        complete(|request| ffi::MPI_Iallgather(from, 1, number, into, 1, number, mpi.raw, request))?;
    }
    if lens.iter().sum::<u64>() > PIECE as u64 {
        let from = |root| {
            let mut theirs = if root == mpi.rank { bytes.to_vec() } else { Vec::new() };
            broadcast(mpi, root, &mut theirs).map(|()| theirs)
        };
        return (0..mpi.size).map(from).collect();
    }
    let counts: Vec<c_int> = lens.iter().map(|&len| len as c_int).collect();
    let starts: Vec<c_int> = counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
    let mut all = vec![0_u8; lens.iter().sum::<u64>() as usize];
    if !all.is_empty() {
        // SAFETY: there is room for every rank's bytes, and all the arrays outlive the request.
        unsafe {
            let (from, into, byte) = (bytes.as_ptr().cast(), all.as_mut_ptr().cast(), ffi::RSMPI_UINT8_T);
            let (len, counts, starts) = (own as c_int, counts.as_ptr(), starts.as_ptr());
            complete(|it| ffi::MPI_Iallgatherv(from, len, byte, into, counts, starts, byte, mpi.raw, it))?;
        }
    }
    Ok(starts.iter().zip(counts).map(|(&start, count)| all[start as usize..][..count as usize].to_vec()).collect())
}

pub fn exchange(mpi: &Mpi, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> io::Result<()> {
    assert!(outgoing.len() == mpi.size && incoming.len() == mpi.size, "each rank has one entry");
    let own: Vec<u64> = outgoing.iter().map(|bytes| bytes.len() as u64).collect();
    let (mut lens, mut requests) = (vec![0_u64; mpi.size], Vec::new());
    // SAFETY: both arrays have a number for each rank, and every piece outlives the wait.
    unsafe {
        let (from, into, number) = (own.as_ptr().cast(), lens.as_mut_ptr().cast(), ffi::RSMPI_UINT64_T);
        complete(|request| ffi::MPI_Ialltoall(from, 1, number, into, 1, number, mpi.raw, request))?;
        let byte = ffi::RSMPI_UINT8_T;
        for (rank, (bytes, len)) in (0..).zip(incoming.iter_mut().zip(lens)) {
            bytes.resize(len as usize, 0);
            for piece in bytes.chunks_mut(PIECE) {
                let (start, len) = (piece.as_mut_ptr().cast(), piece.len() as c_int);
                requests.push(output(|request| ffi::MPI_Irecv(start, len, byte, rank, 0, mpi.raw, request)));
            }
        }
        for (rank, bytes) in (0..).zip(outgoing) {
            for piece in bytes.chunks(PIECE) {
                let (start, len) = (piece.as_ptr().cast(), piece.len() as c_int);
                requests.push(output(|request| ffi::MPI_Isend(start, len, byte, rank, 0, mpi.raw, request)));
            }
        }
        let mut begun: Vec<_> = requests.iter().flatten().copied().collect();
        if let Some(error) = requests.into_iter().find_map(Result::err) {
            // MPI must not go on using the buffers.
            begun.iter_mut().try_for_each(|request| check(ffi::MPI_Cancel(request)))?;
            return wait(&mut begun).and(Err(error));
        }
        wait(&mut begun)
    }
}
