use arh_cache::Cache;
use arh_contract::recipe::ZIG_VERSION;
use arh_contract::text::commas;
use arh_contract::{HostError, OrHost};
use arh_engine::Challenge;
use arh_grader::{PinnedCorpus, Source};
use arh_harness::{Language, Toolchain};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::table::{row, table};

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

pub fn run(context: &Context) -> Result<Exit, Stop> {
    let challenge = context.challenge_or_default()?;
    let findings = [
        ("landlock", arh_sandbox::landlock_abi().map(|abi| format!("ABI {abi}"))),
        ("seccomp", arh_sandbox::check_seccomp().map(|()| "filters are available".into())),
        ("processor", arh_sandbox::check_cpu().map(|()| "x86-64-v3".into())),
        (
            "sandbox",
            arh_sandbox::check_launch(&challenge.config.limits)
                .map(|()| "a confined probe ran, and was refused a file".into()),
        ),
        ("memory", memory(&challenge)),
        ("cache", cache()),
        ("toolchain", toolchain()),
        ("corpus", corpus(&challenge)),
    ];
    let checks = findings.map(|(name, finding)| Check {
        name,
        ok: finding.is_ok(),
        detail: finding.unwrap_or_else(|failure| failure.detail().into()),
    });
    let ok = checks.iter().all(|check| check.ok);
    let line = |check: &Check| row![if check.ok { "ok" } else { "LACKING" }, check.name, check.detail];
    context.ui.answer(&json!({"ok": ok, "checks": checks}), |_| table("lll", &checks.each_ref().map(line)));
    Ok(if ok { Exit::Good } else { Exit::Error })
}

/// Too little is only a warning: most programs use far less than their cap.
fn memory(challenge: &Challenge) -> Result<String, HostError> {
    let (host, cap) = (arh_sandbox::host_memory_mib()?, challenge.config.limits.compress_memory_mib);
    let caveat =
        if host < cap { format!(", but a compressor may take {} MiB", commas(cap)) } else { String::new() };
    Ok(format!("{} MiB{caveat}", commas(host)))
}

fn cache() -> Result<String, HostError> {
    let cache = Cache::locate()?;
    let writable = std::fs::create_dir_all(cache.root()).and_then(|()| tempfile::tempfile_in(cache.root()));
    writable.map_err(|error| cache.unwritable(error))?;
    tempfile::tempfile().or_host("write to the temporary folder (set TMPDIR)")?;
    Ok(cache.root().display().to_string())
}

fn toolchain() -> Result<String, HostError> {
    Ok(match Toolchain::find(&Cache::locate()?)? {
        None => format!("zig {ZIG_VERSION} will be fetched on first use, through pip or from ziglang.org"),
        Some(found) => {
            let state = |language| if found.has_libraries(language) { "built" } else { "built on first use" };
            format!(
                "zig {ZIG_VERSION} in {}; libc {}, libc++ {}",
                found.folder().display(),
                state(Language::C),
                state(Language::Cxx)
            )
        }
    })
}

fn corpus(challenge: &Challenge) -> Result<String, HostError> {
    let (pinned, name) = (PinnedCorpus(&challenge.config), &challenge.config.corpus.name);
    Ok(match pinned.locate()? {
        Source::Here(path) => pinned.open(&path).map(|_| format!("{} matches its pin", path.display()))?,
        Source::Remote => {
            let folder = pinned.drop_folder(&Cache::locate()?);
            format!(
                "{name} will be downloaded on first use; or put {name} or {name}.zip in {}",
                folder.display()
            )
        }
    })
}
