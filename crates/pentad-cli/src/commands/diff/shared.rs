//! A comparison that ranks share, object by object. The first rank prints what all have found, in the usual order.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use anyhow::Result;
use pentad_diff::{Comparison, Totals};
use pentad_engine::Communicator;

use super::{Audience, Batch};
use crate::ranks::agree;

/// Each rank takes this many runs of objects, from all over the files.
const RUNS: usize = 16;

/// Findings wait in memory up to this size, and then in a temporary file. They travel in messages of about this size.
const SPOOL: usize = 8 << 20;

/// The kinds of record in a rank's findings.
const TEXT: u8 = 0;
const ERROR: u8 = 1;
const END_OF_RUN: u8 = 2;

fn put(out: &mut impl Write, kind: u8, bytes: &[u8]) -> io::Result<()> {
    [&[kind][..], &bytes.len().to_ne_bytes(), bytes].iter().try_for_each(|part| out.write_all(part))
}

fn put_batch(out: &mut impl Write, Batch { text, errors }: &Batch) -> io::Result<()> {
    errors.iter().try_for_each(|error| put(out, ERROR, error.as_bytes()))?;
    if text.is_empty() { Ok(()) } else { put(out, TEXT, text) }
}

fn take(input: &mut impl Read) -> io::Result<(u8, Vec<u8>)> {
    let mut head = [0; 1 + size_of::<usize>()];
    input.read_exact(&mut head)?;
    let [kind, len @ ..] = head;
    let mut bytes = vec![0; usize::from_ne_bytes(len)];
    input.read_exact(&mut bytes).map(|()| (kind, bytes))
}

/// Like [`Comparison::run`]. Only the first rank delivers anything.
pub fn run(
    ranks: &dyn Communicator,
    comparison: &Comparison,
    audience: &Audience,
    deliver: &mut dyn FnMut(Batch) -> pentad_engine::Result<()>,
) -> Result<Totals> {
    let count = comparison.paths().len();
    let runs = count.min(RUNS * ranks.size());
    let compared = (|| {
        let (mut spool, mut totals) = (BufWriter::new(tempfile::spooled_tempfile(SPOOL)), Totals::default());
        for run in (ranks.rank()..runs).step_by(ranks.size()) {
            let part = run * count / runs..(run + 1) * count / runs;
            totals.merge(comparison.run_part(part, audience, &mut |batch| Ok(put_batch(&mut spool, &batch)?))?);
            put(&mut spool, END_OF_RUN, &[])?;
        }
        spool.rewind()?;
        Ok((BufReader::new(spool.into_inner().map_err(io::Error::from)?), totals))
    })();
    let (mut findings, own) = agree(ranks, compared)?;

    let mut delivered = Ok(());
    for owner in (0..runs).map(|run| run % ranks.size()) {
        let mut is_over = false;
        while !is_over {
            let message = if owner == ranks.rank() { next_message(&mut findings) } else { Ok(Vec::new()) };
            let mut message = agree(ranks, message)?;
            ranks.broadcast(owner, &mut message)?;
            let mut records = &message[..];
            while !records.is_empty() {
                let batch = match take(&mut records)? {
                    (TEXT, text) => Batch { text, errors: Vec::new() },
                    (ERROR, text) => Batch { text: Vec::new(), errors: vec![String::from_utf8(text)?] },
                    _ => {
                        is_over = true;
                        break;
                    }
                };
                if ranks.rank() == 0 && delivered.is_ok() {
                    delivered = deliver(batch);
                }
            }
        }
    }
    let totals = sum(ranks, own)?;
    Ok(delivered.map(|()| totals)?)
}

/// The totals of all ranks.
fn sum(ranks: &dyn Communicator, own: Totals) -> Result<Totals> {
    let (Totals { same, different, unmatched, not_comparable, failed }, mut totals) = (own, Totals::default());
    for counts in ranks.gather(bytemuck::bytes_of(&[same, different, unmatched, not_comparable, failed]))? {
        let [same, different, unmatched, not_comparable, failed]: [u64; 5] = bytemuck::pod_read_unaligned(&counts);
        totals.merge(Totals { same, different, unmatched, not_comparable, failed });
    }
    Ok(totals)
}

/// The next records, up to the end of a run.
fn next_message(findings: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut message = Vec::new();
    loop {
        let (kind, bytes) = take(findings)?;
        put(&mut message, kind, &bytes)?;
        if kind == END_OF_RUN || message.len() >= SPOOL {
            return Ok(message);
        }
    }
}
