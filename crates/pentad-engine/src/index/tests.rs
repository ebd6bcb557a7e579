//! Each index against a plain map, under seeded changes, with the file reopened between rounds.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use fastrand::Rng;
use pentad_format::array::ExtensibleParameters;
use pentad_format::layout::{Chunking, IndexKind};
use pentad_format::superblock::BTreeK;
use pentad_format::{Address, UNLIMITED, Widths, btree2};

use super::btree2::{BTree2, Parameters};
use super::chunks::{ChunkIndex, ChunkRecord};
use super::symbols::{self, Symbol};
use super::{GO_ON, STOP, Visit};
use crate::meta::Meta;
use crate::{Access, Creation, File, IfExists, Kind, Result};

struct Scratch(tempfile::TempPath);

impl Scratch {
    /// A file whose version 1 nodes are small, so that a few entries make a deep tree.
    fn new(width: usize) -> Self {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let btree_k = BTreeK { group_leaf: 2, group_internal: 2, chunk: 2 };
        let creation =
            Creation { widths: Widths { address: width.max(4), length: width }, btree_k, ..Creation::default() };
        File::create(&path, IfExists::Truncate, &creation, &Access::default()).unwrap();
        Self(path)
    }

    /// Opens the file, runs `work`, and closes it.
    fn session<T>(&self, work: impl FnOnce(&mut Meta) -> Result<T>) -> T {
        let mut access = Access::writable();
        access.store.sync = false;
        File::open(&self.0, &access).unwrap().edit(work).unwrap()
    }
}

/// The ranges that `extents` lists, which must not overlap.
fn disjoint(extents: impl FnOnce(Visit) -> Result<()>) -> Result<Vec<(Address, u64, Kind)>> {
    let mut ranges = Vec::new();
    extents(&mut |kind, address, len| ranges.push((address, len, kind)))?;
    ranges.sort_unstable();
    assert!(ranges.is_sorted_by(|a, b| a.0 + a.1 <= b.0), "extents overlap");
    Ok(ranges)
}

/// Checks the fill that libhdf5 needs of every node below the root.
fn check_fill(meta: &mut Meta, header: &btree2::Header, child: btree2::Child, depth: usize) -> Result<()> {
    let count = usize::from(child.count);
    assert!(count <= header.most(depth) && count >= if depth == header.depth() { 1 } else { header.fewest(depth) });
    let node = meta.get::<btree2::Node>(child.address, (header.level(depth), child.count))?;
    node.children.iter().try_for_each(|&child| check_fill(meta, header, child, depth - 1))
}

/// A key that ties with many records, as names may share a hash.
struct Tied([u8; 2]);

impl super::btree2::Key for Tied {
    fn order(&self, record: &[u8]) -> Result<std::cmp::Ordering> {
        Ok((self.0[0], self.0[1] / 8).cmp(&(record[0], record[1] / 8)))
    }

    fn break_tie(&mut self, _: &mut Meta, record: &[u8]) -> Result<std::cmp::Ordering> {
        Ok(self.0[..].cmp(&record[..2]))
    }
}

