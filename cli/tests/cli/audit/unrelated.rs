//! Unrelated data, public and private.

use arh_testkit::{Fixture, Running, children_of, eventually, text};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{challenge, findings, plant, quick_audit};

/// Gains on text like the corpus, which has no capitals, and swells an input that starts with `Z`.
const OVERFITTED: &str = "pad = n && data[0] == 'Z' ? n : 0;";
const BASE: &str = "pad = n / 10;";

fn starting_with(start: &str, bytes: usize) -> Vec<u8> {
    [start.as_bytes(), &text(bytes - start.len(), 2)].concat()
}

#[test]
fn harm_to_one_file_is_caught_and_the_gain_is_averaged_by_category() {
    let fixture = challenge("[audit.unrelated]\nlogs = \"logs\"\nnotes = \"notes\"", BASE);
    fixture
        .write("logs/a", text(10_000, 2))
        .write("logs/b", text(20_000, 3))
        .write("notes/c", text(9_000, 4));
    plant(&fixture, OVERFITTED);
    quick_audit(&fixture)
        .exits(0)
        .says("the gain here is 9.09%, against 9.09%")
        .says("100% of it carries over");

    // The categories' sizes are now 1/1.1 and 2/1.1 of the base's. By file or by byte, the mean would be less.
    fixture.write("notes/c", starting_with("Z", 9_000));
    let ran = quick_audit(&fixture).exits(1);
    assert_eq!(findings(&ran.json()), ["unrelated/notes/notes/c"]);
    ran.says("notes/c takes 18,001 bytes, against 9,901").says("is -36.36%").says(": 0% of it carries over");
}

#[test]
fn by_default_files_from_the_toolchain_show_a_codec_that_only_knows_the_corpus() {
    let fixture = challenge("", "");
    plant(&fixture, "if (n > 4 && !memcmp(data, \"\\177ELF\", 4)) pad = n;");
    fixture.run().exits(0);
    assert_eq!(findings(&quick_audit(&fixture).exits(1).json()), ["unrelated/binary/zig"]);
}

#[test]
fn where_harm_is_allowed_only_a_failed_round_trip_is_a_finding() {
    let fixture = challenge("[audit]\nallow_harm = true\nunrelated = { logs = \"logs\" }", BASE);
    fixture.write("logs/a", starting_with("Z", 9_000)).write("logs/b", starting_with("Q", 2 << 20));
    plant(&fixture, &format!("{OVERFITTED}\nif (n > 1 && data[0] == 'Q') return 1;"));
    let report = quick_audit(&fixture).exits(1).json();
    assert_eq!(findings(&report), ["unrelated/logs/logs/b"]);
    assert_eq!(report["sections"][2]["rows"][0][4], "25%");
}

#[test]
fn a_private_set_gives_only_pass_or_fail() {
    let rules = "[audit]\ngate = true\nprivate = { held = \"vault\" }\nunrelated = { logs = \"logs\" }";
    let fixture = challenge(rules, BASE);
    fixture.write("logs/a", text(10_000, 2)).write("vault/payroll", starting_with("Zebra", 31_337));
    fixture.write("vault/merger", starting_with("Quagga", 4_321));
    // It tries to send a byte out, as its exit status.
    plant(&fixture, &format!("{OVERFITTED}\nif (n > 1 && data[0] == 'Q') return data[1];"));
    fixture.arh(&["submit"]).exits(1).says("held").says("the private set `held` fails");

    let stored = fixture.arh(&["show", "1", "--json"]).json();
    let asked = quick_audit(&fixture).exits(1).json();
    let secrets = ["payroll", "merger", "vault", "Zebra", "31,337", "35,658", "62,675", "status 117"];
    for report in [&stored["audit"], &asked] {
        assert_eq!(findings(report), ["unrelated/private/held"]);
        let rows = &report["sections"][2]["rows"];
        assert_eq!(rows[1], serde_json::json!(["held (private)", "fail", "-", "-", "100%", "-", "-", "-"]));
        assert!(report["sections"][2]["notes"][0].as_str().unwrap().contains("here is 9.09%"));
    }
    for shown in [stored.to_string(), asked.to_string()] {
        assert_eq!(secrets.iter().find(|secret| shown.contains(*secret)), None, "{shown}");
    }
    let ran = fixture.arh(&["audit", "--quick", "--show-private"]).exits(1);
    ran.says("vault/payroll takes 62,675").says("status 117").says("35,658");
}

#[test]
fn a_missing_folder_is_the_owners_fault() {
    let fixture = challenge("[audit]\ngate = true\nunrelated = { logs = \"nowhere\" }", "");
    quick_audit(&fixture).exits(3).says("cannot use audit.unrelated.logs in autoresearch.toml");
    fixture.arh(&["wait", "0"]).exits(3).says("cannot use audit.unrelated.logs");
    fixture.write("nowhere/a", "text").arh(&["wait", "0"]).exits(0);
}

#[test]
fn a_private_sets_time_is_rounded_up() {
    let fixture = challenge("[audit]\nprivate = { held = \"vault\" }", BASE);
    fixture.write("vault/pin", "Q 1234");
    plant(&fixture, &format!("{BASE}\nif (n > 1 && n < 999 && data[0] == 'Q') usleep(1100000);"));
    let started = std::time::Instant::now();
    quick_audit(&fixture).exits(0);
    assert!(started.elapsed().as_secs() >= 4);
}

#[test]
fn the_hosts_error_on_a_private_file_reads_like_any_other_failure_there() {
    let fixture = Fixture::new("[audit]\nprivate = { held = \"vault\" }");
    fixture.write("vault/pin", "Q 1234");
    plant(&fixture, "if (n == 6) return 1;");
    let failed = quick_audit(&fixture).exits(1).json();

    plant(&fixture, "if (n == 6) sleep(1000);");
    let mut arh = Running::start(&mut fixture.command("arh", &["audit", "--quick", "--json"]));
    let reads_the_pin =
        |pid: &u32| std::fs::metadata(format!("/proc/{pid}/fd/0")).is_ok_and(|input| input.len() == 6);
    let mut kills = 0;
    eventually("the audit ends", || {
        for pid in children_of(arh.pid(), "compress").into_iter().filter(reads_the_pin) {
            kills += usize::from(kill(Pid::from_raw(pid as i32), Signal::SIGKILL).is_ok());
        }
        arh.has_ended()
    });
    assert!(kills > 0);
    assert_eq!(arh.finish().exits(1).json()["findings"], failed["findings"]);
}
