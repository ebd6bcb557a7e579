//! h5diff's reports.

use bstr::{BStr, BString, ByteSlice};
use pentad_array::FloatFormat;
use pentad_diff::{Array, Comparison, Difference, Event, Kind, Mismatch, Outcome, Subject, Summary, Totals};
use pentad_format::datatype::Class;
use pentad_format::{Dataspace, Datatype};

use super::place::Place;
use super::{Options, Printer, rows};
use crate::console::{List, Name, Padded, Spaces, Text};
use crate::ddl::standard_name;

pub struct Plain<'a> {
    pub options: &'a Options,
    pub places: &'a [Place; 2],
}

impl Printer for Plain<'_> {
    fn begin(&self, comparison: &Comparison, out: &mut Vec<u8>) {
        let Some(level) = self.options.verbosity() else { return };
        if comparison.paths().next().is_none_or(|(_, kinds)| kinds != [Some(Kind::Group); 2]) {
            return;
        }
        for (label, place) in ["file1: ", "file2: "].into_iter().zip(self.places).filter(|_| level > 2) {
            (label, Name(place.root.file().name().as_os_str().as_encoded_bytes()), "\n").append_to(out);
        }
        let are_files = self.places.iter().all(|place| place.path.is_empty());
        (if are_files { "\nfile1     file2\n" } else { "\ngroup1   group2\n" }, "-".repeat(39), "\n").append_to(out);
        for (path, kinds) in comparison.paths() {
            listed(if path.is_empty() && are_files { "/".into() } else { path }, kinds.map(|it| it.is_some()), out);
        }
        out.push(b'\n');
    }

    #[inline]
    fn print(&self, subject: &Subject, event: &Event, out: &mut Vec<u8>) {
        match event {
            Event::Difference(difference) => rows::row(difference, self.options.relative.is_some(), out),
            Event::Listing => self.table_head(subject, out),
            Event::Compared(outcome) => self.outcome(subject, outcome, out),
            Event::Attributes(names) => self.attributes(names, out),
        }
    }

    fn end(&self, totals: Totals, out: &mut Vec<u8>) {
        let is_verbose = self.options.verbosity().is_some();
        if totals.not_comparable > 0 && !self.options.compare {
            let rule = &"-".repeat(32);
            (rule, "\nSome objects are not comparable\n", rule, "\nUse -c for a list of objects").append_to(out);
            (if is_verbose { " without details of differences.\n" } else { ".\n" }).append_to(out);
        }
        if totals.unmatched > 0 && !is_verbose {
            "Files do not have the same set of objects.\nUse -v for a list of objects.\n".append_to(out);
        }
    }
}

fn listed(name: &BStr, sides: [bool; 2], out: &mut Vec<u8>) {
    let [first, second] = sides.map(|has_it| if has_it { "x" } else { " " });
    ("    ", first, "      ", second, "    ", Padded(Name(name), 15), "\n").append_to(out);
}

