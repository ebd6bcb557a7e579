use fastrand::Rng;
use pentad_array::{Arena, Context, Conversion, Exception, Exceptions, MemoryMut, Number, Rules, Verdict};
use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Charset, Class, Float, Padding};

use crate::libhdf5::{convert, enumeration, numbers, values};

fn refusal(src: &Datatype, dst: &Datatype, element: &[u8]) -> String {
    convert(src, dst, Rules::Exact, element).unwrap_err().to_string()
}

#[test]
fn a_number_is_kept_or_refused() {
    let (rng, types) = (&mut Rng::with_seed(4), numbers());
    for src in &types {
        let data = values(rng, src, 40);
        for dst in &types {
            let [exact, lossy] = [Rules::Exact, Rules::Lossy].map(|rules| Conversion::new(src, dst, rules).unwrap());
            let both_floats = [src, dst].iter().all(|datatype| matches!(datatype.class, Class::Float(_)));
            let (mut kept, mut nearest) = (vec![0; dst.size], vec![0; dst.size]);
            for element in data.chunks(src.size) {
                let outcome = exact.run(element, &mut kept, 1, &mut Context::default());
                lossy.run(element, &mut nearest, 1, &mut Context::default()).unwrap();
                let (before, after) = (Number::decode(src, element).unwrap(), Number::decode(dst, &nearest).unwrap());
                let is_fine = before == after || (both_floats && after.to_f64().abs() != f64::INFINITY);
                assert_eq!(outcome.is_ok(), is_fine, "{before} became {after} from {src:?} to {dst:?}");
                assert!(if is_fine { kept == nearest } else { exact.can_fail() }, "{before} from {src:?} to {dst:?}");
            }
        }
    }
}

#[test]
fn refusals_name_the_value() {
    let (int, float) = (&Datatype::I32, &Datatype::F32);
    assert_eq!(
        refusal(int, &Datatype::U8, &(-1_i32).to_ne_bytes()),
        "the value -1 does not fit in an unsigned 8-bit integer"
    );
    assert!(refusal(float, int, &1.5_f32.to_ne_bytes()).contains("1.5 would lose its fraction"));
    assert!(refusal(int, float, &16_777_217_i32.to_ne_bytes()).contains("16777217 would be rounded"));
    assert!(
        refusal(&Datatype::integer(24, false, ByteOrder::Big), int, &[0xff; 24])
            .contains("6277101735386680763835789423207666416102355444464034512895")
    );
    assert!(refusal(int, &enumeration(int, &[("a", 1)]), &7_i32.to_ne_bytes()).contains("7 has no label"));
    assert!(refusal(&Datatype::complex(float.clone()), float, bytemuck::bytes_of(&[1_f32, 2.0])).contains("2.0"));
    let [long, short] = [4, 2].map(|size| Datatype::string(size, Padding::NullPadded, Charset::Utf8));
    assert!(refusal(&long, &short, "aé\0".as_bytes()).contains("\"aé\" would be cut"));
    assert_eq!(convert(&long, &short, Rules::Lossy, "aé\0".as_bytes()).unwrap(), b"a\0");
    let [stored, wanted] = ["x", "y"].map(|name| Datatype::packed([(name, Datatype::U8)]));
    let error = MemoryMut::flat(&wanted, &mut [0]).unpack(&stored, &[1], None).unwrap_err();
    assert_eq!(error.to_string(), "the stored compound has no member \"y\"");
}

#[test]
fn vax_floats_have_their_words_reversed() {
    let vax =
        Datatype { size: 4, class: Class::Float(Float { exponent_bias: 129, ..Float::ieee(8, 23, ByteOrder::Vax) }) };
    assert_eq!(convert(&Datatype::F32, &vax, Rules::Exact, &1_f32.to_ne_bytes()).unwrap(), [0x80, 0x40, 0, 0]);
    assert_eq!(Number::decode(&vax, &[0x80, 0xc0, 0, 0]), Some(Number::Integer(-1)));
}

#[test]
fn nested_sequences_pass_between_arenas() {
    let nested = |base| Datatype::sequence(Datatype::sequence(base, Arena::PLACEMENT), Arena::PLACEMENT);
    let (mut source, mut sink, mut out) = (Arena::new(), Arena::new(), [1; 32]);
    let inner = [source.push(&[1, 2]), source.push(&[])].concat();
    let elements = [source.push(&inner), [0; 16]].concat();
    let conversion =
        Conversion::new(&nested(Datatype::U8), &nested(Datatype::integer(2, true, ByteOrder::Big)), Rules::Exact);
    let mut context = Context { source: Some(&mut source), sink: Some(&mut sink), exceptions: None };
    conversion.unwrap().run(&elements, &mut out, 2, &mut context).unwrap();
    let inner: Vec<_> = sink.get(&out[..16]).unwrap().unwrap().chunks(16).map(|item| sink.get(item).unwrap()).collect();
    assert_eq!(inner, [Some(&[0, 1, 0, 2][..]), Some(&[])]);
    assert_eq!(sink.get(&out[16..]).unwrap(), None);
}

#[test]
fn a_handler_decides_on_exceptions() {
    struct Handler(Vec<Exception>);
    impl Exceptions for Handler {
        fn handle(&mut self, exception: Exception, _: [&Datatype; 2], _: &[u8], dst: &mut [u8]) -> Verdict {
            self.0.push(exception);
            dst[0] = 42;
            if exception == Exception::TooHigh { Verdict::Handled } else { Verdict::Unhandled }
        }
    }
    let (mut handler, mut out) = (Handler(Vec::new()), [0; 4]);
    let conversion = Conversion::new(&Datatype::F32, &Datatype::U8, Rules::Libhdf5).unwrap();
    let mut context = Context { exceptions: Some(&mut handler), ..Context::default() };
    conversion.run(bytemuck::bytes_of(&[300_f32, -1.0, 2.5, 7.0]), &mut out, 4, &mut context).unwrap();
    assert_eq!((out, handler.0), ([42, 0, 2, 7], vec![Exception::TooHigh, Exception::TooLow, Exception::Truncation]));
}
