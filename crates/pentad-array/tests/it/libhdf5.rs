use fastrand::Rng;
use pentad_array::{Context, Conversion, NATIVE_LONG_DOUBLE, Number, Rules, Strides, native};
use pentad_format::datatype::ByteOrder::{Big, Little};
use pentad_format::datatype::{Bits, Charset, Class, Member, Padding, Variant};
use pentad_format::{Bounds, Datatype, Encoder, Widths};

/// Runs `script` on a file of `cases`, and returns its line for each.
pub fn ask(script: &str, cases: &[String]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, cases.join("\n")).unwrap();
    let answers: Vec<_> = pentad_testkit::h5py(script, &[&file.path()]).lines().map(String::from).collect();
    assert_eq!(answers.len(), cases.len());
    answers
}

fn encoded(datatype: &Datatype) -> String {
    let mut bytes = vec![3, 0];
    datatype.encode(datatype.version(Bounds::default()).unwrap(), &mut Encoder::new(&mut bytes, Widths::default()));
    hex::encode(bytes)
}

pub fn numbers() -> Vec<Datatype> {
    let mut types =
        vec![NATIVE_LONG_DOUBLE, Datatype::F8_E4M3, Datatype::F8_E5M2, Datatype::F6_E2M3, Datatype::F4_E2M1];
    for order in [Little, Big] {
        types.extend(
            [(5, 10), (8, 7), (8, 23), (11, 52)].map(|(exponent, mantissa)| Datatype::float(exponent, mantissa, order)),
        );
        types.extend(
            [1, 2, 4, 8].iter().flat_map(|&size| [true, false].map(|signed| Datatype::integer(size, signed, order))),
        );
    }
    let odd = Bits { order: Big, offset: 3, precision: 17, low_pad: true, high_pad: false };
    types.extend([
        Datatype { size: 3, class: Class::Integer { bits: odd, signed: true } },
        Datatype::integer(24, true, Little),
    ]);
    types
}

/// Numbers of every magnitude, with many ties and the ends of the ranges.
pub fn values(rng: &mut Rng, datatype: &Datatype, count: usize) -> Vec<u8> {
    let value = |_| {
        let magnitude = match rng.u8(..12) {
            0 => [0.0, f64::INFINITY, f64::NAN, 65519.0, 1e300, f64::from(f32::MAX) + 1e30][rng.usize(..6)],
            1..4 => f64::from(rng.u32(..) >> rng.u32(..32)) / 2.0,
            4 => 2_f64.powi(rng.i32(-160..70)) - f64::from(rng.u8(..2)),
            _ => rng.f64() * 2_f64.powi(rng.i32(-28..68) / rng.i32(1..5)),
        };
        if rng.bool() { magnitude } else { -magnitude }
    };
    let values: Vec<f64> = (0..count).map(value).collect();
    convert(&Datatype::F64, datatype, Rules::Lossy, bytemuck::cast_slice(&values)).unwrap()
}

pub fn convert(src: &Datatype, dst: &Datatype, rules: Rules, elements: &[u8]) -> pentad_array::Result<Vec<u8>> {
    let count = elements.len() / src.size;
    let mut out = vec![0x55; count * dst.size];
    Conversion::new(src, dst, rules)?.run(elements, &mut out, count, &mut Context::default()).map(|()| out)
}

/// What libhdf5 makes of each case, or `None` where it refuses.
fn theirs(cases: &[(Datatype, Datatype, Vec<u8>)]) -> Vec<Option<Vec<u8>>> {
    const SCRIPT: &str = "
        h5py._conv.unregister_converters()
        for line in open(args[0]):
            src, dst, data = map(bytes.fromhex, line.split())
            src, dst = h5py.h5t.decode(src), h5py.h5t.decode(dst)
            n = len(data) // src.get_size()
            buffer = np.frombuffer(bytearray(data.ljust(n * dst.get_size())), 'u1')
            try:
                h5py.h5t.convert(src, dst, n, buffer, np.full(buffer.size, 0x55, 'u1'))
                print(buffer[:n * dst.get_size()].tobytes().hex())
            except Exception:
                print('refused')
    ";
    let lines: Vec<_> =
        cases.iter().map(|(src, dst, data)| [encoded(src), encoded(dst), hex::encode(data)].join(" ")).collect();
    ask(SCRIPT, &lines).iter().map(|answer| hex::decode(answer).ok()).collect()
}

