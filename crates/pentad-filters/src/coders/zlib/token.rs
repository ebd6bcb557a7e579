//! Literals and matches, and how often deflate's symbols occur among them.

use crate::kernels::vectorised;

pub const WINDOW: usize = 1 << 15;
pub const MIN_MATCH: usize = 3;
pub const MAX_MATCH: usize = 258;

/// The symbols for literals, the end of a block and lengths, with two that only the fixed code has.
pub const MAIN_SYMBOLS: usize = 288;
pub const END_OF_BLOCK: usize = 256;
pub const DISTANCE_SYMBOLS: usize = 30;

/// A literal or a match, laid out so that writing it needs no branch.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// A byte, or 256 plus the length less [`MIN_MATCH`].
    pub main: u16,
    /// The distance less one.
    pub distance: u16,
}

impl Token {
    /// Stands for the distance of a literal.
    const NO_DISTANCE: u16 = 1 << 15;

    #[inline(always)]
    pub fn literal(byte: u8) -> Self {
        Self { main: byte.into(), distance: Self::NO_DISTANCE }
    }

    #[inline(always)]
    pub fn copy(length: usize, distance: usize) -> Self {
        Self { main: (256 + length - MIN_MATCH) as u16, distance: (distance - 1) as u16 }
    }

    /// The distance's symbol, which is [`DISTANCE_SYMBOLS`] for a literal.
    #[inline(always)]
    pub fn distance_symbol(self) -> usize {
        let extra = (u32::from(self.distance) | 2).ilog2() - 1;
        (2 * extra + (u32::from(self.distance) >> extra)) as usize % 32
    }
}

/// The number of extra bits after a distance symbol.
pub const fn distance_extra(symbol: usize) -> u32 {
    (symbol as u32 / 2).saturating_sub(1)
}

/// The symbol and the number of extra bits for each length less [`MIN_MATCH`].
pub static LENGTHS: [(u16, u8); 256] = {
    let mut table = [(285, 0); 256];
    let mut length = 0;
    while length < 255 {
        let extra = (length | 4usize).ilog2() as usize - 2;
        table[length] = ((257 + 4 * extra + (length >> extra)) as u16, extra as u8);
        length += 1;
    }
    table
};

/// How often each symbol occurs in a stretch of the stream.
#[derive(Clone, Debug)]
pub struct Counts {
    pub main: [u32; MAIN_SYMBOLS],
    pub distance: [u32; DISTANCE_SYMBOLS],
    pub extra_bits: usize,
}

impl Default for Counts {
    fn default() -> Self {
        Self { main: [0; _], distance: [0; _], extra_bits: 0 }
    }
}

impl Counts {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        // Four tables keep equal neighbours from waiting for each other.
        let mut tables = [[0u32; 256]; 4];
        let (words, rest) = bytes.as_chunks::<8>();
        for word in words {
            for (index, &byte) in word.iter().enumerate() {
                tables[index % 4][usize::from(byte)] += 1;
            }
        }
        rest.iter().for_each(|&byte| tables[0][usize::from(byte)] += 1);
        let mut counts = Self::default();
        for (byte, count) in counts.main[..256].iter_mut().enumerate() {
            *count = tables.iter().map(|table| table[byte]).sum();
        }
        counts
    }

    pub fn of_tokens(tokens: &[Token]) -> Self {
        let (mut main, mut distance) = ([0; 512], [0; 32]);
        tally(tokens, &mut main, &mut distance);
        let mut counts = Self::default();
        counts.main[..256].copy_from_slice(&main[..256]);
        for (&count, &(symbol, extra)) in main[256..].iter().zip(&LENGTHS) {
            counts.main[usize::from(symbol)] += count;
            counts.extra_bits += count as usize * usize::from(extra);
        }
        for (symbol, count) in counts.distance.iter_mut().enumerate() {
            *count = distance[symbol];
            counts.extra_bits += *count as usize * distance_extra(symbol) as usize;
        }
        counts
    }

    pub fn joined(&self, other: &Self) -> Self {
        Self {
            main: std::array::from_fn(|symbol| self.main[symbol] + other.main[symbol]),
            distance: std::array::from_fn(|symbol| self.distance[symbol] + other.distance[symbol]),
            extra_bits: self.extra_bits + other.extra_bits,
        }
    }

    /// About how many bits these symbols take as a block of their own.
    pub fn estimate(&self) -> usize {
        let (main, distance) = (Spread::of(&self.main), Spread::of(&self.distance));
        let header = 90 + (4 * (main.used + distance.used)).min(250 + main.used);
        header + main.coded_bits() + distance.coded_bits() + self.extra_bits
    }
}

vectorised! {
    fn tally(tokens: &[Token], main: &mut [u32; 512], distance: &mut [u32; 32]) {
        for token in tokens {
            main[usize::from(token.main) % 512] += 1;
            distance[token.distance_symbol()] += 1;
        }
    }
}

/// How evenly the symbols of one alphabet occur.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub total: u32,
    /// The symbols that occur at all.
    pub used: usize,
    pub commonest: u32,
    /// The information in all occurrences together.
    pub bits: f32,
}

impl Spread {
    pub fn of(counts: &[u32]) -> Self {
        spread(counts)
    }

    /// The information, plus what a symbol that makes up more than half loses by taking a whole bit.
    fn coded_bits(self) -> usize {
        let (total, commonest) = (self.total as f32, self.commonest as f32);
        if 2.0 * commonest <= total {
            return self.bits as usize;
        }
        let others = total - commonest;
        (self.bits + total + weighted_log(commonest) + weighted_log(others) - weighted_log(total)) as usize
    }
}

vectorised! {
    fn spread(counts: &[u32]) -> Spread {
        let (mut total, mut used, mut commonest, mut logs) = (0, 0u32, 0, 0.0);
        for &count in counts {
            total += count;
            used += u32::from(count != 0);
            commonest = count.max(commonest);
        }
        let (rows, rest) = counts.as_chunks::<16>();
        let mut lanes = [0.0; 16];
        for row in rows {
            for (lane, &count) in lanes.iter_mut().zip(row) {
                *lane += weighted_log(count as i32 as f32);
            }
        }
        for (lane, &count) in lanes.iter_mut().zip(rest) {
            *lane += weighted_log(count as i32 as f32);
        }
        lanes.iter().for_each(|lane| logs += lane);
        Spread { total, used: used as usize, commonest, bits: (weighted_log(total as f32) - logs).max(0.0) }
    }
}

/// `x` times its binary logarithm, which is good to about 0.0002.
#[inline(always)]
fn weighted_log(x: f32) -> f32 {
    let exponent = (x.to_bits() >> 23) as i32 - 127;
    let m = f32::from_bits(x.to_bits() & 0x7f_ffff | 1f32.to_bits()) - 1.0;
    x * (exponent as f32 + m + m * (1.0 - m) * (0.43807 + m * (-0.23669 + m * 0.08031)))
}
