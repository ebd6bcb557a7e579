//! Element types, in both directions.

use pentad::datatype::{ByteOrder, Charset, Padding};
use pentad::types::{BString, Complex, FixedAscii, ObjectReference, Reference, RegionReference, f16};
use pentad::{Datatype, File, H5Type, Result, Value};

use crate::{Scratch, assert_fails};

#[derive(H5Type, Clone, Copy, Debug, PartialEq)]
#[repr(i16)]
enum Phase {
    Solid = -1,
    #[hdf5(rename = "GAS")]
    Gas = 300,
}

#[derive(H5Type, Clone, Debug, PartialEq)]
struct Probe {
    name: String,
    #[hdf5(rename = "xyz")]
    position: [f32; 3],
    phase: Phase,
    readings: Vec<i32>,
}

fn put<T: H5Type>(file: &File, name: &str, values: &[T]) -> Result<()> {
    file.new_dataset_builder().with_data(values).create(name)?;
    file.new_attr_builder().with_data(values).create(name).map(drop)
}

#[track_caller]
fn expect<T: H5Type + PartialEq + std::fmt::Debug>(file: &File, name: &str, values: &[T]) {
    assert_eq!(file.dataset(name).unwrap().read_raw::<T>().unwrap(), values, "{name}");
}

fn probes() -> [Probe; 2] {
    [
        Probe { name: "Ås".into(), position: [1.0, 2.0, 3.0], phase: Phase::Gas, readings: vec![4, 5] },
        Probe { name: String::new(), position: [0.5; 3], phase: Phase::Solid, readings: vec![-6] },
    ]
}

#[test]
fn h5py_reads_ours() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    put(&file, "u64", &[u64::MAX, 0])?;
    put(&file, "f16", &[f16::from_f32(1.5)])?;
    put(&file, "bool", &[true, false])?;
    put(&file, "complex", &[Complex::new(1.0_f32, -2.0)])?;
    put(&file, "text", &["één".to_owned(), String::new()])?;
    put(&file, "fixed", &["full".parse::<FixedAscii<4>>()?])?;
    put(&file, "ragged", &[vec![1_u8], vec![], vec![2, 3]])?;
    put(&file, "probes", &probes())?;
    file.close()?;
    expect(&scratch.open(), "probes", &probes());
    scratch.h5py(
        "
        for at in (lambda name: f[name][()], f.attrs.get):
            assert at('u64').tolist() == [2**64 - 1, 0]
            assert at('f16').dtype == 'f2' and at('f16')[0] == 1.5
            assert at('bool').dtype == bool and at('bool').tolist() == [True, False]
            assert at('complex')[0] == 1 - 2j
            assert at('fixed').tolist() == [b'full']
            assert [row.tolist() for row in at('ragged')] == [[1], [], [2, 3]]
            probe = at('probes')[0]
            assert probe['xyz'].tolist() == [1, 2, 3] and probe['phase'] == 300 and probe['readings'].tolist() == [4, 5]
        assert f['text'].asstr()[:].tolist() == f.attrs['text'].tolist() == ['één', '']
        assert h5py.check_enum_dtype(f['probes'].dtype['phase']) == {'Solid': -1, 'GAS': 300}
        ",
    );
    Ok(())
}

#[test]
fn we_read_h5pys() -> Result<()> {
    let scratch = Scratch::new();
    scratch.h5py(
        "
        f['big'] = np.array([1, -300], '>i2')
        f['long'] = np.array([0.25], np.longdouble)
        f['bool'] = [False, True]
        f['complex'] = [3 + 4j]
        f['fixed'] = np.array([b'ab', b'cdef'], 'S4')
        f['latin'] = np.array([b'\\xe9'], 'S1')
        phase = h5py.enum_dtype({'GAS': 1, 'Solid': 2}, 'u1')
        fields = [('extra', '>f8'), ('readings', h5py.vlen_dtype('i2')), ('phase', phase), ('xyz', '>f8', 3), ('name', 'S8')]
        rows = [(9, np.array([4, 5], 'i2'), 1, [1, 2, 3], 'Ås'.encode()), (9, np.array([-6], 'i2'), 2, [.5] * 3, b'')]
        f['probes'] = np.array(rows, fields)
        f.attrs['nothing'] = h5py.Empty('f4')
        ",
    );
    let file = scratch.open();
    expect(&file, "big", &[1_i64, -300]);
    expect(&file, "long", &[0.25_f32]);
    expect(&file, "bool", &[false, true]);
    expect(&file, "complex", &[Complex::new(3.0_f64, 4.0)]);
    expect(&file, "fixed", &["ab".to_owned(), "cdef".to_owned()]);
    expect(&file, "latin", &[BString::from(b"\xe9")]);
    assert_fails(file.dataset("latin")?.read_raw::<String>(), "not UTF-8");
    expect(&file, "probes", &probes());
    let record = &file.dataset("probes")?.read_values()?[0];
    assert_eq!(record.field("phase"), Some(&Value::Label("GAS".into())));
    assert_eq!(record.field("readings"), Some(&Value::List(vec![Value::Integer(4), Value::Integer(5)])));
    let nothing = file.attr("nothing")?;
    assert!(nothing.is_null() && nothing.read_raw::<f32>()?.is_empty());
    Ok(())
}

