use std::path::Path;

use pentad_format::pipeline::Pipeline;

use super::{FractalHeap, HeapId, Plan};
use crate::{Access, Creation, File};

/// Inserts and removes at random, with phases of growth and decline, and reads everything back after each.
fn exercise(plan: Plan, pipeline: Option<&Pipeline>) {
    let driver = Box::new(pentad_store::Memory::default());
    let file = File::create_on(driver, Path::new("heap"), &Creation::default(), &Access::default()).unwrap();
    let heap = file.edit(|meta| FractalHeap::create(meta, plan, pipeline)).unwrap();
    let (mut random, mut objects) = (fastrand::Rng::with_seed(7), Vec::<(HeapId, Vec<u8>)>::new());
    for target in [3, 600, 100, 500, 1, 200, 0] {
        let step = |meta: &mut _| {
            while objects.len() != target {
                if objects.is_empty() || (random.u8(..4) > 0) == (objects.len() < target) {
                    let limit = [8, 30, 300, plan.max_managed as usize + 200][random.usize(..4)];
                    let data = vec![random.u8(..); random.usize(1..limit)];
                    objects.push((heap.insert(meta, &data)?, data));
                } else {
                    heap.remove(meta, &objects.swap_remove(random.usize(..objects.len())).0)?;
                }
            }
            Ok(())
        };
        file.edit(step).unwrap();
        file.flush().unwrap();
        let check = |meta: &mut crate::meta::Meta| {
            let mut owned = Vec::new();
            heap.extents(meta, &mut |_, address, len| owned.push((address, len)))?;
            owned.sort_unstable();
            assert!(owned.is_sorted_by(|a, b| a.0 + a.1 <= b.0));
            assert_eq!(owned.len() == 1, objects.iter().all(|(_, data)| data.len() <= heap.shape.max_tiny()));
            owned.iter().for_each(|&(address, _)| meta.forget(address));
            for (id, data) in &objects {
                assert_eq!(heap.get(meta, id)?, data);
            }
            let header = heap.header(meta)?;
            assert_eq!(header.managed_count + header.huge_count + header.tiny_count, objects.len() as u64);
            let managed = objects.iter().filter(|(id, _)| id[0] == 0).map(|(_, data)| data.len() as u64).sum::<u64>();
            assert_eq!(header.free + managed, header.root.map_or(0, |_| heap.shape.capacity(header.root_rows)));
            Ok(())
        };
        file.view(check).unwrap();
    }
}

/// So small that a few hundred objects need three levels of indirect blocks.
const DEEP: Plan = Plan { width: 2, first_block: 64, max_direct: 512, max_managed: 400, ..Plan::LINKS };

#[test]
fn keeps_objects_of_every_size() {
    exercise(Plan::LINKS, None);
    exercise(DEEP, None);
    exercise(Plan { id_len: 40, first_rows: 0, checksummed: false, ..DEEP }, None);
}

#[test]
fn keeps_filtered_objects() {
    let pipeline = Pipeline { filters: vec![pentad_filters::spec::deflate(1)] };
    exercise(DEEP, Some(&pipeline));
    exercise(Plan { id_len: 40, ..Plan::ATTRIBUTES }, Some(&pipeline));
}
