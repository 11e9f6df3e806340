//! Puts the executable of an export's `compress` and `decompress` inside arh.
//!
//! A second binary would be missing after `cargo run`, and wherever arh alone is copied. A build script would have
//! to compile `arh_pack` and all below it again. But when rustc compiles a program, those libraries are built
//! already and its arguments say where, so one more call of rustc links the tool from them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

use proc_macro::{Literal, TokenStream, TokenTree};

const MAIN: &str = "fn main() -> std::process::ExitCode { arh_pack::tool::main() }";
const STATIC: &str = "-Ctarget-feature=+crt-static";

/// The tool, as a byte string. Use it in a program that depends on `arh_pack`.
///
/// It is empty where no program is linked, as under `cargo check`.
#[proc_macro]
pub fn executable(_: TokenStream) -> TokenStream {
    let build = Build::from_arguments(&env::args_os().collect::<Vec<_>>());
    let bytes = build.map_or(Ok(Vec::new()), |build| build.link());
    let bytes = bytes.unwrap_or_else(|error| panic!("cannot link the tool of exports: {error}"));
    TokenTree::from(Literal::byte_string(&bytes)).into()
}

/// What the tool takes over from the compilation that is running.
struct Build {
    rustc: OsString,
    options: Vec<OsString>,
    folder: PathBuf,
}

impl Build {
    fn from_arguments(arguments: &[OsString]) -> Option<Self> {
        let mut options = Vec::new();
        let mut folder = None;
        let mut has_library = false;
        for [name, value] in arguments.array_windows() {
            let text = value.to_string_lossy();
            let is_shared = match name.to_str() {
                Some("--extern") if text.starts_with("arh_pack=") => {
                    has_library = text.ends_with(".rlib");
                    true
                }
                Some("--out-dir") => {
                    folder = Some(PathBuf::from(value));
                    false
                }
                Some("-C") => !text.starts_with("incremental=") && !text.starts_with("extra-filename="),
                Some("-L" | "--target" | "--sysroot") => true,
                _ => false,
            };
            if is_shared {
                options.extend([name.clone(), value.clone()]);
            }
        }
        let folder = folder?.join(format!("arh-pack-tool-{}", std::process::id()));
        has_library.then(|| Self { rustc: arguments[0].clone(), options, folder })
    }

    fn link(&self) -> io::Result<Vec<u8>> {
        fs::create_dir_all(&self.folder)?;
        // Some distributions package the static C library apart. arh must still build there.
        let linked = self.link_with(&[STATIC]).or_else(|_| self.link_with(&[]));
        fs::remove_dir_all(&self.folder)?;
        linked
    }

    fn link_with(&self, more_options: &[&str]) -> io::Result<Vec<u8>> {
        let source = self.folder.join("tool.rs");
        let program = self.folder.join("tool");
        fs::write(&source, MAIN)?;
        let mut rustc = Command::new(&self.rustc);
        rustc.args(&self.options).args(more_options).args(["--edition=2024", "-Cstrip=symbols"]);
        let output = rustc.arg(source).arg("-o").arg(&program).output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
        }
        fs::read(program)
    }
}