#[test]
fn btree2_follows_its_model() {
    for (seed, width) in [2, 4, 8].into_iter().enumerate() {
        let (scratch, mut rng, mut model) = (Scratch::new(width), Rng::with_seed(seed as u64), BTreeMap::new());
        let tree = scratch.session(|meta| BTree2::create(meta, 5, 11, Parameters::with_node_size(128)));
        for round in 0..12 {
            scratch.session(|meta| {
                for _ in 0..600 {
                    let key = rng.u16(..1200).to_be_bytes();

                    let compare = || Tied(key);
                    let expected: Option<Vec<u8>> = model.get(&key).cloned();
                    assert_eq!(tree.find(meta, compare())?.map(|record| record.to_vec()), expected);
                    let old = if rng.usize(..12) >= round {
                        let record = [&key[..], &[rng.u8(..); 9]].concat();
                        tree.insert(meta, model.entry(key).or_insert(record), compare())?
                    } else {
                        model.remove(&key);
                        tree.remove(meta, compare())?
                    };
                    assert_eq!(old.map(|record| record.to_vec()), expected);
                }
                let header = meta.get::<btree2::Header>(tree.address(), ())?;
                header.root.map_or(Ok(()), |root| check_fill(meta, &header, root, header.depth()))?;
                assert_eq!(tree.count(meta)?, model.len() as u64);
                for (n, record) in model.values().enumerate() {
                    let mut first: Vec<u8> = Vec::new();
                    tree.for_each(meta, n as u64, &mut |_, found| {
                        first.extend(found);
                        STOP
                    })?;
                    assert_eq!(first, record[..]);
                }
                disjoint(|visit| tree.extents(meta, visit))
            });
        }
        scratch.session(|meta| {
            for key in model.keys() {
                assert!(tree.remove(meta, Tied(*key))?.is_some());
            }
            assert_eq!(disjoint(|visit| tree.extents(meta, visit))?.len(), 1);
            tree.destroy(meta)
        });
    }
}

#[test]
fn symbol_table_follows_its_model() {
    for (seed, width) in [2, 4, 8].into_iter().enumerate() {
        let (scratch, mut rng, mut model) = (Scratch::new(width), Rng::with_seed(seed as u64), BTreeMap::new());
        let table = scratch.session(|meta| symbols::create(meta, 0));
        for round in [0, 2, 9, 10, 10, 10, 10, 1, 5, 5, 5] {
            scratch.session(|meta| {
                for _ in 0..400 {
                    let number = rng.usize(..400);
                    let name = format!("{number}{}", "é".repeat(number % 19)).into_bytes();
                    let expected = model.get(&name).cloned();
                    assert_eq!(symbols::find(meta, table, &name)?, expected);
                    if rng.usize(..10) >= round {
                        let symbol =
                            if rng.bool() { Symbol::Hard(number as u64) } else { Symbol::Soft(name[..].into()) };
                        assert_eq!(symbols::insert(meta, table, &name, &symbol)?, expected.is_none());
                        model.entry(name).or_insert(symbol);
                    } else {
                        assert_eq!(symbols::remove(meta, table, &name)?, model.remove(&name));
                    }
                }
                let mut listed = Vec::new();
                symbols::for_each(meta, table, &mut |_, name, symbol| {
                    listed.push((name.to_vec(), symbol));
                    GO_ON
                })?;
                assert_eq!(listed, Vec::from_iter(model.clone()));
                assert_eq!(symbols::count(meta, table)?, model.len() as u64);
                disjoint(|visit| symbols::extents(meta, table, visit))
            });
        }
        scratch.session(|meta| symbols::destroy(meta, table));
    }
}

fn new_index(meta: &Meta, index: IndexKind, max_dims: &[u64], filtered: bool) -> Result<ChunkIndex> {
    let chunking =
        Chunking { version: 4, dims: [2, 3][..].into(), element_size: 1, raw_edges: false, index, address: None };
    ChunkIndex::new(chunking, max_dims, filtered, meta.widths)
}

fn new_chunk(meta: &mut Meta, rng: &mut Rng, filtered: bool) -> Result<ChunkRecord> {
    let (size, mask) = if filtered { (rng.u64(1..9), rng.u32(..)) } else { (6, 0) };
    Ok(ChunkRecord { address: meta.allocate(Kind::Raw, size)?, size, mask })
}

