//! The compiler and the linker as a way to read files, or to use up the host.

use std::os::fd::AsRawFd;
use std::process::Command;

use arh_cache::Cache;
use arh_harness::{Language, Toolchain, editor_flags};
use arh_sandbox::Blob;
use arh_testkit::{Fixture, Ran};

const SECRET: &str = "canary_7f3a91c4e2";

fn toolchain(fixture: &Fixture) -> Toolchain {
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    Toolchain::find(&Cache::locate().unwrap()).unwrap().unwrap()
}

/// All that the same compiler and linker write and say when nothing confines them.
fn built_unconfined(fixture: &Fixture, toolchain: &Toolchain) -> String {
    let zig = |tool: &str| {
        let mut command = Command::new(toolchain.zig());
        command.arg(tool).current_dir(fixture.root());
        command
    };
    let flags = editor_flags(toolchain.folder(), Language::C);
    let compiled = Ran::of(zig("clang").args(flags).args(["-c", "src/compress/leak.c", "-o", "leak.o"]));
    if compiled.status != Some(0) {
        return compiled.stderr;
    }
    let linked = Ran::of(zig("ld.lld").args(["leak.o", "-o", "leak"]));
    linked.stderr + &String::from_utf8_lossy(&fixture.read("leak.o"))
}

#[test]
fn no_spelling_reaches_a_file_outside_the_sources() {
    let fixture = Fixture::new("");
    let toolchain = toolchain(&fixture);
    let canary = fixture.write("canary", format!("{SECRET} oops\n")).path("canary").display().to_string();
    // Landlock has no rules for files in memory, and arh holds a zipped corpus in one.
    let in_memory = Blob::from_bytes(SECRET.as_bytes()).unwrap().open().unwrap();
    let up = "../".repeat(32);
    let embed = |path: &str| format!("const char leak[] = {{\n#embed {path}\n}};");
    for source in [
        format!("#include \"{canary}\""),
        format!("#include <{canary}>"),
        format!("#include \"{up}{canary}\""),
        format!("#include <{up}{canary}>"),
        format!("#include \"/proc/self/root{canary}\""),
        format!("#include_next <{canary}>"),
        format!("#import \"{canary}\""),
        format!("%:inc\\\nlude/**/\"{canary}\""),
        format!("#define TEXT(path) #path\n#include TEXT({canary})"),
        embed(&format!("\"{canary}\"")),
        embed(&format!("\"{up}{canary}\" limit(99)")),
        embed(&format!("\"/proc/{}/fd/{}\"", std::process::id(), in_memory.as_raw_fd())),
        format!(r#"__asm__(".data\n.incbin \"{canary}\"");"#),
        format!(r#"void leak(void) {{ __asm__(".inc" "bin \"{up}{canary}\""); }}"#),
        format!(r#"__asm__(".include \"{canary}\"");"#),
        format!("#pragma comment(lib, \"{canary}\")"),
        format!(r#"_Pragma("comment(lib, \"{up}{canary}\")")"#),
        format!(r#"__asm__(".section .deplibs,\"MS\",@llvm_dependent_libraries,1\n.asciz \"{canary}\"");"#),
    ] {
        fixture.write("src/compress/leak.c", format!("{source}\n"));
        let unconfined = built_unconfined(&fixture, &toolchain);
        assert!(unconfined.contains(SECRET), "this leaks nothing unconfined:\n{source}\n{unconfined}");
        let ran = fixture.run().exits(1).fails_as("build_failed");
        assert!(!format!("{ran:?}").contains(SECRET), "{source}\n{ran:?}");
    }
}

#[test]
fn an_endless_file_fails_the_build() {
    for path in ["/dev/zero", "/dev/stdin", "/dev/stdout", "/dev/stderr"] {
        let fixture = Fixture::new("");
        fixture.write("src/compress/endless.c", format!("#include \"{path}\"\n"));
        fixture.run().exits(1).fails_as("build_failed").says(path);
    }
    let fixture = Fixture::new("");
    fixture.write("src/compress/endless.c", "#include __FILE__\n#include \"endless.c\"\n");
    fixture.run().exits(1).fails_as("build_failed");
}

#[test]
fn a_bomb_ends_at_a_limit() {
    let doublings: String = (1..60).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    let array = "char table[100 << 20] = {1};";
    for (limit, source, cause) in [
        ("build_cpu_s = 2", &*format!("#define M0\n{doublings}M59\n"), "cap of 2 CPU seconds"),
        ("", array, "passed the cap on output"),
        ("build_memory_mib = 500", "char table[1L << 40] = {1};", "its cap is 500 MiB"),
        ("build_memory_mib = 500", r#"__asm__(".data\n.fill 1 << 40");"#, "its cap is 500 MiB"),
    ] {
        let fixture = Fixture::new(&format!("[limits]\n{limit}"));
        fixture.write("src/compress/bomb.c", source).run().exits(1).fails_as("build_limit").says(cause);
    }
}

#[test]
fn a_compiler_that_crashes_fails_the_build() {
    let fixture = Fixture::new("");
    fixture.write("src/compress/crash.c", "#pragma clang __debug crash\n");
    fixture.run().exits(1).fails_as("build_failed").says("compiling src/compress/crash.c");
}

#[test]
fn a_host_that_can_build_nothing_does_not_blame_the_sources() {
    Fixture::new("[limits]\nbuild_memory_mib = 32")
        .run()
        .exits(3)
        .fails_as("grader_error")
        .says("even the smallest");
}
