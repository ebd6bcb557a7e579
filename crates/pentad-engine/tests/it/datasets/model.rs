//! Random datasets and operations against a plain array, with the two libraries taking turns.

use std::fmt::Write;

use fastrand::Rng;
use pentad_array::{Arena, Conversion, Rules, SetOp, Slice};
use pentad_filters::spec;
use pentad_format::UNLIMITED;
use pentad_format::datatype::{ByteOrder, Charset, Class, Padding};
use pentad_format::fill::AllocationTime;

use super::*;

/// Verifies the datasets in the listing, adds one to each file, changes them all, and lists them again.
const THEIR_TURN: &str = r#"
    rng = np.random.default_rng(7)
    def numbers(d): return [int(v or 0) for v in d[...].ravel().tolist()] if d.size else []
    def change(d):
        if d.chunks and rng.random() < .6:
            # libhdf5 fails to record that the chunk of a single-chunk index is gone.
            d.resize([rng.integers(int(d.chunks == d.maxshape), min(m or 99, n + 3) + 1) for n, m in zip(d.shape, d.maxshape)])
        if d.size:
            box = tuple(slice(rng.integers(n), None, rng.integers(1, 3)) for n in d.shape)
            values = rng.integers(1, 100, np.empty(d.shape)[box].shape)
            d[box] = values if d.dtype.kind in "iuf" else np.array(values).astype("S").astype(d.dtype)
    for name, libver, datasets in eval(open(path).read()):
        with h5py.File(name, "r+", libver=(libver, "latest")) as f:
            for key, shape, values in datasets:
                assert list(f[key].shape) == shape and numbers(f[key]) == values, (name, key, numbers(f[key]), values)
            for _ in range(4):
                shape = rng.integers(3, 9, rng.integers(1, 4)).tolist()
                f.create_dataset(f"d{len(f)}", shape, rng.choice(["u1", ">i4", "f8"]), fillvalue=rng.choice([0, 9]),
                                 chunks=tuple(rng.integers(1, 4) for _ in shape),
                                 maxshape=[rng.choice([n, n + 4, None]) for n in shape],
                                 compression=rng.choice([None, "gzip", "lzf"]))
            for number in range(len(f)):
                d = f[f"d{number}"]
                change(d)
                print(int(d.fillvalue or 0), "|", *d.shape, "|", *numbers(d))
"#;

/// What a dataset should hold. Text holds its number's digits, and none for zero.
struct Model {
    dims: Vec<u64>,
    values: Vec<i32>,
    fill: i32,
}

/// Elements of `datatype` for `values`.
fn encode(datatype: &Datatype, values: &[i32], arena: &mut Arena) -> Vec<u8> {
    let mut bytes = vec![0; values.len() * datatype.size];
    for (element, &value) in bytes.chunks_exact_mut(datatype.size).zip(values) {
        let digits = if value == 0 { String::new() } else { value.to_string() };
        match datatype.class {
            Class::VarString(_) => element.copy_from_slice(&arena.push(digits.as_bytes())),
            Class::String(_) => element[..digits.len()].copy_from_slice(digits.as_bytes()),
            _ => {
                let conversion = Conversion::new(&INT, datatype, Rules::Exact).unwrap();
                conversion.run(&value.to_ne_bytes(), element, 1, &mut Default::default()).unwrap();
            }
        }
    }
    bytes
}

/// A type that the dataset's elements can have in memory.
fn memory_type(rng: &mut Rng, dataset: &Dataset) -> Datatype {
    let own = dataset.datatype().placed(Arena::PLACEMENT);
    if own.bits().is_some() && rng.bool() { INT } else { own }
}

fn positions(selection: &Selection, dims: &[u64]) -> Vec<usize> {
    let mut all = Vec::new();
    selection.runs(dims).for_each(&mut |run| all.extend(run.stretches().flatten().map(|at| at as usize)));
    all
}

fn random_slab(rng: &mut Rng, dims: &[u64]) -> Selection {
    let slice = |&dim: &u64| {
        let start = rng.u64(..dim);
        let (block, stride) = (rng.u64(1..=dim - start), rng.u64(1..5));
        match rng.u8(..4) {
            0 => Slice::span(0, dim),
            1 if block <= stride => Slice { start, stride, count: (dim - start - block) / stride + 1, block },
            _ => Slice::span(start, block),
        }
    };
    Selection::from_slices(dims.iter().map(slice)).unwrap()
}

fn random_selection(rng: &mut Rng, dims: &[u64]) -> Selection {
    match rng.u8(..8) {
        _ if dims.is_empty() || dims.contains(&0) => Selection::All,
        0 => Selection::All,
        1 => {
            let coords: Vec<_> = dims.iter().cycle().take(dims.len() * 6).map(|&dim| rng.u64(..dim)).collect();
            Selection::points(dims.len(), coords).unwrap()
        }
        2 => {
            let mut union = random_slab(rng, dims);
            union.combine(SetOp::Union, &random_slab(rng, dims), dims).unwrap();
            union
        }
        _ => random_slab(rng, dims),
    }
}

