//! `src/train/`.

use std::fs;

use arh_contract::recipe;
use arh_testkit::{Fixture, Ran};

const MODEL: &str =
    "const unsigned char model[] = {\n#embed \"model.bin\"\n};\nconst long model_bytes = sizeof model;\n";
/// The model is the first 100 bytes of the first file.
const TRAINER: &str =
    "char start[100];\nreturn pread(0, start, 100, 512) != 100 || write(1, start, 100) != 100;";
const USES_MODEL: &str = "extern const unsigned char model[]; extern const long model_bytes;\n\
                          return model_bytes == 100 && memchr(model, ' ', model_bytes) ? copy() : 9;";

fn trained(rules: &str) -> Fixture {
    let fixture = Fixture::new(rules);
    fixture.write("src/common/model.c", MODEL).set_main("train", TRAINER);
    fixture.set_main("compress", USES_MODEL).set_main("decompress", USES_MODEL);
    fixture
}

fn build(fixture: &Fixture) -> Ran {
    fixture.arh(&["build", "--out", "bin", "--json"])
}

#[test]
fn both_programs_hold_the_model_of_the_public_files_whatever_they_are_run_on() {
    let fixture = trained("");
    fixture.write("other", "nospace".repeat(100));
    fixture.arh(&["run", "--corpus", "other"]).exits(0);
    build(&fixture).exits(0).says("\"warnings\": \"\"");
    let model = fixture.read("bin/model.bin");
    assert_eq!(model, fixture.corpus[..100]);
    for program in ["bin/compress", "bin/decompress"] {
        assert!(fixture.read(program).windows(100).any(|bytes| bytes == model), "{program}");
    }

    fixture.shell("mv corpus.txt copy; rm -r \"$ARH_CACHE_DIR/models\" \"$ARH_CACHE_DIR/builds\"").exits(0);
    let in_image = ["build", "--src", "src", "--out", "image", "--public-files", "copy"];
    Ran::of(&mut fixture.command("arh-worker", &in_image)).exits(0);
    assert_eq!(fixture.read("image/decompress"), fixture.read("bin/decompress"));
}

#[test]
fn the_input_is_the_same_tar_on_every_host() {
    let [first, second] = [0o600, 0o755].map(|mode| {
        let fixture = Fixture::new("");
        fixture.shell(&format!("chmod {mode:o} corpus.txt; touch -d @{mode} corpus.txt")).exits(0);
        fixture.set_main("train", "return copy();");
        build(&fixture).exits(0);
        fixture.shell("mkdir out; tar xf bin/model.bin -C out; cmp out/corpus.txt corpus.txt").exits(0);
        fixture.read("bin/model.bin")
    });
    assert_eq!(first, second);
}

#[test]
fn a_folders_tar_holds_every_public_file_and_no_held_out_one() {
    let fixture = Fixture::new("");
    fixture.write("public/empty", "").write("public/a b/é", "one").write("hidden/only", "secret");
    fixture.write(&format!("public/{}", "long/name".repeat(30)), "two");
    let pin = |folder: &str| {
        let files = arh_grader::Dataset::open(&fixture.path(folder)).unwrap();
        format!("path = \"{folder}\"\nbytes = {}\nsha256 = \"{}\"\n", files.size(), files.sha256())
    };
    let rules = format!("[corpus]\nname = \"public\"\n{}[held_out]\n{}", pin("public"), pin("hidden"));
    fixture.write("autoresearch.toml", rules).set_main("train", "return copy();");
    build(&fixture).exits(0);
    fixture.shell("mkdir out; tar xf bin/model.bin -C out; diff -r out public").exits(0);
}

#[test]
fn only_another_trainer_or_other_files_train_again() {
    let mut fixture = trained("");
    build(&fixture).exits(0);
    // Whatever trains now fails for want of the files.
    fs::remove_file(fixture.path("corpus.txt")).unwrap();
    fixture
        .set_main("compress", "return copy();")
        .write("src/common/more.c", "int more(void) { return 1; }\n");
    build(&fixture).exits(0);
    fixture.arh(&["build", "--out", "bin", "--debug"]).exits(0);
    fixture.set_main("train", "return 0;");
    build(&fixture).exits(3).says("src/train/ always reads the challenge's own public files");

    fixture.corpus.reverse();
    fixture.write("corpus.txt", &fixture.corpus).set_main("train", TRAINER).set_rules("");
    build(&fixture).exits(0);
    assert_eq!(fixture.read("bin/model.bin"), fixture.corpus[..100]);
}

#[test]
fn a_trainer_that_fails_is_the_sources_fault() {
    for (body, words) in [
        ("fputs(\"no table found\", stderr); return 7;", "train exited with status 7\\nno table found"),
        ("return open(\"corpus.txt\", O_RDONLY) < 0;", "the sandbox denied it was open"),
        ("void *volatile table = malloc(200 << 20); return !table;", "its cap is 64 MiB"),
        (
            "static char zeros[1 << 20]; for (;;) write(1, zeros, sizeof zeros);",
            "a model of over 67,108,864 bytes",
        ),
        ("printf(\"%ld\", time(0));", "two different models"),
    ] {
        let fixture = Fixture::new("[limits]\ncompress_memory_mib = 64");
        fixture.set_main("train", body);
        fixture.run().exits(1).fails_as("train_failed").says(words);
    }
}

#[test]
fn a_trainer_has_the_compressors_time_and_its_failure_is_not_remembered() {
    let fixture = Fixture::new("[limits]\ncpu_s = 1");
    fixture.set_main("train", "for (volatile int i;;) i = 0;");
    fixture.run().exits(1).fails_as("train_failed").says("train passed its cap of 1 CPU seconds");
    fs::remove_file(fixture.path("corpus.txt")).unwrap();
    build(&fixture).exits(3);
}

#[test]
fn the_model_counts_against_the_decompressors_cap() {
    let fixture = trained("[limits]\nmax_decompressor_bytes = 19000");
    fixture.run().exits(0);
    fixture.set_main("train", "return copy();");
    fixture.set_main("decompress", "extern const char model[]; return model[getchar()];");
    fixture.run().exits(1).fails_as("decompressor_too_large");
}

#[test]
fn a_submitted_model_cannot_stand_in_for_the_trainers() {
    let fixture = trained("");
    fixture.write("src/common/model.bin", [b' '; 100]);
    fixture.run().exits(1).fails_as("build_failed").says("src/common/model.bin cannot be a source");
    fs::remove_dir_all(fixture.path("src/train")).unwrap();
    fixture.run().exits(0);
}

#[test]
fn the_script_gives_the_same_bytes_from_the_model() {
    let fixture = trained("");
    build(&fixture).exits(0);
    let cache = arh_cache::Cache::locate().unwrap().for_toolchain();
    let toolchain = arh_harness::Toolchain::find(&cache).unwrap().unwrap();
    let tree = arh_contract::Tree::load(&fixture.path("src"), u64::MAX).unwrap();
    fixture.write("rebuild.sh", arh_harness::rebuild_script(&tree, Default::default()).unwrap());
    fixture.shell("cp bin/model.bin . && mv bin scored && sha256sum scored/*compress >SHA256SUMS").exits(0);
    let mut script = fixture.program("sh");
    script.env("ZIG_GLOBAL_CACHE_DIR", cache.root().join(format!("zig-cache-{}", recipe::ZIG_VERSION)));
    Ran::of(script.arg("rebuild.sh").env("ZIG_DIR", toolchain.folder())).exits(0).says("decompress: OK");
}
