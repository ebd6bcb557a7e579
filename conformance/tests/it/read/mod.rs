//! Every link, attribute and dataset of the corpus, through the Rust API, beside what libhdf5 reads.
//!
//! `digest.py` states the digests from libhdf5's side.

use std::collections::{BTreeMap, HashSet};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pentad::datatype::Class;
use pentad::{Dataset, DatasetAccess, Datatype, ErrorKind, File, Object, ObjectKind, Order, Result, Target, Value};
use pentad_testkit::{Peer, corpus, corpus_files, output};

/// Datasets of more bytes than this are compared on three boxes with sides of [`SIDE`].
pub const LIMIT: usize = 256 << 20;
const SIDE: usize = 64;

type Digests = BTreeMap<String, Result<String>>;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn canonical(double: f64) -> [u8; 8] {
    if double.is_nan() { f64::NAN } else { double }.to_ne_bytes()
}

fn flatten(file: &File, value: &Value, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Integer(number) => out.extend(i64::try_from(*number).unwrap_or(i64::MAX).to_ne_bytes()),
        Value::Float(number) => out.extend(canonical(*number)),
        Value::Complex(number) => out.extend([&canonical(number.re)[..], &canonical(number.im), b"]"].concat()),
        Value::String(text) | Value::Label(text) => out.extend(text.iter().chain(b"\0")),
        Value::Bytes(bytes) => out.extend(bytes),
        Value::Record(fields) => fields.iter().try_for_each(|(_, field)| flatten(file, field, out))?,
        Value::List(items) => {
            items.iter().try_for_each(|item| flatten(file, item, out))?;
            out.push(b']');
        }
        Value::Reference(reference) if reference.is_null() => out.extend(b"null"),
        Value::Reference(reference) => {
            out.extend(file.dereference(reference)?.address().to_ne_bytes());
            let region = reference.is_region().then(|| file.dereference_region(reference)).transpose()?;
            let count = region.map_or(Ok(0), |(data, some)| data.read_slice_values(some).map(|values| values.len()))?;
            out.extend(count.to_ne_bytes());
        }
    }
    Ok(())
}

fn digest(
    file: &File,
    datatype: &Datatype,
    values: impl Fn() -> Result<pentad::ndarray::ArrayD<Value>>,
    bytes_as: impl Fn(&Datatype) -> Result<Vec<u8>>,
) -> Result<String> {
    let mut data = if datatype.is_indirect() { Vec::new() } else { bytes_as(datatype)? };
    if matches!(datatype.class, Class::Integer { .. } | Class::Float(_)) {
        let doubles = bytes_as(&Datatype::F64)?;
        data.extend(doubles.as_chunks().0.iter().flat_map(|&double| canonical(f64::from_ne_bytes(double))));
    } else if datatype.is_indirect() {
        values()?.iter().try_for_each(|value| flatten(file, value, &mut data))?;
    } else if data.len() < 1 << 20 {
        values()?;
    }
    Ok(format!("{:08x}", crc32fast::hash(&data)))
}

fn dataset_digest(file: &File, data: &Dataset, limit: usize) -> Result<String> {
    let (shape, data) = (data.shape(), data.lossy());
    let of = |ranges: &[_]| {
        digest(file, data.dtype(), || data.read_slice_values(ranges), |kind| data.read_slice_bytes_as(kind, ranges))
    };
    if data.size().saturating_mul(data.dtype().size) <= limit || shape.is_empty() {
        return Ok(format!("{shape:?} {}", of(&[])?));
    }
    let sample = |halves: usize| {
        let side = |(axis, &size): (usize, &usize)| {
            let side = size.min(if axis < 3 { SIDE } else { 1 });
            let start = (size - side) / 2 * halves;
            start..start + side
        };
        of(&shape.iter().enumerate().map(side).collect::<Vec<_>>())
    };
    Ok(format!("{shape:?} {}", (0..3).map(sample).collect::<Result<Vec<_>>>()?.join(" ")))
}

