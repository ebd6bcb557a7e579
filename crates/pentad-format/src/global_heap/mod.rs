//! Global heap collections, which hold variable-length data, and the descriptors that point into them.

mod descriptor;
mod packer;

pub use self::descriptor::{Descriptor, GlobalId};
pub use self::packer::Packer;
use crate::{Decoder, Encoder, Error, Result, Widths, largest_in};

const NAME: &str = "global heap collection";

/// libhdf5 refuses a smaller collection.
pub const MIN_SIZE: usize = 4096;

/// A collection, kept as its own image with an index of its objects.
#[derive(Clone, Debug)]
pub struct Collection {
    /// Up to the end of the last object. Its first bytes stand in for the header.
    image: Vec<u8>,
    /// Where each object's bytes start in the image, by index. Zero is a vacant index.
    starts: Vec<usize>,
    /// No index below this is vacant.
    first_vacant: usize,
    count: usize,
    /// The bytes that the header and the objects take.
    used: usize,
    size: usize,
    widths: Widths,
}

impl Collection {
    /// The size of a collection's header, and equally of an object's: both are padded to eight.
    #[inline]
    pub fn header_size(widths: Widths) -> usize {
        (8 + widths.length).next_multiple_of(8)
    }

    /// The room that an object of `len` bytes takes.
    #[inline]
    pub fn need(len: usize, widths: Widths) -> usize {
        Self::header_size(widths) + len.next_multiple_of(8)
    }

    /// An empty collection of `size` bytes.
    pub fn new(size: usize, widths: Widths) -> Self {
        let (mut image, used) = (Vec::with_capacity(size), Self::header_size(widths));
        image.resize(used, 0);
        Self { image, starts: vec![0], first_vacant: 1, count: 0, used, size, widths }
    }

    /// Decodes the header, which gives the size of the whole collection.
    pub fn decode_size(input: &mut Decoder) -> Result<u64> {
        input.signature(b"GCOL")?;
        input.version(1..=1)?;
        input.skip(3)?;
        let size = input.length()?;
        input.require(size >= Self::header_size(input.widths()) as u64, "it is smaller than its own header")?;
        Ok(size)
    }

    /// Indexes the bytes of a whole collection.
    pub fn decode(mut image: Vec<u8>, widths: Widths) -> Result<Self> {
        Self::decode_size(&mut Decoder::new(NAME, &image, widths))?;
        let (header, size) = (Self::header_size(widths), image.len());
        let mut starts = Vec::with_capacity((size / 32).min(1 << 12) + 1);
        starts.push(0);
        let (mut at, mut end, mut used, mut count) = (header, header, header, 0);
        while let Some(fields) = image.get(at..at + header) {
            let (index, len) = (usize::from(u16::from_le_bytes([fields[0], fields[1]])), object_len(fields, widths));
            if index == 0 {
                // Free space, whose size counts its header.
                if len < header || len >= size - at {
                    break;
                }
                at += len;
                continue;
            }
            if len > size - at - header {
                return Err(Error::invalid(NAME, "an object reaches past its end"));
            }
            if index == starts.len() {
                starts.push(at + header);
            } else {
                starts.resize(starts.len().max(index + 1), 0);
                if std::mem::replace(&mut starts[index], at + header) != 0 {
                    return Err(Error::invalid(NAME, "two objects have the same index"));
                }
            }
            let need = Self::need(len, widths);
            (at, used, count) = (at + need, used + need, count + 1);
            end = at;
        }
        image.resize(end, 0);
        let first_vacant = if count + 1 == starts.len() { starts.len() } else { 1 };
        Ok(Self { image, starts, first_vacant, count, used, size, widths })
    }

    /// Encodes the collection, with its free space at the end.
    pub fn encode(&self, out: &mut Encoder) {
        let header = Self::header_size(self.widths);
        encode_header(self.size, out);
        if self.used == self.image.len() {
            out.bytes(&self.image[header..]);
        } else {
            self.starts.iter().filter(|&&start| start != 0).for_each(|&start| out.bytes(self.record(start)));
        }
        encode_free_space(self.size.saturating_sub(self.used), out);
        out.pad_to(self.size);
    }

    /// Encodes what precedes the bytes of a collection's only object, which has index 1 and fills it.
    pub fn encode_lone_prefix(len: usize, owners: u16, out: &mut Encoder) {
        let widths = out.widths();
        encode_header(Self::header_size(widths) + Self::need(len, widths), out);
        out.u16(1);
        out.u16(owners);
        out.zeros(4);
        out.length(len as u64);
        out.align_from(0);
    }

    /// The size in the file.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Changes that size, to no less than [`used`](Self::used).
    pub fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    /// The bytes that are not free.
    pub fn used(&self) -> usize {
        self.used
    }

    /// How many objects there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The bytes left for objects and their headers, or none once every index is taken.
    #[inline]
    pub fn room(&self) -> usize {
        if self.count == usize::from(u16::MAX) { 0 } else { self.size.saturating_sub(self.used) }
    }

    /// About how much memory it takes.
    pub fn footprint(&self) -> usize {
        self.image.capacity() + self.starts.capacity() * size_of::<usize>()
    }

    #[inline]
    fn start(&self, index: u32) -> Option<usize> {
        self.starts.get(index as usize).copied().filter(|&start| start != 0)
    }

    #[inline]
    fn len_at(&self, start: usize) -> usize {
        object_len(&self.image[start - Self::header_size(self.widths)..], self.widths)
    }

    /// An object with its header and padding.
    fn record(&self, start: usize) -> &[u8] {
        &self.image[start - Self::header_size(self.widths)..][..Self::need(self.len_at(start), self.widths)]
    }

