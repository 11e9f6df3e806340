//! A damaged toolchain or libc is mended or reported, and never blamed on the sources.

use std::fs;
use std::os::unix::fs::{FileExt, symlink};
use std::path::Path;

use arh_cache::{Cache, SHARED_LINK};
use arh_contract::recipe::ZIG_VERSION;
use arh_harness::Toolchain;
use arh_testkit::{Fixture, Ran};

const HEADERS: &str = "lib/libc/include/generic-musl";

/// Fills `copy` with links to what `original` holds, but with real folders down to a real copy of `path`.
fn copy_one_path(original: &Path, copy: &Path, path: &Path) {
    fs::create_dir_all(copy).unwrap();
    for entry in fs::read_dir(original).unwrap().map(Result::unwrap) {
        let target = copy.join(entry.file_name());
        match path.strip_prefix(entry.file_name()) {
            Ok(rest) if rest.as_os_str().is_empty() => {
                Ran::of(std::process::Command::new("cp").arg("-R").arg(entry.path()).arg(target)).exits(0);
            }
            Ok(rest) => copy_one_path(&entry.path(), &target, rest),
            Err(_) => symlink(entry.path(), target).unwrap(),
        }
    }
}

/// A challenge with a toolchain of its own, in which the test may change [`HEADERS`], and no way to fetch another.
fn with_own_toolchain() -> (Fixture, std::path::PathBuf) {
    Fixture::new("").arh(&["build", "--out", "bin"]).exits(0);
    let shared = Cache::locate().unwrap().for_toolchain();
    let fixture = Fixture::new("[build]\negress = []");
    fs::remove_file(fixture.cache().join(SHARED_LINK)).unwrap();
    let toolchain = fixture.cache().join(format!("toolchain-{ZIG_VERSION}/zig"));
    copy_one_path(Toolchain::find(&shared).unwrap().unwrap().folder(), &toolchain, Path::new(HEADERS));
    let mut copy = fixture.program("sh");
    let script = "cp -R \"$0\"/libc-*-*/ \"$ARH_CACHE_DIR\" && ln -s \"$0\"/zig-cache-* \"$ARH_CACHE_DIR\"";
    Ran::of(copy.args(["-c", script]).arg(shared.root())).exits(0);
    (fixture, toolchain)
}

fn offline(fixture: &Fixture, verb: &str) -> Ran {
    let mut arh = fixture.command("arh", &[verb]);
    Ran::of(arh.env("PATH", "").env_remove("ARH_ZIG").env_remove("ARH_ZIG_MIRROR"))
}

#[test]
fn a_header_that_is_missing_or_gives_wrong_code_is_the_hosts_fault() {
    let (fixture, toolchain) = with_own_toolchain();
    let header = toolchain.join(HEADERS).join("math.h");
    let sound = fs::read_to_string(&header).unwrap();
    fixture.write(
        "src/compress/main.c",
        format!("#include <math.h>\n{}", arh_testkit::codec::program("return M_PI < 4 ? copy() : 1;")),
    );

    fs::write(&header, sound.replace("3.14159", "7.14159")).unwrap();
    offline(&fixture, "run").exits(3).says("is damaged: a file of its C headers").says("cannot get zig");
    offline(&fixture, "doctor").exits(3).says("LACKING  toolchain");
    // arh would follow a link to the sound toolchain.
    fixture.shell("cd \"$ARH_CACHE_DIR\"/toolchain-*/zig && cp zig copy && mv copy zig").exits(0);
    Ran::of(fixture.command("arh", &["run"]).env("ARH_ZIG", &toolchain)).exits(3).says("Unpack it again");
    fs::remove_file(&header).unwrap();
    offline(&fixture, "run").exits(3).says("is damaged");

    fs::write(&header, sound).unwrap();
    offline(&fixture, "run").exits(0);
}

#[test]
fn a_changed_compiler_is_never_run() {
    let (fixture, toolchain) = with_own_toolchain();
    fs::remove_file(toolchain.join("zig")).unwrap();
    fs::copy("/bin/false", toolchain.join("zig")).unwrap();
    offline(&fixture, "run").exits(3).says("a file of its compiler");
}

#[test]
fn a_damaged_libc_is_built_again() {
    let (fixture, _) = with_own_toolchain();
    let sound = offline(&fixture, "run").exits(0);
    let libc = fixture.shell("ls \"$ARH_CACHE_DIR\"/libc-*/libc.a").exits(0).stdout;
    fs::File::options()
        .write(true)
        .open(libc.trim())
        .unwrap()
        .write_all_at(&[0xcc; 1 << 20], 500_000)
        .unwrap();
    offline(&fixture, "doctor").exits(3).says("LACKING  toolchain").says("libraries");

    fixture.write("src/NOTES", "so that it is built again");
    assert_eq!(offline(&fixture, "run").exits(0).stdout.lines().last(), sound.stdout.lines().last());
    offline(&fixture, "doctor").exits(0);
}
