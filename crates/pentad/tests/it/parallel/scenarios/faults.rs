//! What goes wrong on the last rank is an error on all, and never a hang. It needs two ranks or more.

use std::io;

use pentad::{ErrorKind, File, Result, s};

use super::Job;

#[track_caller]
fn assert_says<T>(outcome: Result<T>, words: &str) {
    let text = outcome.err().map_or("it succeeded".into(), |error| error.to_string());
    assert!(text.contains(words), "{text}");
}

pub fn run(job: &Job) -> Result<()> {
    let (last, is_last) = (job.size - 1, job.rank == job.size - 1);
    let missing = job.open("missing.h5").err().unwrap();
    assert!(matches!(missing.kind(), ErrorKind::Io(error) if error.kind() == io::ErrorKind::NotFound), "{missing}");

    let file = job.create("faults.h5")?;
    assert_says(job.create("faults.h5"), "in use");
    let plain = file.new_dataset::<u8>().shape(job.size).create("plain")?;
    let packed = file.new_dataset::<u8>().shape(job.size).deflate(1).create("packed")?;
    let blamed = |own: &str| if is_last { own.into() } else { format!("rank {last} failed") };
    for dataset in [plain.collective(), packed.collective()] {
        let place = job.rank + usize::from(is_last);
        assert_says(dataset.write_slice_raw(&[1], s![place..=place]), &blamed("faults.h5"));
        assert_says(dataset.read_slice_raw::<u8>(s![place..=place]), &blamed("faults.h5"));
        assert_says(dataset.write_slice_raw(&[if is_last { 300 } else { 1 }], s![job.part(job.size)]), &blamed("300"));
        dataset.write_slice_raw(&[2], s![job.part(job.size)])?;
    }
    assert_says(file.new_dataset::<String>().shape(1).create("text")?.write_raw(&["a"]), "not supported");
    assert_says(file.begin(), "no transactions");

    assert_eq!(plain.write_slice_raw(&[if is_last { 300 } else { 2 }], s![job.part(job.size)]).is_err(), is_last);
    assert_says(file.flush(), &format!("an independent write failed on rank {last}"));
    // Handles that only some ranks still hold do not keep the file open.
    let held = is_last.then_some((plain, packed));
    file.close()?;

    type Call<'a> = &'a dyn Fn(&File) -> Result<()>;
    let group = |file: &File, name: &str| file.create_group(name).map(drop);
    let cases: [(Call, &str); 5] = [
        (&|file| group(file, if is_last { "b" } else { "a" }), "rank 0 was creating the group \"a\", while rank"),
        (&|file| if is_last { group(file, "b") } else { Ok(()) }, "was creating the group \"b\""),
        (&|file| file.set_attr("step", &is_last), "creating the attribute \"step\", but not in the same way"),
        (&|file| file.new_dataset::<u8>().shape(1 + job.rank / last).create("d").map(drop), "the dataset \"d\""),
        (
            &|file| if is_last { Ok(()) } else { file.dataset("plain")?.collective().read_raw::<u8>().map(drop) },
            "reading",
        ),
    ];
    for (call, words) in cases {
        let file = job.options.open_rw(job.folder.join("faults.h5"))?;
        assert_says(group(&file, "before").and_then(|()| call(&file)).and_then(|()| file.flush()), words);
        assert_says(file.close(), "the ranks' collective calls differ");
    }
    drop(held);

    let file = job.open("faults.h5")?;
    assert_eq!(file.member_names()?, ["packed", "plain", "text"]);
    assert_eq!(file.dataset("packed")?.read_raw::<u8>()?, vec![2; job.size]);
    assert_eq!(file.dataset("plain")?.read_raw::<u8>()?, vec![2; job.size]);
    file.close()
}
