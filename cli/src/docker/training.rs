//! A trainer runs while the worker's image is built, so it needs the public files in the build's context.

use std::fs;
use std::path::Path;

use arh_contract::{HostError, OrHost, Tree, Watch};
use arh_engine::{Challenge, Data};
use arh_harness::has_trainer;

/// As compose.override.yaml names it.
const PUBLIC_FILES: &str = ".public-files";

pub fn add_public_files(
    challenge: &Challenge,
    tree: &Tree,
    context: &Path,
    watch: &dyn Watch,
) -> Result<(), HostError> {
    if !has_trainer(tree) {
        return Ok(());
    }
    let files = challenge.dataset(&Data::Pinned, watch)?;
    let copy = context.join(PUBLIC_FILES);
    for item in files.items() {
        let path = if files.is_folder() { copy.join(item.name()) } else { copy.clone() };
        let content = item.open()?;
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(context))?;
            std::io::copy(&mut content.attachment()?.0, &mut fs::File::create(&path)?)
        };
        write().or_host(format_args!("write {}", path.display()))?;
    }
    files.check_unchanged()
}
