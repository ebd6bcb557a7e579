//! LZF, and its descendant BloscLZ, which has longer matches and farther ones.
//!
//! A control byte below 32 starts that many literals and one more. Any other has a match's length in its top
//! three bits, where 7 means that more follows, and the high bits of its distance in the rest.

use super::{DAMAGED, TOO_LONG};
use crate::Failure;
use crate::kernels::{copy_match, match_length};

const LONGEST_LITERALS: usize = 32;
const SHORTEST_MATCH: usize = 3;
/// The most that the 13 bits of a distance, less one, can hold. BloscLZ takes it to mean that 16 more follow.
const NEAR: usize = 0x1fff;
const HASH_BITS: u32 = 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Lzf,
    BloscLz,
}

pub fn bound(size: usize) -> usize {
    size + size / LONGEST_LITERALS + 2 * LONGEST_LITERALS
}

struct Writer<'a> {
    output: &'a mut [u8],
    size: usize,
}

impl Writer<'_> {
    #[inline]
    fn byte(&mut self, byte: usize) {
        self.output[self.size] = byte as u8;
        self.size += 1;
    }

    /// Writes the first `count` of `bytes`.
    #[inline]
    fn literals(&mut self, bytes: &[u8], count: usize) {
        for start in (0..count).step_by(LONGEST_LITERALS) {
            let taken = LONGEST_LITERALS.min(count - start);
            self.byte(taken - 1);
            match bytes[start..].first_chunk::<LONGEST_LITERALS>() {
                Some(whole) => self.output[self.size..][..LONGEST_LITERALS].copy_from_slice(whole),
                None => self.output[self.size..][..taken].copy_from_slice(&bytes[start..][..taken]),
            }
            self.size += taken;
        }
    }

    #[inline]
    fn copy(&mut self, length: usize, distance: usize, dialect: Dialect) {
        let near = NEAR.min(distance - 1);
        self.byte((length - 2).min(7) << 5 | near >> 8);
        if let Some(mut more) = length.checked_sub(9) {
            while dialect == Dialect::BloscLz && more >= 255 {
                self.byte(255);
                more -= 255;
            }
            self.byte(more);
        }
        self.byte(near);
        if dialect == Dialect::BloscLz && near == NEAR {
            self.byte((distance - 1 - NEAR) >> 8);
            self.byte(distance - 1 - NEAR);
        }
    }
}

pub fn compress(input: &[u8], dialect: Dialect, output: &mut [u8]) -> usize {
    // BloscLZ must end in a literal.
    let body = &input[..input.len().saturating_sub(1)];
    let (longest, farthest) = if dialect == Dialect::Lzf { (9 + 255, NEAR + 1) } else { (usize::MAX, 0xffff) };
    let prefix = |at: usize| body[at..].first_chunk().map(|&word| u32::from_le_bytes(word) << 8);
    let slot = |prefix: u32| (prefix.wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize;
    // Positions modulo 65,536.
    let mut latest = [0u16; 1 << HASH_BITS];
    let mut out = Writer { output, size: 0 };
    let (mut position, mut written) = (0, 0);
    while let Some(first) = prefix(position) {
        let candidate = std::mem::replace(&mut latest[slot(first)], position as u16);
        let distance = usize::from((position as u16).wrapping_sub(candidate));
        let mut length = 0;
        if prefix(position - distance) == Some(first) && (1..=farthest).contains(&distance) {
            length = match_length(&body[..body.len().min(position.saturating_add(longest))], position, distance);
        }
        if length < SHORTEST_MATCH + if distance > NEAR { 3 } else { 0 } {
            // Noise is skimmed ever faster.
            position = body.len().min(position + 1 + ((position - written) / 128).min(30));
            continue;
        }
        out.literals(&input[written..], position - written);
        out.copy(length, distance, dialect);
        position += length;
        written = position;
        for inside in position - 2..position {
            prefix(inside).inspect(|&first| latest[slot(first)] = inside as u16);
        }
    }
    out.literals(&input[written..], input.len() - written);
    out.size
}

pub fn decompress(mut input: &[u8], dialect: Dialect, output: &mut [u8]) -> Result<usize, Failure> {
    let next = |input: &mut &[u8]| input.split_off_first().map(|&byte| usize::from(byte)).ok_or(DAMAGED);
    let mut size = 0;
    while let Ok(mut control) = next(&mut input) {
        if size == 0 && dialect == Dialect::BloscLz {
            control %= LONGEST_LITERALS;
        }
        if control < LONGEST_LITERALS {
            let whole = input.first_chunk::<LONGEST_LITERALS>();
            let literals = input.split_off(..=control).ok_or(DAMAGED)?;
            match (whole, output[size..].first_chunk_mut()) {
                (Some(from), Some(to)) => *to = *from,
                _ => output[size..].get_mut(..=control).ok_or(TOO_LONG)?.copy_from_slice(literals),
            }
            size += literals.len();
            continue;
        }
        let mut length = (control >> 5) + 2;
        let mut has_more = length == 9;
        while has_more {
            let more = next(&mut input)?;
            length += more;
            has_more = dialect == Dialect::BloscLz && more == 255;
        }
        let mut distance = (control % 32) << 8 | next(&mut input)?;
        if dialect == Dialect::BloscLz && distance == NEAR {
            distance += next(&mut input)? << 8 | next(&mut input)?;
        }
        if distance >= size || length > output.len() - size {
            return Err(if distance >= size { DAMAGED } else { TOO_LONG }.into());
        }
        copy_match(output, size, distance + 1, length);
        size += length;
    }
    Ok(size)
}
