//! The fixed build.

use arh_contract::recipe;
use arh_testkit::{Fixture, Ran, codec, repository};
use nix::sys::signal::Signal;

#[test]
fn the_same_sources_give_the_same_bytes_in_any_folder() {
    let [first, second] = [Fixture::new(""), Fixture::new("")].map(|fixture| {
        fixture.set_main("decompress", "puts(__FILE__ __DATE__ __TIME__ __TIMESTAMP__);");
        fixture.arh(&["build", "--out", "bin"]).exits(0);
        fixture.read("bin/decompress")
    });
    assert_eq!(first, second);
    assert!(
        String::from_utf8_lossy(&first)
            .contains("src/decompress/main.cJan  1 197000:00:00Thu Jan  1 00:00:00 1970")
    );
}

#[test]
fn cxx_and_c_link_together_with_exceptions_and_embedded_files() {
    let fixture = Fixture::new("");
    std::fs::remove_file(fixture.path("src/decompress/main.c")).unwrap();
    fixture
        .write("src/common/key.bin", [42])
        .write("src/common/deep/key.c", "const char key[] = {\n#embed \"../key.bin\"\n};\n");
    let main = "#include <cstdio>\n#include <stdexcept>\n#include <vector>\nextern \"C\" const char key[];\nint main() {\n\
                std::vector<char> all; for (int c; (c = getchar()) >= 0;) all.push_back(c);\n\
                try { (void)all.at(all.size()); } catch (const std::out_of_range &) { fwrite(all.data(), 1, all.size(), stdout); }\n\
                return key[0] != 42; }\n";
    fixture.write("src/decompress/main.cpp", main).run().exits(0);
}

#[test]
fn errors_name_the_file_as_it_stands_from_the_challenge() {
    let fixture = Fixture::new("");
    fixture.write("src/compress/main.c", "int main(void) {\n  return oops;\n}\n");
    fixture.run().exits(1).fails_as("build_failed").says("\\nsrc/compress/main.c:2:10: error");
    std::fs::create_dir(fixture.path("ideas")).unwrap();
    std::fs::rename(fixture.path("src"), fixture.path("ideas/one")).unwrap();
    fixture
        .arh(&["build", "--src", "ideas/one", "--out", "bin"])
        .exits(1)
        .says("\nideas/one/compress/main.c:2:10: error");
}

#[test]
fn sources_that_cannot_make_two_programs_fail_with_the_reason() {
    Fixture::new("")
        .set_main("compress", "int absent(void); return absent();")
        .run()
        .exits(1)
        .fails_as("build_failed")
        .says("undefined symbol: absent");
    let fixture = Fixture::new("");
    std::os::unix::fs::symlink("../../corpus.txt", fixture.path("src/compress/link.h")).unwrap();
    fixture.run().exits(1).fails_as("build_failed").says("link.h is a symlink");
    std::fs::remove_dir_all(fixture.path("src/compress")).unwrap();
    fixture.run().exits(1).fails_as("build_failed").says("src/compress/ holds no .c or .cpp file");
}

#[test]
fn a_build_over_its_memory_is_a_limit() {
    let fixture = Fixture::new("[limits]\nbuild_memory_mib = 400");
    fixture.set_main(
        "compress",
        "static volatile char table[1 << 30] = {[(1 << 30) - 1] = 1}; return table[time(0) & 1];",
    );
    fixture.run().exits(1).fails_as("build_limit");
}

#[test]
fn sources_saved_on_windows_give_the_same_programs() {
    let fixture = Fixture::new("");
    let clean = fixture.run().exits(0).json();
    fixture.write(
        "src/decompress/main.c",
        format!("\u{feff}{}", codec::copying().trim_end().replace('\n', "\r\n")),
    );
    assert_eq!(fixture.run().exits(0).json()["decompressor_sha256"], clean["decompressor_sha256"]);
}

