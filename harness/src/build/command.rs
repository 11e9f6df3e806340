//! The compiler's and the linker's command lines. Paths are relative, so the bytes do not depend on the folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use arh_contract::recipe::{
    C_FLAGS, COMPILE_FLAGS, CXX_FLAGS, LIBCXX_DEFINES, LINK_FLAGS, STRIP_FLAG, TREE_INCLUDE_FLAGS,
};

use super::units::{Kind, MODEL_FOLDER, Unit};
use crate::Language;

/// Each check traps by an instruction of its own, so it needs no library and no system call, and has one line.
const CHECK_FLAGS: [&str; 3] =
    ["-fsanitize=undefined,local-bounds", "-fsanitize-trap=all", "-fno-sanitize-merge"];

/// Departures from the official build, which is the default.
#[derive(Clone, Debug, Default)]
pub struct Variant {
    /// The same code, with symbols and line numbers.
    pub debug: bool,
    /// Undefined behaviour crashes the two programs where it happens.
    pub checked: bool,
    /// `NAME=VALUE`
    pub defines: Vec<String>,
}

/// Where `#include` looks, after the including file's own folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Headers {
    Toolchain,
    TreeToo,
}

/// The flags that an editor needs to see the sources as the build does.
pub fn editor_flags(toolchain: &Path, language: Language) -> Vec<OsString> {
    let own: &[&[&str]] = match language {
        Language::C => &[COMPILE_FLAGS, C_FLAGS],
        Language::Cxx => &[COMPILE_FLAGS, CXX_FLAGS, LIBCXX_DEFINES],
    };
    let includes =
        language.include_folders(toolchain).into_iter().flat_map(|folder| ["-isystem".into(), folder.into()]);
    own.concat().into_iter().map(OsString::from).chain(includes).collect()
}

/// Gives the unit's object; for assembly, the text that [`assemble`] takes.
pub(super) fn compile(
    toolchain: &Path,
    unit: &Unit,
    variant: &Variant,
    headers: Headers,
    has_model: bool,
) -> Vec<OsString> {
    let mut arguments = vec!["clang".into()];
    arguments.extend(editor_flags(toolchain, unit.language()));
    if headers == Headers::TreeToo {
        arguments.extend(TREE_INCLUDE_FLAGS.iter().map(OsString::from));
    }
    if has_model {
        arguments.push(format!("--embed-dir={MODEL_FOLDER}").into());
    }
    arguments.push(format!("-ffile-prefix-map={}=zig", toolchain.display()).into());
    arguments.extend(["-fno-crash-diagnostics", "-ferror-limit=10"].map(OsString::from));
    if variant.debug {
        arguments.extend(["-g", "-fdebug-compilation-dir=.", "-fforce-dwarf-frame"].map(OsString::from));
    }
    if variant.checked {
        arguments.extend(CHECK_FLAGS.map(OsString::from));
    }
    arguments.extend(variant.defines.iter().map(|define| format!("-D{define}").into()));
    // In one run clang would need a temporary file between its two steps, and it can write none.
    let action: &[&str] = if unit.kind == Kind::Assembly { &["-Qunused-arguments", "-E"] } else { &["-c"] };
    arguments.extend(action.iter().map(OsString::from));
    arguments.extend([&unit.source(), "-o", "-"].map(OsString::from));
    arguments
}

pub(super) fn assemble(unit: &Unit) -> Vec<OsString> {
    let input = unit.compiled();
    let own = ["-Qunused-arguments", "-fno-crash-diagnostics", "-c", &input, "-o", "-"];
    [&["clang"], COMPILE_FLAGS, &own].concat().into_iter().map(OsString::from).collect()
}

pub(super) fn link(units: &[&Unit], libraries: &[PathBuf], variant: &Variant) -> Vec<OsString> {
    let strip = (!variant.debug).then_some(STRIP_FLAG);
    let flags =
        ["ld.lld", "--threads=1", "-o", "-"].into_iter().chain(LINK_FLAGS.iter().copied()).chain(strip);
    let objects = units.iter().map(|unit| OsString::from(unit.object()));
    flags.map(OsString::from).chain(objects).chain(libraries.iter().map(OsString::from)).collect()
}
