//! Chunks go both ways between our filters and those of libhdf5, h5py and hdf5plugin.

use std::fs;

use pentad_filters::spec::{self, BitshuffleCodec, BloscCodec, BloscShuffle, Scale, SzipCoding};
use pentad_filters::{Codec, FilterSpec, Pipeline, id, localise};
use pentad_format::datatype::{Bits, ByteOrder, Class, Member};
use pentad_format::{Bounds, Datatype, Encoder, Widths};
use serde_json::json;

use crate::{decode, encode, lossless_filters, mixed_integers};

#[derive(Clone)]
struct Case {
    filters: Vec<FilterSpec>,
    datatype: Datatype,
    dims: Vec<u64>,
    fill: Option<Vec<u8>>,
    raw: Vec<u8>,
    is_lossy: bool,
}

impl Case {
    fn new(filters: &[FilterSpec], datatype: &Datatype, raw: Vec<u8>) -> Self {
        let dims = vec![(raw.len() / datatype.size) as u64];
        Self { filters: filters.to_vec(), datatype: datatype.clone(), dims, fill: None, raw, is_lossy: false }
    }

    fn pipeline(&self) -> Pipeline {
        let mut pipeline = self.filters.iter().cloned().collect();
        localise(&mut pipeline, &self.datatype, &self.dims, self.fill.as_deref()).unwrap();
        pipeline
    }
}

/// A chunk with its mask.
type Stored = (Vec<u8>, u32);

/// Checks that both sides choose the same parameters and read the same values. Returns our chunks and theirs.
fn exchange(cases: &[Case]) -> Vec<(Stored, Stored)> {
    let folder = tempfile::tempdir().unwrap();
    let path = |index: usize, kind: &str| folder.path().join(format!("{index}.{kind}"));
    let ours: Vec<_> = cases.iter().map(|case| encode(&Codec::new(&case.pipeline()), &case.raw)).collect();
    // The Blosc plugin can corrupt libhdf5's memory when a chunk does not shrink.
    let can_write =
        |index: usize| cases[index].filters[0].id != id::BLOSC || ours[index].0.len() < cases[index].raw.len() / 4 * 3;
    let descriptions = cases.iter().enumerate().map(|(index, case)| {
        fs::write(path(index, "raw"), &case.raw).unwrap();
        fs::write(path(index, "ours"), &ours[index].0).unwrap();
        let mut datatype = Vec::new();
        let version = case.datatype.version(Bounds::default()).unwrap();
        case.datatype.encode(version, &mut Encoder::new(&mut datatype, Widths::default()));
        let filters: Vec<_> = case.filters.iter().map(|spec| (spec.id, spec.optional, &spec.parameters[..])).collect();
        json!({"datatype": datatype, "dims": case.dims, "fill": case.fill, "filters": filters, "mask": ours[index].1, "can_write": can_write(index)})
    });
    fs::write(folder.path().join("cases.json"), json!(descriptions.collect::<Vec<_>>()).to_string()).unwrap();
    let printed =
        pentad_testkit::output(pentad_testkit::python().args(["-c", include_str!("exchange.py")]).arg(folder.path()));
    assert_eq!(printed.lines().count(), cases.len());

    let mut chunks = Vec::new();
    for (index, (case, line)) in cases.iter().zip(printed.lines()).enumerate() {
        let (pipeline, read) = (case.pipeline(), |kind| fs::read(path(index, kind)).unwrap());
        let label = format!("case {index}: {:?} on {:?} of {:?}", case.filters, case.dims, case.datatype);
        let (mask, parameters): (u32, Vec<Vec<u32>>) = serde_json::from_str(line).unwrap();
        for (spec, parameters) in pipeline.filters.iter().zip(parameters) {
            // h5py shows no more than 16.
            assert_eq!(spec.parameters[..spec.parameters.len().min(parameters.len().max(16))], parameters, "{label}");
        }
        let (codec, expected) = (Codec::new(&pipeline), read("theirs_read"));
        assert!(case.is_lossy || expected == case.raw, "libhdf5 changed the values of {label}");
        assert!(read("ours_read") == expected, "libhdf5 misreads our {label}");
        assert!(decode(&codec, &ours[index].0, ours[index].1, case.raw.len()).unwrap() == expected, "{label}");
        if can_write(index) {
            assert!(decode(&codec, &read("theirs"), mask, case.raw.len()).unwrap() == expected, "we misread {label}");
        }
        chunks.push((ours[index].clone(), (read("theirs"), mask)));
    }
    chunks
}

fn assert_identical(cases: &[Case]) {
    for (index, (ours, theirs)) in exchange(cases).iter().enumerate() {
        assert!(ours == theirs, "case {index} differs: {:?} on {:?}", cases[index].filters, cases[index].datatype);
    }
}

