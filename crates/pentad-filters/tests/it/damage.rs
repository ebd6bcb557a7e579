//! No chunk and no parameters make a filter panic, or decode to more than a chunk.

use pentad_filters::{Codec, Error, Scratch, id, spec};
use pentad_format::Datatype;
use pentad_format::datatype::{Bits, ByteOrder, Class};

use crate::{decode, encode, localised, lossless_filters, mixed_integers};

fn twenty_bits() -> Datatype {
    Datatype {
        size: 4,
        class: Class::Integer { bits: Bits { precision: 20, ..Bits::whole(4, ByteOrder::Little) }, signed: false },
    }
}

#[test]
fn damaged_chunks_and_parameters() {
    let mut rng = fastrand::Rng::with_seed(1);
    let raw = mixed_integers(&mut rng, 1500, 4, 20);
    for filter in lossless_filters() {
        let pipeline = localised(&[filter], &twenty_bits(), 1500);
        let (stored, mask) = encode(&Codec::new(&pipeline), &raw);
        assert!(decode(&Codec::new(&pipeline), &stored[..stored.len() / 2], mask, raw.len()).is_err(), "{pipeline:?}");
        for round in 0..600 {
            let (mut pipeline, mut stored) = (pipeline.clone(), stored.clone());
            let parameters = &mut pipeline.filters[0].parameters;
            if round % 6 == 0 && !parameters.is_empty() {
                let index = rng.usize(..parameters.len());
                parameters[index] = rng.u32(..).unbounded_shr(rng.u32(..=40));
                drop(Codec::new(&pipeline).encode(&raw, &mut Scratch::default()));
            } else {
                let reach = stored.len().min(1 << rng.u32(3..14));
                (0..rng.u8(1..4)).for_each(|_| stored[rng.usize(..reach)] = rng.u8(..));
            }
            let is_checked = matches!(pipeline.filters[0].id, id::DEFLATE | id::FLETCHER32 | id::BZIP2);
            let outcome = decode(&Codec::new(&pipeline), &stored, mask, raw.len());
            assert!(!is_checked || outcome.map_or(true, |decoded| decoded == raw), "{pipeline:?}");
        }
    }
}

#[test]
fn a_chunk_of_the_wrong_size_is_refused() {
    let raw = vec![0; 1 << 20];
    for filter in lossless_filters() {
        let codec = Codec::new(&localised(&[spec::shuffle(), filter], &twenty_bits(), raw.len() / 4));
        let (stored, mask) = encode(&codec, &raw);
        assert!(matches!(decode(&codec, &stored, mask, 4000), Err(Error::Decode { .. })), "{codec:?}");
        assert_eq!(decode(&codec, &stored, mask, 2 << 20), Err(Error::Size { expected: 2 << 20, found: 1 << 20 }));
    }
}

#[test]
fn a_wrong_checksum_is_named_unless_verification_is_off() {
    let codec = Codec::new(&localised(&[spec::fletcher32()], &Datatype::U8, 2));
    let error = decode(&codec, &[1, 2, 0, 0, 0, 0], 0, 2).unwrap_err().to_string();
    assert_eq!(
        error,
        "filter 3 (fletcher32) could not decode a chunk: its checksum is 0x00000000 but its bytes give 0x01020102"
    );
    assert_eq!(decode(&codec.without_verification(), &[1, 2, 0, 0, 0, 0], 0, 2).unwrap(), [1, 2]);
}
