//! Our deflate streams against zlib's.

use pentad_filters::{Codec, spec};
use pentad_format::Datatype;

use crate::{decode, encode, localised, mixed_integers};

/// Has zlib inflate our streams and deflate their content at the same level. Returns its streams.
fn through_zlib(streams: &[(u32, Vec<u8>)]) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let path = |index: usize| folder.path().join(format!("{index}.{}", streams[index].0));
    streams.iter().enumerate().for_each(|(index, (_, stream))| std::fs::write(path(index), stream).unwrap());
    let script = "
        import pathlib, zlib
        for path in pathlib.Path(args[0]).iterdir():
            path.write_bytes(zlib.compress(zlib.decompress(path.read_bytes()), int(path.suffix[1:])))";
    pentad_testkit::h5py(script, &[&folder.path()]);
    (0..streams.len()).map(|index| std::fs::read(path(index)).unwrap()).collect()
}

/// Checks that each side reads the other's streams, and returns the sizes of ours and of zlib's.
fn exchange(cases: &[(u32, usize, Vec<u8>)]) -> Vec<(usize, usize)> {
    let codec = |&(level, size, ref raw): &(u32, usize, Vec<u8>)| {
        Codec::new(&localised(&[spec::shuffle(), spec::deflate(level)], &Datatype::opaque(size, ""), raw.len() / size))
    };
    let ours: Vec<_> = cases.iter().map(|case| (case.0, encode(&codec(case), &case.2).0)).collect();
    let sizes = cases.iter().zip(&ours).zip(through_zlib(&ours)).map(|((case, (_, ours)), theirs)| {
        for stream in [ours, &theirs] {
            assert!(decode(&codec(case), stream, 0, case.2.len()).unwrap() == case.2);
        }
        (ours.len(), theirs.len())
    });
    sizes.collect()
}

#[test]
fn random_chunks_at_every_level() {
    let mut rng = fastrand::Rng::with_seed(1);
    let cases = (0..250).map(|index| {
        let (size, scale) = (rng.usize(1..=9), rng.u32(4..=16));
        let (count, bits) = (rng.usize(1..1 << scale), rng.u32(1..=(8 * size as u32).min(64)));
        (index % 10, size, mixed_integers(&mut rng, count, size, bits))
    });
    exchange(&cases.collect::<Vec<_>>());
}

#[test]
fn streams_are_at_most_two_percent_larger_than_zlibs() {
    let mut rng = fastrand::Rng::with_seed(2);
    let wave = |at: usize| 280.0 + 20.0 * ((at % 4099) as f32 * 0.00613).sin();
    type Kind<'a> = &'a dyn Fn(usize, &mut fastrand::Rng) -> u32;
    let kinds: [Kind; 9] = [
        &|at, rng| ((wave(at) * 128.0 + rng.u8(..64) as f32).round() / 128.0).to_bits(),
        &|at, rng| (wave(at) + rng.f32()).to_bits(),
        &|_, rng| (rng.f32() - rng.f32()).to_bits(),
        &|_, rng| if rng.u8(..100) == 0 { rng.f32().to_bits() } else { 0 },
        &|at, rng| if at / 50 % 3 == 0 { (-9999f32).to_bits() } else { (wave(at) + rng.f32()).to_bits() },
        &|at, _| fastrand::Rng::with_seed(at as u64 % 3000).u32(..),
        // Runs that are shorter than the longest context that is hashed, and a mask with noisy edges.
        &|at, _| fastrand::Rng::with_seed(at as u64 / 6).u32(..),
        &|at, rng| u32::from(wave(at) + 8.0 * rng.f32() > 284.0) * u32::MAX,
        // Three bytes repeat often, but four hardly ever.
        &|at, rng| {
            if at % 4 == 3 {
                rng.u32(..256)
            } else {
                fastrand::Rng::with_seed((at / 12 * 4 + at % 4) as u64).u32(..256)
            }
        },
    ];
    let mut cases = Vec::new();
    for kind in kinds {
        for (level, count) in [(1, 65_536), (4, 10_000), (4, 262_144), (6, 65_536), (9, 20_000)] {
            cases.push((level, 4, (0..count).flat_map(|at| kind(at, &mut rng).to_le_bytes()).collect()));
        }
    }
    for (index, (ours, theirs)) in exchange(&cases).into_iter().enumerate() {
        assert!(ours <= theirs + theirs / 50, "case {index} takes {ours} bytes for zlib's {theirs}");
    }
}

#[test]
fn a_stream_that_is_cut_short_is_refused() {
    let codec = Codec::new(&localised(&[spec::shuffle(), spec::deflate(4)], &Datatype::U32, 5000));
    let raw: Vec<_> = (0..5000_u32).flat_map(|at| (at * at % 251).to_le_bytes()).collect();
    let (stream, mask) = encode(&codec, &raw);
    (0..stream.len()).for_each(|len| assert!(decode(&codec, &stream[..len], mask, raw.len()).is_err(), "{len}"));
}

#[test]
fn runs_longer_than_a_block_can_count() {
    let mut raw = vec![0; 20 << 20];
    raw[9 << 20..].iter_mut().enumerate().for_each(|(at, byte)| *byte = (at % 6) as u8);
    exchange(&[(4, 2, raw)]);
}

#[test]
fn a_stream_does_not_depend_on_earlier_chunks() {
    let mut rng = fastrand::Rng::with_seed(3);
    let codec = Codec::new(&localised(&[spec::shuffle(), spec::deflate(4)], &Datatype::U32, 50_000));
    let chunks: Vec<_> = (0..8).map(|_| mixed_integers(&mut rng, 50_000, 4, 32)).collect();
    let forward: Vec<_> = chunks.iter().map(|raw| encode(&codec, raw)).collect();
    assert!(chunks.iter().rev().map(|raw| encode(&codec, raw)).eq(forward.into_iter().rev()));
}
