use arh_cache::Cache;
use arh_contract::recipe::ZIG_VERSION;
use arh_contract::text::commas;
use arh_contract::{HostError, OrHost, Side, Watch};
use arh_engine::{Challenge, Data};
use arh_grader::{PinnedCorpus, Source};
use arh_harness::{Language, Toolchain, build_smallest};
use arh_ledger::Ledger;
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
    let mut checks = vec![
        check("landlock", arh_sandbox::landlock_abi().map(|abi| format!("ABI {abi}"))),
        check("seccomp", arh_sandbox::check_seccomp().map(|()| "filters are available".into())),
        check("processor", arh_sandbox::check_cpu().map(|()| "x86-64-v3".into())),
        check("sandbox", sandbox(&challenge)),
        check("memory", memory(&challenge)),
        check("cache", cache()),
        check("toolchain", toolchain()),
    ];
    // It may download the toolchain, which is of no use to a host that lacks something else.
    if checks.iter().all(|check| check.ok) {
        checks.push(check("build", build_and_run(&challenge, &context.ui.progress)));
    }
    if context.server()?.is_none() && std::env::var_os("ARH_DATABASE_URL").is_none() {
        let disk = Ledger::check_disk(&challenge).map(|()| "not on a network file system".into());
        checks.push(check("history", disk));
    }
    checks.push(check("corpus", corpus(&challenge)));
    if challenge.config.held_out.as_ref().is_some_and(|pin| pin.path.is_some()) {
        let opened = challenge.dataset(&Data::HeldOut, &context.ui.progress);
        checks.push(check("held-out", opened.map(|_| "the files match their pin".into())));
    }

    let ok = checks.iter().all(|check| check.ok);
    let line = |check: &Check| row![if check.ok { "ok" } else { "LACKING" }, check.name, check.detail];
    context.ui.answer(&json!({"ok": ok, "checks": checks}), |_| {
        table("lll", &checks.iter().map(line).collect::<Vec<_>>())
    });
    Ok(if ok { Exit::Good } else { Exit::Error })
}

fn check(name: &'static str, finding: Result<String, HostError>) -> Check {
    Check { name, ok: finding.is_ok(), detail: finding.unwrap_or_else(|error| error.detail().into()) }
}

fn sandbox(challenge: &Challenge) -> Result<String, HostError> {
    arh_sandbox::check_launch(&challenge.config.limits)?;
    Ok("a confined probe ran, and was refused a file".into())
}

fn build_and_run(challenge: &Challenge, watch: &dyn Watch) -> Result<String, HostError> {
    let toolchain = Toolchain::find_or_fetch(&Cache::locate()?, &challenge.config.build.egress, watch)?;
    let programs = build_smallest(&toolchain, &challenge.config, watch)?;
    for (program, side) in [(programs.compress, Side::Compress), (programs.decompress, Side::Decompress)] {
        arh_sandbox::check_runs(program, side, &challenge.config.limits)?;
    }
    Ok("a small program was compiled, linked and run as each side".into())
}

/// Too little is only a warning: most programs use far less than their cap.
fn memory(challenge: &Challenge) -> Result<String, HostError> {
    let host = arh_sandbox::host_memory_mib()?;
    let cap = challenge.config.limits.compress_memory_mib;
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
        None => format!("zig {ZIG_VERSION} is fetched on first use"),
        Some(found) => {
            found.examine()?;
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
    let pinned = PinnedCorpus(&challenge.config);
    let name = &challenge.config.corpus.name;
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
