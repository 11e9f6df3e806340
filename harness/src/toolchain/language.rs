//! What each language needs of the toolchain.

use std::path::{Path, PathBuf};

use arh_contract::Stage;
use arh_contract::digest::sha256_of_parts;
use arh_contract::recipe::{
    C_INCLUDES, C_LIBRARIES, CXX_INCLUDES, CXX_LIBRARIES, LIBRARY_FLAGS, ZIG_VERSION,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// A language's libraries, and how zig is made to build them.
pub(crate) struct Runtime {
    pub name: &'static str,
    driver: &'static str,
    pub seed: &'static str,
    pub stage: Stage,
    /// In link order.
    pub files: &'static [&'static str],
}

impl Language {
    /// In search order.
    pub(crate) fn include_folders(self, toolchain: &Path) -> Vec<PathBuf> {
        let first = if self == Self::Cxx { CXX_INCLUDES } else { &[] };
        first.iter().chain(C_INCLUDES).map(|include| toolchain.join(include)).collect()
    }

    /// The languages whose libraries a program in this one is linked with, in order.
    pub(crate) fn linked_with(self) -> &'static [Self] {
        match self {
            Self::C => &[Self::C],
            Self::Cxx => &[Self::Cxx, Self::C],
        }
    }

    pub(crate) fn runtime(self) -> Runtime {
        match self {
            Self::C => Runtime {
                name: "libc",
                driver: "cc",
                seed: "seed.c",
                stage: Stage::BuildLibc,
                files: C_LIBRARIES,
            },
            Self::Cxx => Runtime {
                name: "libcxx",
                driver: "c++",
                seed: "seed.cpp",
                stage: Stage::BuildLibcxx,
                files: CXX_LIBRARIES,
            },
        }
    }
}

impl Runtime {
    /// zig's arguments to build the seed program.
    pub fn command(&self) -> Vec<&'static str> {
        [&[self.driver], LIBRARY_FLAGS, &[self.seed]].concat()
    }

    /// Other flags give another name, so no build takes libraries that were made for other rules.
    pub fn cached_name(&self) -> String {
        let rules = sha256_of_parts(self.command().iter().chain(self.files));
        format!("{}-{ZIG_VERSION}-{}", self.name, &rules[..8])
    }
}
