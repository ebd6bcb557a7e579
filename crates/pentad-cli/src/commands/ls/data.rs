//! What `-d` adds.

use anyhow::Result;
use pentad_format::Dataspace;
use pentad_format::datatype::Class;

use super::Options;
use crate::console::Output;
use crate::ddl::{Printer, Settings};
use crate::values::{Escapes, Extent, Marks, Pen, Rules, Source, Style, WIDEST};

static USUAL: Marks = Marks {
    record: ["{", ", \x01", "}"],
    array: ["[", ",\x01", "]"],
    sequence: ["(", ",\x01", ")"],
    separator: ",",
    is_tall: false,
    is_breakable: true,
};

static SIMPLE: Marks = Marks {
    record: ["", " ", ""],
    array: ["", " ", ""],
    sequence: ["(", ",", ")"],
    separator: " ",
    is_tall: false,
    is_breakable: false,
};

static SIMPLE_WITH_LABELS: Marks = Marks { record: ["{", " ", "}"], ..SIMPLE };

pub fn printer(options: &Options) -> Result<Printer> {
    let (marks, escapes) = match options {
        Options { simple: false, .. } => (&USUAL, Escapes::All),
        Options { label: false, .. } => (&SIMPLE, Escapes::Percent),
        _ => (&SIMPLE_WITH_LABELS, Escapes::Percent),
    };
    let style = Style {
        counts_repeats: !options.simple,
        has_labels: options.label,
        is_raw: options.hexdump,
        numbers_files: true,
        ..Style::new(marks, [6, 15, 18], escapes)
    };
    let rules = match options.width.unwrap_or_else(terminal_width) {
        _ if options.simple => Rules { capacity: 1, keeps_whole: false, ..Rules::new(WIDEST) },
        0 => Rules { capacity: 1, ..Rules::new(WIDEST) },
        width => Rules::new(width),
    };
    let settings = Settings { numbers_regions: true, ..Settings::default() };
    Ok(Printer::new(Output::stdout()?.into(), Pen::new(rules, 1, false), style, settings))
}

fn terminal_width() -> usize {
    let measured = terminal_size::terminal_size_of(std::io::stderr()).map(|(width, _)| width.0.into());
    measured.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(80).max(1)
}

/// Shows all the values of `source`.
pub fn show(source: Source, options: &Options, out: &mut Printer) -> Result<()> {
    // Each margin is the end of this.
    const MARGIN: &str = "          \"";
    let is_attribute = matches!(source, Source::Attribute(_));
    let is_text = options.string && !options.hexdump && source.is_bytes();
    let margin = |width: usize, has_quote: bool| &MARGIN[10 - width..10 + usize::from(has_quote)];
    let continued = match (options.simple, is_attribute) {
        (true, true) => 8,
        (false, true) => 10,
        (_, false) => 9,
    };
    let leads = [margin(if options.simple { 8 } else { 9 }, is_text), margin(continued, false)];
    out.raw((is_attribute.then_some("    "), "    Data:\n"));
    out.pen = Pen::new(Rules { leads, ..out.pen.rules }, if is_attribute { 3 } else { 1 }, false);
    let mut pen = out.pen;
    let outcome = match source.datatype().class {
        Class::Reference(_) => out.references(source).map(|()| out.raw("\n")),
        _ if is_text => out.characters(source, &Extent::Whole, &mut pen),
        _ => out.values(source, &Extent::Whole, &mut pen),
    };
    // h5ls says the same of an attribute that has no elements at all.
    if outcome.is_err() || (is_attribute && source.dataspace() == Dataspace::Null) {
        pen.start_line(leads[0], out.streams.outputs[0].buffer());
        out.raw("        Unable to print data.");
    }
    out.raw("\n");
    out.tolerate(outcome).map(drop)
}
