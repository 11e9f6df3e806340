//! The fixed build: a tree in, two static executables out.

mod attempt;
mod command;
mod diagnostics;
mod script;
mod step;
mod store;
mod units;

use arh_cache::Cache;
use arh_contract::digest::sha256_of_parts;
use arh_contract::{Config, Failure, HostError, Tree, Watch, recipe, separate};

use crate::toolchain::{Check, Toolchain};
use units::Sources;

pub use command::{Variant, editor_flags};
pub use script::rebuild_script;
pub use store::Programs;
pub use units::language_of;

/// Raise it when the same tree and recipe should give another entry in the store of builds.
const REVISION: u32 = 2;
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
        let rules = format!("{version} {REVISION} {:?} {:?}", self.variant, self.config.limits);
        let key = sha256_of_parts([self.tree.sha256(), recipe::describe(), rules]);
        if let Some(programs) = store::load(self.cache, &key) {
            return Ok(programs);
        }
        match self.with_sound(&toolchain) {
            Ok(programs) => {
                store::save(self.cache, &key, &programs);
                Ok(programs)
            }
            Err(Failure::Fault(fault)) => {
                // A compiler says the same of an unfit host as of bad sources, so known good ones decide.
                build_smallest(&toolchain, self.config, self.watch)?;
                Err(fault.into())
            }
            Err(error) => Err(error),
        }
    }

    /// A result counts only if the toolchain was sound before it, and untouched after it.
    fn with_sound(&self, toolchain: &Toolchain) -> Result<Programs, Failure> {
        let Self { config, tree, variant, watch, .. } = *self;
        let sources = Sources::of(tree)?;
        let make_sound = |check| toolchain.make_sound(sources.language(), check, &config.build.egress, watch);
        let mut before = make_sound(Check::Quick)?;
        for _ in 0..2 {
            let built = attempt::compile_and_link(toolchain, tree, &sources, variant, &config.limits, watch);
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

/// Builds two programs that are known to be good. It never answers from the store of builds.
pub fn build_smallest(
    toolchain: &Toolchain,
    config: &Config,
    watch: &dyn Watch,
) -> Result<Programs, HostError> {
    let files = ["compress/main.c", "decompress/main.c"].map(|path| (path.into(), SMALLEST.into()));
    let tree = Tree::new(files.into(), u64::MAX).expect("a valid tree");
    let sources = Sources::of(&tree).expect("it has both programs");
    toolchain.prepare(sources.language(), &config.build.egress, watch)?;
    let built =
        attempt::compile_and_link(toolchain, &tree, &sources, &Variant::default(), &config.limits, watch);
    separate(built)?.map_err(|fault| {
        HostError::new(format!(
            "even the smallest program does not build, so the build's caps are too low or the compiler in {} \
             does not work here: {}",
            toolchain.folder().display(),
            fault.detail()
        ))
    })
}