    /// Whether there is an object of this index.
    #[inline]
    pub fn has(&self, index: u32) -> bool {
        self.start(index).is_some()
    }

    /// An object's bytes.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&[u8]> {
        self.start(index).map(|start| &self.image[start..][..self.len_at(start)])
    }

    /// An object's reference count. libhdf5 always leaves it at zero.
    pub fn owners(&self, index: u32) -> Option<u16> {
        self.start(index).map(|start| self.record(start)).map(|record| u16::from_le_bytes([record[2], record[3]]))
    }

    /// Changes an object's reference count, if it is there.
    pub fn set_owners(&mut self, index: u32, owners: u16) {
        if let Some(start) = self.start(index) {
            self.image[start - Self::header_size(self.widths) + 2..][..2].copy_from_slice(&owners.to_le_bytes());
        }
    }

    /// Adds an object with this reference count and gives its index, if there is room.
    #[inline]
    pub fn insert(&mut self, data: &[u8], owners: u16) -> Option<u32> {
        let (header, need) = (Self::header_size(self.widths), Self::need(data.len(), self.widths));
        if need > self.room() {
            return None;
        }
        if self.image.len() + need > self.size {
            self.compact();
        }
        let (at, vacant) = (self.image.len(), self.starts[self.first_vacant..].iter().position(|&start| start == 0));
        let index = vacant.map_or(self.starts.len(), |step| self.first_vacant + step);
        match self.starts.get_mut(index) {
            Some(start) => *start = at + header,
            None => self.starts.push(at + header),
        }
        self.image.resize(at + need, 0);
        encode_object(index as u16, owners, data, header, &mut self.image[at..]);
        (self.first_vacant, self.count, self.used) = (index + 1, self.count + 1, self.used + need);
        Some(index as u32)
    }

    /// Takes an object out, and says whether it was there.
    pub fn remove(&mut self, index: u32) -> bool {
        let Some(start) = self.start(index) else { return false };
        self.used -= self.record(start).len();
        self.count -= 1;
        self.starts[index as usize] = 0;
        self.first_vacant = self.first_vacant.min(index as usize);
        true
    }

    #[cold]
    fn compact(&mut self) {
        let header = Self::header_size(self.widths);
        let mut image = Vec::with_capacity(self.size);
        image.resize(header, 0);
        for index in 0..self.starts.len() {
            if let Some(start) = self.start(index as u32) {
                self.starts[index] = image.len() + header;
                image.extend_from_slice(self.record(start));
            }
        }
        self.image = image;
    }
}

fn encode_header(size: usize, out: &mut Encoder) {
    out.bytes(b"GCOL\x01\0\0\0");
    out.length(size as u64);
    out.align_from(0);
}

/// Encodes what starts the `len` free bytes at a collection's end, if there is room for it.
fn encode_free_space(len: usize, out: &mut Encoder) {
    if len >= Collection::header_size(out.widths()) {
        out.zeros(8);
        out.length(len as u64);
    }
}

/// Fills `record` with an object's header of `header` bytes, its `data` and its padding.
#[inline]
fn encode_object(index: u16, owners: u16, data: &[u8], header: usize, record: &mut [u8]) {
    record.last_chunk_mut::<8>().into_iter().for_each(|padding| *padding = [0; 8]);
    let fields = u128::from(index) | u128::from(owners) << 16 | (data.len() as u128) << 64;
    record[..16].copy_from_slice(&fields.to_le_bytes());
    if header > 16 {
        record[16..header].fill(0);
    }
    record[header..][..data.len()].copy_from_slice(data);
}

/// The size field of the object header that `fields` start with.
#[inline]
fn object_len(fields: &[u8], widths: Widths) -> usize {
    let word = fields[8..].first_chunk().map_or(u64::MAX, |bytes| u64::from_le_bytes(*bytes));
    usize::try_from(word & largest_in(widths.length)).unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reread(collection: &Collection) -> Collection {
        let mut image = Vec::new();
        collection.encode(&mut Encoder::new(&mut image, collection.widths));
        assert_eq!(image.len(), collection.size());
        Collection::decode(image, collection.widths).unwrap()
    }

    #[test]
    fn holds_at_most_65535_objects() {
        let mut collection = Collection::new(2 << 20, Widths::default());
        assert_eq!(std::iter::from_fn(|| collection.insert(b"x", 0)).last(), Some(65_535));
        assert!(collection.remove(7));
        assert_eq!(reread(&collection).insert(b"y", 0), Some(7));
    }

    #[test]
    fn headers_stay_padded_with_narrow_lengths() {
        let mut collection = Collection::new(MIN_SIZE, Widths { address: 4, length: 4 });
        collection.insert(b"abc", 1);
        let mut image = Vec::new();
        collection.encode(&mut Encoder::new(&mut image, collection.widths));
        assert_eq!(&image[16..35], b"\x01\0\x01\0\0\0\0\0\x03\0\0\0\0\0\0\0abc");
    }

    #[test]
    fn damage_is_an_error_or_harmless() {
        let mut collection = Collection::new(256, Widths::default());
        while collection.insert(b"some text", 1).is_some() {}
        let (mut image, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
        collection.encode(&mut Encoder::new(&mut image, collection.widths));
        for _ in 0..5000 {
            let mut image = image[..random.usize(200..=256)].to_vec();
            image[random.usize(..200)] = random.u8(..);
            if let Ok(mut damaged) = Collection::decode(image, Widths::default()) {
                let before = damaged.count();
                let removed = damaged.remove(random.u32(..9));
                let added = damaged.insert(b"new", 0).inspect(|&index| assert_eq!(damaged.get(index).unwrap(), b"new"));
                assert_eq!(damaged.count() + usize::from(removed), before + usize::from(added.is_some()));
            }
        }
    }
}
