//! Every kind of a program's failure.

use arh_testkit::Fixture;

/// Runs `body` as each side in turn.
#[track_caller]
fn on_both_sides(rules: &str, body: &str, kind: &str, detail: &str) {
    for side in ["compress", "decompress"] {
        Fixture::new(rules)
            .set_main(side, body)
            .run()
            .exits(1)
            .fails_as(&format!("{side}_{kind}"))
            .says(detail);
    }
}

const SMALL_MEMORY: &str = "[limits]\ncompress_memory_mib = 64\ndecompress_memory_mib = 64";

#[test]
fn exit() {
    on_both_sides("", "copy(); return 7;", "exit", "exited with status 7");
}

#[test]
fn the_first_denied_call_is_named_but_not_libcs_routine_ones() {
    let body = r#"void *volatile p = malloc(9); (void)p; printf("%s", ""); fflush(stdout); return fopen("corpus.txt", "r") || getppid();"#;
    on_both_sides("", body, "exit", "the sandbox denied it was open");
}

#[test]
fn a_call_denied_to_the_compressor_is_named_when_the_decompressor_fails() {
    let fixture = Fixture::new("");
    fixture.set_main("compress", r#"return fopen("corpus.txt", "r") ? copy() : 0;"#);
    let cause = "the sandbox denied compress the system call open";
    fixture.run().exits(1).fails_as("mismatch").says(cause);
    fixture.arh(&["try"]).exits(1).says(&format!("{cause}\n  after"));
    let (_worker, url) = fixture.worker();
    fixture.arh(&["run", "--worker", &url, "--json"]).exits(1).fails_as("mismatch").says(cause);
    let mut grader = fixture.command("arh-grader", &["--result", "result", "--worker", &url]);
    arh_testkit::Ran::of(&mut grader).exits(0).says(cause);
    fixture.set_main("decompress", "return getchar() == EOF ? getppid() : 0;");
    fixture.run().exits(1).fails_as("decompress_exit").says("denied it was getppid").says(cause);
}

#[test]
fn try_shows_the_builds_warnings_once_whether_or_not_the_build_was_remembered() {
    let fixture = Fixture::new("");
    fixture.set_main("compress", "#warning mind the gap\nreturn copy();");
    for arguments in [&["try"][..], &["try"], &["try", "-D", "UNUSED=1,2", "--compress-only"]] {
        let ran = fixture.arh(arguments).exits(0).says("mind the gap");
        assert_eq!(ran.stdout.matches("the build has warnings").count(), 1, "{}", ran.stdout);
    }
    let report = fixture.arh(&["try", "--json"]).json();
    assert!(report["looks"][0]["warnings"].as_str().unwrap().contains("mind the gap"));
}

#[test]
fn crash() {
    on_both_sides("", "*(volatile int *)8 = 1;", "crash", "SIGSEGV");
    on_both_sides("", "volatile int one = 7, zero = 0; return one / zero;", "crash", "SIGFPE");
    on_both_sides("", "abort();", "crash", "SIGABRT");
}

#[test]
fn cpu() {
    on_both_sides("[limits]\ncpu_s = 1", "for (volatile int i = 0;; i = 1);", "cpu", "cap of 1 CPU seconds");
}

#[test]
fn timeout() {
    on_both_sides("[limits]\nwall_s = 3", "sleep(1000);", "timeout", "cap of 3 s of wall time");
}

#[test]
fn memory_however_it_is_asked_for() {
    for body in [
        "char *volatile p = malloc(100 << 20); p[0] = 1; return copy();",
        "for (;;) { char *volatile p = malloc(1000); if (!p) return 1; }",
        "char *volatile p = malloc(1 << 20); p = realloc(p, 100 << 20); return p ? copy() : 2;",
        "long at = syscall(SYS_brk, 0); return syscall(SYS_brk, at + (100 << 20)) == at ? 1 : copy();",
        "static volatile char table[100 << 20]; table[time(0) & 1] = 1; return copy();",
    ] {
        on_both_sides(SMALL_MEMORY, body, "memory", "its cap is 64 MiB");
    }
}

#[test]
fn a_program_that_copes_with_refused_memory_is_valid() {
    Fixture::new(SMALL_MEMORY)
        .set_main("compress", "void *volatile p = malloc(100 << 20); return p ? 1 : copy();")
        .run()
        .exits(0);
}

#[test]
fn mismatch_has_the_offset() {
    for (body, detail) in [
        (
            "for (int c, i = 0; (c = getchar()) >= 0; i++) putchar(c ^ (i == 12345)); fflush(stdout); sleep(1000);",
            "wrong byte at offset 12345",
        ),
        ("copy(); putchar(0);", "extra byte at offset 20000"),
        ("for (int i = 0; i < 19999; i++) putchar(getchar());", "status 0 at offset 19999"),
    ] {
        Fixture::new("").set_main("decompress", body).run().exits(1).fails_as("mismatch").says(detail);
    }
}

#[test]
fn the_archives_cap_is_exact() {
    let padded_to = |bytes: usize| {
        let fixture = Fixture::new("");
        fixture.set_main("compress", &format!("copy(); for (int i = 20000; i < {bytes}; i++) putchar(0);"));
        fixture.set_main("decompress", "for (int i = 0; i < 20000; i++) putchar(getchar());").run()
    };
    padded_to(40_000 + (1 << 20)).exits(0);
    padded_to(40_001 + (1 << 20)).exits(1).fails_as("archive_too_large");
}

#[test]
fn the_decompressors_cap_is_exact_on_both_paths() {
    let fixture = Fixture::new("");
    let size = fixture.run().json()["secondary"]["decompressor_bytes"].as_u64().unwrap();
    fixture.set_rules(&format!("[limits]\nmax_decompressor_bytes = {size}"));
    fixture.run().exits(0);
    fixture.set_rules(&format!("[limits]\nmax_decompressor_bytes = {}", size - 1));
    fixture.run().exits(1).fails_as("decompressor_too_large");
    let (_worker, url) = fixture.worker();
    fixture.arh(&["run", "--worker", &url, "--json"]).exits(1).fails_as("decompressor_too_large");
}

#[test]
fn programs_that_are_not_static_never_run() {
    let fixture = Fixture::new("");
    fixture.arh(&["verify", "/bin/cat", "corpus.txt", "--json"]).exits(1).fails_as("decompressor_not_static");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let (_worker, url) = fixture.write("bin/compress", std::fs::read("/bin/cat").unwrap()).serve_bin();
    fixture.arh(&["run", "--worker", &url, "--json"]).exits(1).fails_as("compress_not_static");
}
