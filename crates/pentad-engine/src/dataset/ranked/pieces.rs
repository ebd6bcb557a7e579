//! What a rank has for a block, on its way to the block's owner.
//!
//! A piece is the block's coordinates, a stamp, and the length of the rest. That is runs: each a position, a length,
//! a repeat and a stride, followed by the elements. Numbers take 8 bytes, in the order that the ranks' machines share.

use pentad_array::{Pair, Part, Plan};
use pentad_format::Dims;

use crate::Result;
use crate::dataset::cache::Coverage;
use crate::dataset::write::Writer;

/// What this rank has for one block.
#[derive(Clone, Copy)]
pub(super) enum Share<'a> {
    /// A part of the write that is under way.
    Live(&'a Writer<'a>, &'a Plan<'a>, usize),
    /// Pieces that were deferred.
    Packed(&'a [u8]),
}

impl Share<'_> {
    /// About how many bytes sending it takes.
    pub fn size(self) -> u64 {
        match self {
            Self::Live(writer, plan, index) => plan.part(index).count() * writer.shared.datatype.size as u64,
            Self::Packed(pieces) => pieces.len() as u64,
        }
    }

    pub fn pack(self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Live(writer, plan, index) => return pack(writer, &plan.part(index), 0, out),
            Self::Packed(pieces) => out.extend_from_slice(pieces),
        }
        Ok(())
    }
}

/// Appends a part as a piece.
pub(super) fn pack(writer: &Writer, part: &Part, stamp: u64, out: &mut Vec<u8>) -> Result<()> {
    let (size, span, mut converted) = (writer.shared.datatype.size, part.span(), Vec::new());
    if !writer.conversion.is_identity() {
        converted.resize((span.end - span.start) as usize * size, 0);
        writer.gather(part, &mut converted, span.start)?;
    }
    out.extend_from_slice(bytemuck::cast_slice(part.coords()));
    out.extend_from_slice(bytemuck::cast_slice(&[stamp, 0]));
    let start = out.len();
    part.for_each(&mut |pair| {
        out.extend_from_slice(bytemuck::cast_slice(&[pair.file, pair.length, pair.repeat, pair.file_stride]));
        let (at, packed) = (out.len(), Pair { file: 0, file_stride: pair.length, ..pair });
        out.resize(at + (pair.length * pair.repeat) as usize * size, 0);
        if converted.is_empty() {
            packed.gather(writer.bytes, &mut out[at..], size);
        } else {
            let pair = Pair { memory: pair.file - span.start, memory_stride: pair.file_stride, ..packed };
            pair.gather(&converted, &mut out[at..], size);
        }
    });
    let len = (out.len() - start) as u64;
    out[start - 8..start].copy_from_slice(&len.to_ne_bytes());
    Ok(())
}

fn number(bytes: &mut &[u8]) -> u64 {
    let (number, rest) = bytes.split_first_chunk().expect("a rank sends whole pieces");
    *bytes = rest;
    u64::from_ne_bytes(*number)
}

/// All that the ranks have for one block, in the order in which it is laid down. A packed share here is bare runs.
pub(super) struct Layers<'a> {
    pub coords: Dims,
    layers: Vec<Share<'a>>,
}

/// Sorts the pieces in `packed`, and this rank's `own` shares, by block.
pub(super) fn unpack<'a>(
    rank: usize,
    packed: impl IntoIterator<Item = &'a [u8]>,
    own: &[&(Dims, Share<'a>)],
) -> Vec<Layers<'a>> {
    let (mut all, mut packed) = (Vec::new(), Vec::from_iter(packed));
    for (coords, share) in own {
        match *share {
            Share::Packed(pieces) => packed.push(pieces),
            live => all.push((coords.clone(), 0, live)),
        }
    }
    for mut bytes in packed {
        while !bytes.is_empty() {
            let coords: Dims = (0..rank).map(|_| number(&mut bytes)).collect();
            let (stamp, len) = (number(&mut bytes), number(&mut bytes) as usize);
            all.push((coords, stamp, Share::Packed(bytes.split_off(..len).expect("a rank sends whole pieces"))));
        }
    }
    all.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
    let block = |same: &[(Dims, u64, Share<'a>)]| Layers {
        coords: same[0].0.clone(),
        layers: same.iter().map(|layer| layer.2).collect(),
    };
    all.chunk_by(|a, b| a.0 == b.0).map(block).collect()
}

/// Puts blocks together, and knows which elements of the last one it has set.
#[derive(Default)]
pub(super) struct Assembly {
    pub covered: Coverage,
}

impl Assembly {
    pub fn lay(&mut self, Layers { layers, .. }: &Layers, block: &mut [u8], size: usize) -> Result<()> {
        self.covered.clear();
        for layer in layers {
            match *layer {
                Share::Live(writer, plan, index) => {
                    let part = plan.part(index);
                    writer.gather(&part, block, 0)?;
                    part.for_each(&mut |pair| self.mark(pair));
                }
                Share::Packed(mut runs) => {
                    while !runs.is_empty() {
                        let [file, length, repeat, file_stride] = [(); 4].map(|()| number(&mut runs));
                        let pair = Pair { file, length, repeat, file_stride, memory: 0, memory_stride: length };
                        let elements = runs.split_off(..(length * repeat) as usize * size);
                        pair.gather(elements.expect("a rank sends whole pieces"), block, size);
                        self.mark(pair);
                    }
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn mark(&mut self, pair: Pair) {
        self.covered.insert_pair(pair);
    }

    /// Takes the elements from position `first` on that were not set from `old`, which holds just those positions.
    pub fn complete(&self, block: &mut [u8], first: u64, old: &[u8], size: usize) {
        for gap in self.covered.gaps(first + (old.len() / size) as u64).filter(|gap| gap.end > first) {
            let (start, end) = (gap.start.max(first) as usize * size, gap.end as usize * size);
            block[start..end].copy_from_slice(&old[start - first as usize * size..][..end - start]);
        }
    }
}
