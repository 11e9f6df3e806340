//! The compiler's and the linker's command lines. Paths are relative, so the bytes do not depend on the folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use arh_contract::recipe::{C_FLAGS, COMPILE_FLAGS, CXX_FLAGS, LIBCXX_DEFINES, LINK_FLAGS, STRIP_FLAG};
use arh_contract::tree::FOLDER;

use super::{Unit, Variant};
use crate::Language;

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

pub(super) fn compile(toolchain: &Path, unit: &Unit, variant: &Variant) -> Vec<OsString> {
    let mut arguments = vec!["clang".into()];
    arguments.extend(editor_flags(toolchain, unit.language));
    arguments.push(format!("-ffile-prefix-map={}=zig", toolchain.display()).into());
    arguments.extend(["-fno-crash-diagnostics", "-ferror-limit=10"].map(OsString::from));
    if variant.debug {
        arguments.extend(["-g", "-fdebug-compilation-dir=."].map(OsString::from));
    }
    arguments.extend(variant.defines.iter().map(|define| format!("-D{define}").into()));
    arguments.extend(["-c", &format!("{FOLDER}/{}", unit.path), "-o", "-"].map(OsString::from));
    arguments
}

pub(super) fn link(units: &[&Unit], libraries: &[PathBuf], variant: &Variant) -> Vec<OsString> {
    let strip = (!variant.debug).then_some(STRIP_FLAG);
    let flags =
        ["ld.lld", "--threads=1", "-o", "-"].into_iter().chain(LINK_FLAGS.iter().copied()).chain(strip);
    let objects = units.iter().map(|unit| unit.object.as_str());
    flags.chain(objects).map(OsString::from).chain(libraries.iter().map(OsString::from)).collect()
}
