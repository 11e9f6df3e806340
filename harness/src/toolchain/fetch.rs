//! Gets the toolchain from its makers, as their wheel or their tarball, and checks it against a pinned hash.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use arh_cache::{Cache, Download};
use arh_contract::digest::sha256_of_reader;
use arh_contract::recipe::ZIG_VERSION;
use arh_contract::{HostError, OrHost, Stage, Watch};
use walkdir::WalkDir;

use super::parts;
use super::trusted::run_trusted;

const MIRROR: &str = "ARH_ZIG_MIRROR";

/// One of the makers' two archives.
struct Package {
    sha256: &'static str,
    max_bytes: u64,
    /// Gives the toolchain's folder.
    unpack: fn(&Path, &Path) -> io::Result<PathBuf>,
}

const WHEEL: Package = Package {
    sha256: "97079827064a7492cce5541ceb438ae8003ce1e54e399676da2d62fb7a5dc08b",
    max_bytes: 102_000_000,
    unpack: unpack_wheel,
};

const TARBALL: Package = Package {
    sha256: "1cbe9df9f27e6b78d14ccbca43b6703a404ef79ef1c463de901d7f088d4e2026",
    max_bytes: 57_332_648,
    unpack: unpack_tarball,
};

/// Leaves the toolchain in `staging/zig`.
pub fn install(cache: &Cache, staging: &Path, egress: &[String], watch: &dyn Watch) -> Result<(), HostError> {
    let work = staging.join("download");
    fs::create_dir(&work).map_err(|error| cache.unwritable(error))?;
    let downloaded = match std::env::var(MIRROR) {
        Ok(mirror) if !mirror.is_empty() => from_mirror(&mirror, &work, egress, watch),
        _ => from_makers(&work, egress, watch),
    };
    let (package, archive) = downloaded.map_err(|trouble| {
        HostError::new(format!(
            "cannot get zig {ZIG_VERSION}; set {MIRROR} to a mirror's URL, or unpack it by hand and set ARH_ZIG \
             to its folder\n{trouble}"
        ))
    })?;
    check(&archive, package.sha256)?;
    watch.progress(Stage::UnpackToolchain, None);
    let toolchain = staging.join("zig");
    (package.unpack)(&archive, &work)
        .and_then(|folder| fs::rename(folder, &toolchain))
        .and_then(|()| fs::remove_dir_all(work))
        .and_then(|()| parts::record(&toolchain, cache))
        .map_err(|error| cache.unwritable(error))
}

fn tarball_stem() -> String {
    format!("zig-x86_64-linux-{ZIG_VERSION}")
}

fn from_makers(work: &Path, egress: &[String], watch: &dyn Watch) -> Result<(Package, PathBuf), String> {
    let pip_trouble = match download_wheel(work, watch) {
        Ok(wheel) => return Ok((WHEEL, wheel)),
        Err(trouble) => trouble,
    };
    let url = format!("https://ziglang.org/download/{ZIG_VERSION}/{}.tar.xz", tarball_stem());
    download(TARBALL, &url, work, egress, watch)
        .map_err(|trouble| format!("through pip: {pip_trouble}\nfrom {url}: {trouble}"))
}

/// `mirror` is the URL of either archive, or of the folder that holds the tarball.
fn from_mirror(
    mirror: &str,
    work: &Path,
    egress: &[String],
    watch: &dyn Watch,
) -> Result<(Package, PathBuf), String> {
    // It may hold a password, so errors do not repeat it.
    let uri: ureq::http::Uri = mirror.parse().map_err(|_| format!("{MIRROR} is not a URL"))?;
    let package = if uri.path().ends_with(".whl") { WHEEL } else { TARBALL };
    let url = match [".whl", ".tar.xz"].iter().any(|ending| uri.path().ends_with(ending)) {
        true => mirror.to_owned(),
        false => format!("{}/{}.tar.xz", mirror.trim_end_matches('/'), tarball_stem()),
    };
    let mut egress = egress.to_vec();
    egress.extend(uri.host().map(str::to_lowercase));
    download(package, &url, work, &egress, watch).map_err(|trouble| format!("from {MIRROR}: {trouble}"))
}

fn download(
    package: Package,
    url: &str,
    work: &Path,
    egress: &[String],
    watch: &dyn Watch,
) -> Result<(Package, PathBuf), String> {
    let archive = work.join("archive");
    Download { url, egress, max_bytes: package.max_bytes, stage: Stage::FetchToolchain }
        .to(&archive, watch)?;
    Ok((package, archive))
}

fn download_wheel(work: &Path, watch: &dyn Watch) -> Result<PathBuf, String> {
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
        Some(sizes.max()? as f64 / WHEEL.max_bytes as f64)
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

fn unpack_wheel(wheel: &Path, into: &Path) -> io::Result<PathBuf> {
    zip::ZipArchive::new(BufReader::new(File::open(wheel)?))?.extract(into)?;
    Ok(into.join("ziglang"))
}

fn unpack_tarball(tarball: &Path, into: &Path) -> io::Result<PathBuf> {
    let mut archive =
        tar::Archive::new(lzma_rust2::XzReader::new(BufReader::new(File::open(tarball)?), true));
    archive.unpack(into)?;
    Ok(into.join(tarball_stem()))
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
