//! Adaptive Rice coding of one scanline at a time, as CCSDS 121.0-B-3 defines it.
//!
//! Each block of samples starts with the id of its code: all ones for none, zero and a further bit for one of the
//! two codes for low entropy, or else one more than the number of low bits that are split off each sample.

use super::DAMAGED;
use super::bits::{BitReader, BitWriter, ones};
use crate::Failure;
use crate::kernels::vectorised;

/// A run of zero blocks does not cross a multiple of this many blocks.
const SEGMENT: usize = 64;
/// The count of zero blocks that stands for the rest of a segment.
const REST_OF_SEGMENT: usize = 4;
/// The largest sum of a pair that libaec decodes.
const LARGEST_PAIR: u32 = 12;

/// The settings of a stream.
#[derive(Clone, Copy, Debug)]
pub struct Rice {
    /// The bits in a sample, at most 32.
    pub bits: u32,
    /// The samples in a block: an even number.
    pub block: usize,
    /// Whether differences are coded, after a first sample that stands as it is.
    pub predicts: bool,
}

impl Rice {
    #[inline(always)]
    fn id_bits(self) -> u32 {
        match self.bits {
            ..=8 => 3,
            9..=16 => 4,
            _ => 5,
        }
    }

    /// The most bits that a line of `samples` takes.
    pub fn bound(self, samples: usize) -> usize {
        samples * self.bits as usize + samples / self.block * (self.id_bits() as usize + 2)
    }

    /// Replaces each sample but the first by its difference from the one before, folded into the same range.
    #[inline(always)]
    fn predict(self, line: &mut [u32]) {
        let (top, mut previous) = (ones(self.bits) as u32, line[0]);
        for sample in &mut line[1..] {
            let (room, step) = (previous.min(top - previous), sample.abs_diff(previous));
            let folded = if step <= room { 2 * step - u32::from(*sample < previous) } else { room + step };
            previous = std::mem::replace(sample, folded);
        }
    }

    #[inline(always)]
    fn unpredict(self, line: &mut [u32]) {
        let (top, mut previous) = (ones(self.bits) as u32, line[0]);
        for sample in &mut line[1..] {
            let folded = *sample & top;
            // Ones where the top of the range is the nearer end.
            let flip = if previous > top / 2 { top } else { 0 };
            let stepped = previous.wrapping_add((folded >> 1) ^ (folded & 1).wrapping_neg());
            previous = if folded.div_ceil(2) <= previous ^ flip { stepped } else { folded ^ flip };
            *sample = previous;
        }
    }

    #[inline(always)]
    fn put_start(self, id: u32, id_bits: u32, reference: Option<u32>, out: &mut BitWriter) {
        out.put(id.into(), id_bits);
        if let Some(sample) = reference {
            out.put(sample.into(), self.bits);
        }
    }

    /// Writes a block that is not all zeros. A `reference` has a zero in its place.
    #[inline(always)]
    fn put_block(self, block: &[u32], reference: Option<u32>, out: &mut BitWriter) {
        let (samples, id_bits) = (&block[usize::from(reference.is_some())..], self.id_bits());
        let count = samples.len() as u64;
        let high_sum = |split: u32| samples.iter().map(|&sample| u64::from(sample >> split)).sum::<u64>();
        let sum = high_sum(0);
        // The best split is about the logarithm of the mean.
        let upper = ((sum | 1).ilog2().saturating_sub(count.ilog2())).min((1 << id_bits) - 3);
        let cost_at = |split: u32| (high_sum(split) + count * u64::from(split + 1), split);
        let (cost, split) = cost_at(upper).min(cost_at(upper.saturating_sub(1)));

        let pair_code = |&[a, b]: &[u32; 2]| (a + b) * (a + b + 1) / 2 + b;
        let pairs = block.as_chunks::<2>().0;
        if sum < count && pairs.iter().all(|[a, b]| a + b <= LARGEST_PAIR) {
            let pairs_cost = 1 + pairs.iter().map(|pair| u64::from(pair_code(pair)) + 1).sum::<u64>();
            if pairs_cost < cost.min(count * u64::from(self.bits)) {
                self.put_start(1, id_bits + 1, reference, out);
                return pairs.iter().for_each(|pair| out.put_unary(pair_code(pair)));
            }
        }
        let low_bits = if cost < count * u64::from(self.bits) {
            self.put_start(split + 1, id_bits, reference, out);
            samples.iter().for_each(|&sample| out.put_unary(sample >> split));
            split
        } else {
            self.put_start(u32::MAX, id_bits, reference, out);
            self.bits
        };
        if low_bits > 0 {
            samples.iter().for_each(|&sample| out.put(sample.into(), low_bits));
        }
    }
}