fn narrow(size: usize, order: ByteOrder, offset: u16, precision: u16) -> Datatype {
    Datatype {
        size,
        class: Class::Integer { bits: Bits { offset, precision, ..Bits::whole(size, order) }, signed: false },
    }
}

#[test]
fn every_filter_on_integers_of_every_size() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (filters, mut cases) = (lossless_filters(), Vec::new());
    for filter in &filters {
        for (size, count) in [(1, 70_001), (2, 333), (4, 40_003), (8, 4096), (4, 37)] {
            let datatype = Datatype::integer(size, rng.bool(), ByteOrder::Little);
            let raw = mixed_integers(&mut rng, count, size, 8 * size as u32 - 2);
            cases.push(Case::new(std::slice::from_ref(filter), &datatype, raw));
        }
    }
    for (filter, chunks) in filters.iter().zip(exchange(&cases).chunks(5)) {
        let compared = chunks.iter().filter(|(_, theirs)| !theirs.0.is_empty());
        let (ours, theirs) =
            compared.fold((0, 0), |sums, (ours, theirs)| (sums.0 + ours.0.len(), sums.1 + theirs.0.len()));
        assert!(ours <= theirs + theirs / 12, "{filter:?} takes {ours} bytes for libhdf5's {theirs}");
    }
}

#[test]
fn shuffles_of_odd_elements_and_with_leftover_bytes() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut cases = Vec::new();
    // Sixteen bytes are also a heap reference; a checksum first leaves four bytes over.
    for size in [1, 2, 3, 4, 6, 8, 12, 16, 17, 300] {
        for count in [1, 7, 64, 1029] {
            let raw: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(size * count).collect();
            let bits = spec::bitshuffle(BitshuffleCodec::None);
            for filters in [&[spec::shuffle()][..], &[spec::fletcher32(), spec::shuffle()], &[bits]] {
                cases.push(Case::new(filters, &Datatype::opaque(size, "bytes"), raw.clone()));
            }
        }
    }
    assert_identical(&cases);
}

#[test]
fn fletcher32_folds_its_sums() {
    let sizes = [1, 2, 127, 128, 129, 720, 721, 32_768, 131_070, 200_001];
    let case = |size, byte| Case::new(&[spec::fletcher32()], &Datatype::U8, vec![byte; size]);
    assert_identical(&sizes.map(|size| [0, 1, 0xfe, 0xff].map(|byte| case(size, byte))).concat());
}

#[test]
fn optional_filters_skip_what_they_cannot_shrink() {
    let mut rng = fastrand::Rng::with_seed(3);
    let noise: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(8000).collect();
    let (szip, blosc) = (spec::szip(SzipCoding::Entropy, 16), spec::blosc(BloscCodec::Lz4, 5, BloscShuffle::Byte));
    let required = |spec: &FilterSpec| FilterSpec { optional: false, ..spec.clone() };
    let cases = [
        &[spec::shuffle(), spec::lzf(), spec::fletcher32()][..],
        &[szip],
        &[spec::deflate(6)],
        &[spec::lz4()],
        std::slice::from_ref(&blosc),
        &[required(&blosc)],
    ];
    let chunks = exchange(&cases.map(|filters| Case::new(filters, &Datatype::U32, noise.clone())));
    assert_eq!(chunks.iter().map(|(ours, _)| ours.1).collect::<Vec<_>>(), [2, 1, 0, 0, 1, 0]);
    assert!(chunks[..4].iter().all(|(ours, theirs)| ours.1 == theirs.1));
}

#[test]
fn filters_with_their_own_block_sizes_and_in_chains() {
    let raw = mixed_integers(&mut fastrand::Rng::with_seed(4), 300_001, 4, 20);
    let cases = [
        &[FilterSpec::new(id::LZ4, true, &[1000])][..],
        &[FilterSpec::new(id::BITSHUFFLE, true, &[24, 2])],
        &[FilterSpec::new(id::BITSHUFFLE, true, &[])],
        &[FilterSpec::new(id::ZSTD, true, &[])],
        &[FilterSpec::new(id::BLOSC, true, &[])],
        &[spec::blosc(BloscCodec::BloscLz, 9, BloscShuffle::Byte)],
        &[spec::scale_offset(Scale::Integer(0)), spec::shuffle(), spec::deflate(1), spec::fletcher32()],
        &[spec::fletcher32(), spec::shuffle(), spec::deflate(0), spec::lzf(), spec::zstd(-5)],
    ];
    exchange(&cases.map(|filters| Case::new(filters, &Datatype::I32, raw.clone())));
}

