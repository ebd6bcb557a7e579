//! What the fuzzers share: a cap on memory, and mutations that suit a format of fixed addresses.

use pentad_damage::{Target, damage};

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