vectorised! {
    /// Writes a `line` of whole blocks, and leaves it changed.
    pub fn encode_line(rice: Rice, line: &mut [u32], out: &mut BitWriter) {
        let mut reference = None;
        if rice.predicts {
            rice.predict(line);
            reference = Some(std::mem::take(&mut line[0]));
        }
        for mut segment in line.chunks(SEGMENT * rice.block) {
            while !segment.is_empty() {
                let zero_blocks = segment.chunks(rice.block).take_while(|block| block.iter().all(|&sample| sample == 0)).count();
                let (taken, rest) = segment.split_at(zero_blocks.max(1) * rice.block);
                if zero_blocks == 0 {
                    rice.put_block(taken, reference.take(), out);
                } else {
                    rice.put_start(0, rice.id_bits() + 1, reference.take(), out);
                    out.put_unary(match zero_blocks {
                        ..=REST_OF_SEGMENT => zero_blocks - 1,
                        _ if rest.is_empty() => REST_OF_SEGMENT,
                        _ => zero_blocks,
                    } as u32);
                }
                segment = rest;
            }
        }
    }
}

vectorised! {
    /// Reads the blocks that hold the first `wanted` samples of `line`.
    pub fn decode_line(rice: Rice, input: &mut BitReader, line: &mut [u32], wanted: usize) -> Result<(), Failure> {
        let mut done = 0;
        while done < wanted {
            let id = input.get(rice.id_bits()) as u32;
            let is_pairs = id == 0 && input.get(1) == 1;
            let has_reference = rice.predicts && done == 0;
            let reference = has_reference.then(|| input.get(rice.bits) as u32);
            let (start, mut end) = (done + usize::from(has_reference), done + rice.block);
            if is_pairs {
                for pair in line[done..end].as_chunks_mut::<2>().0 {
                    input.get_unary(&mut pair[..1]);
                    let sum = ((8 * u64::from(pair[0]) + 1).isqrt() - 1) / 2;
                    let second = u64::from(pair[0]) - sum * (sum + 1) / 2;
                    *pair = [(sum - second) as u32, second as u32];
                }
            } else if id == 0 {
                let mut code = [0];
                input.get_unary(&mut code);
                end = match code[0] as usize {
                    REST_OF_SEGMENT => line.len().min(end.next_multiple_of(SEGMENT * rice.block)),
                    code => done + (code + usize::from(code < REST_OF_SEGMENT)) * rice.block,
                };
                line.get_mut(start..end).ok_or(DAMAGED)?.fill(0);
            } else if u64::from(id) == ones(rice.id_bits()) {
                line[start..end].fill_with(|| input.get(rice.bits) as u32);
            } else {
                input.get_unary(&mut line[start..end]);
                if id > 1 {
                    line[start..end].iter_mut().for_each(|sample| *sample = *sample << (id - 1) | input.get(id - 1) as u32);
                }
            }
            if let Some(sample) = reference {
                line[0] = sample;
            }
            done = end;
        }
        if rice.predicts {
            rice.unpredict(&mut line[..wanted]);
        }
        input.check()
    }
}
