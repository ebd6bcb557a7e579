//! Damage that moves nothing, so that the rest of a file still leads to it.

use std::ops::Range;

use fastrand::Rng;
use pentad::ErrorKind;
use pentad::check::Problem;
use pentad_format::Cause;

use crate::Disk;

/// How often a place is drawn before any will do.
const DRAWS: usize = 2000;

/// How far a structure's checksum is looked for.
const LONGEST_STRUCTURE: usize = 1 << 16;

/// Changes one field of `image`, which should not lie in `spared`, whose ranges are sorted, nor in unused space.
pub fn damage(image: &mut [u8], spared: &[Range<usize>], random: &mut Rng) {
    if image.len() < 16 {
        return random.fill(image);
    }
    let is_field = |at: usize| {
        let is_spared = spared.get(spared.partition_point(|it| it.end <= at)).is_some_and(|it| it.contains(&at));
        !is_spared && image[at.saturating_sub(4)..at + 2].iter().any(|&byte| byte != 0)
    };
    let kind = random.u8(..12);
    let mut draw = |is_wanted: &dyn Fn(usize) -> bool| {
        let mut places = std::iter::repeat_with(|| random.usize(..=image.len() - 8));
        places.by_ref().take(DRAWS).find(|&at| is_wanted(at)).or_else(|| places.next()).unwrap_or(0)
    };
    if kind < 2 {
        // One structure in place of another makes cycles, and parts that two owners share.
        let is_pointer = |at: usize| points_to_signature(image, at);
        let (from, to) = (draw(&is_pointer), draw(&is_pointer));
        return image.copy_within(from..from + 8, to);
    }
    let (at, width) = (draw(&is_field), 1 << random.u8(..4));
    let (old, bits) = (word(image, at), 8 * width as u32);
    let new = match kind {
        2..5 => old ^ 1 << random.u8(..8),
        5 => old & !0xff | random.u64(..256),
        6 | 7 => old.wrapping_add_signed(random.i64(-8..=8)),
        8 => random.u64(..4),
        9 => (1_u64 << random.u32(..bits)).wrapping_sub(random.u64(..2)),
        10 => u64::MAX - random.u64(..3),
        _ => random.u64(..image.len() as u64),
    };
    image[at..at + width].copy_from_slice(&new.to_le_bytes()[..width]);
}

fn word(image: &[u8], at: usize) -> u64 {
    image[at..].first_chunk().copied().map_or(0, u64::from_le_bytes)
}

fn points_to_signature(image: &[u8], at: usize) -> bool {
    let target = image.get(word(image, at) as usize..).and_then(|rest| rest.first_chunk::<4>());
    target.is_some_and(|signature| signature.iter().all(u8::is_ascii_uppercase))
}

/// Gives each structure that Pentad finds with a wrong checksum the right one.
pub fn mend_checksums(image: &mut [u8]) {
    // Each round may uncover more.
    for _ in 0..8 {
        let errors = match Disk::with(image).open().and_then(|file| file.check()) {
            Ok(report) => report.problems.into_iter().filter_map(error_of).collect(),
            Err(error) => vec![error],
        };
        if errors.iter().filter_map(|error| mend(image, error.kind())).count() == 0 {
            return;
        }
    }
}

fn error_of(problem: Problem) -> Option<pentad::Error> {
    if let Problem::Structure { error, .. } = problem { Some(error) } else { None }
}

fn mend(image: &mut [u8], error: &ErrorKind) -> Option<()> {
    let ErrorKind::Damaged { address, cause } = error else { return None };
    let &Cause::Checksum { stored, computed } = cause.cause() else { return None };
    let start = address.unwrap_or(0) as usize;
    let mut places = memchr::memmem::find_iter(image.get(start..)?, &stored.to_le_bytes()).into_owned().peekable();
    // Not every checksum ends its structure, but one that does is told from other bytes that look like it.
    let first = *places.peek()?;
    let mut near = places.take_while(|&len| len < LONGEST_STRUCTURE);
    let len = near.find(|&len| pentad_format::checksum(&image[start..][..len]) == computed).unwrap_or(first);
    image[start + len..][..4].copy_from_slice(&computed.to_le_bytes());
    Some(())
}
