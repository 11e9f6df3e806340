//! The fixed build: a tree in, two static executables out.

mod command;
mod script;
mod step;
mod store;

use std::fs::File;
use std::path::{Path, PathBuf};

use arh_cache::Cache;
use arh_contract::digest::sha256_of_parts;
use arh_contract::tree::FOLDER;
use arh_contract::{Config, Failure, FaultKind, OrHost, Outcome, Side, Stage, Tree, Watch, recipe};
use arh_sandbox::{Blob, BlobWriter};

use crate::scratch::Scratch;
use crate::{Language, Toolchain, in_parallel};
use step::Steps;

pub use command::editor_flags;
pub use script::rebuild_script;

const COMMON: &str = "common";
const SMALLEST: &str = "#include <stdio.h>\nint main(void) { return getchar(); }\n";

#[derive(Clone, Debug)]
pub struct Programs {
    pub compress: Blob,
    pub decompress: Blob,
}

/// Departures from the official build, which is the default.
#[derive(Clone, Debug, Default)]
pub struct Variant {
    /// The same code, with symbols and line numbers.
    pub debug: bool,
    /// `NAME=VALUE`
    pub defines: Vec<String>,
}

pub struct Build<'a> {
    pub cache: &'a Cache,
    pub config: &'a Config,
    pub tree: &'a Tree,
    pub variant: &'a Variant,
    pub watch: &'a dyn Watch,
}

/// One source file, and where its object goes.
struct Unit<'a> {
    path: &'a str,
    language: Language,
    object: String,
}

impl Unit<'_> {
    fn is_in(&self, folder: &str) -> bool {
        self.path.split_once('/').is_some_and(|(first, _)| first == folder)
    }
}

impl Build<'_> {
    pub fn run(&self) -> Result<Programs, Failure> {
        arh_sandbox::check_host()?;
        let toolchain = Toolchain::find_or_fetch(self.cache, &self.config.build.egress, self.watch)?;
        let rules = format!("{} {:?} {:?}", env!("CARGO_PKG_VERSION"), self.variant, self.config.limits);
        let key = sha256_of_parts([self.tree.sha256(), recipe::describe(), rules]);
        if let Some(programs) = store::load(self.cache, &key) {
            return Ok(programs);
        }
        let programs =
            self.compile_and_link(&toolchain).map_err(|failure| self.blame(failure, &toolchain))?;
        store::save(self.cache, &key, &programs);
        Ok(programs)
    }

    /// A compiler says the same of a damaged toolchain as of bad sources, so known good ones decide.
    fn blame(&self, failure: Failure, toolchain: &Toolchain) -> Failure {
        if failure.outcome() != Outcome::Invalid {
            return failure;
        }
        let files = ["compress/main.c", "decompress/main.c"].map(|path| (path.into(), SMALLEST.into()));
        let tree = &Tree::new(files.into(), u64::MAX).expect("a valid tree");
        match (Build { tree, variant: &Variant::default(), ..*self }).compile_and_link(toolchain) {
            Ok(_) => failure,
            Err(own) if own.outcome() == Outcome::Error => own,
            Err(own) => Failure::host(format!(
                "even the smallest program does not build, so the toolchain in {} is damaged or the build's \
                 caps are too low: {}",
                toolchain.folder().display(),
                own.detail()
            )),
        }
    }

    fn compile_and_link(&self, toolchain: &Toolchain) -> Result<Programs, Failure> {
        let units = units(self.tree)?;
        let libraries_for = |side| {
            let each =
                own_units(&units, side).1.iter().map(|language| toolchain.libraries(*language, self.watch));
            Ok::<_, Failure>((side, each.collect::<Result<Vec<_>, _>>()?.concat()))
        };
        let links = [libraries_for(Side::Compress)?, libraries_for(Side::Decompress)?];

        self.watch.progress(Stage::Build, None);
        let storing = format!("write to the temporary folder {}", std::env::temp_dir().display());
        let scratch = Scratch::new().or_host(&storing)?;
        let (sources, objects) = (scratch.path().join(FOLDER), scratch.path().join("objects"));
        self.tree.write(&sources).and_then(|()| std::fs::create_dir(&objects)).or_host(&storing)?;
        let steps = Steps::new(toolchain.zig(), scratch.path(), &self.config.limits, self.watch);

        in_parallel(&units, |unit| {
            let mut readable = unit.language.include_folders(toolchain.folder());
            readable.push(sources.clone());
            let mut object = File::create(scratch.path().join(&unit.object)).or_host(&storing)?;
            let arguments = command::compile(toolchain.folder(), unit, self.variant);
            steps.run(&format!("compiling {FOLDER}/{}", unit.path), &arguments, &readable, &mut object)
        })?;

        let linked = in_parallel(&links, |(side, libraries)| {
            let (own, _) = own_units(&units, *side);
            let readable: Vec<PathBuf> = libraries.iter().chain([&objects]).cloned().collect();
            let mut executable = BlobWriter::new().or_host("store a program")?;
            steps.run(
                &format!("linking {side}"),
                &command::link(&own, libraries, self.variant),
                &readable,
                &mut executable,
            )?;
            Ok(executable.seal().or_host("store a program")?)
        })?;
        Ok(Programs { compress: linked[0].clone(), decompress: linked[1].clone() })
    }
}

fn units(tree: &Tree) -> Result<Vec<Unit<'_>>, Failure> {
    let language = |path: &str| match Path::new(path).extension()?.to_str()? {
        "c" => Some(Language::C),
        "cpp" => Some(Language::Cxx),
        _ => None,
    };
    let sources = tree.files().keys().filter_map(|path| Some((path.as_str(), language(path)?)));
    let units: Vec<Unit> = (0..)
        .zip(sources)
        .map(|(index, (path, language))| Unit { path, language, object: format!("objects/{index}.o") })
        .filter(|unit| ["compress", "decompress", COMMON].iter().any(|folder| unit.is_in(folder)))
        .collect();
    for side in [Side::Compress, Side::Decompress] {
        if !units.iter().any(|unit| unit.is_in(&side.to_string())) {
            return Err(Failure::new(
                FaultKind::BuildFailed,
                format!("{FOLDER}/{side}/ holds no .c or .cpp file"),
            ));
        }
    }
    Ok(units)
}

/// What one program is linked from: its units, and the languages whose libraries it needs, in order.
fn own_units<'a>(units: &'a [Unit<'a>], side: Side) -> (Vec<&'a Unit<'a>>, &'static [Language]) {
    let own: Vec<&Unit> =
        units.iter().filter(|unit| unit.is_in(&side.to_string()) || unit.is_in(COMMON)).collect();
    let uses_cxx = own.iter().any(|unit| unit.language == Language::Cxx);
    (own, if uses_cxx { &[Language::Cxx, Language::C] } else { &[Language::C] })
}
