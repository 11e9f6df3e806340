use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use arh_contract::config::FILE_NAME;
use arh_contract::recipe::TREE_INCLUDE_FLAGS;
use arh_contract::text::commas;
use arh_contract::{Failure, FaultKind, HostError, OrHost, Unwatched};
use arh_engine::Challenge;
use arh_grader::write_atomically;
use arh_harness::{MODEL_FILE, Variant, editor_flags, has_trainer, language_of};
use arh_sandbox::Blob;
use serde::Serialize;
use serde_json::json;

use crate::context::{Context, SourceOptions};
use crate::exit::{Exit, Stop};
use crate::ui::table::{row, table};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    sources: SourceOptions,
    /// Where `compress`, `decompress` and a trainer's `model.bin` go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The same code with symbols and line numbers, for perf and gdb
    #[arg(long)]
    debug: bool,
    /// Define a macro, which an official build never does
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<String>,
}

#[derive(Serialize)]
struct Written {
    path: String,
    bytes: u64,
    sha256: String,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let challenge = context.challenge_for(&options.sources)?;
    let variant = Variant { debug: options.debug, checked: false, defines: options.defines };
    let built = options
        .sources
        .load(&challenge)?
        .and_then(|tree| challenge.build(&tree, &variant, &context.ui.progress));
    let write = |name: &str, file: &Blob, mode: u32| -> Result<Written, HostError> {
        let path = options.out.join(name);
        let write = || {
            std::fs::create_dir_all(&options.out)?;
            write_atomically(&path, file.open()?, mode)?;
            file.sha256()
        };
        let sha256 = write().or_host(format_args!("write {}", path.display()))?;
        Ok(Written { path: path.display().to_string(), bytes: file.size(), sha256 })
    };
    let written = built.and_then(|built| {
        let mut files = Vec::new();
        for (name, program) in
            challenge.config.metric.format.programs().iter().zip([&built.compress, &built.decompress])
        {
            files.push((*name, write(name, program, 0o777)?));
        }
        if let Some(model) = &built.model {
            files.push(("model", write(MODEL_FILE, model, 0o666)?));
        }
        Ok((files, warnings_with_real_paths(&options.sources, &challenge, &built.warnings)))
    });
    match written {
        Ok((files, warnings)) => {
            if !warnings.is_empty() && !context.ui.json {
                context.ui.note(&format!("the build has warnings:\n{}", warnings.trim_end()));
            }
            // Only a convenience, so a folder that cannot take it is no error.
            let _ = write_editor_flags(&challenge, &options.sources.folder(&challenge), &options.out);
            let mut document = json!({"outcome": "valid", "failure": null, "warnings": warnings});
            for (key, file) in &files {
                document[key] = json!(file);
            }
            context.ui.answer(&document, |_| {
                let rows: Vec<_> =
                    files.iter().map(|(_, file)| row![file.path, commas(file.bytes), "bytes"]).collect();
                table("lrl", &rows)
            });
            Ok(Exit::Good)
        }
        Err(failure) => {
            let failure = options.sources.with_real_paths(&challenge, failure);
            if !context.ui.json {
                return Err(failure.into());
            }
            let document =
                json!({"outcome": failure.outcome(), "failure": failure.kind(), "detail": failure.detail()});
            context.ui.answer(&document, |_| String::new());
            Ok(failure.outcome().into())
        }
    }
}

/// Warnings name files as a failed build's errors do.
pub(super) fn warnings_with_real_paths(
    sources: &SourceOptions,
    challenge: &Challenge,
    warnings: &str,
) -> String {
    let renamed = sources.with_real_paths(challenge, Failure::new(FaultKind::BuildFailed, warnings));
    renamed.detail().lines().flat_map(|line| [line, "\n"]).collect()
}

/// clangd looks for this file in the parents of a source.
fn write_editor_flags(challenge: &Challenge, sources: &Path, out: &Path) -> Result<(), HostError> {
    let tree = challenge.load_tree(sources).or_host("read the sources")?;
    let mut flags = editor_flags(challenge.toolchain(&Unwatched)?.folder(), language_of(&tree));
    flags.extend(TREE_INCLUDE_FLAGS.iter().map(Into::into));
    if has_trainer(&tree) {
        let out = out.canonicalize().or_host("find the model")?;
        flags.push(format!("--embed-dir={}", out.display()).into());
    }
    let flags = flags.join(OsStr::new("\n"));
    if challenge.root.join(FILE_NAME).exists() {
        std::fs::write(challenge.root.join("compile_flags.txt"), flags.as_encoded_bytes())
            .or_host("write compile_flags.txt")?;
    }
    Ok(())
}
