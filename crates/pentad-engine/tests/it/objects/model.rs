//! Random steps, with the two libraries taking turns on one file, against a file that only libhdf5 has touched.

use std::fmt::Write;

use pentad_array::Selection;
use pentad_engine::{
    CreationOrder, Dataset, DatasetAccess, DatasetSpec, Flow, LayoutSpec, ObjectSpec, Order, Phases, SharedIndexSpec,
    Target,
};
use pentad_format::UNLIMITED;

use super::*;

struct Case {
    bounds: Bounds,
    /// The most shared messages in a list, if messages are shared.
    max_list: Option<u16>,
    mixed: PathBuf,
    pure: PathBuf,
    steps: PathBuf,
}

struct Step {
    verb: &'static str,
    path: String,
    name: String,
    number: usize,
}

fn step(verb: &'static str, path: &str, name: &str, number: usize) -> Step {
    Step { verb, path: path.into(), name: name.into(), number }
}

/// Groups of every kind, which the random steps fill and empty.
fn first_steps() -> Vec<Step> {
    (0..6).map(|kind| step("group", &format!("g{kind}"), "-", kind)).chain([step("type", "byte", "-", 0)]).collect()
}

fn random_step(random: &mut fastrand::Rng, is_growing: bool) -> Step {
    let mut member = || format!("g{}/m{}", random.u8(..6), random.u8(..12));
    let (path, other) = (member(), member());
    let owner = if random.u8(..4) == 0 { &path[..] } else { &path[..2] };
    let name = format!("k{}", random.u8(..11));
    let size = [1, 2, 3, 40, 41, 300, 5000, 70_000][random.usize(..8).min(random.usize(..12))];
    match random.u8(..30) {
        0..12 | 20..23 if !is_growing => {
            [step("unlink", &path, "-", 0), step("delete", owner, &name, 0)].into_iter().nth(random.usize(..2)).unwrap()
        }
        0..3 => step("group", &path, "-", random.usize(..6)),
        3 => step("type", &path, "-", 0),
        4 => step("soft", &path, "-", size.min(5000)),
        5 if random.u8(..4) == 0 => step("external", &path, "/x", 0),
        5..9 => step("bytes", owner, &name, size),
        9..11 => step("typed", &path[..2], &name, size.min(5000)),
        11 | 12 => step("text", owner, &name, size),
        13 => step("hard", &path, &other, 0),
        14 => step("move", &path, &other, 0),
        15 => step("comment", owner, "-", random.usize(..100)),
        16 => step("write", owner, &name, random.usize(..4)),
        17 => step("rename", owner, &name, random.usize(..11)),
        18 => step("unlink", &path, "-", 0),
        20..23 => step("dataset", &path, "-", random.usize(..4)),
        23..27 => step("put", &path, "-", random.usize(1..250)),
        27 | 28 => step("resize", &path, "-", random.usize(1..80)),
        29 => step("copy", &path, &other, 0),
        _ => step("delete", owner, &name, 0),
    }
}

fn group_spec(kind: usize) -> GroupSpec {
    let order = [CreationOrder::Untracked, CreationOrder::Tracked, CreationOrder::Indexed][kind % 3];
    let phases = if kind >= 3 { Phases { max_compact: 3, min_dense: 2 } } else { Phases::default() };
    let mut spec = GroupSpec { link_order: order, ..GroupSpec::default() };
    (spec.object.attribute_order, spec.object.attribute_phases, spec.info.phases) = (order, phases, phases);
    spec
}

/// Contiguous, or with fixed, growing or filtered chunks.
fn dataset_spec(kind: usize) -> DatasetSpec {
    let max = [[40, 12], [60, 12], [UNLIMITED, 12], [UNLIMITED; 2]][kind];
    let mut spec = DatasetSpec::new(BYTE, Dataspace::growable(&[40, 12], &max));
    spec.creation.fill_time = pentad_format::fill::FillTime::Allocation;
    spec.creation.layout = if kind > 0 { LayoutSpec::Chunked([7, 5][..].into()) } else { LayoutSpec::Contiguous };
    spec.creation.pipeline.filters.extend((kind > 2).then(|| pentad_filters::spec::deflate(1)));
    spec
}

