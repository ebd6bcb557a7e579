//! Streams of bits, highest first, as n-bit, scale-offset and szip use them.

use crate::Failure;

/// The bytes that a [`BitWriter`] needs past the end of its stream.
pub const SLACK: usize = 16;

/// A number whose low `count` bits are set.
#[inline(always)]
pub fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

pub struct BitWriter<'a> {
    output: &'a mut [u8],
    position: usize,
    /// Its low `count` bits belong to the byte at `position`.
    buffer: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(output: &'a mut [u8]) -> Self {
        output[0] = 0;
        Self { output, position: 0, buffer: 0, count: 0 }
    }

    /// Appends the low `count` bits of `value`, at most 64.
    #[inline(always)]
    pub fn put(&mut self, value: u64, count: u32) {
        if count > 32 {
            self.put_short(value >> 32, count - 32);
        }
        self.put_short(value, count.min(32));
    }

    #[inline(always)]
    fn put_short(&mut self, value: u64, count: u32) {
        self.buffer = self.buffer << count | value & ones(count);
        self.count += count;
        let bytes = self.buffer.unbounded_shl(64 - self.count).to_be_bytes();
        self.output[self.position..self.position + 8].copy_from_slice(&bytes);
        self.position += self.count as usize / 8;
        self.count %= 8;
    }

    /// Appends `count` zeros and a one.
    #[inline(always)]
    pub fn put_unary(&mut self, mut count: u32) {
        while count >= 32 {
            self.put_short(0, 32);
            count -= 32;
        }
        self.put_short(1, count + 1);
    }

    pub fn bits(&self) -> usize {
        8 * self.position + self.count as usize
    }
}

/// Reads zeros past the end, which [`check`](Self::check) then reports.
pub struct BitReader<'a> {
    input: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input, position: 0 }
    }

    /// At least the next 57 bits, from the top down.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let rest = self.input.get(self.position / 8..).unwrap_or_default();
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        u64::from_be_bytes(bytes) << (self.position % 8)
    }

    /// The next `count` bits, at most 64.
    #[inline(always)]
    pub fn get(&mut self, count: u32) -> u64 {
        if count > 56 { self.get_short(count - 32) << 32 | self.get_short(32) } else { self.get_short(count) }
    }

    #[inline(always)]
    fn get_short(&mut self, count: u32) -> u64 {
        let value = self.peek() >> 1 >> (63 - count);
        self.position += count as usize;
        value
    }

    /// Fills `values` with the numbers of zeros before each of the next ones.
    #[inline(always)]
    pub fn get_unary(&mut self, values: &mut [u32]) {
        let (mut window, mut start) = (self.peek().reverse_bits() & ones(56), self.position);
        for value in values {
            while window == 0 {
                start += 56;
                if start / 8 > self.input.len() {
                    self.position = start;
                    return;
                }
                window = Self { input: self.input, position: start }.peek().reverse_bits() & ones(56);
            }
            let one = start + window.trailing_zeros() as usize;
            window &= window - 1;
            (*value, self.position) = ((one - self.position) as u32, one + 1);
        }
    }

    /// Fails if more was read than there is.
    #[inline]
    pub fn check(&self) -> Result<(), Failure> {
        if self.position.div_ceil(8) > self.input.len() { Err("it is cut short".into()) } else { Ok(()) }
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 8] {
    std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
}
