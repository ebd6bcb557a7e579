//! Between `f32` and binary16, by the instructions that x86-64 has for it.

use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};

use bytemuck::cast;

use super::numeric::{Flags, RANGE, SmallFloat};

/// The largest finite binary16.
const LARGEST: f32 = 65504.0;

#[target_feature(enable = "avx2,f16c")]
pub(super) fn widen(_: SmallFloat, src: &[u8], dst: &mut [u8]) -> Flags {
    by_eights::<16, 32>(src, dst, |halves| cast(_mm256_cvtph_ps(cast(halves))));
    0
}

#[target_feature(enable = "avx2,f16c")]
pub(super) fn narrow(_: SmallFloat, src: &[u8], dst: &mut [u8]) -> Flags {
    let mut too_large = [0_u32; 8];
    by_eights::<32, 16>(src, dst, |floats| {
        for (lane, value) in too_large.iter_mut().zip(cast::<_, [f32; 8]>(floats)) {
            *lane |= u32::from((value.abs() > LARGEST) & (value.abs() < f32::INFINITY));
        }
        cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(floats)))
    });
    if too_large == [0; 8] { 0 } else { RANGE }
}

/// Maps as many elements as both buffers hold, eight at a time. The last ones are padded with zeros.
#[inline(always)]
fn by_eights<const FROM: usize, const TO: usize>(
    src: &[u8],
    dst: &mut [u8],
    mut map: impl FnMut([u8; FROM]) -> [u8; TO],
) {
    let count = (src.len() / (FROM / 8)).min(dst.len() / (TO / 8));
    let ((src, rest), (dst, room)) = (src[..count * FROM / 8].as_chunks(), dst[..count * TO / 8].as_chunks_mut());
    src.iter().zip(dst).for_each(|(src, dst)| *dst = map(*src));
    if !rest.is_empty() {
        let mut padded = [0; FROM];
        padded[..rest.len()].copy_from_slice(rest);
        room.copy_from_slice(&map(padded)[..room.len()]);
    }
}
