//! Finding matches with hash chains.

use std::ops::Range;

use super::token::{MAX_MATCH, MIN_MATCH, Token, WINDOW};
use crate::kernels::{match_length, vectorised};

const HASH_BITS: u32 = 15;
const WORD: usize = 4;
/// The bytes that are hashed where each says little, so that a word would stand almost everywhere.
const LONG: usize = 8;

/// How hard to search.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most candidates to try at one position.
    pub depth: usize,
    /// A match shorter than this is dropped if the next position has a better one.
    pub lazy_below: usize,
    /// Of a match, only this many positions at the end become candidates.
    pub indexed: usize,
}

impl Effort {
    /// The least effort at which byte planes come out no larger than under zlib at a `level` from 1 to 9.
    pub fn at(level: u32) -> Self {
        let (depth, lazy_below, indexed) = match level {
            ..=1 => (1, 0, 8),
            2 => (2, 0, 8),
            3 => (4, 0, 8),
            4 => (4, 8, 16),
            5 => (8, 8, 32),
            6 => (16, 16, 32),
            7 => (32, 32, MAX_MATCH),
            8 => (256, MAX_MATCH, MAX_MATCH),
            _ => (1024, MAX_MATCH, MAX_MATCH),
        };
        Self { depth, lazy_below, indexed }
    }

    /// What does as well when every candidate is a [`LONG`] match.
    fn among_long(self) -> Self {
        Self { depth: self.depth.div_ceil(4), indexed: (self.indexed / 2).max(LONG), ..self }
    }
}

/// Earlier positions by their first bytes. They are kept modulo 65,536, and a candidate is always checked.
pub struct Chains {
    heads: [u16; 1 << HASH_BITS],
    links: [u16; WINDOW],
    /// The bytes that are hashed, and so the shortest match that a search finds.
    shortest: usize,
}

#[derive(Clone, Copy)]
struct Match {
    length: usize,
    distance: usize,
    /// About how many quarter bits it saves.
    gain: isize,
}

#[inline(always)]
fn word(input: &[u8], position: usize) -> u32 {
    u32::from_le_bytes(input[position..position + 4].try_into().unwrap_or_default())
}

#[inline(always)]
fn long(input: &[u8], position: usize) -> u64 {
    u64::from_le_bytes(input[position..position + LONG].try_into().unwrap_or_default())
}

/// Appends the tokens for a match of any length from [`MIN_MATCH`] up.
#[inline(always)]
pub fn push_match(tokens: &mut Vec<Token>, mut length: usize, distance: usize) {
    while length > MAX_MATCH {
        let taken = MAX_MATCH.min(length - MIN_MATCH);
        tokens.push(Token::copy(taken, distance));
        length -= taken;
    }
    tokens.push(Token::copy(length, distance));
}

impl Chains {
    pub fn new() -> Box<Self> {
        Box::new(Self { heads: [0; _], links: [0; _], shortest: WORD })
    }

    /// Forgets the last input, so that it has no bearing on the next one's stream.
    pub fn clear(&mut self) {
        self.heads.fill(0);
        self.links[0] = 0;
        self.shortest = WORD;
    }

    /// Chooses the shortest match for bytes of `entropy` bits, or `novelty` bits after the byte before.
    /// If that is a change, earlier positions are lost.
    pub fn suit(&mut self, entropy: f32, novelty: f32) -> bool {
        let shortest = match (self.shortest, entropy) {
            (LONG, _) if novelty < 2.75 => LONG,
            _ if novelty < 2.25 => LONG,
            (MIN_MATCH, 4.5..) | (_, 5.5..) => MIN_MATCH,
            _ => WORD,
        };
        std::mem::replace(&mut self.shortest, shortest) != shortest
    }

    /// The bytes of a word that are hashed.
    #[inline(always)]
    fn mask(&self) -> u64 {
        u64::MAX >> (8 * (LONG - self.shortest))
    }