fn put(dataset: &Dataset, number: u64) -> Result<()> {
    let (rows, start) = (dataset.dims()[0], [number % dataset.dims()[0], number % 12]);
    let corner = Selection::block(&start, &[rows - start[0], 12 - start[1]]);
    dataset.write(&corner, Memory::flat(&BYTE, &vec![number as u8; corner.count(&[]) as usize]))
}

fn run(root: &Group, Step { verb, path, name, number }: &Step) -> Result<()> {
    let (path, link, values) = (path.as_bytes(), &LinkSpec::default(), vec![(number % 251) as u8; *number]);
    let dataset = |path| root.open(path)?.into_dataset(&DatasetAccess::DEFAULT);
    match *verb {
        "dataset" => root.create_dataset(path, &dataset_spec(*number), link, &DatasetAccess::DEFAULT).map(drop),
        "put" => put(&dataset(path)?, *number as u64),
        "resize" => dataset(path)?.resize(&[*number as u64, 12]),
        "copy" => root.copy_object(path, &*dataset(name.as_bytes())?, &Default::default(), link),
        "group" => root.create_group(path, &group_spec(*number), link).map(drop),
        "type" => root.commit_type(path, &BYTE, &ObjectSpec::default(), link).map(drop),
        "hard" => root.link_object(path, &root.open(name.as_bytes())?, link),
        "soft" => root.add_link(path, &Target::Soft(format!("/{}", "s".repeat(*number)).into()), link),
        "external" => root.add_link(path, &Target::External { file: "absent.h5".into(), path: name[..].into() }, link),
        "unlink" => root.unlink(path),
        "move" => root.move_link(path, root, name.as_bytes(), link),
        "comment" => root.open(path)?.set_comment(&b"c".repeat(*number)),
        "bytes" => set_bytes(&root.open(path)?, name, BYTE.into(), &values).map(drop),
        "typed" => set_bytes(&root.open(path)?, name, root.open(b"byte")?.into_named_type()?.into(), &values).map(drop),
        "text" => set_text(&root.open(path)?, name, &"t".repeat(*number)).map(drop),
        "write" => {
            let attribute = root.open(path)?.attribute(name.as_bytes())?;
            attribute.write(Memory::flat(&BYTE, &vec![*number as u8; attribute.dataspace().element_count() as usize]))
        }
        "rename" => root.open(path)?.rename_attribute(name.as_bytes(), format!("k{number}").as_bytes()),
        _ => root.open(path)?.delete_attribute(name.as_bytes()),
    }
}

/// As h5py lists things: in creation order where that is tracked.
fn describe_object(object: &Object) -> String {
    let order = |order: CreationOrder| if order.is_tracked() { Order::Creation } else { Order::Name };
    let comment = object.comment().unwrap().unwrap_or_default();
    let mut line = format!("links={} comment={}", object.info().unwrap().link_count, comment.len());
    for attribute in object.attributes(order(object.object_spec().unwrap().attribute_order)).unwrap() {
        if attribute.datatype().is_indirect() {
            write!(line, " {}={}", attribute.name(), text_of(&attribute).len()).unwrap();
        } else {
            let bytes = bytes_of(&attribute);
            let sum: u64 = bytes.iter().map(|&byte| u64::from(byte)).sum();
            write!(line, " {}={}:{sum}", attribute.name(), bytes.len()).unwrap();
        }
    }
    if let Ok(dataset) = object.clone().into_dataset(&DatasetAccess::DEFAULT) {
        let mut bytes = vec![0; dataset.dataspace().element_count() as usize];
        dataset.read(&Selection::All, MemoryMut::flat(&BYTE, &mut bytes)).unwrap();
        let sum: usize = bytes.iter().enumerate().map(|(at, &byte)| at * usize::from(byte)).sum();
        write!(line, " {}:{sum}", bytes.len()).unwrap();
    }
    if let Ok(group) = object.clone().into_group() {
        let links = group.links(order(group.status().unwrap().order)).unwrap();
        write!(line, " {}", links.iter().map(|link| link.name.to_string()).collect::<Vec<_>>().join(",")).unwrap();
    }
    line
}

