//! The fuzzers' targets, on their seeds and on what they have found.

use pentad_damage::{Disk, Target};

use crate::capped_with;

#[test]
fn seeds_are_sound_and_reach_the_end_of_their_targets() {
    capped_with(2 << 20, || {
        for target in Target::ALL {
            let seeds = target.seeds()?;
            assert!(seeds.len() > 20);
            for seed in &seeds {
                assert!(matches!(target, Target::Filters | Target::Logs) || Disk::with(seed).open()?.check()?.is_clean());
            }
            // A log that is cut short may have lost what its file needs.
            let whole = if target == Target::Logs { &seeds[seeds.len() - 6..] } else { &seeds };
            whole.iter().try_for_each(|seed| target.run(seed))?;
        }
        Ok(())
    });
}
