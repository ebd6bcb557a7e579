//! Verifying a whole file: every structure, link count and chunk, and who owns each byte.

mod chunks;
mod dataset;
mod ledger;
mod report;

use std::collections::hash_map::Entry;

use bstr::BString;
use foldhash::{HashMap, HashSet};
use pentad_format::Address;

use self::chunks::Job;
use self::ledger::Ledger;
pub use self::report::{Extent, Problem, Remark, Report};
use crate::meta::Meta;
use crate::object::{self, ObjectKind, Target, header};
use crate::{Error, ErrorKind, File, Kind, Result, history, space};

/// An object's place in the order of discovery.
type Id = usize;

/// Stands for the owner of what belongs to the file as a whole.
const FILE: Id = Id::MAX;

struct Found {
    address: Address,
    /// The group that first linked to it, and the name there. The root and unlinked named types have none.
    link: Option<(Id, BString)>,
    /// The links to it and the uses of it that were found.
    uses: u64,
    /// How many its header counts.
    counted: Option<u32>,
}

struct Checker<'a> {
    file: &'a File,
    report: Report,
    objects: Vec<Found>,
    ids: HashMap<Address, Id>,
    ledger: Ledger,
    collections: HashSet<Address>,
    shared_attributes: HashSet<[u8; 8]>,
    /// Chunks that wait to be decoded, of any datasets.
    jobs: Vec<Job>,
    /// Whether something could not be followed, so that what was not found may yet be in use.
    is_partial: bool,
}

impl File {
    /// Verifies every structure, checksum, link count, heap reference and chunk, and accounts for every byte.
    ///
    /// Damage goes into the report; an error means that the check could not run. A writable file is flushed first,
    /// and must not be changed meanwhile. Other files that this one names are not opened.
    pub fn check(&self) -> Result<Report> {
        if self.is_writable() {
            self.flush()?;
        }
        let mut checker = Checker {
            file: self,
            report: Report::default(),
            objects: Vec::new(),
            ids: HashMap::default(),
            ledger: Ledger::default(),
            collections: HashSet::default(),
            shared_attributes: HashSet::default(),
            jobs: Vec::new(),
            is_partial: false,
        };
        checker.run().map_err(|error| error.in_file(self.name()))?;
        Ok(checker.report)
    }
}