impl Plain<'_> {
    fn names(&self, subject: &Subject) -> [BString; 2] {
        self.places.each_ref().map(|place| place.name(subject))
    }

    fn title(&self, subject: &Subject, out: &mut Vec<u8>) {
        let label = match subject.kinds[0] {
            Some(Kind::Group) => "group  ",
            Some(Kind::NamedType) => "datatype",
            Some(Kind::Attribute) => "attribute",
            Some(Kind::SoftLink) => "link   ",
            Some(Kind::ExternalLink) => "external link",
            Some(Kind::UserLink) => "user defined link",
            Some(Kind::DanglingLink) => "dangling link",
            Some(Kind::Dataset) | None => "dataset",
        };
        let names = self.names(subject);
        if subject.attribute.is_some() {
            self.warnings(subject, out);
        } else if self.options.verbosity() > Some(0) {
            out.push(b'\n');
        }
        (label, ": <", Name(&names[0]), "> and <", Name(&names[1]), ">\n").append_to(out);
        if subject.attribute.is_none() {
            self.warnings(subject, out);
        }
    }

    /// The names that messages about an array's form use.
    fn short_names(&self, subject: &Subject) -> [BString; 2] {
        subject.attribute.map_or_else(|| self.names(subject), |name| [0; 2].map(|_| name.into()))
    }

    fn warnings(&self, subject: &Subject, out: &mut Vec<u8>) {
        let Some(arrays @ [a, b]) = subject.arrays.filter(|_| self.options.verbosity().is_some()) else { return };
        if !a.datatype.is_equivalent(b.datatype) {
            "Warning: different storage datatype\n".append_to(out);
            if let [Some(first), Some(second)] = arrays.map(|array| standard_name(array.datatype)) {
                for (name, datatype) in self.short_names(subject).iter().zip([first, second]) {
                    ("<", Name(name), "> has file datatype ", datatype, "\n").append_to(out);
                }
            }
        }
        if a.dataspace.dims() == b.dataspace.dims() && a.dataspace.max_dims() != b.dataspace.max_dims() {
            "Warning: different maximum dimensions\n".append_to(out);
            for (name, array) in self.short_names(subject).iter().zip(arrays) {
                ("<", Name(name), "> has max dimensions ", shape(array.dataspace, array.dataspace.max_dims()), "\n")
                    .append_to(out);
            }
        }
    }

    fn table_head(&self, subject: &Subject, out: &mut Vec<u8>) {
        self.title(subject, out);
        "size:".append_to(out);
        for Array { dataspace, .. } in subject.arrays.into_iter().flatten() {
            (Spaces(11), shape(dataspace, dataspace.dims())).append_to(out);
        }
        "\nposition        ".append_to(out);
        for name in self.names(subject) {
            let last = name.rsplit_once_str("/").filter(|_| subject.attribute.is_none()).map(|(_, last)| last);
            (Padded(Name(last.unwrap_or(&name)), 15), " ").append_to(out);
        }
        if self.options.relative.is_some() {
            ("difference      relative       \n", "-".repeat(72), "\n").append_to(out);
        } else {
            ("difference          \n", "-".repeat(60), "\n").append_to(out);
        }
    }

    fn outcome(&self, subject: &Subject, outcome: &Outcome, out: &mut Vec<u8>) {
        let is_verbose = self.options.verbosity().is_some();
        let lists = is_verbose || self.options.report;
        let is_dataset = subject.kinds == [Some(Kind::Dataset); 2];
        let found = |count: u64, out: &mut Vec<u8>| (count, " differences found\n").append_to(out);
        match outcome {
            Outcome::OnlyIn(_) | Outcome::Failed(_) => {}
            Outcome::Same => {
                if is_verbose || (lists && (is_dataset || subject.attribute.is_some())) {
                    self.title(subject, out);
                    found(0, out);
                }
            }
            Outcome::NotComparable(mismatch) => {
                if lists && is_dataset {
                    self.title(subject, out);
                }
                if is_verbose || self.options.compare {
                    self.mismatch(subject, mismatch, out);
                }
                if lists && is_dataset {
                    found(0, out);
                }
            }
            Outcome::Different(summary) => {
                let dangling = subject.kinds.iter().position(|&kind| kind == Some(Kind::DanglingLink));
                match dangling {
                    Some(side) if is_verbose => {
                        (["obj1 <", "obj2 <"][side], Name(&self.names(subject)[side]), "> is a dangling link.\n")
                            .append_to(out);
                    }
                    None if !subject.is_listed => self.title(subject, out),
                    _ => {}
                }
                if is_verbose || dangling.is_some() || subject.arrays.is_some() {
                    found(summary.count, out);
                }
                summarise(summary, out);
            }
        }
    }

    fn mismatch(&self, subject: &Subject, mismatch: &Mismatch, out: &mut Vec<u8>) {
        let [first, second] = match mismatch {
            Mismatch::Kinds(kinds) => kinds.map(|kind| format!("is of type {}", kind_name(kind))),
            Mismatch::Shapes(shapes) => shapes.each_ref().map(|it| {
                let [dims, max] = [it.dims(), it.max_dims()].map(|dims| BString::from(shape(it, dims)));
                format!("has rank {}, dimensions {dims}, max dimensions {max}", it.rank())
            }),
            Mismatch::Types { field, types } => types.each_ref().map(|datatype| {
                let is_same_class = class_name(&types[0]) == class_name(&types[1]);
                let place = if field.is_empty() { String::new() } else { format!(" in {field:?}") };
                match &datatype.class {
                    Class::Compound(members) if is_same_class => {
                        format!("has the members {:?}{place}", members.iter().map(|it| &it.name).collect::<Vec<_>>())
                    }
                    Class::Array(array) if is_same_class => format!("has arrays of {:?}{place}", &array.dims[..]),
                    Class::Opaque(tag) if is_same_class => format!("has {} bytes tagged {tag:?}{place}", datatype.size),
                    _ => format!("is of class {}{place}", class_name(datatype)),
                }
            }),
        };
        let names = self.short_names(subject);
        let between = if matches!(mismatch, Mismatch::Shapes(_)) { "\nand <" } else { " and <" };
        ("Not comparable: <", Name(&names[0]), "> ", first, between, Name(&names[1]), "> ", second, "\n")
            .append_to(out);
    }

    fn attributes(&self, names: &[(&BStr, [bool; 2])], out: &mut Vec<u8>) {
        let Some(level @ 1..) = self.options.verbosity() else { return };
        if level == 2 {
            ("   obj1   obj2\n ", "-".repeat(38), "\n").append_to(out);
            names.iter().for_each(|&(name, sides)| listed(name, sides, out));
        }
        let [common, first, second] =
            [[true, true], [true, false], [false, true]].map(|sides| names.iter().filter(|it| it.1 == sides).count());
        ("Attributes status:  ", common, " common, ", first, " only in obj1, ", second, " only in obj2\n")
            .append_to(out);
    }
}

