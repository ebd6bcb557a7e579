//! The report as one JSON document, written as it is found.

use std::borrow::Cow;

use bstr::ByteSlice;
use pentad_diff::{Comparison, Difference, Event, Kind, Mismatch, Number, Outcome, Side, Subject, Totals, Value};
use serde::Serialize;
use serde_json::json;

use super::place::Place;
use super::{Options, Printer, rows};

/// Raised when a field changes its meaning or goes away.
const VERSION: u32 = 1;

pub struct Json<'a> {
    pub options: &'a Options,
    pub places: &'a [Place; 2],
}

#[derive(Serialize)]
struct Row<'a> {
    position: &'a [u64],
    #[serde(skip_serializing_if = "str::is_empty")]
    field: Cow<'a, str>,
    values: [serde_json::Value; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    absolute: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relative: Option<serde_json::Value>,
}

impl<'a> From<&'a Difference> for Row<'a> {
    fn from(Difference { position, field, values, gap }: &'a Difference) -> Self {
        Self {
            position,
            field: field.to_str_lossy(),
            values: values.each_ref().map(value),
            absolute: gap.map(|gap| number(&Number::Float(gap.absolute))),
            relative: gap.map(|gap| number(&Number::Float(gap.relative))),
        }
    }
}

/// A JSON number where one is exact, and otherwise a string.
fn number(number: &Number) -> serde_json::Value {
    let exact = match *number {
        Number::Integer(value) => serde_json::Number::from_i128(value),
        Number::Float(value) => serde_json::Number::from_f64(value),
        _ => None,
    };
    exact.map_or_else(|| text(&Value::Number(number.clone())), Into::into)
}

fn value(value: &Value) -> serde_json::Value {
    match value {
        Value::Number(it) => number(it),
        Value::Complex(parts) => parts.iter().map(number).collect(),
        Value::Text(it) | Value::Label(it) | Value::Reference(it) => it.to_str_lossy().into(),
        Value::Bytes(_) => text(value),
        Value::Length(len) => json!({ "length": len }),
    }
}

fn text(value: &Value) -> serde_json::Value {
    let mut text = Vec::new();
    rows::value(value, 36, &mut text);
    text.to_str_lossy().into()
}

/// Begins an item of a list. At the start of a batch, [`Printer::join`] drops the comma if it is the first.
fn separate(out: &mut Vec<u8>) {
    out.extend_from_slice(if out.ends_with(b"[") { b"\n" } else { b",\n" });
}

fn write(value: impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, &value).expect("writing to memory");
}

fn field(name: &str, value: impl Serialize, out: &mut Vec<u8>) {
    out.extend_from_slice(format!(",\"{name}\":").as_bytes());
    write(value, out);
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Group => "group",
        Kind::Dataset => "dataset",
        Kind::NamedType => "datatype",
        Kind::Attribute => "attribute",
        Kind::SoftLink => "soft link",
        Kind::ExternalLink => "external link",
        Kind::UserLink => "user-defined link",
        Kind::DanglingLink => "dangling link",
    }
}

impl Json<'_> {
    fn open(&self, subject: &Subject, out: &mut Vec<u8>) {
        separate(out);
        out.extend_from_slice(b"{\"paths\":");
        write(self.places.each_ref().map(|place| place.absolute(subject.path).to_string()), out);
        subject.attribute.into_iter().for_each(|name| field("attribute", name.to_str_lossy(), out));
        field("kinds", subject.kinds.map(|kind| kind.map(kind_name)), out);
    }

    fn close(outcome: &Outcome, out: &mut Vec<u8>) {
        let name = match outcome {
            Outcome::Same => "same",
            Outcome::Different(_) => "different",
            Outcome::OnlyIn(Side::First) => "only in first",
            Outcome::OnlyIn(Side::Second) => "only in second",
            Outcome::NotComparable(_) => "not comparable",
            Outcome::Failed(_) => "failed",
        };
        field("outcome", name, out);
        match outcome {
            Outcome::Same | Outcome::OnlyIn(_) => {}
            Outcome::Different(summary) => {
                field("count", summary.count, out);
                let kept = [&summary.first, &summary.largest_absolute, &summary.largest_relative];
                for (name, difference) in ["first", "largest_absolute", "largest_relative"].into_iter().zip(kept) {
                    difference.iter().for_each(|it| field(name, Row::from(&**it), out));
                }
            }
            Outcome::NotComparable(Mismatch::Kinds(_)) => field("reason", "kinds", out),
            Outcome::NotComparable(Mismatch::Shapes(shapes)) => {
                field("reason", "shapes", out);
                field("shapes", shapes.each_ref().map(|shape| shape.dims()), out);
            }
            Outcome::NotComparable(Mismatch::Types { field: place, .. }) => {
                field("reason", "types", out);
                field("field", place.to_str_lossy(), out);
            }
            Outcome::Failed(error) => field("error", error.to_string(), out),
        }
        out.push(b'}');
    }
}

impl Printer for Json<'_> {
    fn begin(&self, _: &Comparison, out: &mut Vec<u8>) {
        out.extend_from_slice(format!("{{\"version\":{VERSION}").as_bytes());
        field("files", self.places.each_ref().map(|place| place.root.file().name().to_string_lossy()), out);
        out.extend_from_slice(b",\"findings\":[");
    }

    fn print(&self, subject: &Subject, event: &Event, out: &mut Vec<u8>) {
        match event {
            Event::Attributes(_) => {}
            Event::Listing => {
                self.open(subject, out);
                out.extend_from_slice(b",\"differences\":[");
            }
            Event::Difference(difference) => {
                separate(out);
                write(Row::from(*difference), out);
            }
            Event::Compared(Outcome::Same) if self.options.verbosity().is_none() => {}
            Event::Compared(outcome) => {
                if subject.is_listed {
                    out.push(b']');
                } else {
                    self.open(subject, out);
                }
                Self::close(outcome, out);
            }
        }
    }

    fn join<'a>(&self, last: Option<u8>, batch: &'a [u8]) -> &'a [u8] {
        batch.strip_prefix(b",").filter(|_| last == Some(b'[')).unwrap_or(batch)
    }

    fn end(&self, totals: Totals, out: &mut Vec<u8>) {
        let Totals { same, different, unmatched, not_comparable, failed } = totals;
        out.extend_from_slice(b"\n]");
        let counts = json!({
            "same": same, "different": different, "unmatched": unmatched, "not_comparable": not_comparable,
            "failed": failed,
        });
        field("totals", counts, out);
        field("same", self.options.exit_code(totals) == 0, out);
        out.extend_from_slice(b"}\n");
    }
}
