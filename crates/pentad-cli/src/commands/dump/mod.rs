//! `pentad dump`: a file as DDL, as h5dump prints it.

mod catalog;
mod objects;
mod options;
mod overview;
mod requests;

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use pentad_engine::{DatasetAccess, File, Order, VirtualView};

use self::catalog::Catalog;
pub use self::options::{Options, join_values};
use crate::console::{Output, Quoted};
use crate::ddl::{Printer, Settings, Streams};
use crate::values::{Bits, Escapes, Marks, Pen, Rules, Style, WIDEST};
use crate::walk::Way;

static MARKS: Marks = Marks {
    record: ["{", ",", "}"],
    array: ["[ ", ",", " ]"],
    sequence: ["(", ", ", ")"],
    separator: ",",
    is_tall: true,
    is_breakable: false,
};

/// What the options come to.
struct Plan<'a> {
    options: &'a Options,
    order: Order,
    is_reversed: bool,
    has_attributes: bool,
    has_attribute_values: bool,
    has_dataset_values: bool,
    bit_ranges: Vec<Bits>,
    access: DatasetAccess,
}

/// The work on one file.
struct Dump<'a> {
    plan: &'a Plan<'a>,
    file: &'a File,
    catalog: Catalog,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if let Some(code) = options.legacy.answer("h5dump")? {
        return Ok(code);
    }
    ensure!(!options.xml && options.xml_dtd.is_none(), "XML is not supported; try DDL, or `pentad ls --json`");
    let (plan, requests) = (Plan::new(options)?, options.requests()?);
    let mut printer = plan.printer()?;
    for name in &options.files {
        printer.places.forget();
        let Some(file) = printer.tolerate(options.storage.open(name))? else { break };
        printer.places.number(&file);
        let mut dump = Dump { plan: &plan, file: &file, catalog: Catalog::new(plan.order, plan.is_reversed) };
        printer.raw(("HDF5 ", Quoted(file.name().as_os_str().as_bytes()), " {"));
        let outcome = dump.file(&requests, &mut printer);
        printer.tolerate(outcome)?;
        printer.raw("\n}\n");
    }
    if options.ddl == Some(None) && options.output.is_none() {
        printer.streams.outputs[printer.streams.datasets].write_all(b"\n")?;
    }
    printer.finish()
}

impl Dump<'_> {
    fn file(&mut self, requests: &[options::Request], out: &mut Printer) -> Result<()> {
        if let Some(detail) = self.plan.options.contents {
            return self.contents(detail > 0, out);
        }
        if self.plan.options.superblock {
            overview::superblock(self.file, out)?;
        }
        if requests.is_empty() {
            return self.tree(self.file.root()?.into(), b"/", out);
        }
        requests.iter().try_for_each(|request| {
            let outcome = self.request(request, out);
            out.tolerate(outcome).map(drop)
        })
    }
}

impl<'a> Plan<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        let is_only_attributes = options.onlyattr.iter().any(String::is_empty);
        let is_later = options.order.last(&["onlyattr"]) > options.order.last(&["header"]);
        let has_dataset_values = !options.header && !is_only_attributes;
        let mut access = DatasetAccess::DEFAULT;
        if has_dataset_values {
            access.printf_gap = options.vds_gap_size;
            access.view = if options.vds_view_first_missing { VirtualView::FirstMissing } else { access.view };
        }
        Ok(Self {
            options,
            order: if options.sort_by.as_deref() == Some("creation_order") { Order::Creation } else { Order::Name },
            is_reversed: options.sort_order.as_deref() == Some("descending"),
            has_attributes: !options.onlyattr.iter().any(|value| value.parse() == Ok(0)),
            has_attribute_values: !options.header || (is_only_attributes && is_later),
            has_dataset_values,
            bit_ranges: options.bit_ranges()?,
            access,
        })
    }

    fn walk(&self) -> Way {
        Way { order: self.order, is_reversed: self.is_reversed, is_recursive: true, has_start: true }
    }

    fn printer(&self) -> Result<Printer> {
        let options = self.options;
        let width = options.width.map_or(80, |width| if width > 0 { width as usize } else { WIDEST });
        let mut rules = Rules { breaks_rows: true, ..Rules::new(width) };
        if options.order.last(&["format", "lformat"]) > options.order.last(&["width"]) {
            (rules.width, rules.capacity) = (WIDEST, 1);
        }
        let mut style = Style::new(&MARKS, [6; 3], if options.escape { Escapes::All } else { Escapes::Few });
        for (template, chosen) in style.floats.iter_mut().zip([options.format, options.format, options.lformat]) {
            *template = chosen.unwrap_or(*template);
        }
        let settings = Settings {
            has_indexes: !options.noindex,
            has_text: options.string,
            has_regions: options.region,
            numbers_regions: false,
            binary: options.binary,
        };
        Ok(Printer::new(self.streams()?, Pen::new(rules, 1, true), style, settings))
    }

    fn streams(&self) -> Result<Streams> {
        let options = self.options;
        ensure!(options.binary.is_none() || options.output != Some(None), "-b needs a file to write to, after -o");
        let mut streams = Streams::from(Output::stdout()?);
        if let Some(name) = &options.ddl {
            streams.outputs.insert(0, self.create(name)?);
            (streams.datasets, streams.attributes) = (1, 1);
        }
        if let Some(name) = &options.output {
            streams.datasets = streams.outputs.len();
            streams.outputs.push(self.create(name)?);
            let follows = name.is_none() || options.order.last(&["output"]) > options.order.last(&["onlyattr"]);
            if !self.has_dataset_values && follows {
                streams.attributes = streams.datasets;
            }
        }
        Ok(streams)
    }

    fn create(&self, name: &Option<PathBuf>) -> Result<Output> {
        let Some(name) = name else { return Ok(Output::discard()) };
        for input in &self.options.files {
            let is_input = self.options.storage.inputs(input)?.contains(name);
            ensure!(!is_input, "{name:?} is being read, so it cannot take the output");
        }
        Output::create(name)
    }
}
