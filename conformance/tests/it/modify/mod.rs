//! Every corpus file that libhdf5 can change, in two copies: one that only libhdf5 changes, and one where Pentad
//! takes the first turn. `edit.py` chooses the steps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pentad::{File, Result};
use pentad_array::{Arena, Memory, MemoryMut, Selection};
use pentad_engine::{Access, DatasetAccess};
use pentad_testkit::{corpus, corpus_files};

use crate::read::{self, legible, needs_plugin, on_each, our_digests, their_digests, unhex};

const LIMIT: usize = if cfg!(feature = "full") { read::LIMIT } else { 1 << 20 };

/// Without `--full`, one file in so many is changed.
const SAMPLING: usize = if cfg!(feature = "full") { 1 } else { 5 };

/// Gives the last element the value of the first, in the dataset's own type.
fn carry(file: &File, path: &[u8]) -> Result<()> {
    let root = pentad_engine::File::open(file.filename(), &Access::writable())?.root()?;
    let dataset = root.open(path)?.into_dataset(&DatasetAccess::DEFAULT)?;
    let (dims, datatype) = (dataset.dims(), dataset.datatype().placed(Arena::PLACEMENT));
    let corner =
        |is_last| Selection::block(&Vec::from_iter(dims.iter().map(|dim| (dim - 1) * is_last)), &vec![1; dims.len()]);
    let (mut element, mut arena) = (vec![0; datatype.size], Arena::new());
    dataset.read(&corner(0), MemoryMut::flat(&datatype, &mut element).with_sink(&mut arena))?;
    dataset.write(&corner(1), Memory::flat(&datatype, &element).with_source(&mut arena))
}

fn take_step(file: &File, step: &str, argument: &str) -> Result<()> {
    let (verb, path) = step.split_once(' ').unwrap();
    let (path, number) = (unhex(path), argument.parse::<isize>().unwrap_or(0));
    match verb {
        "carry" => carry(file, &path),
        "resize" => {
            let (dataset, mut shape) = file.dataset(path).map(|dataset| (dataset.clone(), dataset.shape()))?;
            shape[0] = shape[0].strict_add_signed(number);
            dataset.resize(shape)
        }
        "annotate" => (0..number)
            .try_for_each(|n| file.object(&path)?.set_attr(format!("added 0 {n}"), &"text".repeat(n as usize))),
        "forget" => file.object(path)?.delete_attr(unhex(argument)),
        "fill" => {
            let (group, values) = (file.group(path)?, (0..999).collect::<Vec<i32>>());
            group.new_dataset_builder().with_data(&values).chunk(50).deflate(4).create("added 0/data")?;
            (0..number).try_for_each(|n| group.link_soft("added", format!("added 0 {n}")))
        }
        "move" => file.relink(unhex(argument), "moved 0"),
        "unlink" => file.unlink(unhex(argument)),
        _ => file.flush(),
    }
}

/// Takes the steps, after which the file must be as sound as it was.
fn follow(path: &Path, steps: &[(String, String)]) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let before = File::open(path)?.check()?.problems.len();
    let file = File::with_options().sync(false).open_rw(path)?;
    for (step, argument) in steps {
        take_step(&file, step, argument).map_err(|error| format!("{}: {error}", legible(step)))?;
    }
    file.close()?;
    let report = File::open(path)?.check()?;
    if report.problems.len() > before { Err(format!("{}: {report}", path.display()).into()) } else { Ok(()) }
}

/// The steps that libhdf5 takes in each file that it can open, change and close.
fn edit(files: &[PathBuf], turn: usize) -> BTreeMap<PathBuf, Vec<(String, String)>> {
    let mut steps = on_each(files, include_str!("edit.py"), &[turn]);
    steps.retain(|_, steps| steps.last().is_some_and(|(verb, _)| verb == "closed "));
    steps
}

#[test]
fn every_file_is_changed_as_libhdf5_would_and_then_by_libhdf5() {
    let folder = tempfile::tempdir().unwrap();
    let [pure, mixed] = ["pure", "mixed"].map(|name| folder.path().join(name));
    let twin = |path: &PathBuf| mixed.join(path.strip_prefix(&pure).unwrap());
    let mut files = Vec::new();
    for original in corpus_files() {
        let path = pure.join(original.strip_prefix(corpus()).unwrap());
        for copy in [&path, &twin(&path)] {
            std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
            std::fs::write(copy, std::fs::read(&original).unwrap()).unwrap();
        }
        files.extend((original.metadata().unwrap().len() > 0).then_some(path));
    }
    let files: Vec<_> = files.into_iter().step_by(SAMPLING).collect();
    let (steps, mut wrong) = (edit(&files, 0), Vec::new());

    wrong.extend(
        steps.iter().filter_map(|(path, steps)| follow(&twin(path), steps).err().map(|error| error.to_string())),
    );
    let (files, twins): (Vec<_>, Vec<_>) = steps.keys().map(|path| (path.clone(), twin(path))).unzip();
    let mut compare = |reader: &str, read: &dyn Fn(&PathBuf) -> BTreeMap<String, String>| {
        let mut count = 0;
        for (path, expected) in their_digests(&files, LIMIT) {
            let found = read(&twin(&path));
            let extra = found.keys().filter(|key| key.starts_with("link") && !expected.contains_key(*key));
            let differs = |key: &&String| {
                expected[*key] != "unreadable"
                    && found.get(*key).is_none_or(|found| *found != expected[*key] && found != "plugin")
            };
            let keys = expected.keys().filter(differs).chain(extra);
            wrong.extend(
                keys.take(3)
                    .map(|key| format!("{}: {reader} has {:?} for {}", path.display(), found.get(key), legible(key))),
            );
            count += expected.len();
        }
        println!("{reader} reads {count} links, attributes and datasets as expected");
    };
    let theirs = their_digests(&twins, LIMIT);
    compare("libhdf5", &|path| theirs.get(path).cloned().unwrap_or_default());

    let (expected, again) = (edit(&files, 1), edit(&twins, 1));
    compare("Pentad", &|path| {
        let text = |error: pentad::Error| if needs_plugin(&error) { "plugin".into() } else { error.to_string() };
        our_digests(path, LIMIT).unwrap().into_iter().map(|(key, digest)| (key, digest.unwrap_or_else(text))).collect()
    });
    let differing = expected.iter().filter(|(path, steps)| again.get(&twin(path)) != Some(steps));
    wrong.extend(
        differing.map(|(path, _)| format!("{}: libhdf5 cannot take the same steps after Pentad", path.display())),
    );
    println!("{} steps in {} files", steps.values().map(Vec::len).sum::<usize>(), files.len());
    assert!(wrong.is_empty() && !files.is_empty(), "{} differences:\n{}", wrong.len(), wrong.join("\n"));
}