#[test]
fn a_debug_build_is_the_same_code_with_symbols() {
    let fixture = Fixture::new("");
    fixture.arh(&["build", "--out", "plain"]).exits(0);
    fixture.arh(&["build", "--debug", "--out", "debug"]).exits(0);
    let section = |path: &str, name: &str| {
        let bytes = fixture.read(path);
        let elf = goblin::elf::Elf::parse(&bytes).unwrap();
        let header =
            elf.section_headers.iter().find(|header| elf.shdr_strtab.get_at(header.sh_name) == Some(name))?;
        Some(bytes[header.file_range()?].to_vec())
    };
    assert_eq!(section("plain/compress", ".text").unwrap(), section("debug/compress", ".text").unwrap());
    assert!(
        section("debug/compress", ".debug_line").is_some() && section("plain/compress", ".symtab").is_none()
    );
}

/// Sends `signal` to a build that would never end, which has the empty `tmp/` as its temporary folder.
fn interrupt_a_build(fixture: &Fixture, signal: Signal) -> Ran {
    let doublings: String = (1..40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    fixture.write("src/compress/main.c", format!("#define M0\n{doublings}M39\n"));
    std::fs::create_dir(fixture.path("tmp")).unwrap();
    let arh =
        arh_testkit::Running::start(fixture.command("arh", &["run"]).env("TMPDIR", fixture.path("tmp")));
    arh_testkit::eventually("the sources are written", || {
        temporary_files(fixture).contains("main.c").then_some(())
    });
    arh.signal(signal);
    arh.finish()
}

fn temporary_files(fixture: &Fixture) -> String {
    fixture.shell("find tmp -mindepth 1").stdout
}

#[test]
fn ctrl_c_during_a_build_leaves_no_temporary_folder() {
    let fixture = Fixture::new("");
    interrupt_a_build(&fixture, Signal::SIGINT).exits(130);
    assert_eq!(temporary_files(&fixture), "");
}

#[test]
fn the_next_build_removes_what_a_killed_one_left() {
    let fixture = Fixture::new("");
    interrupt_a_build(&fixture, Signal::SIGKILL);
    assert_ne!(temporary_files(&fixture), "");
    // A failed build is never taken from the cache.
    fixture.set_main("compress", "nonsense").shell("TMPDIR=$PWD/tmp $ARH run").exits(1);
    assert_eq!(temporary_files(&fixture), "");
}

#[test]
fn program_md_prints_the_flags() {
    let page = std::fs::read_to_string(repository().join("PROGRAM.md")).unwrap();
    let link = [recipe::LINK_FLAGS, &[recipe::STRIP_FLAG]].concat();
    for flags in [recipe::COMPILE_FLAGS, recipe::C_FLAGS, recipe::CXX_FLAGS, &link] {
        assert!(page.contains(&format!("`{}`", flags.join(" "))), "{flags:?}");
    }
}

/// Builds into `bin/`, and gives the warnings.
fn build(fixture: &Fixture) -> String {
    fixture.arh(&["build", "--out", "bin", "--json"]).exits(0).json()["warnings"].as_str().unwrap().into()
}

#[test]
fn the_first_error_is_shown_after_any_number_of_warnings() {
    let fixture = Fixture::new("");
    let noise = "#warning not an error: only noise\n".repeat(3000);
    fixture.write("src/compress/deep.h", format!("{noise}int early = needle;\n{noise}"));
    fixture.write("src/compress/main.c", "#include \"deep.h\"\n");
    let result = fixture.run().exits(1).fails_as("build_failed").json();
    let detail = result["detail"].as_str().unwrap();
    assert!(detail.contains("deep.h:3001:13: error: use of undeclared identifier 'needle'"), "{detail}");
    assert!(!detail.contains("noise"), "{detail}");
}

#[test]
fn warnings_and_sources_that_are_not_built_are_shown_each_time() {
    let fixture = Fixture::new("");
    assert_eq!(build(&fixture), "");
    fixture.write(
        "src/common/old.c",
        "#warning \"a \x1b[2J b\"\n// freopen(0, \"rb\", stdin)\n#include \"../lib/part.c\"\n",
    );
    fixture.write("src/lib/part.c", "").write("src/lib/stray.c", "").write("src/common/fast.asm", "");
    let warnings = build(&fixture);
    for words in [
        "src/common/old.c:1:2: warning",
        "src/common/old.c:2: warning: freopen",
        "src/lib/stray.c is not built",
        "src/common/fast.asm is not built",
    ] {
        assert!(warnings.contains(words), "{words}: {warnings}");
    }
    assert!(!warnings.contains("part.c") && !warnings.contains('\x1b'), "{warnings}");
    fixture.arh(&["build", "--out", "bin"]).exits(0).says(&warnings);
    fixture
        .set_main("compress", "int stray(void); return stray();")
        .run()
        .exits(1)
        .says("src/lib/stray.c is not built");
}

#[test]
fn warnings_name_the_folder_that_was_given() {
    let fixture = Fixture::new("");
    fixture.write("src/common/old.c", "#warning old\n").shell("mv src idea").exits(0);
    for verb in [&["try"][..], &["build", "--out", "bin"]] {
        let ran = fixture.arh(&[verb, &["--src", "idea"]].concat());
        ran.exits(0).says("idea/common/old.c:1:2: warning");
    }
}

#[test]
fn every_kind_of_source_is_built_and_the_script_gives_the_same_bytes() {
    let fixture = Fixture::new("");
    fixture
        .write("src/one.h", "#define ONE 1\n")
        .write("src/common/two.h", "#define TWO 2\n")
        .write("src/common/a/a.cc", "#include \"one.h\"\nextern \"C\" int a() { return *new int(ONE); }\n")
        .write("src/compress/b.cxx", "#include <two.h>\nextern \"C\" int b() { return TWO; }\n")
        .write("src/compress/c.S", "#include \"common/two.h\"\n.globl c\nc: mov $(TWO + 2), %eax\n ret\n")
        .set_main("compress", "int a(void), b(void), c(void); return a() + b() + c() == 7 ? copy() : 1;");
    fixture.run().exits(0);
    assert_eq!(build(&fixture), "");

    // The script's own build of the libraries takes minutes, so it is given the cache that has them.
    let cache = arh_cache::Cache::locate().unwrap().for_toolchain();
    let toolchain = arh_harness::Toolchain::find(&cache).unwrap().unwrap();
    let tree = arh_contract::Tree::load(&fixture.path("src"), u64::MAX).unwrap();
    fixture.write("rebuild.sh", arh_harness::rebuild_script(&tree, Default::default()).unwrap());
    fixture.shell("mv bin scored && sha256sum scored/*compress >SHA256SUMS").exits(0);
    let mut script = fixture.program("sh");
    script.env("ZIG_GLOBAL_CACHE_DIR", cache.root().join(format!("zig-cache-{}", recipe::ZIG_VERSION)));
    Ran::of(script.arg("rebuild.sh").env("ZIG_DIR", toolchain.folder())).exits(0).says("compress: OK");
}

#[test]
fn a_tree_that_is_whole_without_more_headers_and_sources_keeps_its_bytes() {
    let fixture = Fixture::new("");
    let body = "#if __has_include(\"extra.h\")\n#error\n#endif\nreturn copy();";
    fixture.set_main("decompress", body).write("src/common/unity.c", "#include \"piece.cc\"\n");
    fixture.write("src/common/piece.cc", "_Bool is_c_and_not_cxx(int class);\n");
    build(&fixture);
    let before = fixture.read("bin/decompress");

    fixture.write("src/common/extra.h", "").write("src/stdio.h", "#error\n");
    fixture.write("src/common/start.S", ".section .init_array,\"aw\"\n.quad 0\n");
    assert!(build(&fixture).contains("src/common/start.S is not linked"));
    assert_eq!(fixture.read("bin/decompress"), before);
}

#[test]
fn ordinary_c_that_cannot_work_is_named() {
    for (body, words) in [
        ("return __builtin_cpu_supports(\"bmi2\");", "__builtin_cpu_supports"),
        ("static volatile char table[3L << 30]; table[time(0) & 1] = 1; return copy();", "under 2 GiB"),
        ("return freopen(0, \"wb\", stdout) ? copy() : 1;", "fcntl, which freopen"),
    ] {
        Fixture::new("").set_main("compress", body).run().exits(1).says(words);
    }
}
