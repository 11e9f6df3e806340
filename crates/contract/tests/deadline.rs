//! If the grader hung up first, a compressor's timeout would become the host's error, and be retried.

use std::time::Duration;

use arh_contract::config::{Limits, max_wait};

#[test]
fn the_exchange_outlasts_a_compressor_that_used_its_wall_cap_and_was_kept_waiting() {
    for wall_s in [1, 5, 60, 1500, 1_000_000_000_000] {
        let limits = Limits { wall_s, max_decompressor_bytes: 1, ..Limits::default() };
        let longest_run = Duration::from_secs(wall_s) + max_wait(wall_s);
        assert_eq!(limits.exchange_deadline(0) - longest_run, Duration::from_secs(5));
    }
}
