//! The fixed build: a tree in, two static executables out. A tree with a trainer is trained first.

mod attempt;
mod command;
mod diagnostics;
mod public_files;
mod script;
mod step;
mod store;
mod training;
mod units;

use arh_cache::Cache;
use arh_contract::config::Format;
use arh_contract::digest::sha256_of_parts;
use arh_contract::{Config, Failure, FaultKind, HostError, OrHost, Tree, Watch, recipe, separate};
use arh_sandbox::Blob;

use crate::toolchain::{Check, Toolchain};
use attempt::Executables;
use training::Training;
use units::Sources;

pub use command::{Variant, editor_flags};
pub use script::rebuild_script;
pub use store::Programs;
pub use units::{MODEL_FILE, has_trainer, language_of};

/// Raise it when the same tree and recipe should give another entry in the store of builds.
const REVISION: u32 = 3;
const SMALLEST: &str = "#include <stdio.h>\nint main(void) { return puts(\"arh\") < 0; }\n";

pub struct Build<'a> {
    pub cache: &'a Cache,
    pub config: &'a Config,
    pub tree: &'a Tree,
    pub variant: &'a Variant,
    pub watch: &'a dyn Watch,
}

impl Build<'_> {
    pub fn run(&self) -> Result<Programs, Failure> {
        arh_sandbox::check_host()?;
        let toolchain = Toolchain::find_or_fetch(self.cache, &self.config.build.egress, self.watch)?;
        let version = env!("CARGO_PKG_VERSION");
        let format = self.config.metric.format;
        let rules = format!("{version} {REVISION} {:?} {:?} {format}", self.variant, self.config.limits);
        let trained_on =
            if has_trainer(self.tree) { training::conditions(self.config) } else { String::new() };
        let key = sha256_of_parts([self.tree.sha256(), recipe::describe(), rules, trained_on]);
        if let Some(programs) = store::load(self.cache, &key) {
            return Ok(programs);
        }
        match self.make_programs(&toolchain) {
            Ok(programs) => {
                store::save(self.cache, &key, &programs);
                Ok(programs)
            }
            Err(Failure::Fault(fault)) if fault.kind != FaultKind::TrainFailed => {
                // A compiler says the same of an unfit host as of bad sources, so known good ones decide.
                build_smallest(&toolchain, self.config, self.watch)?;
                Err(fault.into())
            }
            Err(error) => Err(error),
        }
    }

    fn make_programs(&self, toolchain: &Toolchain) -> Result<Programs, Failure> {
        let sources = Sources::of(self.tree, self.config.metric.format)?;
        if !has_trainer(self.tree) {
            return Ok(programs_of(self.with_sound(toolchain, &sources, self.variant, None)?, None)?);
        }
        let trainer = self.make_trainer(toolchain)?;
        let training = Training { cache: self.cache, config: self.config, watch: self.watch };
        let model = training.model_of(&trainer.files[0])?;
        let mut codec = self.with_sound(toolchain, &sources, self.variant, Some(&model))?;
        codec.warnings = with_more_warnings(codec.warnings, &trainer.warnings);
        Ok(programs_of(codec, Some(model))?)
    }

    fn make_trainer(&self, toolchain: &Toolchain) -> Result<Executables, Failure> {
        // Symbols or checks would make it another trainer, with the same model to make again.
        let variant = Variant { debug: false, checked: false, ..self.variant.clone() };
        // Common code may embed the model, which is not there yet.
        let empty = Blob::from_bytes(&[]).or_host("store a model")?;
        self.with_sound(toolchain, &Sources::of_trainer(self.tree)?, &variant, Some(&empty))
    }

    /// A result counts only if the toolchain was sound before it, and untouched after it.
    fn with_sound(
        &self,
        toolchain: &Toolchain,
        sources: &Sources,
        variant: &Variant,
        model: Option<&Blob>,
    ) -> Result<Executables, Failure> {
        let Self { config, tree, watch, .. } = *self;
        let make_sound = |check| toolchain.make_sound(sources.language(), check, &config.build.egress, watch);
        let mut before = make_sound(Check::Quick)?;
        for _ in 0..2 {
            let built =
                attempt::compile_and_link(toolchain, tree, sources, variant, model, &config.limits, watch);
            if watch.cancelled() {
                return Err(Failure::cancelled());
            }
            let after = make_sound(if built.is_ok() { Check::Quick } else { Check::Thorough })?;
            if after == before {
                return built;
            }
            before = after;
        }
        Err(Failure::host(format!("the toolchain in {} keeps changing", toolchain.folder().display())))
    }
}

fn programs_of(mut codec: Executables, model: Option<Blob>) -> Result<Programs, HostError> {
    if codec.files.len() == 1 {
        codec.files.push(Blob::from_bytes(&[]).or_host("stand in for the decompressor")?);
    }
    let [compress, decompress] = codec.files.try_into().expect("a codec has two programs");
    Ok(Programs { compress, decompress, model, warnings: codec.warnings })
}

/// Common code is compiled twice, so `more` gives only the warnings that are new, each with its quoted lines.
fn with_more_warnings(mut warnings: String, more: &str) -> String {
    let known = warnings.clone();
    let mut is_new = true;
    for line in more.split_inclusive('\n') {
        if line.contains("warning: ") {
            is_new = !known.contains(line);
        }
        if is_new {
            warnings += line;
        }
    }
    warnings
}

/// Builds two programs that are known to be good. It never answers from the store of builds.
pub fn build_smallest(
    toolchain: &Toolchain,
    config: &Config,
    watch: &dyn Watch,
) -> Result<Programs, HostError> {
    let files = ["compress/main.c", "decompress/main.c"].map(|path| (path.into(), SMALLEST.into()));
    let tree = Tree::new(files.into(), u64::MAX).expect("a valid tree");
    let sources = Sources::of(&tree, Format::Own).expect("it has both programs");
    toolchain.prepare(sources.language(), &config.build.egress, watch)?;
    let built = attempt::compile_and_link(
        toolchain,
        &tree,
        &sources,
        &Variant::default(),
        None,
        &config.limits,
        watch,
    );
    separate(built)?.map(|codec| programs_of(codec, None)).map_err(|fault| {
        HostError::new(format!(
            "even the smallest program does not build, so the build's caps are too low or the compiler in {} \
             does not work here: {}",
            toolchain.folder().display(),
            fault.detail()
        ))
    })?
}
