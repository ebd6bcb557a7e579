//! The filters against libhdf5's, and on damaged input.

mod damage;
mod deflate;
mod oracle;
mod pipeline;

use pentad_filters::spec::{self, BitshuffleCodec, BloscCodec, BloscShuffle, Scale, SzipCoding};
use pentad_filters::{Codec, FilterSpec, Pipeline, Scratch, localise};
use pentad_format::Datatype;

/// The pipeline for chunks of `count` elements.
fn localised(filters: &[FilterSpec], datatype: &Datatype, count: usize) -> Pipeline {
    let mut pipeline = filters.iter().cloned().collect();
    localise(&mut pipeline, datatype, &[count as u64], None).unwrap();
    pipeline
}

fn encode(codec: &Codec, raw: &[u8]) -> (Vec<u8>, u32) {
    codec.encode(raw, &mut Scratch::default()).map(|(stored, mask)| (stored.to_vec(), mask)).unwrap()
}

fn decode(codec: &Codec, stored: &[u8], mask: u32, size: usize) -> pentad_filters::Result<Vec<u8>> {
    let mut raw = vec![0xa5; size];
    codec.decode(stored, mask, &mut raw, &mut Scratch::default()).map(|()| raw)
}

/// Every filter in every mode that loses nothing of integers.
fn lossless_filters() -> Vec<FilterSpec> {
    use BloscCodec::{BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd};
    let mut filters = vec![spec::deflate(4), spec::shuffle(), spec::fletcher32(), spec::nbit(), spec::lzf()];
    filters.extend([spec::zstd(3), spec::lz4(), spec::bzip2(1), spec::scale_offset(Scale::Integer(0))]);
    filters.extend([spec::szip(SzipCoding::Entropy, 8), spec::szip(SzipCoding::NearestNeighbor, 32)]);
    filters.extend([BitshuffleCodec::None, BitshuffleCodec::Lz4, BitshuffleCodec::Zstd(3)].map(spec::bitshuffle));
    for codec in [BloscLz, Lz4, Lz4Hc, Snappy, Zlib, Zstd] {
        filters.extend(
            [BloscShuffle::None, BloscShuffle::Byte, BloscShuffle::Bit].map(|shuffle| spec::blosc(codec, 2, shuffle)),
        );
    }
    filters
}

/// Little-endian integers of `size` bytes, in stretches that are constant, noisy, smooth, sparse or repeated.
fn mixed_integers(rng: &mut fastrand::Rng, count: usize, size: usize, bits: u32) -> Vec<u8> {
    let mut values: Vec<u64> = Vec::new();
    while values.len() < count {
        let (kind, length, level) = (rng.u8(..6), rng.usize(1..count / 3 + 2), rng.u64(..));
        let (spread, distance) = (rng.u32(..bits), rng.usize(..=values.len()));
        for index in 0..length {
            values.push(match kind {
                0 => level * u64::from(spread % 2),
                1 => rng.u64(..) >> (63 - spread),
                2 => level.wrapping_add(index as u64 / 3 + rng.u64(..4)),
                3 => u64::from(rng.u8(..40) == 0) * (rng.u64(..) >> (63 - spread)),
                4 if distance > 0 => values[values.len() - distance],
                _ => u64::from(rng.u8(..5) == 0),
            });
        }
    }
    let bytes = |value: &u64| (u128::from(value << (64 - bits) >> (64 - bits))).to_le_bytes().into_iter().take(size);
    values[..count].iter().flat_map(bytes).collect()
}
