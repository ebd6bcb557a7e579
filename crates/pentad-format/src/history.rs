//! Pentad's records of named versions. `docs/versions.md` gives the layout.

use std::ops::Range;

use crate::{Address, Decoder, Encoder, Result, Widths};

/// Where a record is, and what proves it to be the one that was meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The record's address.
    pub address: Address,
    /// Its size in bytes.
    pub size: u64,
    /// The XXH3-64 of those bytes.
    pub checksum: u64,
}

impl Link {
    /// The encoded size.
    pub const SIZE: usize = 28;

    /// The link that `bytes` start with, if they do.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut input = Decoder::new("link", bytes, Widths::default());
        input.signature(b"PFHL").ok()?;
        Some(Self { address: input.u64().ok()?, size: input.u64().ok()?, checksum: input.u64().ok()? })
    }

    /// Encodes a link, or zeros for none.
    pub fn encode(link: Option<Self>, out: &mut Encoder) {
        let Some(link) = link else { return out.zeros(Self::SIZE) };
        out.bytes(b"PFHL");
        [link.address, link.size, link.checksum].into_iter().for_each(|field| out.u64(field));
    }
}

/// The checksums of consecutive blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The number of the first block.
    pub first: u64,
    /// One for each block.
    pub sums: Vec<u64>,
}

impl Run {
    /// The numbers of its blocks.
    pub fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.sums.len() as u64
    }

    /// Each block's number and checksum.
    pub fn blocks(&self) -> impl Iterator<Item = (u64, u64)> {
        (self.first..).zip(self.sums.iter().copied())
    }

    fn decode(input: &mut Decoder) -> Result<Self> {
        let first = input.u64()?;
        input.require(first < 1 << 52, "a block lies beyond any file")?;
        let size = usize::try_from(input.u64()?).unwrap_or(usize::MAX).saturating_mul(8);
        Ok(Self { first, sums: input.bytes(size)?.as_chunks().0.iter().map(|&sum| u64::from_le_bytes(sum)).collect() })
    }

    fn encode(&self, out: &mut Encoder) {
        out.u64(self.first);
        encode_list(&self.sums, out, |sum, out| out.u64(*sum));
    }
}

/// A named state of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its name, of at most 255 bytes.
    pub name: String,
    /// When it was named, in seconds since 1970.
    pub time: u64,
    /// The first address past its bytes.
    pub end: Address,
    /// The blocks in which it differs from the version before it.
    pub changes: Vec<Run>,
}

impl Entry {
    fn decode(input: &mut Decoder) -> Result<Self> {
        let len = input.u8()?.into();
        let name = String::from_utf8(input.bytes(len)?.to_vec()).map_err(|_| input.invalid("a name is not UTF-8"))?;
        Ok(Self { name, time: input.u64()?, end: input.u64()?, changes: decode_list(input, Run::decode)? })
    }

    fn encode(&self, out: &mut Encoder) {
        out.u8(self.name.len() as u8);
        out.bytes(self.name.as_bytes());
        out.u64(self.time);
        out.u64(self.end);
        encode_list(&self.changes, out, Run::encode);
    }
}

/// Blocks that were copied before they were overwritten.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Saved {
    /// Where the copies lie, end to end.
    pub address: Address,
    /// Which blocks they are.
    pub run: Run,
}

/// What one commit added to the history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The bytes in a block: a power of two.
    pub block: u64,
    /// The record before it.
    pub previous: Option<Link>,
    /// New versions, oldest first.
    pub versions: Vec<Entry>,
    /// New copies.
    pub saved: Vec<Saved>,
}

impl Record {
    /// Decodes a record, whose checksum the caller has verified.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        input.signature(b"PFHR")?;
        input.version(1..=1)?;
        let shift = input.u8()?;
        input.require((12..=24).contains(&shift), "its blocks have an impossible size")?;
        Ok(Self {
            block: 1 << shift,
            previous: Link::decode(input.bytes(Link::SIZE)?),
            versions: decode_list(input, Entry::decode)?,
            saved: decode_list(input, |input| Ok(Saved { address: input.u64()?, run: Run::decode(input)? }))?,
        })
    }

    /// Encodes the record.
    pub fn encode(&self, out: &mut Encoder) {
        out.bytes(b"PFHR\x01");
        out.u8(self.block.ilog2() as u8);
        Link::encode(self.previous, out);
        encode_list(&self.versions, out, Entry::encode);
        encode_list(&self.saved, out, |saved, out| {
            out.u64(saved.address);
            saved.run.encode(out);
        });
    }
}

fn decode_list<'a, T>(input: &mut Decoder<'a>, item: impl Fn(&mut Decoder<'a>) -> Result<T>) -> Result<Vec<T>> {
    (0..input.u64()?).map(|_| item(input)).collect()
}

fn encode_list<T>(items: &[T], out: &mut Encoder, item: impl Fn(&T, &mut Encoder)) {
    out.u64(items.len() as u64);
    items.iter().for_each(|it| item(it, out));
}