#[test]
fn szip_on_every_precision_order_and_scanline() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut cases = Vec::new();
    for (size, precision) in [(1, 1), (1, 5), (1, 8), (2, 9), (2, 16), (4, 17), (4, 24), (4, 32), (8, 64)] {
        for (block, dims) in [(2, [3, 700]), (8, [40, 13]), (10, [300, 3]), (32, [2, 5000]), (16, [9, 256])] {
            let mut raw = mixed_integers(&mut rng, dims[0] * dims[1], size, precision.into());
            let order = if size > 1 && rng.bool() { ByteOrder::Big } else { ByteOrder::Little };
            if order == ByteOrder::Big {
                raw.chunks_mut(size).for_each(<[u8]>::reverse);
            }
            for coding in [SzipCoding::Entropy, SzipCoding::NearestNeighbor] {
                let case = Case::new(&[spec::szip(coding, block)], &narrow(size, order, 0, precision), raw.clone());
                cases.push(Case { dims: dims.map(|dim| dim as u64).to_vec(), ..case });
            }
        }
    }
    for (ours, theirs) in exchange(&cases) {
        assert!(ours.0.len() <= theirs.0.len() + theirs.0.len() / 100, "{} for {}", ours.0.len(), theirs.0.len());
    }
}

#[test]
fn nbit_on_numbers_arrays_and_compounds() {
    let (little, big) = (ByteOrder::Little, ByteOrder::Big);
    let member = |name: &str, offset, datatype| Member { name: name.into(), offset, datatype };
    let inner = Datatype::compound(5, [member("a", 0, narrow(1, little, 2, 3)), member("b", 2, narrow(2, big, 1, 9))]);
    let record = [
        member("array", 1, Datatype::array(narrow(2, little, 3, 7), &[2, 3])),
        member("bytes", 13, Datatype::opaque(3, "tag")),
        member("whole", 16, Datatype::F32),
        member("nested", 22, Datatype::array(inner.clone(), &[2])),
    ];
    let datatypes = [
        narrow(2, little, 0, 12),
        narrow(4, big, 5, 17),
        narrow(8, little, 1, 62),
        narrow(3, big, 8, 9),
        narrow(16, little, 30, 70),
        Datatype::F64,
        Datatype::opaque(4, "tag"),
        inner,
        Datatype::compound(33, record),
    ];
    let mut rng = fastrand::Rng::with_seed(6);
    assert_identical(&datatypes.map(|datatype| {
        let raw = std::iter::repeat_with(|| rng.u8(..)).take(datatype.size * 104).collect();
        Case { is_lossy: true, ..Case::new(&[spec::nbit()], &datatype, raw) }
    }));
}

#[test]
fn scale_offset_gives_the_values_of_libhdf5() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut cases = Vec::new();
    let mut add = |scale, datatype: Datatype, values: Vec<u64>, fill: u64| {
        let bytes = |value: &u64| {
            let mut bytes = value.to_le_bytes()[..datatype.size].to_vec();
            if datatype.bits().unwrap().order == ByteOrder::Big {
                bytes.reverse();
            }
            bytes
        };
        let case = Case::new(&[spec::scale_offset(scale)], &datatype, values.iter().flat_map(bytes).collect());
        cases.push(Case { fill: Some(bytes(&fill)), is_lossy: scale != Scale::Integer(0), ..case });
    };
    for order in [ByteOrder::Little, ByteOrder::Big] {
        for (size, spread) in [(1, 50), (1, 127), (2, 0), (2, 1000), (4, 1 << 20), (8, 1 << 60), (8, i64::MAX)] {
            for bits in [0, 5, 8 * size as u32] {
                let values = (0..500).map(|at| if at % 9 == 0 { -100 } else { rng.i64(-spread..=spread) } as u64);
                let order = if size == 1 { ByteOrder::Little } else { order };
                add(Scale::Integer(bits), Datatype::integer(size, true, order), values.collect(), -100i64 as u64);
            }
        }
        for (places, spread) in [(0, 1e3), (2, 50.0), (5, 1.0), (-2, 1e6), (3, 1e30), (1, 0.0)] {
            let values: Vec<f64> =
                (0..500).map(|at| if at % 9 == 0 { -999.0 } else { (rng.f64() - 0.3) * spread }).collect();
            let (single, double) = (|value: &f64| (*value as f32).to_bits().into(), |value: &f64| value.to_bits());
            add(
                Scale::Decimal(places),
                Datatype::float(8, 23, order),
                values.iter().map(single).collect(),
                single(&-999.0),
            );
            add(
                Scale::Decimal(places),
                Datatype::float(11, 52, order),
                values.iter().map(double).collect(),
                double(&-999.0),
            );
        }
    }
    for (ours, theirs) in exchange(&cases) {
        assert!(ours.0.len() <= theirs.0.len());
    }
}
