//! Which files of a tree are compiled, and which go into each program.

use std::collections::BTreeSet;

use arh_contract::config::Format;
use arh_contract::tree::FOLDER;
use arh_contract::{Fault, FaultKind, Tree};

use crate::toolchain::Language;

pub const OBJECTS: &str = "objects";
/// What the trainer writes, as `#embed` names it.
pub const MODEL_FILE: &str = "model.bin";
/// Where the compiler finds that.
pub const MODEL_FOLDER: &str = "trained";
const COMMON: &str = "common";
const TRAIN: &str = "train";
const BUILT_FOLDERS: [&str; 4] = ["compress", "decompress", TRAIN, COMMON];
/// Endings of sources that are never compiled.
const FOREIGN: [&str; 11] = ["s", "asm", "C", "CC", "CPP", "c++", "cp", "cppm", "rs", "zig", "go"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    C,
    Cxx,
    Assembly,
}

impl Kind {
    fn of(ending: &str) -> Option<Self> {
        match ending {
            "c" => Some(Self::C),
            "cpp" | "cc" | "cxx" => Some(Self::Cxx),
            "S" => Some(Self::Assembly),
            _ => None,
        }
    }
}

/// One source file to compile.
pub struct Unit<'a> {
    path: &'a str,
    pub kind: Kind,
    /// A `.cc`, `.cxx` or `.S` file. Trees were once scored without these, and must keep their scores.
    is_optional: bool,
    number: usize,
}

impl Unit<'_> {
    pub fn source(&self) -> String {
        format!("{FOLDER}/{}", self.path)
    }

    pub fn object(&self) -> String {
        format!("{OBJECTS}/{}.o", self.number)
    }

    /// Where the compiler's product goes.
    pub fn compiled(&self) -> String {
        if self.kind == Kind::Assembly { format!("{OBJECTS}/{}.s", self.number) } else { self.object() }
    }

    pub fn language(&self) -> Language {
        if self.kind == Kind::Cxx { Language::Cxx } else { Language::C }
    }
}

/// The units of the programs that are built together.
pub struct Sources<'a> {
    /// Each is named as its folder is.
    pub programs: &'static [&'static str],
    pub units: Vec<Unit<'a>>,
    /// A line for each source that is neither compiled nor included by another.
    pub left_out: String,
}

impl<'a> Sources<'a> {
    /// Of the compressor, and the decompressor if the format has one.
    pub fn of(tree: &'a Tree, format: Format) -> Result<Self, Fault> {
        Self::of_programs(tree, format.programs())
    }

    pub fn of_trainer(tree: &'a Tree) -> Result<Self, Fault> {
        // `#embed` looks beside the source first, so such a file would silently take the model's place.
        if let Some(path) = tree.files().keys().find(|path| file_name(path) == MODEL_FILE) {
            let detail = format!(
                "{FOLDER}/{path} cannot be a source, because {FOLDER}/{TRAIN}/ writes {MODEL_FILE}; remove one of them"
            );
            return Err(Fault::new(FaultKind::BuildFailed, detail));
        }
        Self::of_programs(tree, &[TRAIN])
    }

    fn of_programs(tree: &'a Tree, programs: &'static [&'static str]) -> Result<Self, Fault> {
        let included = included_names(tree);
        let mut sources = Self { programs, units: Vec::new(), left_out: String::new() };
        for path in tree.files().keys() {
            let name = file_name(path);
            let ending = ending(path);
            let kind = Kind::of(ending);
            if kind.is_none() && !FOREIGN.contains(&ending) {
                continue;
            }
            let is_optional = !matches!(ending, "c" | "cpp");
            let is_placed = BUILT_FOLDERS.iter().any(|folder| is_in(path, folder));
            if included.contains(name) && (is_optional || !is_placed) {
                continue;
            }
            let is_wanted = programs.iter().chain([&COMMON]).any(|folder| is_in(path, folder));
            match kind {
                Some(kind) if is_wanted => {
                    sources.units.push(Unit { path, kind, is_optional, number: sources.units.len() });
                }
                Some(_) if is_placed => {}
                Some(_) => {
                    sources.leave_out(path, "it is not under compress/, decompress/, train/ or common/")
                }
                None => sources.leave_out(path, "only .c, .cpp, .cc, .cxx and .S files are"),
            }
        }
        for program in programs {
            if !sources.units.iter().any(|unit| is_in(unit.path, program)) {
                let detail = format!(
                    "{FOLDER}/{program}/ holds no .c or .cpp file, nor a .cc, .cxx or .S file\n{}",
                    sources.left_out
                );
                return Err(Fault::new(FaultKind::BuildFailed, detail));
            }
        }
        Ok(sources)
    }

    fn leave_out(&mut self, path: &str, reason: &str) {
        self.left_out += &format!("warning: {FOLDER}/{path} is not built: {reason}\n");
    }

    pub fn language(&self) -> Language {
        language_of_units(&self.units)
    }

    /// The sets of units to link `program` from, in the order in which they are tried. The last has them all.
    pub fn links(&self, program: &str) -> Vec<Vec<&Unit<'a>>> {
        let is_own = |unit: &&Unit| is_in(unit.path, program) || is_in(unit.path, COMMON);
        let all: Vec<&Unit> = self.units.iter().filter(is_own).collect();
        let required: Vec<&Unit> = all.iter().copied().filter(|unit| !unit.is_optional).collect();
        if required.is_empty() || required.len() == all.len() { vec![all] } else { vec![required, all] }
    }

    /// The optional units that are in neither program.
    pub fn unlinked(&self, linked: &[&Unit]) -> Vec<&Unit<'a>> {
        let numbers: BTreeSet<usize> = linked.iter().map(|unit| unit.number).collect();
        self.units.iter().filter(|unit| !numbers.contains(&unit.number)).collect()
    }
}

/// Whether `train/` holds anything to compile.
pub fn has_trainer(tree: &Tree) -> bool {
    tree.files().keys().any(|path| is_in(path, TRAIN) && Kind::of(ending(path)).is_some())
}

/// C++ if the build of `tree` compiles any.
pub fn language_of(tree: &Tree) -> Language {
    let all = [Sources::of(tree, Format::Own), Sources::of(tree, Format::Gzip), Sources::of_trainer(tree)];
    language_of_units(all.iter().flatten().flat_map(|sources| &sources.units))
}

pub fn language_of_units<'a>(units: impl IntoIterator<Item = &'a Unit<'a>>) -> Language {
    if units.into_iter().any(|unit| unit.kind == Kind::Cxx) { Language::Cxx } else { Language::C }
}

fn is_in(path: &str, folder: &str) -> bool {
    path.split_once('/').is_some_and(|(first, _)| first == folder)
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn ending(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, ending)| ending)
}

/// The last part of every path that an `#include` or `#embed` line of the tree names.
fn included_names(tree: &Tree) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for content in tree.files().values() {
        for line in String::from_utf8_lossy(content).lines() {
            let Some(directive) = line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#') else {
                continue;
            };
            if ["include", "embed"].iter().any(|word| directive.trim_start().starts_with(word))
                && let Some(path) = directive.split(['"', '<', '>']).nth(1)
            {
                names.insert(file_name(path).to_owned());
            }
        }
    }
    names
}