impl Model {
    fn create(rng: &mut Rng, file: &File, name: &str, has_checksums: bool) -> Self {
        let datatype = match rng.u8(..7) {
            0 => Datatype::U8,
            1 => Datatype::integer(2, true, ByteOrder::Big),
            2 => Datatype::F64,
            3 => Datatype::var_string(Charset::Ascii, Arena::PLACEMENT),
            // So large that a few elements make a band.
            4 => Datatype::string(30_000, Padding::NullPadded, Charset::Ascii),
            _ => INT,
        };
        let is_fat = datatype.size > 100;
        let rank = if rng.u8(..12) == 0 { 0 } else { rng.usize(1..=3) };
        let longest = if is_fat { [0, 90, 10, 5] } else { [0, 600, 30, 9] }[rank];
        let dims: Vec<u64> = (0..rank).map(|_| rng.u64(1..=longest)).collect();
        let (mut max, mut creation) = (dims.clone(), DatasetCreation::default());
        match rng.u8(..8) {
            0 if !is_fat => creation.layout = LayoutSpec::Compact,
            2.. if rank > 0 => {
                let is_large = rng.u8(..if is_fat { 2 } else { 6 }) == 0;
                let side = |&dim: &u64| if is_large { dim } else { rng.u64(1..=dim.min(7)) };
                let chunk: Vec<_> = dims.iter().map(side).collect();
                let filters = [spec::shuffle(), spec::deflate(1), spec::fletcher32()];
                let count = if datatype.is_indirect() { 2 } else { 3 };
                creation = chunked(&chunk, &filters[..if rng.bool() { 0 } else { rng.usize(2..=count) }]);
                creation.raw_edges = rng.u8(..6) == 0;
                max.iter_mut().for_each(|max| *max = [*max, *max, *max + 5, UNLIMITED][rng.usize(..4)]);
            }
            _ => {}
        }
        if creation.layout != LayoutSpec::Compact {
            creation.allocation = [Some(AllocationTime::Early), Some(AllocationTime::Late), None, None][rng.usize(..4)];
        }
        creation.checksums = has_checksums;
        let (fill, mut arena) = (if rng.bool() { 0 } else { rng.i32(1..100) }, Arena::new());
        if fill != 0 {
            let bytes = encode(&datatype, &[fill], &mut arena);
            creation.fill =
                FillSpec::Value(Element::new(Memory::flat(&datatype, &bytes).with_source(&mut arena)).unwrap());
        }
        let dataset = make(file, name, &datatype, Dataspace::growable(&dims, &max), creation.clone()).unwrap();
        let found = dataset.creation().unwrap();
        assert_eq!((found.layout, found.fill), (creation.layout, creation.fill));
        Self { values: vec![fill; dims.iter().product::<u64>() as usize], dims, fill }
    }

    fn parse(line: &str) -> Self {
        let mut fields = line.split('|').map(|field| field.split_whitespace().map(|word| word.parse().unwrap()));
        let mut next = || fields.next().unwrap().collect::<Vec<i32>>();
        Self { fill: next()[0], dims: next().into_iter().map(|dim| dim as u64).collect(), values: next() }
    }

    fn verify(&self, rng: &mut Rng, dataset: &Dataset, selection: &Selection) {
        assert_eq!(dataset.dims()[..], self.dims);
        let expected: Vec<_> = positions(selection, &self.dims).into_iter().map(|at| self.values[at]).collect();
        let (datatype, mut arena) = (memory_type(rng, dataset), Arena::new());
        let mut found = vec![0xee; expected.len() * datatype.size];
        dataset.read(selection, MemoryMut::flat(&datatype, &mut found).with_sink(&mut arena)).unwrap();
        let is_equal = if datatype.is_indirect() {
            let text = |element| String::from_utf8_lossy(arena.get(element).unwrap().unwrap_or_default());
            found.chunks(16).map(|element| text(element).parse().unwrap_or(0)).eq(expected)
        } else {
            found == encode(&datatype, &expected, &mut arena)
        };
        assert!(is_equal, "{dataset:?} {selection:?} {:.999}", format!("{:?}", dataset.creation()));
    }

