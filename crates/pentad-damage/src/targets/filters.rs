//! A chunk and its pipeline, as one string of bytes: the chunk's size, the pipeline message, and the stored chunk.

use pentad::Result;
use pentad::filters::{Codec, Pipeline, Scratch, id};
use pentad_format::{Decoder, Encoder, Widths};

pub fn frame(size: u16, pipeline: &Pipeline, stored: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = size.to_le_bytes().to_vec();
    pipeline.encode(2, &mut Encoder::new(&mut bytes, Widths::default()))?;
    Ok([&bytes, stored].concat())
}

pub fn both_ways(input: &[u8]) -> Result<()> {
    let mut input = Decoder::new("input", input, Widths::default());
    let (mut raw, pipeline) = (vec![0; input.u16()?.into()], Pipeline::decode(&mut input)?);
    let (codec, scratch) = (Codec::new(&pipeline), &mut Scratch::default());
    let decoded = codec.decode(input.rest(), 0, &mut raw, scratch);

    // A write to a damaged file encodes with its parameters. Other people's encoders would only take up the time.
    if pipeline.filters.iter().all(|filter| !matches!(filter.id, id::BZIP2 | id::ZSTD)) {
        let raw = if decoded.is_ok() { &raw } else { input.rest() };
        let (stored, mask) = codec.encode(raw, scratch).map(|(stored, mask)| (stored.to_vec(), mask))?;
        if pipeline.filters.iter().all(|filter| matches!(filter.id, id::DEFLATE | id::LZF | id::LZ4 | id::SHUFFLE)) {
            let mut again = vec![0; raw.len()];
            codec.decode(&stored, mask, &mut again, scratch)?;
            assert_eq!(again, raw, "{pipeline:?} changes the chunk");
        }
    }
    Ok(decoded?)
}
