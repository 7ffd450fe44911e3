//! The proptest configuration of every property test, in unit tests too.

use proptest::test_runner::{Config, RngSeed};

/// Returns a configuration that runs `case_count` cases from a fixed seed and writes no files.
/// The environment variables PROPTEST_CASES and PROPTEST_RNG_SEED override it inside `proptest!`.
pub fn create_config(case_count: u32) -> Config {
    Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_time: 20_000,
        ..Config::default()
    }
}
