//! What a dump must know beyond the object at hand. Each fact costs a walk, so it is found when first needed.

use foldhash::{HashMap, HashSet};
use pentad_engine::{File, FirstPaths, Flow, Object, ObjectKind, Order, Visit};
use pentad_format::Address;

/// The objects of the files that a dump has reached.
pub struct Catalog {
    order: Order,
    is_reversed: bool,
    /// By the file's id, which stays its own while it is kept here.
    files: HashMap<usize, Entry>,
}

struct Entry {
    file: File,
    shown: HashSet<Address>,
    paths: Option<FirstPaths>,
    unnamed_types: Option<Vec<Address>>,
}

impl Catalog {
    pub fn new(order: Order, is_reversed: bool) -> Self {
        Self { order, is_reversed, files: HashMap::default() }
    }

    fn entry(&mut self, file: &File) -> &mut Entry {
        let new = || Entry { file: file.clone(), shown: HashSet::default(), paths: None, unnamed_types: None };
        self.files.entry(file.id()).or_insert_with(new)
    }

    /// Notes that `object` is being shown, and says whether for the first time.
    pub fn is_first(&mut self, object: &Object) -> bool {
        self.entry(object.file()).shown.insert(object.address())
    }

    /// The first path to `object`, if it has one.
    pub fn path(&mut self, object: &Object) -> Option<Vec<u8>> {
        let (order, is_reversed) = (self.order, self.is_reversed);
        let Entry { file, paths, .. } = self.entry(object.file());
        paths.get_or_insert_with(|| FirstPaths::find(file, order, is_reversed)).to(object.address())
    }

    /// The named types that datasets use but no link leads to, in the order of their first use.
    pub fn unnamed_types(&mut self, file: &File) -> &[Address] {
        let (order, is_reversed) = (self.order, self.is_reversed);
        self.entry(file).unnamed_types.get_or_insert_with(|| {
            let (mut used, mut settled) = (Vec::new(), HashSet::default());
            let mut note = |visit: Visit| {
                match visit.object {
                    Some(object) if object.kind == ObjectKind::NamedType => _ = settled.insert(object.address),
                    Some(object) if object.kind == ObjectKind::Dataset => {
                        used.extend(object.open().and_then(|dataset| dataset.named_type_address()).ok().flatten());
                    }
                    _ => {}
                }
                Ok(Flow::Continue)
            };
            // The walk that prints the file reports any damage.
            let _ = file.root().and_then(|root| root.visit_with(order, is_reversed, &mut note));
            used.retain(|&address| settled.insert(address));
            used
        })
    }
}