fn summarise(summary: &Summary, out: &mut Vec<u8>) {
    let mut line = |label: &str, difference: &Option<Box<Difference>>, size: fn(&Difference, &mut Vec<u8>)| {
        let Some(difference) = difference else { return };
        ("  ", label).append_to(out);
        size(difference, out);
        if !difference.position.is_empty() {
            " at ".append_to(out);
            rows::position(&difference.position, out);
        }
        if !difference.field.is_empty() {
            (" in ", Name(&difference.field)).append_to(out);
        }
        for (before, value) in [": ", " and "].into_iter().zip(&difference.values) {
            before.append_to(out);
            rows::value(value, rows::least_digits(&difference.values) + 1, out);
        }
        out.push(b'\n');
    };
    line("first difference", &summary.first, |_, _| {});
    line("largest absolute difference ", &summary.largest_absolute, |it, out| rows::absolute(it, rows::DIGITS, out));
    line("largest relative difference ", &summary.largest_relative, |difference, out| {
        difference.gap.into_iter().for_each(|gap| FloatFormat::general(rows::DIGITS).write(gap.relative, out));
    });
}

fn shape(dataspace: &Dataspace, dims: &[u64]) -> Vec<u8> {
    match dataspace {
        Dataspace::Null => "H5S_NULL".into(),
        Dataspace::Scalar => "H5S_SCALAR".into(),
        Dataspace::Simple { .. } => ("[", List(dims, "x"), "]").to_bytes(),
    }
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Group => "H5G_GROUP",
        Kind::Dataset | Kind::Attribute => "H5G_DATASET",
        Kind::NamedType => "H5G_TYPE",
        Kind::SoftLink | Kind::DanglingLink => "H5G_LINK",
        Kind::ExternalLink | Kind::UserLink => "H5G_UDLINK",
    }
}

fn class_name(datatype: &Datatype) -> &'static str {
    match datatype.class {
        Class::Integer { .. } => "H5T_INTEGER",
        Class::Float(_) => "H5T_FLOAT",
        Class::Time(_) => "H5T_TIME",
        Class::String(_) | Class::VarString(_) => "H5T_STRING",
        Class::Bitfield(_) => "H5T_BITFIELD",
        Class::Opaque(_) => "H5T_OPAQUE",
        Class::Compound(_) => "H5T_COMPOUND",
        Class::Reference(_) => "H5T_REFERENCE",
        Class::Enum(_) => "H5T_ENUM",
        Class::Sequence(_) => "H5T_VLEN",
        Class::Array(_) => "H5T_ARRAY",
        Class::Complex(_) => "H5T_COMPLEX",
    }
}
