//! Cheap looks at a piece of the input, which tell whether searching it for matches can pay.

use std::ops::Range;

use super::token::{MIN_MATCH, Spread, WINDOW};
use crate::kernels::vectorised;

const SAMPLE: usize = 16;
const SAMPLES: usize = 96;

/// The information in one of `bytes`, in bits, judged from a sample.
pub fn entropy(bytes: &[u8]) -> f32 {
    // Four tables keep equal neighbours from waiting for each other.
    let mut tables = [[0_u16; 256]; 4];
    let mut count = |(index, &byte): (usize, &u8)| tables[index % 4][usize::from(byte)] += 1;
    for stretch in bytes.chunks((bytes.len() / SAMPLES).max(SAMPLE - 1) | 1) {
        match stretch.first_chunk::<SAMPLE>() {
            Some(sample) => sample.iter().enumerate().for_each(&mut count),
            None => stretch.iter().enumerate().for_each(&mut count),
        }
    }
    let counts: [u32; 256] = std::array::from_fn(|byte| tables.iter().map(|table| table[byte]).sum::<u16>().into());
    let spread = Spread::of(&counts);
    // Any sample looks less even than its source, by Miller and Madow's term.
    (spread.bits + (spread.used as f32 - 1.0) * 0.7213) / spread.total as f32
}

/// The information in one of `bytes`, whose [`entropy`] is known, for a reader who knows the byte before it.
pub fn novelty(bytes: &[u8], entropy: f32) -> f32 {
    let (changes, total) = (changes(bytes), bytes.len() as u32);
    entropy.min((Spread::of(&[changes, total - changes]).bits + changes as f32 * entropy) / total as f32)
}

vectorised! {
    /// About how many of `bytes` differ from the next.
    fn changes(bytes: &[u8]) -> u32 {
        let (rows, later) = (bytes.as_chunks::<64>().0, bytes.get(1..).unwrap_or_default().as_chunks::<64>().0);
        let mut changes = 0;
        for (row, later) in rows.iter().zip(later) {
            changes += u32::from(row.iter().zip(later).fold(0, |count: u8, (a, b)| count + u8::from(a != b)));
        }
        changes
    }
}

vectorised! {
    /// About how many of `bytes` lie in runs, with a period of 1, 2, 4 or 8, that `entropy` does not explain.
    fn bytes_in_runs(bytes: &[u8], entropy: f32) -> usize {
        if entropy > 2.5 { in_runs::<16>(bytes) } else { in_runs::<32>(bytes) }
    }
}

#[inline(always)]
fn in_runs<const LENGTH: usize>(bytes: &[u8]) -> usize {
    let is_run = |stretch: &&[u8; LENGTH]| stretch[8..] == stretch[..LENGTH - 8];
    LENGTH * bytes.as_chunks().0.iter().filter(is_run).count()
}

/// One position in this many is a landmark.
const SPACING: usize = 64;
/// The landmarks that are found together.
const BATCH: usize = 4;
const SLOT_BITS: u32 = 11;
const LONGEST_CONTEXT: usize = 36;

/// Where earlier copies of a piece's content lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    TooFew,
    Within,
    Earlier,
}

/// Counts repeats among landmarks: positions chosen by their content, so that a copy has them where its source does.
pub struct Landmarks {
    long: Slots,
    /// The bytes that `long` hashes.
    context: usize,
    /// For the shortest matches, which pay only if they are many.
    short: Slots,
}

/// Sixteen bits each of a landmark's hash and of its position.
type Slots = [u32; 1 << SLOT_BITS];

impl Landmarks {
    pub fn new() -> Self {
        Self { long: [u32::MAX; _], context: 0, short: [u32::MAX; _] }
    }