fn describe(root: &Group) -> String {
    let mut lines = vec![describe_object(root)];
    root.visit(Order::Name, &mut |visit| {
        lines.push(match &visit.link.target {
            Target::Soft(path) | Target::External { path, .. } => format!("{} -> {path}", visit.path),
            _ => format!("{} {}", visit.path, describe_object(&visit.object.unwrap().open()?)),
        });
        Ok(Flow::Continue)
    })
    .unwrap();
    lines.join("\n")
}

fn libhdf5(orders: &[String]) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/objects/model.py");
    pentad_testkit::output(pentad_testkit::python().env("OPENBLAS_NUM_THREADS", "1").arg(script).args(orders));
}

impl Case {
    fn order(&self, verb: &str, path: &Path, last: impl std::fmt::Display) -> String {
        format!("{verb}|{}|{}|{}|{last}", path.display(), self.bounds.low as u8, self.bounds.high as u8)
    }

    /// Datatypes, with fill values and pipelines or with dataspaces.
    fn shared_kinds(&self) -> u16 {
        1 << 3 | if self.max_list == Some(50) { 1 << 5 | 1 << 11 } else { 1 << 1 }
    }

    fn create(&self, by_us: bool, orders: &mut Vec<String>) {
        let max_list = self.max_list.map_or(-1, i32::from);
        orders.push(self.order("create", &self.pure, max_list));
        if !by_us {
            return orders.push(self.order("create", &self.mixed, max_list));
        }
        let index = |(kinds, min_size)| {
            Some(SharedIndexSpec { kinds, min_size, max_list: self.max_list?, min_btree: self.max_list? / 2 })
        };
        let shared_indexes = [(self.shared_kinds(), 0), (1 << 12, 50)].into_iter().filter_map(index).collect();
        let creation = Creation { shared_indexes, ..Creation::default() };
        File::create(&self.mixed, IfExists::Fail, &creation, &writable(self.bounds)).unwrap().close().unwrap();
    }

    /// Runs the steps that libhdf5 could take, and checks that the others fail here too.
    fn follow(&self, steps: &[Step]) {
        let file = File::open(&self.mixed, &writable(self.bounds)).unwrap();
        let outcomes = std::fs::read_to_string(self.steps.with_extension("outcomes")).unwrap();
        assert_eq!(outcomes.len(), steps.len());
        for (step, outcome) in steps
            .iter()
            .zip(outcomes.chars())
            .filter(|(step, to)| *to == '+' || !matches!(step.verb, "rename" | "resize" | "copy"))
        {
            let ours = run(&file.root().unwrap(), step);
            let Step { verb, path, name, number } = step;
            assert_eq!(ours.is_ok(), outcome == '+', "{verb} {path} {name} {number}: {ours:?} in {:?}", self.mixed);
        }
        let report = file.check().unwrap();
        assert!(report.is_sound(), "{report} in {:?}", self.mixed);
        file.close().unwrap();
    }

    fn compare(&self) {
        let text = |path: &Path| std::fs::read_to_string(path.with_extension("txt")).unwrap();
        let expected = text(&self.pure);
        for (reader, found) in [("libhdf5", text(&self.mixed)), ("Pentad", describe(&read(&self.mixed)))] {
            // A shared attribute counts as one use of its named type, however many objects have it.
            let lines = found
                .lines()
                .zip(expected.lines())
                .filter(|(line, _)| self.max_list.is_none() || !line.starts_with("byte "));
            lines.for_each(|(a, b)| assert_eq!(a, b, "{reader} in {:?}", self.mixed));
            assert_eq!(found.lines().count(), expected.lines().count(), "{reader} in {:?}", self.mixed);
        }
    }
}