#[test]
fn a_conversion_that_changes_a_value_fails_unless_asked_for() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let numbers = file.new_dataset_builder().with_data(&[-1.0, 2.5, 300.0]).create("numbers")?;
    assert_fails(numbers.read_slice_1d::<u8>(0..1), "/numbers");
    assert!(numbers.read_slice_1d::<i32>(1..2).is_err() && numbers.read_slice_1d::<u8>(2..).is_err());
    assert_eq!(numbers.lossy().read_raw::<u8>()?, [0, 2, 255]);

    let short = Datatype::string(3, Padding::NullPadded, Charset::Utf8);
    let builder = || file.new_dataset_builder().with_data_as(&["abc", "abcd"], &short);
    assert!(builder().create("text").is_err() && !file.link_exists("text")?);
    assert_eq!(builder().lossy().create("text")?.read_raw::<String>()?, ["abc", "abc"]);
    assert!(file.new_dataset::<u8>().shape(2).fill_value(-1).create("filled").is_err());

    file.set_attr("kept", &5_u8)?;
    assert!(file.new_attr::<u8>().with_data(&[256]).replace("kept").is_err());
    assert_eq!((file.attr_names()?, file.attr("kept")?.read_scalar::<u8>()?), (vec!["kept".into()], 5));
    Ok(())
}

#[test]
fn a_refused_write_changes_nothing() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let count = 1 << 20;
    let mut wide = vec![2_i32; count];
    wide[count - 1] = 1 << 20;
    let plain = file.new_dataset::<i16>().shape(count).create("plain")?;
    for data in [plain, file.new_dataset::<i16>().shape(count).chunk(1000).create("chunked")?] {
        data.write_raw(&vec![1_i16; count])?;
        assert!(data.write_raw(&wide).is_err());
        assert!(data.read_raw::<i16>()?.iter().all(|&value| value == 1));
    }
    Ok(())
}

#[test]
fn run_time_types_are_written() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let pair = Datatype::packed([("n", Datatype::integer(4, false, ByteOrder::Big)), ("x", Datatype::F32)]);
    let record = Value::Record(vec![("x".into(), Value::Float(0.5)), ("n".into(), Value::Integer(7))]);
    let named = file.commit_type("pair", &pair)?;
    let data = file.new_dataset_builder().named_type(&named).shape(2).create("pairs")?;
    data.write_slice_values(&[record], 1)?;
    assert_eq!(data.read_slice_bytes_as(&pair, 1)?, [0, 0, 0, 7, 0, 0, 0, 63]);
    assert_eq!(data.named_type()?.unwrap().name(), "/pair");
    drop((file, named, data));
    scratch.h5py("assert f['pairs'][:].tolist() == [(0, 0), (7, .5)] and f['pairs'].id.get_type().committed()");
    Ok(())
}

#[test]
fn references_lead_to_the_same_places() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let data = file.new_dataset_builder().with_data(&[10, 11, 12, 13]).create("a/data")?;
    data.set_attr("note", &1)?;
    put(&file, "objects", &[data.reference(), ObjectReference::default()])?;
    put(&file, "regions", &[data.region_reference(1..3)?])?;
    file.set_attr("revised", &data.attr("note")?.reference())?;
    drop((file, data));
    scratch.h5py(
        "
        assert f[f['objects'][0]].name == '/a/data' and not f['objects'][1]
        assert f['a/data'][f['regions'][0]].tolist() == [11, 12]
        f.attrs['theirs'] = f['a/data'].regionref[::3]
        ",
    );
    let file = scratch.open();
    let (data, some) = file.dereference_region(&file.attr("theirs")?.read_scalar::<RegionReference>()?)?;
    assert_eq!(data.read_slice_raw::<i32>(some)?, [10, 13]);
    let revised: Reference = file.attr("revised")?.read_scalar()?;
    assert_eq!(file.dereference(&revised)?.name(), "/a/data");
    assert_eq!(revised.attribute_name().unwrap(), "note");
    assert_fails(file.dereference(&ObjectReference::default()), "null");
    Ok(())
}

#[test]
fn many_values_move_in_pieces_and_keep_their_order() -> Result<()> {
    let scratch = Scratch::new();
    let words: Vec<_> = (0..150_000).map(|number: usize| number.to_string().repeat(number % 4)).collect();
    let pairs: Vec<_> = (0..300_000).map(|number| (number as u8, f64::from(number))).collect();
    let file = scratch.create();
    file.new_dataset_builder().with_data(&words).create("words")?;
    file.new_dataset_builder().with_data(&pairs).chunk(7000).create("pairs")?;
    // The last value is refused, and so none is written.
    let (mut broken, mut large) = (vec!["new"; words.len()], vec![(1_u16, 0.5); pairs.len()]);
    (broken[words.len() - 1], large[pairs.len() - 1].0) = ("a string\0with a break", 256);
    assert_fails(file.dataset("words")?.write_raw(&broken), "NUL");
    assert_fails(file.dataset("pairs")?.write_raw(&large), "256");
    file.close()?;
    scratch.h5py(
        "
        assert list(f['words'].asstr()[:]) == [str(n) * (n % 4) for n in range(150_000)]
        assert (f['pairs'][:]['1'] == np.arange(300_000)).all()
        f['theirs'] = f['words'][:]",
    );
    let (file, mut found) = (scratch.open(), vec![(0, 0.0); pairs.len()]);
    assert!(file.dataset("theirs")?.read_raw::<String>()? == words);
    file.dataset("pairs")?.read_into_raw(&mut found)?;
    assert!(found == pairs);
    Ok(())
}
