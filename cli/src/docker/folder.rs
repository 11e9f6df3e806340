//! The temporary folder that compose runs in: arh's own sources, and the challenge's rules, tree and data.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use arh_contract::Tree;
use arh_contract::config::FILE_NAME;
use arh_contract::tree::FOLDER;
use arh_contract::{HostError, OrHost};
use arh_engine::Challenge;
use arh_grader::Dataset;
use arh_harness::scratch::Scratch;
use toml_edit::DocumentMut;

const FROM_CHECKOUT: [&str; 5] =
    ["compose.yaml", "dockerfile.worker", "dockerfile.grader", "Cargo.toml", "Cargo.lock"];
/// Beside the build's context, and not in it.
pub const EVAL: &str = "../eval";

/// A checkout of arh, which the images are built from.
pub struct Checkout(PathBuf);

impl Checkout {
    /// `ARH_CHECKOUT`, else the challenge's folder if it is one, else the one that this arh was built from.
    pub fn find(challenge: &Challenge) -> Result<Self, HostError> {
        let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
        let places = match std::env::var_os("ARH_CHECKOUT").filter(|folder| !folder.is_empty()) {
            Some(folder) => vec![folder.into()],
            None => vec![challenge.root.clone(), built_from],
        };
        let found = places.iter().find(|place| FROM_CHECKOUT.iter().all(|file| place.join(file).is_file()));
        found.cloned().map(Self).ok_or_else(|| {
            let places: Vec<String> = places.iter().map(|place| place.display().to_string()).collect();
            HostError::new(format!(
                "--docker builds its images from arh's own sources, which are not in {}; set ARH_CHECKOUT to a \
                 checkout of arh",
                places.join(" or ")
            ))
        })
    }

    fn copy_to(&self, folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let manifest: DocumentMut = fs::read_to_string(self.0.join("Cargo.toml"))?.parse()?;
        let members = manifest.get("workspace").and_then(|workspace| workspace.get("members")?.as_array());
        let crates =
            members.ok_or("its Cargo.toml lists no members")?.iter().filter_map(|name| name.as_str());
        let folders = crates.map(|member| member.trim_end_matches("/*"));
        let paths = FROM_CHECKOUT.into_iter().chain(folders).map(|name| self.0.join(name));
        let copied = Command::new("cp").args(["-RHp", "--"]).args(paths).arg(folder).output()?;
        if copied.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&copied.stderr).into()) }
    }
}

/// Fills `scratch`, and gives the folder in it that has compose.yaml.
pub fn assemble(
    scratch: &Scratch,
    checkout: &Checkout,
    challenge: &Challenge,
    tree: &Tree,
    corpus: &Dataset,
) -> Result<PathBuf, HostError> {
    // The grader's user must be able to read the data, and no other user of this host.
    let private = scratch.path().join("private");
    let context = private.join("context");
    let write = || {
        DirBuilder::new().mode(0o700).create(&private)?;
        tree.write(&context.join(FOLDER))?;
        fs::write(context.join("compose.override.yaml"), include_str!("compose.override.yaml"))?;
        let rules = challenge.root.join(FILE_NAME);
        let rules = if rules.exists() { fs::read(rules)? } else { crate::template::ENWIK8_RULES.into() };
        fs::write(context.join(FILE_NAME), rules)
    };
    write().or_host(format_args!("write to the temporary folder {}", scratch.path().display()))?;
    let eval = context.join(EVAL);
    corpus.copy_to(&eval.join("corpus"))?;
    let_anyone_read(&eval).or_host("let the grader read the corpus")?;
    checkout.copy_to(&context).or_host(format_args!("copy arh's sources from {}", checkout.0.display()))?;
    Ok(context)
}

fn let_anyone_read(path: &Path) -> std::io::Result<()> {
    if !path.is_dir() {
        return fs::set_permissions(path, Permissions::from_mode(0o644));
    }
    fs::set_permissions(path, Permissions::from_mode(0o755))?;
    fs::read_dir(path)?.try_for_each(|entry| let_anyone_read(&entry?.path()))
}
