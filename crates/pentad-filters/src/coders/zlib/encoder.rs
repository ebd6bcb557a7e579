//! Choosing, piece by piece, the cheapest treatment that loses next to nothing.

use std::ops::Range;

use super::block::{Bits, Block, Part};
use super::huffman::MAX_COUNT;
use super::matcher::{Chains, Effort, push_match, tokenise};
use super::survey::{Landmarks, Repeats, entropy, novelty};
use super::token::{Counts, Token, WINDOW};
use crate::kernels::match_length;

/// The input is judged in pieces of at most this size, which is also how often zlib renews its codes for noise.
const PIECE: usize = 1 << 14;
/// Shorter planes and pieces are not worth telling apart.
const SHORTEST_PIECE: usize = 512;
/// Bytes with more bits than this are stored, which costs at most 1%.
const NOISE: f32 = 7.92;
/// A block of more symbols than this gains nothing by growing.
const FULL_BLOCK: usize = 1 << 16;
const _: () = assert!(FULL_BLOCK + 2 * PIECE < MAX_COUNT / 2);

/// The memory that encoding reuses.
pub struct Encoder {
    chains: Box<Chains>,
    tokens: Vec<Token>,
    block: Block,
}

/// The state of one stream.
struct Stream<'a> {
    memory: &'a mut Encoder,
    input: &'a [u8],
    out: Bits<'a>,
    /// How hard to search, if this encoder should search at all.
    effort: Option<Effort>,
    landmarks: Landmarks,
    /// The estimated bits of the open block.
    block_bits: usize,
    /// Where the last search ended, if there was one.
    searched_to: Option<usize>,
    /// Whether matches paid well in the plane's last piece.
    matches_pay: bool,
}

impl Encoder {
    pub fn new() -> Self {
        Self { chains: Chains::new(), tokens: Vec::new(), block: Block::default() }
    }

    /// Writes `input`, which is `planes` byte planes, as raw deflate blocks, and returns their size.
    ///
    /// The search is tuned to byte planes, so other input is declined as soon as it proves to need one.
    pub fn encode(&mut self, input: &[u8], planes: usize, effort: Effort, out: &mut [u8]) -> Option<usize> {
        let plane_size = Some(input.len() / planes).filter(|&size| planes > 1 && size >= SHORTEST_PIECE);
        self.tokens.clear();
        self.block.range = 0..0;
        self.block.parts.clear();
        let mut stream = Stream {
            memory: self,
            input,
            out: Bits::new(out),
            effort: plane_size.and(Some(effort)),
            landmarks: Landmarks::new(),
            block_bits: 0,
            searched_to: None,
            matches_pay: false,
        };
        let plane_size = plane_size.unwrap_or(input.len());
        let mut position = 0;
        while position < input.len() {
            let plane_start = position / plane_size * plane_size;
            let plane_end = input.len().min(plane_start + plane_size);
            stream.matches_pay = false;
            while position < plane_end {
                let left = plane_end - position;
                position = stream.add(position..position + left.div_ceil(left.div_ceil(PIECE)), plane_start)?;
            }
        }
        let Stream { memory, mut out, .. } = stream;
        memory.block.write(input, &memory.tokens, true, &mut out);
        Some(out.put_bytes(&[]))
    }
}

impl<'a> Stream<'a> {
    /// Encodes `piece`, and perhaps more if a match runs on. Returns where it stopped.
    fn add(&mut self, piece: Range<usize>, plane_start: usize) -> Option<usize> {
        let (bytes, first_token) = (&self.input[piece.clone()], self.memory.tokens.len());
        let is_short = bytes.len() < SHORTEST_PIECE;
        let run = match_length(self.limited(piece.start), piece.start + 1, 1);
        if !is_short && run + 1 >= bytes.len() {
            let tokens = &mut self.memory.tokens;
            tokens.push(Token::literal(bytes[0]));
            push_match(tokens, run, 1);
            let (counts, part) = (Counts::of_tokens(&tokens[first_token..]), Part::Tokens(first_token..tokens.len()));
            return Some(self.append(piece.start + 1 + run, part, counts));
        }
        let entropy = entropy(bytes);
        let repeats = match self.matches_pay || is_short {
            true => Repeats::Within,
            false => self.landmarks.repeats(self.input, piece.clone(), entropy),
        };
        Some(match repeats {
            Repeats::TooFew => self.add_literals(piece, entropy),
            Repeats::Within => self.add_matches(piece, plane_start, entropy, self.effort?),
            Repeats::Earlier => self.add_matches(piece, 0, entropy, self.effort?),
        })
    }