    /// Makes `position` a candidate, and returns the one before it.
    #[inline(always)]
    fn insert(&mut self, first: u64, position: usize) -> u16 {
        let head = &mut self.heads[(first.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HASH_BITS)) as usize];
        let earlier = std::mem::replace(head, position as u16);
        self.links[position % WINDOW] = earlier;
        earlier
    }

    /// Makes all of `range` candidates.
    #[inline(always)]
    pub fn index(&mut self, input: &[u8], range: Range<usize>) {
        let bytes = input.get(range.start..input.len().min(range.end + LONG - 1)).unwrap_or_default();
        let mask = self.mask();
        for (&first, position) in bytes.array_windows().zip(range.start..) {
            self.insert(u64::from_le_bytes(first) & mask, position);
        }
    }

    /// Inserts positions of `range` up to the first whose newest candidate matches, or that starts a run which the
    /// hash is too long to find, and returns that one.
    #[inline(always)]
    fn first_hit(&mut self, input: &[u8], range: Range<usize>) -> usize {
        let (mask, seeks_runs) = (self.mask(), self.shortest == LONG);
        for position in range.clone() {
            let first = long(input, position) & mask;
            let distance = usize::from((position as u16).wrapping_sub(self.insert(first, position)));
            // Only a hit may branch, since noise would make any other test unpredictable.
            if long(input, position - distance) & mask == first
                && (1..=WINDOW).contains(&std::hint::black_box(distance))
            {
                return position;
            }
            if seeks_runs && first as u32 == (first as u32).rotate_left(8) {
                return position;
            }
        }
        range.end
    }

    /// Improves on `best` with a match at `position`, which has been inserted, if it can.
    #[inline(always)]
    fn search(&self, input: &[u8], position: usize, mut best: Match, depth: usize, worth: isize) -> Match {
        let (mut candidate, mut nearer) = (self.links[position % WINDOW], 0);
        let near_input = &input[..input.len().min(position + MAX_MATCH.next_multiple_of(32))];
        for _ in 0..depth {
            let distance = usize::from((position as u16).wrapping_sub(candidate));
            if distance <= nearer || distance > WINDOW {
                break;
            }
            let length = match_length(near_input, position, distance).min(MAX_MATCH);
            let gain = if length < self.shortest { 0 } else { length as isize * worth - 4 * distance.ilog2() as isize };
            best = std::hint::select_unpredictable(gain > best.gain, Match { length, distance, gain }, best);
            if length == MAX_MATCH {
                break;
            }
            (candidate, nearer) = (self.links[usize::from(candidate) % WINDOW], distance);
        }
        best
    }
}

vectorised! {
    /// Appends tokens for `piece`, whose bytes hold about `entropy` bits each. Returns where the last one ends.
    pub fn tokenise(
        chains: &mut Chains,
        input: &[u8],
        piece: Range<usize>,
        effort: Effort,
        entropy: f32,
        tokens: &mut Vec<Token>,
    ) -> usize {
        // What a matched byte saves, and what a match must save beyond its distance, in quarter bits.
        let worth = (4.0 * entropy.clamp(2.0, 8.0)) as isize;
        let none = Match { length: 0, distance: 0, gain: 20 };
        let end = piece.end.min(input.len().saturating_sub(2 * WORD));
        let mut position = piece.start;
        let effort = if chains.shortest == LONG { effort.among_long() } else { effort };
        while position < end {
            let hit = chains.first_hit(input, position..end);
            if hit > position {
                tokens.extend(input[position..hit].iter().map(|&byte| Token::literal(byte)));
                position = hit;
                if hit == end {
                    break;
                }
            }
            let mut found = chains.search(input, position, none, effort.depth, worth);
            let mut unindexed = position + 1;
            let first = word(input, position);
            if first == first.rotate_left(8) && (found.length > 0 || chains.shortest == LONG) {
                // A run costs no distance bits, and a literal if it starts here.
                let is_new = position == 0 || input[position - 1] != first as u8;
                let length = match_length(input, position + usize::from(is_new), 1);
                let gain = length as isize * worth - isize::from(is_new) * 4;
                if gain >= found.gain {
                    if is_new {
                        tokens.push(Token::literal(first as u8));
                        position += 1;
                    }
                    found = Match { length, distance: 1, gain };
                }
            }
            if found.length == 0 {
                tokens.push(Token::literal(input[position]));
                position += 1;
                continue;
            }
            while found.length < effort.lazy_below && unindexed > position && position + 1 < end {
                let rival = Match { distance: 0, gain: found.gain + worth, ..found };
                chains.index(input, position + 1..position + 2);
                let next = chains.search(input, position + 1, rival, effort.depth.div_ceil(2), worth);
                unindexed = position + 2;
                if next.distance == 0 {
                    break;
                }
                tokens.push(Token::literal(input[position]));
                (found, position) = (next, position + 1);
            }
            if found.length == MAX_MATCH && found.distance > 1 {
                // The source may not be among the candidates, so go on with it, unless a cheaper run begins.
                let is_run = |at: usize| at + 2 * WORD > input.len() || word(input, at - 1) == word(input, at);
                let length = match_length(input, position, found.distance);
                while found.length + MIN_MATCH <= length && !is_run(position + found.length) {
                    found.length = length.min(found.length + MAX_MATCH);
                }
            }
            push_match(tokens, found.length, found.distance);
            position += found.length;
            // The inside of a run would only crowd one chain.
            let indexed = if found.distance == 1 { chains.shortest.max(WORD) - 1 } else { effort.indexed };
            chains.index(input, unindexed.max(position.saturating_sub(indexed))..position);
        }
        if position < piece.end {
            tokens.extend(input[position..piece.end].iter().map(|&byte| Token::literal(byte)));
        }
        position.max(piece.end)
    }
}
