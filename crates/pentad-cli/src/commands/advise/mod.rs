//! `pentad advise`.

mod model;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use indicatif::BinaryBytes;
use pentad_engine::{DatasetAccess, LayoutSpec};
use serde_json::json;

use self::model::Model;
use crate::console::Output;
use crate::open::OneFile;
use crate::size::size;

/// Rewriting a file is worth it if it saves this share of the effort.
const WORTHWHILE: f64 = 0.1;

const AFTER_HELP: &str = "\
A read's shape has an entry for each dimension: how many elements it takes, a range such as 10:20, or : for all.
Each read counts alone, as if no cache kept chunks from the one before.

Examples, for a dataset of time x latitude x longitude:
  pentad advise weather.h5 /temperature --access :,1,1
  pentad advise weather.h5 /temperature --access :,1,1 --access 1,:,:";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Options {
    /// The file.
    file: PathBuf,
    /// The dataset's path.
    dataset: OsString,
    /// The shape of one read, or `rows` or `columns`. Repeat it for each way in which the dataset is read.
    #[arg(long, required = true, value_name = "SHAPE")]
    access: Vec<String>,
    /// Reads start anywhere, and not at multiples of their shape.
    #[arg(long)]
    unaligned: bool,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    storage: OneFile,
}

fn read_shape(text: &str, dims: &[u64]) -> Result<Vec<u64>> {
    if let Some(&(_, whole)) = [("rows", dims.len() - 1), ("columns", 0)].iter().find(|(name, _)| *name == text) {
        return Ok((0..dims.len()).map(|axis| if axis == whole { dims[axis] } else { 1 }).collect());
    }
    let entries: Vec<&str> = text.trim_matches(['[', ']']).split([',', 'x']).map(str::trim).collect();
    ensure!(entries.len() == dims.len(), "it needs an entry for each of the dataset's {} dimensions", dims.len());
    let count = |(entry, &dim): (&str, &u64)| {
        let number = |text: &str, default| if text.is_empty() { Ok(default) } else { size(text) };
        let count = match entry.split_once(':') {
            Some((start, end)) => number(end, dim)?.saturating_sub(number(start, 0)?),
            None => size(entry)?,
        };
        ensure!((1..=dim).contains(&count), "{entry:?} must take from 1 to {dim} elements");
        Ok(count)
    };
    entries.into_iter().zip(dims).map(count).collect()
}

fn shape(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join("x")
}

fn describe(model: &Model, chunk: Option<&[u64]>) -> String {
    chunk.map_or("contiguous".into(), |chunk| {
        format!("chunks of {} ({})", shape(chunk), BinaryBytes(model.bytes(chunk) as u64))
    })
}

fn print_costs(out: &mut Output, model: &Model, reads: &[Vec<u64>], chunk: Option<&[u64]>) -> Result<()> {
    for read in reads {
        let (cost, piece) = (model.cost(read, chunk), if chunk.is_some() { "chunk" } else { "piece" });
        let [needed, moved, wasted] = [cost.bytes_needed, cost.bytes_read, cost.bytes_read - cost.bytes_needed]
            .map(|bytes| BinaryBytes(bytes.round() as u64));
        let (pieces, ratio) = ((cost.pieces * 10.0).round() / 10.0, cost.ratio());
        let plural = if pieces == 1.0 { "" } else { "s" };
        writeln!(
            out,
            "  a read of {} needs {needed} and takes {moved} in {pieces} {piece}{plural}: {ratio:.1}x, or {wasted} too much",
            shape(read)
        )?;
    }
    Ok(())
}

/// The command that stores the dataset in chunks of this shape, in a new file in the working folder.
fn repack_command(options: &Options, file: &std::path::Path, chunk: &[u64]) -> Result<String> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy().replace('%', "");
    let extension = file.extension().unwrap_or("h5".as_ref()).to_string_lossy();
    let layout = format!("{}:CHUNK={}", options.dataset.to_string_lossy(), shape(chunk));
    let names = [file.to_string_lossy().into_owned(), format!("{stem}-rechunked.{extension}")];
    let dashes = names.iter().any(|name| name.starts_with('-')).then_some("--");
    let words = ["pentad", "repack", "-l", &layout].into_iter().chain(dashes).chain(names.iter().map(String::as_str));
    Ok(shlex::try_join(words)?)
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let file = options.storage.open(&options.file)?;
    let object = file.root()?.open(options.dataset.as_encoded_bytes())?;
    let dataset = object.into_dataset(&DatasetAccess::DEFAULT)?;
    let (dims, name) = (dataset.dims(), &options.dataset);
    ensure!(!dims.is_empty() && !dims.contains(&0), "{name:?} has no dimensions, or no elements");
    if let LayoutSpec::Virtual(_) = dataset.creation()?.layout {
        bail!("{name:?} is virtual: ask about the datasets that it maps");
    }
    let reads = options.access.iter().map(|text| read_shape(text, &dims).with_context(|| format!("--access {text}")));
    let reads = reads.collect::<Result<Vec<_>>>()?;

    let model = Model { dims: &dims, element: dataset.datatype().size as u64, is_aligned: !options.unaligned };
    let (now, best) = (dataset.chunk_dims(), model.best_chunk(&reads));
    let pays = model.effort(&reads, Some(&best)) < (1.0 - WORTHWHILE) * model.effort(&reads, now);
    let (command, mut out) = (repack_command(options, file.name(), &best)?, Output::stdout()?);
    if options.json {
        let layout = |chunk| {
            let cost = |read: &Vec<u64>| json!({"shape": read, "cost": model.cost(read, chunk), "ratio": model.cost(read, chunk).ratio()});
            json!({"chunk": chunk, "reads": reads.iter().map(cost).collect::<Vec<_>>()})
        };
        let (proposed, command) = pays.then(|| (layout(Some(&best)), command)).unzip();
        writeln!(
            out,
            "{:#}",
            json!({"version": 1, "shape": dims[..], "current": layout(now), "proposed": proposed, "command": command})
        )?;
    } else {
        writeln!(out, "{name:?} has {} elements of {}.\n", shape(&dims), BinaryBytes(model.element))?;
        writeln!(out, "Now: {}", describe(&model, now))?;
        print_costs(&mut out, &model, &reads, now)?;
        if pays {
            writeln!(out, "\nProposed: {}", describe(&model, Some(&best)))?;
            print_costs(&mut out, &model, &reads, Some(&best))?;
            writeln!(out, "\nTo apply it:\n  {command}")?;
        } else {
            writeln!(out, "\nKeep it: no chunk shape suits these reads much better.")?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
