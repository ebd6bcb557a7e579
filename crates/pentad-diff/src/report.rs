//! All the findings of a comparison, as a value.

use bstr::BString;
use pentad_engine::{Object, Result};

use crate::{Comparison, Difference, Event, Kind, Listener, Options, Outcome, Subject, Totals};

/// A name whose two sides are not known to be the same.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The object's path from where the comparison began; `/` for that place itself.
    pub path: BString,
    /// The name of one of its attributes, if that is meant.
    pub attribute: Option<BString>,
    /// What it is on each side that has it.
    pub kinds: [Option<Kind>; 2],
    /// How it fared.
    pub outcome: Outcome,
    /// Its differences, if [`Options::list`] is set.
    pub differences: Vec<Difference>,
}

/// The result of [`compare`].
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// All that is not the same, depth first and by name.
    pub findings: Vec<Finding>,
    /// How many names had each outcome.
    pub totals: Totals,
}

impl Report {
    /// Whether everything was read, and found the same.
    pub fn is_same(&self) -> bool {
        self.totals.is_same()
    }
}

/// Compares two objects, with their attributes and all that lies below them.
///
/// What cannot be read becomes a finding, and the rest is still compared.
pub fn compare(first: &Object, second: &Object, options: &Options) -> Result<Report> {
    let (mut findings, mut differences) = (Vec::new(), Vec::new());
    let totals = Comparison::new([(first, b""), (second, b"")], options)?.run(&Collector, &mut |batch| {
        for item in batch {
            match item {
                Item::Difference(difference) => differences.push(difference),
                Item::Finding(it) => findings.push(Finding { differences: std::mem::take(&mut differences), ..it }),
            }
        }
        Ok(())
    })?;
    Ok(Report { findings, totals })
}

struct Collector;

enum Item {
    Difference(Difference),
    Finding(Finding),
}

impl Listener for Collector {
    type Batch = Vec<Item>;

    fn hear(&self, subject: &Subject, event: Event, batch: &mut Vec<Item>) {
        match event {
            Event::Listing | Event::Attributes(_) | Event::Compared(Outcome::Same) => {}
            Event::Difference(difference) => batch.push(Item::Difference(difference.clone())),
            Event::Compared(outcome) => batch.push(Item::Finding(Finding {
                path: if subject.path.is_empty() { "/".into() } else { subject.path.into() },
                attribute: subject.attribute.map(BString::from),
                kinds: subject.kinds,
                outcome,
                differences: Vec::new(),
            })),
        }
    }
}
