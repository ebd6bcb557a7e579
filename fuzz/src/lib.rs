//! What the fuzzers share: a cap on memory, and mutations that suit a format of fixed addresses.

use pentad_damage::{RECORD_MARK, Target, damage};

/// Larger allocations fail, which ends the process unless Pentad is ready for that.
pub const MEMORY: u64 = 2 << 30;

/// Defines the fuzzer of a [`Target`].
#[macro_export]
macro_rules! fuzzer {
    ($target:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: pentad_damage::cap_memory($crate::MEMORY).expect("cap the memory"),
            |input: &[u8]| {
                _ = pentad_damage::Target::$target.run(input);
            }
        );
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(pentad_damage::Target::$target, data, size, most, seed)
        });
    };
}

/// Changes the first `size` bytes of `data` into at most `most`, and returns how many they are.
pub fn mutate(target: Target, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let (mut random, size) = (fastrand::Rng::with_seed(seed.into()), size.min(most));
    if target == Target::Logs {
        return mutate_log(&mut data[..most], size, &mut random);
    }
    // The mutations of libFuzzer move bytes, which a file seldom survives.
    let share = if target == Target::Filters { 2 } else { 50 };
    if size == 0 || random.u8(..share) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    // A journal lies at the end, behind what the other fuzzers cover.
    let journal = data[..size].windows(7).rposition(|bytes| bytes == b"\x89PENTAD").filter(|_| random.u8(..8) > 0);
    damage(&mut data[journal.unwrap_or(0)..size], &[], &mut random);
    size
}

/// Changes, repeats or drops one record. Its numbers have seven bits to a byte, so a large one needs more room.
fn mutate_log(data: &mut [u8], size: usize, random: &mut fastrand::Rng) -> usize {
    let mut bytes = data[..size].to_vec();
    let marks: Vec<_> = memchr::memmem::find_iter(&bytes, RECORD_MARK).chain([size]).collect();
    let Some(&[start, end]) = random.choice(marks.array_windows()) else { return size };
    let at = random.usize((start + RECORD_MARK.len()).min(end - 1)..end);
    match random.u8(..12) {
        0 => drop(bytes.drain(start..end)),
        1 => {
            let place = marks[random.usize(..marks.len())];
            bytes.splice(place..place, data[start..end].iter().copied());
        }
        2..6 => {
            let len = 1 + bytes[at..end].iter().take_while(|&&byte| byte >= 0x80).count();
            let mut number = vec![0xff; [1, 4, 8, 9][random.usize(..4)]];
            number[0] -= random.u8(..3);
            bytes.splice(at..end.min(at + len), number.into_iter().chain([1]));
        }
        // The log's header tells whether the machine has restarted since.
        6 => bytes[marks[0].saturating_sub(1)] ^= 1,
        7..9 => bytes[at] = random.u8(..8),
        9 => bytes[at] = bytes[at].wrapping_add_signed(random.i8(-4..=4)),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
    bytes.truncate(data.len());
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
}