fn take_turns(
    seed: u64,
    settings: &[(Bounds, Option<u16>)],
    rounds: &[bool],
    length: usize,
    is_ours: fn(usize, usize) -> bool,
) {
    let seed = std::env::var("PENTAD_SEED").map_or(seed, |seed| seed.parse().unwrap());
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(seed));
    let case = |(index, &(bounds, max_list))| {
        let path = |name| folder.path(&format!("{index}-{name}"));
        Case { bounds, max_list, mixed: path("mixed.h5"), pure: path("pure.h5"), steps: path("steps.list") }
    };
    let (cases, mut orders): (Vec<Case>, _) = (settings.iter().enumerate().map(case).collect(), Vec::new());
    cases.iter().enumerate().for_each(|(index, case)| case.create(is_ours(index, 0), &mut orders));
    for (round, &is_growing) in rounds.iter().enumerate() {
        let mut lists = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            let mut steps = if round == 0 { first_steps() } else { Vec::new() };
            steps.extend((0..length).map(|_| random_step(&mut random, is_growing)));
            // libhdf5 spoils a shared dataspace when it resizes its dataset.
            steps.retain(|step| step.verb != "resize" || case.max_list.is_none() || case.shared_kinds() & 1 << 1 == 0);
            let lines = steps.iter().map(|step| format!("{} {} {} {}\n", step.verb, step.path, step.name, step.number));
            std::fs::write(&case.steps, lines.collect::<String>()).unwrap();
            let files = [&case.pure, &case.mixed].into_iter().take(if is_ours(index, round) { 1 } else { 2 });
            orders.extend(files.map(|path| case.order("run", path, case.steps.display())));
            lists.push(steps);
        }
        libhdf5(&std::mem::take(&mut orders));
        cases
            .iter()
            .enumerate()
            .filter(|(index, _)| is_ours(*index, round))
            .for_each(|(index, case)| case.follow(&lists[index]));
        if round % 2 == 1 {
            let paths = cases.iter().flat_map(|case| [&case.pure, &case.mixed]);
            libhdf5(&paths.map(|path| format!("describe|{}", path.display())).collect::<Vec<_>>());
            cases.iter().for_each(Case::compare);
        }
    }
}

fn alternate(case: usize, round: usize) -> bool {
    (case + round).is_multiple_of(2)
}

const SWELL_AND_SHRINK: [bool; 6] = [true, true, false, true, false, false];

#[test]
fn the_libraries_take_turns() {
    let latest = Bounds { low: Release::LATEST, high: Release::LATEST };
    let settings = [EARLIEST, EARLIEST, Bounds::default(), latest].map(|bounds| (bounds, None));
    take_turns(1, &settings, &SWELL_AND_SHRINK, 300, alternate);
}

#[test]
fn the_libraries_take_turns_with_shared_messages() {
    // In longer turns, libhdf5 comes to leave a hole in a header flagged as shared, and then refuses its own file.
    take_turns(4, &[0, 6, 6, 50].map(|max_list| (Bounds::default(), Some(max_list))), &[true, true], 100, alternate);
}

#[test]
fn libhdf5_reads_shared_messages_after_long_use() {
    take_turns(2, &[0, 6, 50].map(|max_list| (Bounds::default(), Some(max_list))), &SWELL_AND_SHRINK, 250, |_, _| true);
}

#[test]
fn every_pair_of_bounds_works() {
    let pairs = Release::ALL.into_iter().flat_map(|low| Release::ALL.map(|high| Bounds { low, high }));
    let settings: Vec<_> =
        pairs.filter(|bounds| bounds.high >= bounds.low.max(Release::V1_8)).map(|bounds| (bounds, None)).collect();
    take_turns(3, &settings, &[true, true], 40, alternate);
}
