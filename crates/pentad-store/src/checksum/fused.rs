//! CRC-32C for processors that start three CRC instructions in a cycle, as AMD's do from Zen 5 on.
//!
//! Those sum one half of each block while carry-less multiplication folds the other, which is about twice as fast as
//! folding alone. Such a processor copies so fast that the sums would otherwise cost a third of a read.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use super::{ONE, multiply, share};

/// The bytes that are folded in one step: four vectors.
const STEP: usize = 256;

/// The second half of a block is this many streams.
const STREAMS: usize = 8;
const STREAM: usize = 2048;
const BLOCK: usize = 2 * STREAMS * STREAM;

static SUITS: LazyLock<bool> = LazyLock::new(|| {
    let (vendor, signature) = (__cpuid(0).ebx.to_le_bytes(), __cpuid(1).eax);
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    (&vendor, family >= 0x1a) == (b"Auth", true)
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("vpclmulqdq")
});

/// The sum, if this is the best way to take it.
#[inline]
pub fn of(bytes: &[u8]) -> Option<u32> {
    let (blocks, rest) = bytes.as_chunks();
    // SAFETY: the processor has the features, since the two that were detected imply the others.
    let sum = (!blocks.is_empty() && *SUITS).then(|| unsafe { of_blocks(blocks) })?;
    Some(share(sum, rest.len()) ^ crc_fast::crc32_iscsi(rest))
}

/// x to the power `exponent`, modulo the polynomial.
const fn power(exponent: usize) -> i64 {
    let root = if exponent < 2 { ONE } else { power(exponent / 2) as u32 };
    multiply(multiply(root, root), ONE >> (exponent % 2)) as i64
}

/// The remainder after `BYTES` more zeros. The two instructions add 33 to the exponent between them.
#[inline]
#[target_feature(enable = "sse4.2,pclmulqdq")]
fn advance<const BYTES: usize>(remainder: u64) -> u64 {
    let factor = _mm_cvtsi64_si128(const { power(8 * BYTES - 33) });
    _mm_crc32_u64(0, _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(remainder as i64), factor, 0)) as u64)
}

#[target_feature(enable = "avx512f,vpclmulqdq,sse4.2,pclmulqdq")]
fn of_blocks(blocks: &[[u8; BLOCK]]) -> u32 {
    let factors =
        _mm512_broadcast_i32x4(_mm_set_epi64x(const { power(8 * STEP - 33) }, const { power(8 * STEP + 31) }));
    let mut total = u64::from(u32::MAX);
    for block in blocks {
        let (front, back) = block.split_at(BLOCK / 2);
        let (mut folds, mut streams) = ([_mm512_setzero_si512(); STEP / 64], [0; STREAMS]);
        for (step, bytes) in front.as_chunks::<STEP>().0.iter().enumerate() {
            for (fold, bytes) in folds.iter_mut().zip(bytes.as_chunks::<64>().0) {
                let (low, high) =
                    (_mm512_clmulepi64_epi128(*fold, factors, 0), _mm512_clmulepi64_epi128(*fold, factors, 17));
                // SAFETY: a vector is any 64 bytes.
                *fold =
                    _mm512_ternarylogic_epi64(low, high, unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }, 0x96);
            }
            for word in 0..STEP / STREAMS / 8 {
                for (sum, stream) in streams.iter_mut().zip(back.as_chunks::<STREAM>().0) {
                    let word = stream.as_chunks().0[step * (STEP / STREAMS / 8) + word];
                    *sum = _mm_crc32_u64(*sum, u64::from_le_bytes(word));
                }
            }
        }
        // SAFETY: any bytes are numbers.
        let words: [[u64; 8]; STEP / 64] = unsafe { std::mem::transmute(folds) };
        let vectors = words.map(|words| words.iter().fold(0, |sum, &word| _mm_crc32_u64(sum, word)));
        let front = vectors.into_iter().fold(0, |sum, next| advance::<64>(sum) ^ next);
        total = advance::<BLOCK>(total) ^ streams.into_iter().fold(front, |sum, next| advance::<STREAM>(sum) ^ next);
    }
    !total as u32
}