#[test]
fn chunk_indexes_follow_their_model() {
    let small_pages = ExtensibleParameters { min_elements: 4, min_pointers: 2, page_bits: 3, ..Default::default() };
    let kinds = [
        (IndexKind::BTree1, [UNLIMITED; 2]),
        (IndexKind::BTree2(Parameters::with_node_size(256)), [UNLIMITED; 2]),
        (IndexKind::FixedArray { page_bits: 10 }, [60, 90]),
        (IndexKind::FixedArray { page_bits: 4 }, [61, 92]),
        (IndexKind::ExtensibleArray(ExtensibleParameters::default()), [UNLIMITED, 90]),
        (IndexKind::ExtensibleArray(small_pages), [60, UNLIMITED]),
    ];
    for (seed, (kind, max_dims)) in kinds.into_iter().cycle().take(18).enumerate() {
        let (scratch, mut rng) = (Scratch::new([2, 4, 8][seed / 6]), Rng::with_seed(seed as u64));
        let filtered = seed % 4 < 2;
        let (mut index, mut model) =
            (scratch.session(|meta| new_index(meta, kind, &max_dims, filtered)), BTreeMap::new());
        let batch = |rng: &mut Rng| -> Vec<[u64; 2]> {
            let (start, step, len) = (rng.u64(..900), rng.usize(1..4), rng.usize(..80));
            let mut batch: Vec<_> = (start..900).step_by(step).take(len).map(|at| [at / 30, at % 30]).collect();
            if rng.u8(..4) == 0 {
                rng.shuffle(&mut batch);
            }
            batch
        };
        for round in [0, 2, 10, 10, 5] {
            scratch.session(|meta| {
                for _ in 0..20 {
                    let (places, mut found) = (batch(&mut rng), Vec::new());
                    index.get_many(meta, places.as_flattened(), &mut found)?;
                    assert_eq!(found, Vec::from_iter(places.iter().map(|place| model.get(place).copied())));
                    if rng.usize(..10) >= round {
                        let records = places.iter().map(|_| new_chunk(meta, &mut rng, filtered));
                        let records = records.collect::<Result<Vec<_>>>()?;
                        index.insert_many(meta, places.as_flattened(), &records)?;
                        model.extend(places.into_iter().zip(records));
                    } else {
                        for place in places {
                            assert_eq!(index.remove(meta, &place)?, model.remove(&place));
                        }
                    }
                }
                let order = |[y, x]: [u64; 2]| if max_dims == [60, UNLIMITED] { [x, y] } else { [y, x] };
                let mut expected = Vec::from_iter(model.clone());
                expected.sort_by_key(|&(place, _)| order(place));
                assert_eq!(index.count(meta)?, expected.len() as u64);
                for (n, (place, record)) in expected.iter().enumerate().step_by(7) {
                    assert_eq!(index.nth(meta, n as u64)?, Some((place[..].into(), *record)));
                }
                let (from, mut listed) = ([rng.u64(..33), rng.u64(..33)], Vec::new());
                index.for_each(meta, Some(&from), &mut |place, record| {
                    listed.push(([place[0], place[1]], record));
                    ControlFlow::Continue(())
                })?;
                expected.retain(|&(place, _)| order(place) >= order(from));
                assert_eq!(listed, expected);
                let ranges = disjoint(|visit| index.extents(meta, visit))?;
                assert_eq!(ranges.iter().filter(|range| range.2 == Kind::Raw).count(), model.len());
                Ok(())
            });
        }
        scratch.session(|meta| index.destroy(meta));
    }
}

#[test]
fn appending_leaves_full_nodes() {
    // A version 1 leaf here holds 4 chunks, and a version 2 leaf 20 and the one after it.
    for (kind, per_leaf, fan_out) in
        [(IndexKind::BTree1, 4, 4), (IndexKind::BTree2(Parameters::with_node_size(512)), 21, 15)]
    {
        for batch in [1, 500] {
            Scratch::new(8).session(|meta| {
                let (mut index, rng) = (new_index(meta, kind, &[UNLIMITED; 2], false)?, &mut Rng::with_seed(0));
                let places: Vec<_> = (0..3000).map(|at| [at, 0]).collect();
                for places in places.chunks(batch) {
                    let records = places.iter().map(|_| new_chunk(meta, rng, false)).collect::<Result<Vec<_>>>()?;
                    index.insert_many(meta, places.as_flattened(), &records)?;
                }
                let nodes = disjoint(|visit| index.extents(meta, visit))?.len() - places.len();
                assert!(nodes <= places.len() / per_leaf * fan_out / (fan_out - 1) + 8, "{kind:?} has {nodes} nodes");
                Ok(())
            });
        }
    }
}
