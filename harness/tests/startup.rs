//! arh-worker's refusals to start. Its work is tested with the other binaries, in the cli crate.

use arh_testkit::{Fixture, Ran};

#[test]
fn a_missing_program_or_a_bad_config_is_bad_usage() {
    let worker = |fixture: &Fixture| Ran::of(&mut fixture.command("arh-worker", &["--bin", "absent"]));
    worker(&Fixture::new("")).exits(2).says("absent/compress");
    worker(&Fixture::new("[limit]")).exits(2).says("unknown field `limit`");
}