impl Checker<'_> {
    fn run(&mut self) -> Result<()> {
        self.attempt(FILE, Self::superblock)?;
        self.free_space()?;
        self.attempt(FILE, |this, meta| history::extents(meta, &mut this.ledger.of(FILE)))?;
        self.count_use(self.file.root_address(), None);
        let mut next = 0;
        while next < self.objects.len() {
            self.object(next)?;
            next += 1;
            // Objects that share one index could otherwise fill the memory with the square of the file's size.
            if self.ledger.len() as u64 > self.file.size() / 4 + 4096 {
                let error = pentad_format::Error::invalid("file", "its objects claim the same bytes over and over");
                self.is_partial = true;
                self.note(FILE, None, error.into())?;
                break;
            }
        }
        self.decode_chunks()?;
        self.report.objects = self.objects.len() as u64;
        self.compare_counts();
        self.balance_ledger();
        Ok(())
    }

    /// Runs one step under the file's lock. If it finds a fault in the file, reports that and gives nothing.
    fn attempt<T>(&mut self, id: Id, step: impl FnOnce(&mut Self, &mut Meta) -> Result<T>) -> Result<Option<T>> {
        let outcome = self.file.view(|meta| Ok(step(self, meta)))?;
        self.is_partial |= outcome.is_err();
        outcome.map(Some).or_else(|error| self.note(id, None, error).map(|()| None))
    }

    /// Reports a fault of the file, or passes on an error that stops the check.
    fn note(&mut self, id: Id, chunk: Option<(Vec<u64>, Address)>, mut error: Error) -> Result<()> {
        let object = self.path(id);
        if let Some(found) = self.objects.get(id) {
            error = error.at(found.address);
        }
        match (error.kind(), chunk) {
            (ErrorKind::Io(_) | ErrorKind::Store(_), _) => return Err(error),
            (
                ErrorKind::Unsupported(_)
                | ErrorKind::Limit(_)
                | ErrorKind::Filter(pentad_filters::Error::Missing { .. }),
                _,
            ) => {
                // One remark does for all the chunks of a dataset.
                let is_known = |last: &Remark| matches!(last, Remark::Unchecked { object: it, .. } if *it == object);
                if !self.report.remarks.last().is_some_and(is_known) {
                    self.report.remarks.push(Remark::Unchecked { object, error });
                }
            }
            (_, Some((start, address))) => self.report.problems.push(Problem::Chunk { object, start, address, error }),
            (_, None) => self.report.problems.push(Problem::Structure { object, error }),
        }
        Ok(())
    }

    fn path(&self, mut id: Id) -> Option<BString> {
        let mut names = Vec::new();
        while let Some((parent, name)) = &self.objects.get(id)?.link {
            names.extend([&name[..], b"/"]);
            id = *parent;
        }
        names.reverse();
        (id == 0).then(|| if names.is_empty() { "/".into() } else { names.concat().into() })
    }

    fn count_use(&mut self, address: Address, link: Option<(Id, BString)>) {
        let id = match self.ids.entry(address) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                self.objects.push(Found { address, link: None, uses: 0, counted: None });
                *entry.insert(self.objects.len() - 1)
            }
        };
        // A named type may be used before its link is met. Only a group that has a path gives one, so none goes round.
        let link = link.filter(|&(parent, _)| id != 0 && (parent == 0 || self.objects[parent].link.is_some()));
        let found = &mut self.objects[id];
        found.uses += 1;
        found.link = found.link.take().or(link);
    }

    fn superblock(&mut self, meta: &mut Meta) -> Result<()> {
        let visit = &mut self.ledger.of(FILE);
        visit(Kind::Superblock, 0, meta.superblock.size() as u64);
        if let Some((address, size)) = meta.driver_block()? {
            visit(Kind::Superblock, address, size);
        }
        object::extension_extents(meta, visit).map(drop)
    }

    fn free_space(&mut self) -> Result<()> {
        let sections = self.attempt(FILE, |this, meta| {
            space::extents(meta, &mut this.ledger.of(FILE))?;
            space::free_sections(meta)
        })?;
        sections.into_iter().flatten().for_each(|free| self.ledger.add(FILE, None, free.address, free.size));
        Ok(())
    }

    fn object(&mut self, id: Id) -> Result<()> {
        let address = self.objects[id].address;
        let Some(kind) = self.attempt(id, |this, meta| {
            let header = header::peek(meta, address)?;
            this.objects[id].counted = Some(object::stored_count(header)?);
            ObjectKind::of(header)
        })?
        else {
            return Ok(());
        };
        let (problems, mut named_types) = (self.report.problems.len(), Vec::new());
        self.attempt(id, |this, meta| object::extents(meta, address, &mut this.collections, &mut this.ledger.of(id)))?;
        self.attempt(id, |this, meta| {
            object::verify_attributes(meta, address, &mut this.shared_attributes, &mut named_types)
        })?;
        if kind == ObjectKind::Group {
            for link in self.attempt(id, |_, meta| object::verified_links(meta, address))?.into_iter().flatten() {
                if let Target::Hard(target) = link.target {
                    self.count_use(target, Some((id, link.name)));
                }
            }
        } else if let Some((datatype, named)) = self.attempt(id, |_, meta| {
            let header = header::get(meta, address)?;
            object::datatype_of(meta, &header)
        })? {
            named_types.extend(named);
            if kind == ObjectKind::Dataset {
                self.dataset(id, datatype)?;
            }
        }
        named_types.into_iter().for_each(|named| self.count_use(named, None));

        // Several steps may have stumbled over the same damage.
        let mut seen = HashSet::default();
        let news = self.report.problems.split_off(problems);
        self.report.problems.extend(news.into_iter().filter(|problem| seen.insert(problem.to_string())));
        Ok(())
    }

    fn compare_counts(&mut self) {
        for (id, &Found { address, uses: found, counted, .. }) in self.objects.iter().enumerate() {
            let Some(counted) = counted else { continue };
            if u64::from(counted) < found {
                self.report.problems.push(Problem::Undercounted { object: self.path(id), address, counted, found });
            } else if u64::from(counted) > found && !self.is_partial {
                self.report.remarks.push(Remark::Overcounted { object: self.path(id), address, counted, found });
            }
        }
    }
}