fn describe(
    file: &File,
    limit: usize,
    path: &[u8],
    object: Object,
    seen: &mut HashSet<u64>,
    out: &mut Digests,
) -> Result<()> {
    for attribute in object.attrs(Order::Name)? {
        let (name, attribute) = ([path, b"@", attribute.name_bytes()].concat(), attribute.lossy());
        let digest = digest(file, attribute.dtype(), || attribute.read_values(), |kind| attribute.read_bytes_as(kind));
        out.insert(format!("attribute {}", hex(&name)), digest.map(|crc| format!("{:?} {crc}", attribute.shape())));
    }
    if object.kind() == ObjectKind::Dataset {
        let access = DatasetAccess { external_prefix: Some("${ORIGIN}".into()), ..DatasetAccess::default() };
        let digest = object.into_dataset_with(&access).and_then(|data| dataset_digest(file, &data, limit));
        out.insert(format!("dataset {}", hex(path)), digest);
    } else if object.kind() == ObjectKind::Group && seen.insert(object.address()) {
        let group = object.into_group()?;
        for link in group.links(Order::Name)? {
            let path = if path == b"." { link.name.to_vec() } else { [path, b"/", &link.name].concat() };
            let value = match &link.target {
                Target::Soft(target) => target.to_vec(),
                Target::External { file, path } => [&file[..], b"\0", path].concat(),
                _ => Vec::new(),
            };
            out.insert(format!("link {}", hex(&path)), Ok(format!("{} {}", link.target.class(), hex(&value))));
            if matches!(link.target, Target::Hard(_))
                && let Err(error) =
                    group.object(&link.name).and_then(|child| describe(file, limit, &path, child, seen, out))
            {
                out.insert(format!("dataset {}", hex(&path)), Err(error));
            }
        }
    }
    Ok(())
}

pub fn our_digests(path: &Path, limit: usize) -> Result<Digests> {
    let (file, mut digests) = (File::open(path)?, Digests::from([(format!("link {}", hex(b".")), Ok("0 ".into()))]));
    describe(&file, limit, b".", file.object(".")?, &mut HashSet::new(), &mut digests).map(|()| digests)
}

/// Runs a script on libhdf5 2.2.0, with the names of `files` as its input. Gives the other fields of its lines, by file.
pub fn on_each(files: &[PathBuf], script: &str, arguments: &[usize]) -> BTreeMap<PathBuf, Vec<(String, String)>> {
    let (mut names, mut found) = (tempfile::tempfile().unwrap(), BTreeMap::<_, Vec<_>>::new());
    files.iter().for_each(|path| writeln!(names, "{}", path.display()).unwrap());
    names.rewind().unwrap();
    let mut python = Peer::Serial.command("python");
    python.env("OPENBLAS_NUM_THREADS", "1").args(["-c", script]).args(arguments.iter().map(usize::to_string));
    for line in output(python.stdin(names)).lines() {
        let [path, key, value] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        found.entry(path.into()).or_default().push((key.into(), value.into()));
    }
    found
}

pub fn their_digests(files: &[PathBuf], limit: usize) -> BTreeMap<PathBuf, BTreeMap<String, String>> {
    let found = on_each(files, include_str!("digest.py"), &[limit, SIDE]);
    found.into_iter().map(|(path, digests)| (path, digests.into_iter().collect())).collect()
}

pub fn unhex(text: &str) -> Vec<u8> {
    (0..text.len() / 2).map(|n| u8::from_str_radix(&text[2 * n..][..2], 16).unwrap()).collect()
}

pub fn legible(key: &str) -> String {
    let (kind, name) = key.split_once(' ').unwrap();
    format!("{kind} {:?}", unhex(name).as_bstr())
}

#[test]
fn everything_reads_as_in_libhdf5() {
    let files = their_digests(&corpus_files(), LIMIT);
    let (mut counts, mut wrong) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (path, theirs) in &files {
        let name = path.strip_prefix(corpus()).unwrap().display();
        let Ok(ours) = our_digests(path, LIMIT).inspect_err(|error| wrong.push(error.to_string())) else { continue };
        for (key, expected) in theirs.iter().filter(|(_, digest)| **digest != "unreadable") {
            match ours.get(key) {
                Some(Ok(digest)) if digest == expected => {
                    *counts.entry(key.split(' ').next().unwrap()).or_default() += 1
                }
                Some(Err(error)) if needs_plugin(error) => println!("exception: {error}"),
                found => wrong.push(format!("{name}: {}: {found:?}, not {expected}", legible(key))),
            }
        }
        let extra = ours.keys().filter(|key| key.starts_with("link") && !theirs.contains_key(key.as_str()));
        wrong.extend(extra.map(|key| format!("{name}: libhdf5 has no {}", legible(key))));
    }
    println!("{} files read the same: {counts:?}", files.len());
    assert!(wrong.is_empty() && counts.len() == 3, "{} differences:\n{}", wrong.len(), wrong.join("\n"));
}

pub fn needs_plugin(error: &pentad::Error) -> bool {
    use pentad::filters::{Error, id};
    const BUILT_IN: [u16; 6] = [id::LZF, id::ZSTD, id::LZ4, id::BZIP2, id::BITSHUFFLE, id::BLOSC];
    matches!(error.kind(), ErrorKind::Filter(Error::Missing { id, .. }) if *id > 255 && !BUILT_IN.contains(id))
}
