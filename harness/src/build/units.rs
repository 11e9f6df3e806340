//! Which files of a tree are compiled, and which go into each program.

use std::collections::BTreeSet;

use arh_contract::tree::FOLDER;
use arh_contract::{Fault, FaultKind, Side, Tree};

use crate::toolchain::Language;

pub const OBJECTS: &str = "objects";
const COMMON: &str = "common";
const BUILT_FOLDERS: [&str; 3] = ["compress", "decompress", COMMON];
/// Endings of sources that are never compiled.
const FOREIGN: [&str; 11] = ["s", "asm", "C", "CC", "CPP", "c++", "cp", "cppm", "rs", "zig", "go"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    C,
    Cxx,
    Assembly,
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

pub struct Sources<'a> {
    pub units: Vec<Unit<'a>>,
    /// A line for each source that is neither compiled nor included by another.
    pub left_out: String,
}

impl<'a> Sources<'a> {
    pub fn of(tree: &'a Tree) -> Result<Self, Fault> {
        let included = included_names(tree);
        let mut sources = Self { units: Vec::new(), left_out: String::new() };
        for path in tree.files().keys() {
            let name = file_name(path);
            let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
            let kind = match ending {
                "c" => Some(Kind::C),
                "cpp" | "cc" | "cxx" => Some(Kind::Cxx),
                "S" => Some(Kind::Assembly),
                _ if FOREIGN.contains(&ending) => None,
                _ => continue,
            };
            let is_optional = !matches!(ending, "c" | "cpp");
            let is_placed = BUILT_FOLDERS.iter().any(|folder| is_in(path, folder));
            if included.contains(name) && (is_optional || !is_placed) {
                continue;
            }
            match kind {
                Some(kind) if is_placed => {
                    sources.units.push(Unit { path, kind, is_optional, number: sources.units.len() });
                }
                Some(_) => sources.leave_out(path, "it is not under compress/, decompress/ or common/"),
                None => sources.leave_out(path, "only .c, .cpp, .cc, .cxx and .S files are"),
            }
        }
        for side in [Side::Compress, Side::Decompress] {
            if !sources.units.iter().any(|unit| is_in(unit.path, &side.to_string())) {
                let detail = format!(
                    "{FOLDER}/{side}/ holds no .c or .cpp file, nor a .cc, .cxx or .S file\n{}",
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

    /// The sets of units to link `side` from, in the order in which they are tried. The last has them all.
    pub fn links(&self, side: Side) -> Vec<Vec<&Unit<'a>>> {
        let is_own = |unit: &&Unit| is_in(unit.path, &side.to_string()) || is_in(unit.path, COMMON);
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

/// C++ if the build of `tree` compiles any.
pub fn language_of(tree: &Tree) -> Language {
    Sources::of(tree).map_or(Language::C, |sources| sources.language())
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
