//! Random edits against a plain list of messages.

use std::collections::BTreeMap;

use super::*;
use crate::Error;

/// File space: each chunk's bytes by address.
#[derive(Default)]
struct Space {
    chunks: BTreeMap<Address, Vec<u8>>,
    end: Address,
}

impl Space {
    fn allocate(&mut self, size: u64) -> Address {
        self.chunks.insert(self.end, vec![0xaa; size as usize]);
        self.end += 1 << 24;
        self.end - (1 << 24)
    }

    fn release(&mut self, address: Address, size: u64) {
        let (&start, bytes) = self.chunks.range_mut(..=address).next_back().unwrap();
        assert_eq!(address + size, start + bytes.len() as u64);
        bytes.truncate((address - start) as usize);
        self.chunks.retain(|_, bytes| !bytes.is_empty());
    }

    fn reload(&mut self, header: &Header) -> Header {
        for (index, address) in header.take_changed() {
            let mut bytes = Vec::new();
            header.encode_chunk(index, &mut Encoder::new(&mut bytes, header.widths()));
            self.chunks.get_mut(&address).unwrap().copy_from_slice(&bytes);
        }
        assert_eq!(header.extents().count(), self.chunks.len());
        let first = self.chunks[&0].clone();
        assert_eq!(Header::first_chunk_size(&first, header.widths()), Ok(first.len() as u64));
        let read = |address, size, image: &mut Vec<u8>| {
            assert_eq!(self.chunks[&address].len() as u64, size);
            image.extend(&self.chunks[&address]);
            Ok::<_, Error>(())
        };
        Header::decode(0, first, header.widths(), read).unwrap()
    }
}

fn contents(header: &Header) -> Vec<Vec<u8>> {
    let unpadded = |data: &[u8]| data.iter().copied().take_while(|&byte| byte != 0).collect();
    let mut all: Vec<Vec<u8>> = header.all(MessageKind::ATTRIBUTE).map(|(_, found)| unpadded(found.data)).collect();
    assert_eq!(all.len(), header.attribute_count());
    all.sort();
    all
}

#[test]
fn random_edits_match_a_list() {
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut prefix = Prefix::plain(if seed % 3 == 0 { 1 } else { 2 });
        prefix.attribute_order = CreationOrder::from_bits(u8::from(seed % 3 == 1));
        let (mut space, mut model) = (Space::default(), Vec::new());
        let mut header = Header::new(prefix, Widths::default(), &[], random.usize(..300)).unwrap();
        header.place(space.allocate(header.size() as u64));
        for _ in 0..120 {
            if model.is_empty() || random.u8(..5) < 3 {
                let size = match random.u8(..40) {
                    0 if seed < 9 => prefix.max_message_size() - random.usize(..40),
                    1 if seed < 9 => random.usize(1..40_000),
                    _ => random.usize(1..90),
                };
                let data = vec![random.u8(1..); size];
                let message = Message::new(MessageKind::ATTRIBUTE, 0, &data);
                if header.insert(&message).unwrap().is_none() {
                    let growth = header.growth(size).unwrap();
                    if let Some((address, size, extra)) = growth.extension.filter(|_| random.bool()) {
                        space.chunks.get_mut(&address).unwrap().resize((size + extra) as usize, 0xaa);
                        header.extend(extra);
                    } else {
                        header.append_chunk(space.allocate(growth.chunk_size), &growth);
                    }
                    header.insert(&message).unwrap().unwrap();
                }
                model.push(data);
            } else {
                let (slot, message) = header.all(MessageKind::ATTRIBUTE).nth(random.usize(..model.len())).unwrap();
                let size = message.data.iter().rposition(|&byte| byte != 0).unwrap() + 1;
                model.remove(model.iter().position(|data| *data == message.data[..size]).unwrap());
                header.remove(slot, &mut |address, size| space.release(address, size));
            }
            if random.u8(..10) == 0 {
                model.sort();
                assert_eq!(contents(&header), model);
                let reloaded = space.reload(&header);
                assert_eq!(contents(&reloaded), model);
                assert_eq!(reloaded.usage(), header.usage());
                assert_eq!(header.usage().messages as usize, header.counts.messages as usize + header.holes.len());
                header = if random.bool() { reloaded } else { header };
            }
        }
    }
}

#[test]
fn a_cycle_of_continuations_is_refused() {
    let pointer = [100_u64, 24].map(u64::to_le_bytes);
    let message = Message::new(MessageKind::CONTINUATION, 0, pointer.as_flattened());
    let image = Header::new(Prefix::plain(1), Widths::default(), &[message], 0).unwrap().image;
    let read = |_, _, all: &mut Vec<u8>| {
        all.extend(&image[16..]);
        Ok::<_, Error>(())
    };
    let error = Header::decode(0, image.clone(), Widths::default(), read).unwrap_err();
    assert!(error.to_string().contains("cycle"), "{error}");
}
