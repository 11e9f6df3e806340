//! The parts of the toolchain that are checked, and their digests in the makers' wheel.

use std::fs;
use std::path::Path;

use arh_cache::Cache;
use arh_contract::recipe::{C_INCLUDES, CXX_INCLUDES};

use super::integrity::{Check, Files};
use super::language::Language;

/// Beside the toolchain: the digests of what was unpacked from a download that matched its pin.
const RECORD: &str = "digests";

pub struct Part {
    pub name: &'static str,
    paths: &'static [&'static str],
    digest: &'static str,
}

pub const COMPILER: Part = Part {
    name: "compiler",
    paths: &["zig"],
    digest: "4f3f58ade548700128b034647c45f5a7c97274c7a93d48deb66ea5a82f4d00a8",
};

const C_HEADERS: Part = Part {
    name: "C headers",
    paths: C_INCLUDES,
    digest: "a33a1788eecd051ebb44b1073a9760a9aa57fe6043784c29237deac4aedfd0e1",
};

const CXX_HEADERS: Part = Part {
    name: "C++ headers",
    paths: CXX_INCLUDES,
    digest: "04d8b3d22e612b3c0fe9e5d1d32ab794ba9976cfd48095799b8e6b4d99bd4ea7",
};

/// What libc and libc++ are built from.
pub const SOURCES: Part = Part {
    name: "library sources",
    paths: &["lib"],
    digest: "7d3ce14f1a4bd722e830fd349d78b9b22ce33acf4accb2164a565434edc7b836",
};

pub const ALL: [&Part; 4] = [&COMPILER, &C_HEADERS, &CXX_HEADERS, &SOURCES];

/// What compiling `language` reads.
pub fn used_by(language: Language) -> &'static [&'static Part] {
    match language {
        Language::C => &[&COMPILER, &C_HEADERS],
        Language::Cxx => &[&COMPILER, &C_HEADERS, &CXX_HEADERS],
    }
}

impl Part {
    /// The stamp of its files in `toolchain`, or what is wrong with them.
    pub fn inspect(&self, toolchain: &Path, cache: &Cache, check: Check) -> Result<String, String> {
        let unreadable = |error| format!("its {} cannot be read: {error}", self.name);
        let files = Files::list(toolchain, self.paths).map_err(unreadable)?;
        let digest = files.digest(cache, check).map_err(unreadable)?;
        let is_recorded = || {
            fs::read_to_string(toolchain.with_file_name(RECORD)).is_ok_and(|record| record.contains(&digest))
        };
        if digest == self.digest || is_recorded() {
            return Ok(files.stamp);
        }
        Err(format!("a file of its {} is missing, added or changed", self.name))
    }
}

/// Makes what is now in `toolchain` count as sound, since the makers' archives may differ in small ways.
pub fn record(toolchain: &Path, cache: &Cache) -> std::io::Result<()> {
    let mut record = String::new();
    for part in ALL {
        record += &Files::list(toolchain, part.paths)?.digest(cache, Check::Thorough)?;
        record.push('\n');
    }
    fs::write(toolchain.with_file_name(RECORD), record)
}