    fn write(&mut self, rng: &mut Rng, dataset: &Dataset) {
        let (selection, datatype) = (random_selection(rng, &self.dims), memory_type(rng, dataset));
        let (mut values, mut arena) = (Vec::new(), Arena::new());
        // Every other element in memory is meant, or all of them.
        let stride = rng.u64(1..=2);
        for at in positions(&selection, &self.dims) {
            self.values[at] = rng.i32(1..100);
            values.extend([self.values[at], 111].into_iter().take(stride as usize));
        }
        let (bytes, dims) = (encode(&datatype, &values, &mut arena), &[values.len() as u64]);
        let meant = &Selection::hyperslab(&[0], &[stride], &[dims[0] / stride], &[]).unwrap();
        let value = Memory { dims, selection: meant, ..Memory::flat(&datatype, &bytes) };
        dataset.write(&selection, value.with_source(&mut arena)).unwrap();
    }

    fn resize(&mut self, rng: &mut Rng, dataset: &Dataset) {
        let side = |(&dim, &max): (&u64, &u64)| rng.u64(dim / 2..=dim + 3).min(max);
        let dims: Vec<_> = self.dims.iter().zip(dataset.max_dims()).map(side).collect();
        dataset.resize(&dims).unwrap();
        let common: Vec<_> = dims.iter().zip(&self.dims).map(|(new, old)| *new.min(old)).collect();
        let common = Selection::block(&vec![0; dims.len()], &common);
        let mut values = vec![self.fill; dims.iter().product::<u64>() as usize];
        for (to, from) in positions(&common, &dims).into_iter().zip(positions(&common, &self.dims)) {
            values[to] = self.values[from];
        }
        (self.dims, self.values) = (dims, values);
    }

    fn exercise(&mut self, rng: &mut Rng, file: &File, name: &str) {
        let size = [None, None, Some(0), Some(600), Some(1 << 20)][rng.usize(..5)];
        let mut dataset = open(file, name, size);
        self.verify(rng, &dataset, &Selection::All);
        for _ in 0..12 {
            match rng.u8(..12) {
                0 => file.flush().unwrap(),
                1 => {
                    drop(dataset);
                    dataset = open(file, name, size);
                }
                2 | 3 if dataset.chunk_dims().is_some() => self.resize(rng, &dataset),
                4..=6 => {
                    let selection = random_selection(rng, &self.dims);
                    self.verify(rng, &dataset, &selection);
                }
                _ => self.write(rng, &dataset),
            }
        }
    }
}

#[test]
fn random_datasets_agree_with_libhdf5_in_turns() {
    let folder = tempfile::tempdir().unwrap();
    let rng = &mut Rng::with_seed(std::env::var("PENTAD_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let mut files = Vec::new();
    for (low, libver) in Release::ALL.into_iter().zip(["earliest", "v108", "v110", "v112", "v114", "latest"]) {
        let path = folder.path().join(libver);
        let file = create(&path, low);
        let models: Vec<_> =
            (0..25).map(|number| Model::create(rng, &file, &format!("d{number}"), number % 5 == 4)).collect();
        files.push((path, low, libver, models));
    }
    for is_last in [false, false, true] {
        let mut listing = String::from("[");
        for (path, low, libver, models) in &mut files {
            let file = File::open(&*path, &writable(*low)).unwrap();
            write!(listing, "({path:?}, {libver:?}, [").unwrap();
            for (number, model) in models.iter_mut().enumerate() {
                model.exercise(rng, &file, &format!("d{number}"));
                write!(listing, "('d{number}', {:?}, {:?}),", model.dims, model.values).unwrap();
                if is_last {
                    file.root().unwrap().unlink(format!("d{number}").as_bytes()).unwrap();
                }
            }
            listing += "]),";
            let report = file.check().unwrap();
            assert!(report.is_sound(), "{report:?}");
            file.close().unwrap();
        }
        if !is_last {
            std::fs::write(folder.path().join("listing"), listing + "]").unwrap();
            let printed = python(THEIR_TURN, &folder.path().join("listing"));
            let mut lines = printed.lines().map(Model::parse);
            files.iter_mut().for_each(|(.., models)| *models = lines.by_ref().take(models.len() + 4).collect());
        }
    }
}

#[test]
fn random_datasets_keep_their_checksums() {
    let folder = tempfile::tempdir().unwrap();
    let rng = &mut Rng::with_seed(std::env::var("PENTAD_SEED").map_or(2, |seed| seed.parse().unwrap()));
    for low in [Release::Earliest, Release::LATEST] {
        let file = create(&folder.path().join("file"), low);
        let names: Vec<_> = (0..30).map(|number| format!("d{number}")).collect();
        for name in &names {
            let mut model = Model::create(rng, &file, name, true);
            model.exercise(rng, &file, name);
            model.verify(rng, &open(&file, name, None), &Selection::All);
        }
        let report = file.check().unwrap();
        assert!(report.is_clean() && report.verified == 30, "{report:?}");
        names.iter().for_each(|name| file.root().unwrap().unlink(name.as_bytes()).unwrap());
        assert!(file.check().unwrap().is_clean());
    }
}
