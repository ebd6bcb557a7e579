use std::sync::Arc;

use crate::prelude::*;

struct Probe(u64, #[expect(dead_code, reason = "its count shows whether the probe lives")] Arc<()>);

id::handle!(Probe, H5I_MAP, "a probe");

#[test]
fn stale_and_foreign_ids_are_refused() {
    let first = id::create(Probe(1, Arc::default())).unwrap();
    id::close::<Probe>(first).unwrap();
    let second = id::create(Probe(2, Arc::default())).unwrap();
    assert_ne!(first, second);
    for wrong in [first, 0, -1, 5, hid_t::MAX, hid_t::MIN, second ^ (1 << 56), second + (1 << 31)] {
        assert!(id::get::<Probe>(wrong).is_err() && id::close::<Probe>(wrong).is_err() && !id::is_valid(wrong));
    }
    assert_eq!(id::get::<Probe>(second).unwrap().0, 2);
}

#[test]
fn a_value_outlives_its_id_while_it_is_lent() {
    let witness = Arc::new(());
    let probe = id::create(Probe(7, witness.clone())).unwrap();
    assert_eq!(id::retain(probe).unwrap(), 2);
    let loan = id::get::<Probe>(probe).unwrap();
    id::release_all(probe).unwrap();
    assert_eq!((loan.0, id::is_valid(probe), Arc::strong_count(&witness)), (7, false, 2));
    drop(loan);
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn threads_share_and_recycle_ids() {
    let witness = Arc::new(());
    let counter = id::create(Probe(0, Arc::default())).unwrap();
    let work = || {
        for round in 0..50 {
            let ids: Vec<_> = (0..200).map(|n| id::create(Probe(round + n, witness.clone())).unwrap()).collect();
            for (n, probe) in (0..).zip(ids) {
                assert_eq!(id::get::<Probe>(probe).unwrap().0, round + n);
                id::get_mut::<Probe>(counter).unwrap().0 += 1;
                id::close::<Probe>(probe).unwrap();
            }
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    assert_eq!((id::get::<Probe>(counter).unwrap().0, Arc::strong_count(&witness)), (40_000, 1));
}
