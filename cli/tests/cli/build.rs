//! The fixed build.

use arh_contract::recipe;
use arh_testkit::{Fixture, Ran, codec, repository};

#[test]
fn the_same_sources_give_the_same_bytes_in_any_folder() {
    // Each has another cap, so that neither is answered from the store of builds.
    let [first, second] = [0, 1].map(|offset| {
        let fixture = Fixture::new(&format!("[limits]\nwall_s = {}", 2 * std::process::id() + offset));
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

#[test]
fn ctrl_c_during_a_build_leaves_no_temporary_folder() {
    let fixture = Fixture::new("");
    let doublings: String = (1..40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    fixture.write("src/compress/main.c", format!("#define M0\n{doublings}M39\n")).write("tmp/.keep", "");
    let arh =
        arh_testkit::Running::start(fixture.command("arh", &["run"]).env("TMPDIR", fixture.path("tmp")));
    let entries = || std::fs::read_dir(fixture.path("tmp")).unwrap().count();
    arh_testkit::eventually("the build starts", || (entries() > 1).then_some(()));
    arh.signal(nix::sys::signal::Signal::SIGINT);
    Ran::exits(arh.finish(), 130);
    assert_eq!(entries(), 1);
}

#[test]
fn program_md_prints_the_flags() {
    let page = std::fs::read_to_string(repository().join("PROGRAM.md")).unwrap();
    let link = [recipe::LINK_FLAGS, &[recipe::STRIP_FLAG]].concat();
    for flags in [recipe::COMPILE_FLAGS, recipe::C_FLAGS, recipe::CXX_FLAGS, &link] {
        assert!(page.contains(&format!("`{}`", flags.join(" "))), "{flags:?}");
    }
}
