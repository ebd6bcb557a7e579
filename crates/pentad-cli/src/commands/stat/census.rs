//! Counting what a file holds.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pentad_engine::{
    Dataset, DatasetAccess, ExtensionSize, File, Flow, IndexSize, LayoutSpec, Object, ObjectKind, Order, Result, Target,
};
use pentad_format::Datatype;
use pentad_format::datatype::Placement;
use pentad_format::file_space::FileSpace;

/// How often each number occurs.
#[derive(Default)]
pub struct Histogram(pub BTreeMap<u64, u64>);

impl Histogram {
    fn add(&mut self, value: u64) {
        *self.0.entry(value).or_default() += 1;
    }

    pub fn max(&self) -> u64 {
        self.0.keys().next_back().copied().unwrap_or(0)
    }
}

/// The objects of one kind.
#[derive(Default)]
pub struct Objects {
    pub count: u64,
    /// The bytes in their headers, compact data aside.
    pub headers: u64,
    /// Those of them that are not used.
    pub unused: u64,
    /// The space of their links, or of their chunk indexes and heaps.
    pub storage: IndexSize,
}

/// The datasets of one type.
pub struct TypeUse {
    pub datatype: Datatype,
    pub count: u64,
    pub named: u64,
    pub message_size: usize,
}

#[derive(Default)]
pub struct Census {
    pub size: u64,
    pub superblock: u64,
    pub user_block: u64,
    pub extension: ExtensionSize,
    pub file_space: FileSpace,
    pub free_overhead: u64,
    pub free_sections: Histogram,
    pub free: u64,

    pub groups: Objects,
    pub datasets: Objects,
    pub named_types: Objects,
    pub symbolic_links: u64,
    pub user_links: u64,
    pub most_hard_links: u32,
    pub links: Histogram,
    pub attributes: Histogram,
    pub attribute_storage: IndexSize,

    pub ranks: Histogram,
    /// Of the datasets with one axis.
    pub lengths: Histogram,
    pub raw: u64,
    pub external_raw: u64,
    pub external_files: u64,
    /// Compact, contiguous, chunked and virtual.
    pub layouts: [u64; 4],
    /// No filter, the six of the format, and any other.
    pub filters: [u64; 8],
    /// In the order in which they were met.
    pub types: Vec<TypeUse>,
    type_numbers: HashMap<Datatype, usize>,
}

fn add(sum: &mut IndexSize, more: IndexSize) {
    sum.index += more.index;
    sum.heap += more.heap;
}

impl Census {
    pub fn take(file: &File) -> Result<Self> {
        let mut census = Self {
            size: file.stored_size(),
            superblock: file.superblock().size() as u64,
            user_block: file.user_block(),
            extension: file.extension_size()?,
            file_space: file.file_space()?,
            free_overhead: file.free_space_overhead()?,
            free: file.free_space()?,
            ..Self::default()
        };
        file.free_sections()?.iter().for_each(|section| census.free_sections.add(section.size));
        let root = file.root()?;
        census.object(root.clone().into())?;
        root.visit(Order::Name, &mut |visit| {
            match visit.object {
                None if matches!(visit.link.target, Target::User { .. }) => census.user_links += 1,
                None => census.symbolic_links += 1,
                Some(object) if object.is_first => {
                    census.object(object.open()?).map_err(|error| error.in_object(visit.path))?;
                }
                Some(_) => {}
            }
            Ok(Flow::Continue)
        })?;
        Ok(census)
    }

    fn object(&mut self, object: Object) -> Result<()> {
        let (info, usage) = (object.info()?, object.header_usage()?);
        self.most_hard_links = self.most_hard_links.max(info.link_count);
        self.attributes.add(info.attribute_count);
        add(&mut self.attribute_storage, object.attribute_storage_size()?);
        let kind = match object.kind() {
            ObjectKind::Group => &mut self.groups,
            ObjectKind::Dataset => &mut self.datasets,
            ObjectKind::NamedType => &mut self.named_types,
        };
        kind.count += 1;
        kind.headers += usage.total;
        kind.unused += usage.free;
        match object.kind() {
            ObjectKind::Group => {
                let group = object.into_group()?;
                self.links.add(group.len()?);
                add(&mut self.groups.storage, group.link_storage_size()?);
            }
            ObjectKind::Dataset => self.dataset(&object.into_dataset(&DatasetAccess::DEFAULT)?)?,
            ObjectKind::NamedType => {}
        }
        Ok(())
    }

    fn dataset(&mut self, dataset: &Dataset) -> Result<()> {
        let (creation, stored, dims) = (dataset.creation()?, dataset.storage_size()?, dataset.dims());
        add(&mut self.datasets.storage, dataset.index_size()?);
        self.layouts[match creation.layout {
            LayoutSpec::Compact => 0,
            LayoutSpec::Contiguous => 1,
            LayoutSpec::Chunked(_) => 2,
            LayoutSpec::Virtual(_) => 3,
        }] += 1;
        if creation.layout == LayoutSpec::Compact {
            self.datasets.headers -= stored;
        }
        self.external_files += creation.external.len() as u64;
        let total = if creation.external.is_empty() { &mut self.raw } else { &mut self.external_raw };
        *total = total.saturating_add(stored);
        self.ranks.add(dims.len() as u64);
        if let [length] = dims[..] {
            self.lengths.add(length);
        }
        self.filters[0] += u64::from(creation.pipeline.is_empty());
        creation.pipeline.filters.iter().for_each(|filter| self.filters[usize::from(filter.id).min(7)] += 1);

        let number = self.type_number(dataset)?;
        self.types[number].count += 1;
        self.types[number].named += u64::from(dataset.named_type()?.is_some());
        Ok(())
    }

    fn type_number(&mut self, dataset: &Dataset) -> Result<usize> {
        if let Some(&number) = self.type_numbers.get(dataset.datatype()) {
            return Ok(number);
        }
        let datatype = dataset.datatype().placed(Placement::C);
        let number = self.types.iter().position(|known| known.datatype.is_equivalent(&datatype));
        let number = number.unwrap_or(self.types.len());
        if number == self.types.len() {
            self.types.push(TypeUse { datatype, count: 0, named: 0, message_size: dataset.datatype_message_size()? });
        }
        self.type_numbers.insert(dataset.datatype().clone(), number);
        Ok(number)
    }

    /// The bytes that are not elements or free space, global heaps aside.
    pub fn metadata(&self) -> u64 {
        let kinds = [&self.groups, &self.datasets, &self.named_types];
        let indexes = kinds.map(|kind| kind.storage).into_iter().chain([self.attribute_storage, self.extension.shared]);
        let fixed = [self.superblock, self.user_block, self.extension.header, self.extension.shared_table];
        let sizes = indexes.map(|size| size.index + size.heap).chain(kinds.map(|kind| kind.headers)).chain(fixed);
        sizes.sum::<u64>() + self.free_overhead
    }
}
