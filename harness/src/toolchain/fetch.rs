//! Gets the toolchain from its makers, as their wheel or their tarball, and checks it against a pinned hash.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use arh_cache::{Cache, Download};
use arh_contract::digest::sha256_of_reader;
use arh_contract::recipe::ZIG_VERSION;
use arh_contract::{HostError, OrHost, Stage, Watch};
use walkdir::WalkDir;

use super::parts;
use super::trusted::run_trusted;

const WHEEL_SHA256: &str = "97079827064a7492cce5541ceb438ae8003ce1e54e399676da2d62fb7a5dc08b";
const WHEEL_BYTES: f64 = 101e6;
const TARBALL_SHA256: &str = "1cbe9df9f27e6b78d14ccbca43b6703a404ef79ef1c463de901d7f088d4e2026";
const TARBALL_BYTES: u64 = 57_332_648;

/// Leaves the toolchain in `staging/zig`.
pub fn install(cache: &Cache, staging: &Path, egress: &[String], watch: &dyn Watch) -> Result<(), HostError> {
    let work = staging.join("download");
    fs::create_dir(&work).map_err(|error| cache.unwritable(error))?;
    let tarball_name = format!("zig-x86_64-linux-{ZIG_VERSION}");
    let url = format!("https://ziglang.org/download/{ZIG_VERSION}/{tarball_name}.tar.xz");

    let unpacked = match download_wheel(&work, watch) {
        Ok(wheel) => {
            check(&wheel, WHEEL_SHA256)?;
            watch.progress(Stage::UnpackToolchain, None);
            unpack_wheel(&wheel, &work).map(|()| work.join("ziglang"))
        }
        Err(pip_trouble) => {
            let tarball = work.join("zig.tar.xz");
            let download =
                Download { url: &url, egress, max_bytes: TARBALL_BYTES, stage: Stage::FetchToolchain };
            download.to(&tarball, watch).map_err(|trouble| {
                HostError::new(format!(
                    "cannot get zig {ZIG_VERSION}; unpack it by hand and set ARH_ZIG to its folder\n\
                     through pip: {pip_trouble}\nfrom {url}: {trouble}"
                ))
            })?;
            check(&tarball, TARBALL_SHA256)?;
            watch.progress(Stage::UnpackToolchain, None);
            unpack_tarball(&tarball, &work).map(|()| work.join(tarball_name))
        }
    };
    unpacked
        .and_then(|folder| fs::rename(folder, staging.join("zig")))
        .and_then(|()| fs::remove_dir_all(work))
        .and_then(|()| parts::record(&staging.join("zig"), cache))
        .map_err(|error| cache.unwritable(error))
}

fn download_wheel(work: &Path, watch: &dyn Watch) -> Result<std::path::PathBuf, String> {
    let pip = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        // Not in the challenge's folder, where `-m pip` could find a file of a submitter's.
        command.args(&words[1..]).current_dir(work).env("TMPDIR", work).stdout(Stdio::null());
        command
    };
    let exists = |words: &&[&str]| {
        pip(words).arg("--version").stderr(Stdio::null()).status().is_ok_and(|status| status.success())
    };
    let spellings: [&[&str]; 3] = [&["pip"], &["pip3"], &["python3", "-m", "pip"]];
    let mut command = pip(spellings.into_iter().find(exists).ok_or("it is not installed")?);
    command.args(["download", "--quiet", "--no-input", "--no-deps", "--no-cache-dir", "--only-binary=:all:"]);
    command.args([
        "--retries=2",
        "--platform=manylinux2010_x86_64",
        "--dest=.",
        &format!("ziglang=={ZIG_VERSION}"),
    ]);

    let share = || {
        let sizes =
            WalkDir::new(work).into_iter().filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len()));
        Some(sizes.max()? as f64 / WHEEL_BYTES)
    };
    run_trusted(&mut command, Stage::FetchToolchain, share, watch)?;
    let files = fs::read_dir(work).map_err(|error| error.to_string())?.flatten().map(|entry| entry.path());
    files
        .into_iter()
        .find(|path| path.extension().is_some_and(|ending| ending == "whl"))
        .ok_or("it saved no wheel".into())
}

fn check(path: &Path, pinned: &str) -> Result<(), HostError> {
    let found = File::open(path).and_then(sha256_of_reader).or_host("read the downloaded toolchain")?;
    if found == pinned {
        return Ok(());
    }
    Err(HostError::new(format!(
        "the downloaded toolchain has SHA-256 {found}, not the pinned {pinned}, and was thrown away"
    )))
}

fn unpack_wheel(wheel: &Path, into: &Path) -> io::Result<()> {
    Ok(zip::ZipArchive::new(BufReader::new(File::open(wheel)?))?.extract(into)?)
}

fn unpack_tarball(tarball: &Path, into: &Path) -> io::Result<()> {
    let mut archive =
        tar::Archive::new(lzma_rust2::XzReader::new(BufReader::new(File::open(tarball)?), true));
    archive.unpack(into)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// The real tarball cannot be fetched by a test, so this one stands in for its format.
    #[test]
    fn a_tarball_unpacks_with_its_executable_bit() {
        let work = tempfile::tempdir().unwrap();
        let script = "mkdir top && echo x > top/zig && chmod 755 top/zig && tar -cJf z.tar.xz top";
        assert!(Command::new("sh").args(["-c", script]).current_dir(&work).status().unwrap().success());
        unpack_tarball(&work.path().join("z.tar.xz"), &work.path().join("out")).unwrap();
        let zig = work.path().join("out/top/zig");
        assert_eq!(fs::read(&zig).unwrap(), b"x\n");
        assert_ne!(fs::metadata(zig).unwrap().permissions().mode() & 0o100, 0);
    }
}