    /// Looks for repeats in `piece` that beat literals of `entropy` bits.
    pub fn repeats(&mut self, input: &[u8], piece: Range<usize>, entropy: f32) -> Repeats {
        // Contexts with this much information hardly ever repeat by chance.
        let context = (((24.0 + 16.0 / entropy) / entropy).ceil() as usize).max(4);
        if context > LONGEST_CONTEXT || bytes_in_runs(&input[piece.clone()], entropy) > piece.len() / 200 {
            return Repeats::Within;
        }
        // Landmarks of different contexts never meet, so a small change in entropy keeps the old one.
        if !(context..=LONGEST_CONTEXT.min(context + context / 4)).contains(&self.context) {
            self.context = context;
        }
        let landmarks = piece.len() / SPACING;
        match scan(&mut self.long, input, piece.clone(), self.context, 1 + (landmarks + 100) / 200) {
            Repeats::TooFew if entropy > 6.5 && near_repeats(&input[piece.clone()]) > 1 + landmarks / 128 => {
                Repeats::Within
            }
            Repeats::TooFew if entropy > 6.5 => scan(&mut self.short, input, piece, MIN_MATCH, 2 + landmarks / 16),
            found => found,
        }
    }
}

vectorised! {
    /// How many of a sample of shortest matches have their source too near for landmarks to tell them apart.
    fn near_repeats(bytes: &[u8]) -> usize {
        let stretches = bytes.chunks(BATCH * SPACING + 1).filter_map(<[u8]>::first_chunk::<{ SPACING + MIN_MATCH }>);
        let repeats = |stretch: &&[u8; SPACING + MIN_MATCH]| {
            let same = |at: usize, offset: usize| stretch[at + offset] == stretch[SPACING + offset];
            (0..SPACING).fold(false, |found, at| found | (same(at, 0) & same(at, 1) & same(at, 2)))
        };
        stretches.filter(repeats).count()
    }
}

vectorised! {
    fn scan(slots: &mut Slots, input: &[u8], piece: Range<usize>, context: usize, enough: usize) -> Repeats {
        let (mut hits, mut found) = (0, Repeats::Within);
        for start in piece.clone().step_by(BATCH * SPACING) {
            let Some(bytes) = input[start..piece.end].first_chunk() else { break };
            for (hash, position) in least_hashes(bytes, context).into_iter().zip((start..).step_by(SPACING)) {
                let entry = (hash >> SLOT_BITS) << 16 | (position / SPACING) as u32 & 0xffff;
                let old = std::mem::replace(&mut slots[hash as usize % (1 << SLOT_BITS)], entry);
                let distance = entry.wrapping_sub(old) as usize;
                if (1..=WINDOW / SPACING).contains(&distance) {
                    hits += 1;
                    if distance * SPACING > position - piece.start {
                        found = Repeats::Earlier;
                    }
                }
            }
            if hits >= enough {
                return found;
            }
        }
        Repeats::TooFew
    }
}

/// For each stretch of [`SPACING`] positions, the least hash of the `context` bytes at any of them.
#[inline(always)]
fn least_hashes(bytes: &[u8; BATCH * SPACING + LONGEST_CONTEXT], context: usize) -> [u32; BATCH] {
    const COLUMNS: usize = BATCH * SPACING / 4;
    let mask = u32::MAX >> (8 * 4usize.saturating_sub(context));
    let mut least = [u32::MAX; COLUMNS];
    // Each pass hashes at every fourth position, so that it loads whole words.
    for offset in 0..4 {
        let mut hashes = [0x2545_f491u32; COLUMNS];
        for tap in (0..context).step_by(4) {
            let words = bytes[offset + tap.min(context.saturating_sub(4))..][..4 * COLUMNS].as_chunks().0;
            for (hash, &word) in hashes.iter_mut().zip(words) {
                *hash = (hash.rotate_left(13) ^ u32::from_le_bytes(word) & mask).wrapping_mul(0x9e37_79b1);
            }
        }
        least.iter_mut().zip(hashes).for_each(|(least, hash)| *least = hash.min(*least));
    }
    let mut landmarks = [0; BATCH];
    for (landmark, stretch) in landmarks.iter_mut().zip(least.as_chunks::<{ SPACING / 4 }>().0) {
        *landmark = stretch.iter().fold(u32::MAX, |least, &hash| least.min(hash));
    }
    landmarks
}
