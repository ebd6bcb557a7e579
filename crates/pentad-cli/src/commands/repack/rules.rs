//! The `-f` and `-l` options: which filters and layouts are asked for, and for which datasets.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use pentad_engine::LayoutSpec;
use pentad_filters::spec::{self, Scale, SzipCoding};
use pentad_format::pipeline::FilterSpec;

/// A choice for the datasets at `paths`, or for all if there are none.
#[derive(Clone)]
pub struct Rule<T> {
    pub paths: Vec<String>,
    pub choice: T,
}

#[derive(Clone)]
pub struct Rules {
    /// `None` stands for no filter at all.
    pub filters: Vec<Rule<Option<FilterSpec>>>,
    pub layouts: Vec<Rule<LayoutSpec>>,
}

impl Rules {
    /// Adds the `-f` and `-l` options in the text file `name`.
    pub fn read(&mut self, name: &Path) -> Result<()> {
        let text = std::fs::read_to_string(name)?;
        let mut words = text.split_whitespace();
        while let Some(option) = words.next() {
            match (option, words.next()) {
                ("-f", Some(rule)) => self.filters.push(filter(rule)?),
                ("-l", Some(rule)) => self.layouts.push(layout(rule)?),
                _ => bail!("it may hold only -f FILTER and -l LAYOUT, but has {option:?}"),
            }
        }
        Ok(())
    }
}

/// Splits `PATHS:NAME=PARAMETERS`, where both ends may be missing.
fn split(text: &str) -> (Vec<String>, &str, &str) {
    let (paths, choice) = text.rsplit_once(':').unwrap_or(("", text));
    let (name, parameters) = choice.split_once('=').unwrap_or((choice, ""));
    (paths.split(',').filter(|path| !path.is_empty()).map(String::from).collect(), name, parameters)
}

pub fn filter(text: &str) -> Result<Rule<Option<FilterSpec>>> {
    let (paths, name, parameters) = split(text);
    let parameters: Vec<_> = parameters.split(',').filter(|it| !it.is_empty()).collect();
    let within = |text: &str, low: u32, high: u32| {
        let number = text.parse().ok().filter(|number| (low..=high).contains(number));
        number.with_context(|| format!("{name} needs a number from {low} to {high} in place of {text:?}"))
    };
    let choice = match (name, &parameters[..]) {
        ("NONE", []) => return Ok(Rule { paths, choice: None }),
        ("GZIP", [level]) => spec::deflate(within(level, 0, 9)?),
        ("SHUF", []) => spec::shuffle(),
        ("FLET", []) => spec::fletcher32(),
        ("NBIT", []) => spec::nbit(),
        ("SZIP", [pixels, coding @ ("EC" | "NN")]) => {
            let pixels = within(pixels, 2, 32)?;
            ensure!(pixels % 2 == 0, "SZIP needs an even number of pixels per block");
            spec::szip(if *coding == "EC" { SzipCoding::Entropy } else { SzipCoding::NearestNeighbor }, pixels)
        }
        ("SOFF", [bits, "IN"]) => spec::scale_offset(Scale::Integer(within(bits, 0, 64)?)),
        ("SOFF", [places, "DS"]) => spec::scale_offset(Scale::Decimal(places.parse()?)),
        ("ZSTD", [level]) => spec::zstd(within(level, 1, 22)? as i32),
        ("BZIP2", [level]) => spec::bzip2(within(level, 1, 9)?),
        ("LZ4", []) => spec::lz4(),
        ("LZF", []) => spec::lzf(),
        ("UD", [id, is_optional, count, values @ ..]) => {
            let values = values.iter().map(|value| within(value, 0, u32::MAX)).collect::<Result<Vec<_>>>()?;
            let count = within(count, 0, u16::MAX.into())? as usize;
            // h5repack's help asks for one value even when none is counted.
            ensure!(
                values.len() == count || (count, values.len()) == (0, 1),
                "UD counts {count} values, but has {}",
                values.len()
            );
            FilterSpec::new(within(id, 1, u16::MAX.into())? as u16, within(is_optional, 0, 1)? == 1, &values[..count])
        }
        _ => bail!(
            "a filter is GZIP=LEVEL, SZIP=PIXELS,EC|NN, SHUF, FLET, NBIT, SOFF=FACTOR,IN|DS, ZSTD=LEVEL, BZIP2=LEVEL, \
             LZ4, LZF, UD=ID,OPTIONAL,COUNT,VALUES or NONE"
        ),
    };
    ensure!(pentad_filters::lookup(choice.id).is_some(), "the filter {} is not available", choice.id);
    Ok(Rule { paths, choice: Some(choice) })
}

pub fn layout(text: &str) -> Result<Rule<LayoutSpec>> {
    let (paths, name, parameters) = split(text);
    let choice = match (name, parameters) {
        ("COMPA", "") => LayoutSpec::Compact,
        ("CONTI", "") | ("CHUNK", "NONE") => LayoutSpec::Contiguous,
        ("CHUNK", sizes) => {
            let sizes = sizes.split('x').map(|size| size.parse().ok().filter(|&size| size > 0)).collect::<Option<_>>();
            LayoutSpec::Chunked(sizes.context("a chunk's shape is positive numbers, as in CHUNK=20x10")?)
        }
        _ => bail!("a layout is CHUNK=SHAPE, COMPA or CONTI"),
    };
    Ok(Rule { paths, choice })
}
