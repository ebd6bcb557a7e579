//! Measuring and copying the matches of LZ77 coders.

/// For how many bytes from `position` the input equals itself `distance` earlier.
#[inline(always)]
pub fn match_length(input: &[u8], position: usize, distance: usize) -> usize {
    let (mut ahead, mut behind) = (&input[position..], &input[position - distance..input.len() - distance]);
    let mut length = 0;
    while let (Some((a, a_rest)), Some((b, b_rest))) =
        (ahead.split_first_chunk::<32>(), behind.split_first_chunk::<32>())
    {
        let differences = differences(a, b);
        if differences != 0 {
            return length + differences.trailing_zeros() as usize;
        }
        (ahead, behind, length) = (a_rest, b_rest, length + 32);
    }
    length + ahead.iter().zip(behind).take_while(|(a, b)| a == b).count()
}

/// A bit for each position at which `a` and `b` differ, lowest first.
#[inline(always)]
fn differences(a: &[u8; 32], b: &[u8; 32]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8};
        let [a, b]: [[__m128i; 2]; 2] = [bytemuck::cast(*a), bytemuck::cast(*b)];
        // SAFETY: every x86-64 processor has SSE2.
        let equal = |half: usize| unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(a[half], b[half])) } as u32;
        !(equal(0) | equal(1) << 16)
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..32).fold(0, |bits, index| bits | u32::from(a[index] != b[index]) << index)
}

/// The bytes that one step of a copy moves.
const STEP: usize = 32;

/// Repeats `length` bytes from `distance` earlier at `position`. What follows them in `output` may change.
#[inline(always)]
pub fn copy_match(output: &mut [u8], position: usize, distance: usize, length: usize) {
    let Some(area) = output.get_mut(position - distance..position + length + STEP) else {
        return (position..position + length).for_each(|to| output[to] = output[to - distance]);
    };
    if distance == 1 {
        let run = [area[0]; STEP];
        for to in (1..=length).step_by(STEP) {
            area[to..to + STEP].copy_from_slice(&run);
        }
        return;
    }
    // While the source overlaps what is written, each step doubles the stretch that is right.
    let (mut from, mut to) = (0, distance);
    while to < distance + length {
        area.copy_within(from..from + STEP, to);
        let right = STEP.min(to - from);
        to += right;
        from += if right == STEP { STEP } else { 0 };
    }
}
