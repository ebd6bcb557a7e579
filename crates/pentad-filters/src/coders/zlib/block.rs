//! Writing deflate's blocks.

use std::ops::Range;
use std::sync::LazyLock;

use super::huffman;
use super::token::{Counts, DISTANCE_SYMBOLS, END_OF_BLOCK, LENGTHS, MAIN_SYMBOLS, Token, distance_extra};
use crate::kernels::vectorised;

/// Four such words fit in the bit buffer.
const LONGEST_WORD: usize = 14;
const LONGEST_STORED: usize = 0xffff;
/// The order in which a block's header lists the code that describes its other codes.
const HEADER_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A stream of bits, lowest first. It needs eight spare bytes past its end.
pub struct Bits<'a> {
    out: &'a mut [u8],
    position: usize,
    buffer: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    pub fn new(out: &'a mut [u8]) -> Self {
        Self { out, position: 0, buffer: 0, count: 0 }
    }

    /// Appends up to 56 bits.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, count: u32) {
        self.buffer |= bits << self.count;
        self.count += count;
        self.out[self.position..self.position + 8].copy_from_slice(&self.buffer.to_le_bytes());
        self.position += self.count as usize / 8;
        self.buffer >>= self.count & 56;
        self.count %= 8;
    }

    /// Pads to a whole byte, appends `bytes`, and returns the stream's size.
    pub fn put_bytes(&mut self, bytes: &[u8]) -> usize {
        self.put(0, self.count.wrapping_neg() % 8);
        self.out[self.position..][..bytes.len()].copy_from_slice(bytes);
        self.position += bytes.len();
        self.position
    }

    /// Runs `write` on a copy that the compiler can keep in registers.
    #[inline(always)]
    fn in_registers(&mut self, write: impl FnOnce(&mut Bits)) {
        let mut copy = Bits { out: &mut *self.out, ..*self };
        write(&mut copy);
        (self.position, self.buffer, self.count) = (copy.position, copy.buffer, copy.count);
    }
}

/// A stretch of a block.
#[derive(Clone, Debug)]
pub enum Part {
    /// These bytes of the input.
    Literals(Range<usize>),
    /// These of the tokens.
    Tokens(Range<usize>),
}

/// The next block of the stream, which grows until its codes no longer suit the data.
#[derive(Debug, Default)]
pub struct Block {
    /// The input that it covers.
    pub range: Range<usize>,
    /// What it holds, or nothing if it is to be stored.
    pub parts: Vec<Part>,
    pub counts: Counts,
}

impl Block {
    /// Writes the block in the shortest of the three forms.
    pub fn write(&mut self, input: &[u8], tokens: &[Token], is_last: bool, out: &mut Bits) {
        let bytes = &input[self.range.clone()];
        if self.parts.is_empty() {
            return write_stored(bytes, is_last, out);
        }
        self.counts.main[END_OF_BLOCK] = 1;
        let own = Codes {
            main: huffman::lengths(&self.counts.main, LONGEST_WORD),
            distance: huffman::lengths(&self.counts.distance, LONGEST_WORD),
        };
        let header = Header::new(&own);
        let (own_cost, fixed_cost) = (header.cost + own.cost(&self.counts), FIXED.cost(&self.counts));
        if own_cost.min(fixed_cost) >= 8 * (bytes.len() + 4) {
            return write_stored(bytes, is_last, out);
        }
        let is_fixed = fixed_cost <= own_cost;
        out.put(u64::from(is_last) | if is_fixed { 2 } else { 4 }, 3);
        if !is_fixed {
            header.write(out);
        }
        let table = Table::new(if is_fixed { &FIXED } else { &own });
        for part in &self.parts {
            match part {
                Part::Literals(range) => write_literals(&input[range.clone()], &table, out),
                Part::Tokens(range) => write_tokens(&tokens[range.clone()], &table, out),
            }
        }
        out.put(table.end.0.into(), table.end.1.into());
    }
}

fn write_stored(mut bytes: &[u8], is_last: bool, out: &mut Bits) {
    loop {
        let size = bytes.len().min(LONGEST_STORED);
        out.put(u64::from(is_last && size == bytes.len()), 3);
        out.put_bytes(&(size as u32 | !(size as u32) << 16).to_le_bytes());
        out.put_bytes(&bytes[..size]);
        bytes = &bytes[size..];
        if bytes.is_empty() {
            return;
        }
    }
}

/// The length of each symbol's word.
struct Codes {
    main: [u8; MAIN_SYMBOLS],
    distance: [u8; DISTANCE_SYMBOLS],
}

static FIXED: LazyLock<Codes> = LazyLock::new(|| Codes {
    main: std::array::from_fn(|symbol| match symbol {
        144..256 => 9,
        256..280 => 7,
        _ => 8,
    }),
    distance: [5; _],
});

fn cost(counts: &[u32], lengths: &[u8]) -> usize {
    counts.iter().zip(lengths).map(|(&count, &length)| count * u32::from(length)).sum::<u32>() as usize
}

impl Codes {
    fn cost(&self, counts: &Counts) -> usize {
        cost(&counts.main, &self.main) + cost(&counts.distance, &self.distance) + counts.extra_bits
    }
}

/// The description of a block's own codes.
struct Header {
    main_count: usize,
    distance_count: usize,
    /// The run-length coded lengths: a symbol, and the value of its extra bits.
    items: [(u8, u8); MAIN_SYMBOLS + DISTANCE_SYMBOLS],
    item_count: usize,
    lengths: [u8; 19],
    length_count: usize,
    cost: usize,
}

