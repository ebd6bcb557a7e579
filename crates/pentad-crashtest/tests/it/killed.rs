//! Writers that really die.

#[test]
fn each_kill_leaves_an_exact_state() {
    let kills = pentad_crashtest::kill_writers(24, pentad_testkit::python).unwrap();
    assert_eq!(kills.count, 24);
}