    fn add_literals(&mut self, piece: Range<usize>, entropy: f32) -> usize {
        if entropy < NOISE {
            let counts = Counts::of_bytes(&self.input[piece.clone()]);
            if (counts.estimate() as f32) < NOISE * piece.len() as f32 {
                return self.append(piece.end, Part::Literals(piece), counts);
            }
        }
        if !self.memory.block.parts.is_empty() {
            self.close_block(self.memory.tokens.len());
        }
        self.memory.block.range.end = piece.end;
        piece.end
    }

    /// Encodes `piece` with matches from as far back as `floor`, unless literals prove shorter.
    fn add_matches(&mut self, piece: Range<usize>, floor: usize, entropy: f32, effort: Effort) -> usize {
        let input = self.limited(piece.start);
        let Encoder { chains, tokens, .. } = self.memory;
        if self.searched_to.is_none() {
            chains.clear();
        }
        let is_changed = chains.suit(entropy, novelty(&input[piece.clone()], entropy));
        let indexed_to = if is_changed { 0 } else { self.searched_to.unwrap_or(0) };
        chains.index(input, indexed_to.max(floor).max(piece.start.saturating_sub(WINDOW))..piece.start);
        let first_token = tokens.len();
        let covered = piece.start..*self.searched_to.insert(tokenise(chains, input, piece, effort, entropy, tokens));

        let counts = Counts::of_tokens(&tokens[first_token..]);
        let bits = counts.estimate();
        self.matches_pay = (bits as f32) < 0.9 * entropy.max(1.0) * covered.len() as f32;
        if !self.matches_pay {
            let plain = Counts::of_bytes(&input[covered.clone()]);
            if plain.estimate() < bits {
                tokens.truncate(first_token);
                return self.append(covered.end, Part::Literals(covered), plain);
            }
        }
        let part = Part::Tokens(first_token..tokens.len());
        self.append(covered.end, part, counts)
    }

    /// The input as far as a match from `start` may run without overflowing a block's counts.
    fn limited(&self, start: usize) -> &'a [u8] {
        &self.input[..self.input.len().min(start + MAX_COUNT / 2)]
    }

    /// Adds the input up to `end` to the open block, or to a new one if that is shorter. Returns `end`.
    fn append(&mut self, end: usize, mut part: Part, mut counts: Counts) -> usize {
        let (block, mut bits) = (&self.memory.block, counts.estimate());
        let has_room = !block.parts.is_empty() && block.counts.main.iter().sum::<u32>() < FULL_BLOCK as u32;
        let joined = has_room.then(|| block.counts.joined(&counts)).map(|joined| (joined.estimate(), joined));
        if let Some(joined) = joined.filter(|&(joined, _)| joined <= self.block_bits + bits) {
            (bits, counts) = joined;
        } else if let Part::Tokens(range) = &mut part {
            self.close_block(range.start);
            *range = 0..range.len();
        } else {
            self.close_block(self.memory.tokens.len());
        }
        let block = &mut self.memory.block;
        block.parts.push(part);
        (block.range.end, block.counts, self.block_bits) = (end, counts, bits);
        end
    }

    /// Writes the open block, which has the first `token_count` tokens.
    fn close_block(&mut self, token_count: usize) {
        let Encoder { block, tokens, .. } = self.memory;
        if !block.range.is_empty() {
            block.write(self.input, tokens, false, &mut self.out);
        }
        tokens.drain(..token_count);
        block.parts.clear();
        block.range.start = block.range.end;
    }
}