impl Header {
    const EXTRA: [u8; 19] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 3, 7];

    fn new(codes: &Codes) -> Self {
        let in_use = |lengths: &[u8]| lengths.iter().rposition(|&length| length != 0).map_or(0, |last| last + 1);
        let (main_count, distance_count) = (in_use(&codes.main), in_use(&codes.distance));
        let mut all = [0; MAIN_SYMBOLS + DISTANCE_SYMBOLS];
        all[..MAIN_SYMBOLS].copy_from_slice(&codes.main);
        all[main_count..][..DISTANCE_SYMBOLS].copy_from_slice(&codes.distance);

        let (mut items, mut item_count, mut counts) = ([(0, 0); _], 0, [0; 19]);
        for run in all[..main_count + distance_count].chunk_by(u8::eq) {
            let mut left = run.len();
            while left > 0 {
                let (symbol, taken, least) = match (run[0], left) {
                    (0, 11..) => (18, left.min(138), 11),
                    (0, 3..) => (17, left, 3),
                    (_, 3..) if left < run.len() => (16, left.min(6), 3),
                    (length, _) => (length, 1, 1),
                };
                items[item_count] = (symbol, (taken - least) as u8);
                item_count += 1;
                counts[usize::from(symbol)] += 1;
                left -= taken;
            }
        }
        let lengths = huffman::lengths(&counts, 7);
        let length_count = in_use(&HEADER_ORDER.map(|symbol| lengths[symbol])).max(4);
        let cost = 14 + 3 * length_count + cost(&counts, &lengths) + cost(&counts, &Self::EXTRA);
        Self { main_count, distance_count, items, item_count, lengths, length_count, cost }
    }

    fn write(&self, out: &mut Bits) {
        let words = huffman::words(&self.lengths);
        out.in_registers(|out| {
            out.put(
                ((self.main_count - 257) | (self.distance_count - 1) << 5 | (self.length_count - 4) << 10) as u64,
                14,
            );
            for &symbol in &HEADER_ORDER[..self.length_count] {
                out.put(self.lengths[symbol].into(), 3);
            }
            for &(symbol, extra) in &self.items[..self.item_count] {
                let symbol = usize::from(symbol);
                let length = self.lengths[symbol];
                out.put(u64::from(words[symbol]) | u64::from(extra) << length, (length + Self::EXTRA[symbol]).into());
            }
        });
    }
}

/// What to write for each field of a [`Token`].
struct Table {
    /// The word with any extra bits.
    main_bits: [u32; 512],
    main_length: [u8; 512],
    distance: [Distance; 32],
    end: (u16, u8),
}

#[derive(Clone, Copy, Default)]
struct Distance {
    word: u16,
    extra_mask: u16,
    word_length: u16,
    length: u16,
}

impl Table {
    fn new(codes: &Codes) -> Self {
        let (main, distance) = (huffman::words(&codes.main), huffman::words(&codes.distance));
        let end = (main[END_OF_BLOCK], codes.main[END_OF_BLOCK]);
        let mut table = Self { main_bits: [0; _], main_length: [0; _], distance: Default::default(), end };
        for (byte, &word) in main[..256].iter().enumerate() {
            (table.main_bits[byte], table.main_length[byte]) = (word.into(), codes.main[byte]);
        }
        for (index, &(symbol, extra)) in LENGTHS.iter().enumerate() {
            let (word, length) = (main[usize::from(symbol)], codes.main[usize::from(symbol)]);
            table.main_bits[256 + index] = u32::from(word) | (index as u32 & ((1 << extra) - 1)) << length;
            table.main_length[256 + index] = length + extra;
        }
        for (symbol, &word) in distance.iter().enumerate() {
            let (word_length, extra) = (codes.distance[symbol].into(), distance_extra(symbol) as u16);
            table.distance[symbol] =
                Distance { word, extra_mask: (1 << extra) - 1, word_length, length: word_length + extra };
        }
        table
    }

    #[inline(always)]
    fn main(&self, index: usize) -> (u64, u32) {
        (self.main_bits[index % 512].into(), self.main_length[index % 512].into())
    }
}

#[inline(always)]
fn join((first, first_length): (u64, u32), (second, second_length): (u64, u32)) -> (u64, u32) {
    (first | second << first_length, first_length + second_length)
}

vectorised! {
    fn write_literals(bytes: &[u8], table: &Table, out: &mut Bits) {
        out.in_registers(#[inline(always)] |out| {
            let (quads, rest) = bytes.as_chunks::<4>();
            for quad in quads {
                let word = |index: usize| table.main(quad[index].into());
                let (bits, length) = join(join(word(0), word(1)), join(word(2), word(3)));
                out.put(bits, length);
            }
            for &byte in rest {
                let (bits, length) = table.main(byte.into());
                out.put(bits, length);
            }
        });
    }
}

vectorised! {
    fn write_tokens(tokens: &[Token], table: &Table, out: &mut Bits) {
        out.in_registers(#[inline(always)] |out| {
            for token in tokens {
                let distance = table.distance[token.distance_symbol()];
                let extra = u64::from(token.distance & distance.extra_mask);
                let distance = (u64::from(distance.word) | extra << distance.word_length, distance.length.into());
                let (bits, length) = join(table.main(token.main.into()), distance);
                out.put(bits, length);
            }
        });
    }
}
