//! The audit's share of the host: its slots and its deadline.

use arh_testkit::{Fixture, Running, children_of, eventually, is_alive};

use super::{challenge, findings, plant};

/// The most compressors and decompressors seen alive at once, until `arh` has exited with status 0.
fn most_programs_at_once(fixture: &Fixture, arguments: &[&str]) -> usize {
    let mut arh = Running::start(&mut fixture.command("arh", arguments));
    let mut most = 0;
    eventually("arh ends", || {
        let seen = ["compress", "decompress"].map(|name| children_of(arh.pid(), name)).concat();
        most = most.max(seen.into_iter().filter(|pid| is_alive(*pid)).count());
        arh.has_ended()
    });
    arh.finish().exits(0);
    most
}

#[test]
fn where_memory_holds_one_program_only_one_runs_at_a_time() {
    let fixture = challenge("[limits]\ncompress_memory_mib = 100_000_000", "");
    // New programs, so that no remembered run answers for them.
    plant(&fixture, &format!("usleep(50000);\nfputs({:?}, stderr);", fixture.root()));
    for arguments in [&["audit", "--quick"][..], &["try"], &["try", "--compress-only", "--bytes", "1,2,3"]] {
        assert!(most_programs_at_once(&fixture, arguments) <= 1, "{arguments:?}");
    }
}

#[test]
fn a_codec_that_sleeps_through_the_deadline_is_held() {
    let fixture = challenge("[limits]\nwall_s = 4\n[audit]\ngate = true", "pad = 3000;");
    plant(&fixture, "if (n != 20000) sleep(1000);");
    let entry = fixture.submit().exits(1).says("the audit is unfinished").json();
    assert_eq!(entry["status"], "held");
    let found = findings(&entry["audit"]);
    assert!(found.contains(&"unfinished/deadline".into()), "{found:?}");
}