/// The cases where libhdf5 contradicts its own rules, and we have kept to them.
fn is_libhdf5s_fault(src: &Datatype, dst: &Datatype, given: f64, ours: f64) -> bool {
    match (&src.class, &dst.class) {
        // It swaps the bytes and forgets the sign.
        (Class::Integer { bits: from, .. }, Class::Integer { bits: to, .. }) => {
            src.size == dst.size && from.order != to.order && given != ours && ours >= 0.0
        }
        // It overflows to NaN.
        (Class::Integer { .. }, _) => ours.is_infinite(),
        // It turns small fractions into other numbers than zero, and lets some values wrap where it should clip.
        (_, Class::Integer { bits, .. }) => {
            let wraps = *src == Datatype::F16
                || bits.offset > 0
                || given == 2_f64.powi(i32::from(bits.precision) - 1)
                || given == 2_f64.powi(bits.precision.into());
            (ours == 0.0 && given.abs() < 1.0) || (wraps && (given.trunc() != ours || bits.precision > 53))
        }
        _ => false,
    }
}

#[test]
fn numbers_convert_as_in_libhdf5() {
    let (rng, types, mut cases) = (&mut Rng::with_seed(1), numbers(), Vec::new());
    for src in &types {
        let data = values(rng, src, 120);
        cases.extend(types.iter().map(|dst| (src.clone(), dst.clone(), data.clone())));
    }
    for ((src, dst, data), theirs) in cases.iter().zip(theirs(&cases)) {
        let (whole, theirs) = (convert(src, dst, Rules::Libhdf5, data).unwrap(), theirs.unwrap());
        let conversion = Conversion::new(src, dst, Rules::Libhdf5).unwrap();
        let mut alone = vec![0; dst.size];
        for ((element, ours), theirs) in data.chunks(src.size).zip(whole.chunks(dst.size)).zip(theirs.chunks(dst.size))
        {
            // Alone, an element stays with the kernels even if its neighbours send a block the slow way.
            conversion
                .run_strided(element, &mut alone, Strides { src: 0, dst: 99 }, 1, &mut Context::default())
                .unwrap();
            assert_eq!(alone, ours, "{src:?} {dst:?} {element:x?}");
            let significant = if *dst == Datatype::X87_EXTENDED { 10 } else { dst.size };
            let [given, our_value, their_value] = [(src, element), (dst, ours), (dst, theirs)]
                .map(|(datatype, bytes)| Number::decode(datatype, bytes).unwrap());
            assert!(
                ours[..significant] == theirs[..significant]
                    || is_libhdf5s_fault(src, dst, given.to_f64(), our_value.to_f64()),
                "{given} gave {our_value}, not {their_value}, from {src:?} to {dst:?}"
            );
        }
    }
}

pub fn enumeration(base: &Datatype, labels: &[(&str, i64)]) -> Datatype {
    let value = |value: i64| convert(&Datatype::I64, base, Rules::Exact, &value.to_ne_bytes()).unwrap().into();
    Datatype::enumeration(
        base.clone(),
        labels.iter().map(|&(name, n)| Variant { name: name.into(), value: value(n) }).collect(),
    )
}

