//! The pipeline message, the registry, and fitting pipelines to datasets.

use std::sync::Arc;

use pentad_filters::spec::{self, Scale, SzipCoding};
use pentad_filters::{Buffer, Codec, Error, Failure, Filter, FilterSpec, Output, Pipeline, Step, localise, register};
use pentad_format::{Datatype, Decoder, Encoder, Widths};

use crate::{decode, encode, localised, lossless_filters};

#[test]
fn both_layouts_of_the_message_are_those_of_libhdf5() {
    let folder = tempfile::tempdir().unwrap();
    let script = "
        for version, bound in enumerate(['earliest', 'latest'], 1):
            with h5py.File(f'{args[0]}/{version}', 'w', libver=bound) as file:
                file.create_dataset('data', (50,), 'i2', chunks=(50,), shuffle=True, compression='lzf', fletcher32=True)";
    pentad_testkit::h5py(script, &[&folder.path()]);
    let pipeline = localised(&[spec::shuffle(), spec::lzf(), spec::fletcher32()], &Datatype::I16, 50);
    for version in [1, 2] {
        let mut message = Vec::new();
        pipeline.encode(version, &mut Encoder::new(&mut message, Widths::default())).unwrap();
        let file = std::fs::read(folder.path().join(version.to_string())).unwrap();
        assert!(file.windows(message.len()).any(|bytes| bytes == message), "version {version}");

        let mut expected = pipeline.clone();
        expected.filters.iter_mut().filter(|spec| version == 2 && spec.id < 256).for_each(|spec| spec.name.clear());
        let read = |bytes| Pipeline::decode(&mut Decoder::new("pipeline", bytes, Widths::default()));
        assert_eq!(read(&message).unwrap(), expected);
        assert!((0..message.len()).all(|size| read(&message[..size]).is_err()));
    }
}

struct Reverse;

impl Filter for Reverse {
    fn id(&self) -> u16 {
        400
    }

    fn name(&self) -> &str {
        "reverse"
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        self.decode(step, input, output.room(input.len())?)
    }

    fn decode(&self, _: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        Ok(Output::Written(output.iter_mut().zip(input.iter().rev()).map(|(to, from)| *to = *from).count()))
    }
}

#[test]
fn a_filter_may_be_registered_after_its_dataset_is_opened() {
    let codec = Codec::new(&localised(&[FilterSpec::new(400, true, &[])], &Datatype::U8, 3));
    assert_eq!(encode(&codec, &[1, 2, 3]), (vec![1, 2, 3], 1));
    assert!(matches!(decode(&codec, &[3, 2, 1], 0, 3), Err(Error::Missing { id: 400, .. })));
    register(Arc::new(Reverse));
    assert_eq!(encode(&codec, &[1, 2, 3]), (vec![3, 2, 1], 0));
    assert_eq!(decode(&codec, &[3, 2, 1], 0, 3).unwrap(), [1, 2, 3]);
}

#[test]
fn a_missing_filter_is_named_with_the_remedy() {
    let message = |spec| Codec::new(&Pipeline { filters: vec![spec] }).check_writable().unwrap_err().to_string();
    let known = message(FilterSpec::new(32013, false, &[]));
    assert!(known.starts_with("filter 32013 (ZFP) is not available") && known.contains("HDF5_PLUGIN_PATH"));
    let named = message(FilterSpec { name: "mine\x1b[2J".into(), ..FilterSpec::new(401, false, &[]) });
    assert!(named.contains("mine") && !named.contains('\x1b'));
}

#[test]
fn parameters_that_are_copied_to_another_dataset_are_refitted() {
    for filter in lossless_filters().chunks(1) {
        let first = localised(filter, &Datatype::U16, 100);
        assert_eq!(localised(&first.filters, &Datatype::I64, 300), localised(filter, &Datatype::I64, 300));
    }
}

#[test]
fn unsuitable_filters_are_refused_at_creation() {
    for (filter, datatype) in [
        (spec::deflate(10), Datatype::U8),
        (spec::bzip2(0), Datatype::U8),
        (spec::szip(SzipCoding::Entropy, 32), Datatype::U8),
        (spec::szip(SzipCoding::Entropy, 7), Datatype::U8),
        (spec::szip(SzipCoding::Entropy, 8), Datatype::opaque(4, "")),
        (spec::scale_offset(Scale::Decimal(2)), Datatype::I32),
        (spec::scale_offset(Scale::Decimal(2)), Datatype::F16),
        (spec::scale_offset(Scale::Integer(9)), Datatype::U8),
    ] {
        let outcome = localise(&mut Pipeline { filters: vec![filter] }, &datatype, &[20], None);
        assert!(matches!(outcome, Err(Error::Unsuitable { .. })), "{outcome:?}");
    }
}

#[test]
fn scale_offset_keeps_values_that_it_cannot_scale() {
    let codec = Codec::new(&localised(&[spec::scale_offset(Scale::Decimal(1))], &Datatype::F32, 3));
    for odd in [f32::NAN, f32::INFINITY, f32::MIN] {
        let raw = [1.5, odd, 2.5].map(f32::to_ne_bytes).concat();
        assert_eq!(decode(&codec, &encode(&codec, &raw).0, 0, 12).unwrap(), raw);
    }
}