fn composites(rng: &mut Rng) -> Vec<Datatype> {
    let big = Datatype::integer(2, true, Big);
    let mut types = vec![
        Datatype::I32,
        Datatype::F64,
        Datatype::bitfield(1, Little),
        Datatype::bitfield(4, Big),
        Datatype::opaque(4, "a"),
        Datatype::opaque(4, "b"),
        Datatype::string(4, Padding::NullPadded, Charset::Utf8),
        enumeration(&Datatype::U8, &[("a", 0), ("b", 1)]),
        enumeration(&Datatype::U8, &[("b", 1), ("a", 0)]),
        enumeration(&big, &[("b", 32), ("c", 0), ("a", 1)]),
        Datatype::array(big.clone(), &[2]),
        Datatype::array(Datatype::F32, &[2]),
        Datatype::array(Datatype::F32, &[1, 2]),
        Datatype::array(Datatype::I8, &[3]),
        Datatype::complex(Datatype::F32),
        Datatype::complex(Datatype::F64),
        Datatype::packed([("r", Datatype::F32), ("i", Datatype::F32)]),
        Datatype::packed([("real", Datatype::F64), ("imag", Datatype::F64)]),
    ];
    let paddings = [Padding::NullTerminated, Padding::NullPadded, Padding::SpacePadded];
    types.extend(
        paddings.iter().flat_map(|&padding| [3, 6].map(|size| Datatype::string(size, padding, Charset::Ascii))),
    );
    for _ in 0..8 {
        let (mut names, mut end) = (["a", "b", "c", "d"], 0);
        rng.shuffle(&mut names);
        let member = |&name: &&str| {
            let plain = [&Datatype::I32, &Datatype::I32, &Datatype::U8, &big][rng.usize(..4)].clone();
            let datatype = if name == "d" { Datatype::packed([("x", plain)]) } else { plain };
            let offset = end + rng.usize(..4) / 3;
            end = offset + datatype.size;
            Member { name: name.into(), offset, datatype }
        };
        let members: Vec<_> = names[..3].iter().map(member).collect();
        types.push(Datatype::compound(end, members));
    }
    types
}

#[test]
fn composites_convert_as_in_libhdf5() {
    let (rng, mut cases) = (&mut Rng::with_seed(2), Vec::new());
    let types = composites(rng);
    for src in &types {
        let data: Vec<_> = (0..40 * src.size).map(|_| [0, 0, 1, b' ', b'A'][rng.usize(..5)]).collect();
        cases.extend(types.iter().map(|dst| (src.clone(), dst.clone(), data.clone())));
    }
    for ((src, dst, data), theirs) in cases.iter().zip(theirs(&cases)) {
        // For a label that the destination lacks, libhdf5 writes stray memory.
        if !matches!((&src.class, &dst.class), (Class::Enum(from), Class::Enum(to)) if from.variants.len() > to.variants.len())
        {
            assert_eq!(convert(src, dst, Rules::Libhdf5, data).ok(), theirs, "{src:?} to {dst:?}");
        }
    }
}

#[test]
fn native_types_are_libhdf5s() {
    const SCRIPT: &str = "
        import ctypes as c
        native = c.CDLL(h5py.h5t.__file__).H5Tget_native_type
        native.restype = c.c_int64
        for line in open(args[0]):
            given, ours = (h5py.h5t.decode(bytes.fromhex(word)) for word in line.split())
            print(h5py.h5t.typewrap(native(c.c_int64(given.id), 0)).equal(ours))
    ";
    let mut types = [numbers(), composites(&mut Rng::with_seed(3))].concat();
    // Builds differ on these; conda-forge's 2.2 chooses `float`.
    types.retain(|datatype| !matches!(datatype.class, Class::Float(_)) || datatype.size > 2);
    let cases: Vec<_> =
        types.iter().map(|datatype| [encoded(datatype), encoded(&native(datatype).unwrap())].join(" ")).collect();
    let answers = ask(SCRIPT, &cases);
    let faults: Vec<_> = types.iter().zip(answers).filter(|(_, answer)| answer != "True").collect();
    assert!(faults.is_empty(), "{faults:?}");
}
