//! Compiles and links one tree once, in a temporary folder.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use arh_contract::config::Limits;
use arh_contract::text::{printable, shorten};
use arh_contract::tree::FOLDER;
use arh_contract::{Failure, Fault, FaultKind, OrHost, Stage, Tree, Watch};
use arh_sandbox::{Blob, BlobWriter};

use super::command::{self, Headers, Variant};
use super::step::Steps;
use super::units::{Kind, MODEL_FILE, MODEL_FOLDER, OBJECTS, Sources, Unit, language_of_units};
use crate::scratch::Scratch;
use crate::{Toolchain, in_parallel};

const MAX_WARNING_BYTES: usize = 8 << 10;
const MAX_LEFT_OUT_BYTES: usize = 1 << 10;

struct Attempt<'a> {
    toolchain: &'a Toolchain,
    sources: &'a Sources<'a>,
    variant: &'a Variant,
    has_model: bool,
    folder: &'a Path,
    steps: Steps<'a>,
}

struct Linked<'a> {
    executable: Blob,
    units: Vec<&'a Unit<'a>>,
    warnings: String,
}

pub struct Executables {
    /// In the order of the sources' programs.
    pub files: Vec<Blob>,
    pub warnings: String,
}

pub fn compile_and_link(
    toolchain: &Toolchain,
    tree: &Tree,
    sources: &Sources,
    variant: &Variant,
    model: Option<&Blob>,
    limits: &Limits,
    watch: &dyn Watch,
) -> Result<Executables, Failure> {
    watch.progress(Stage::Build, None);
    let scratch = Scratch::new().or_host(storing())?;
    let folder = scratch.path();
    tree.write(&folder.join(FOLDER)).or_host(storing())?;
    fs::create_dir(folder.join(OBJECTS)).or_host(storing())?;
    if let Some(model) = model {
        write_model(model, &folder.join(MODEL_FOLDER)).or_host(storing())?;
    }
    let steps = Steps::new(toolchain.zig(), folder, limits, watch);
    let attempt = Attempt { toolchain, sources, variant, has_model: model.is_some(), folder, steps };

    let left_out = shorten(&sources.left_out, MAX_LEFT_OUT_BYTES);
    let compiler_warnings = in_parallel(&sources.units, |unit| attempt.compile(unit))?;
    let linked = match in_parallel(sources.programs, |program| attempt.link(program)) {
        Err(Failure::Fault(fault)) => {
            return Err(Fault::new(fault.kind, format!("{}\n{left_out}", fault.detail())).into());
        }
        linked => linked?,
    };

    let mut warnings = vec![left_out];
    let linked_units: Vec<&Unit> = linked.iter().flat_map(|program| program.units.iter().copied()).collect();
    for unit in sources.unlinked(&linked_units) {
        warnings.push(format!("warning: {} is not linked: the programs are whole without it", unit.source()));
    }
    warnings.extend(tree.files().iter().filter_map(|(path, content)| freopen_warning(path, content)));
    warnings.extend(compiler_warnings);
    warnings.extend(linked.iter().map(|program| program.warnings.clone()));
    let files = linked.into_iter().map(|program| program.executable).collect();
    Ok(Executables { files, warnings: as_lines(&warnings) })
}

fn write_model(model: &Blob, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    io::copy(&mut model.open()?, &mut File::create(folder.join(MODEL_FILE))?).map(drop)
}

impl<'a> Attempt<'a> {
    /// Gives the warnings.
    fn compile(&self, unit: &Unit) -> Result<String, Failure> {
        let doing = format!("compiling {}", unit.source());
        let mut readable = unit.language().include_folders(self.toolchain.folder());
        readable.push(self.folder.join(FOLDER));
        if self.has_model {
            readable.push(self.folder.join(MODEL_FOLDER));
        }
        let compile = |headers| {
            let arguments =
                command::compile(self.toolchain.folder(), unit, self.variant, headers, self.has_model);
            self.make_file(&doing, &arguments, &readable, &unit.compiled())
        };
        let mut warnings = match compile(Headers::Toolchain) {
            Err(Failure::Fault(fault)) if fault.detail().contains("' file not found") => {
                compile(Headers::TreeToo)
            }
            compiled => compiled,
        }?;
        if unit.kind == Kind::Assembly {
            readable.push(self.folder.join(unit.compiled()));
            warnings += &self.make_file(&doing, &command::assemble(unit), &readable, &unit.object())?;
        }
        Ok(warnings)
    }

    fn make_file(
        &self,
        doing: &str,
        arguments: &[OsString],
        readable: &[PathBuf],
        name: &str,
    ) -> Result<String, Failure> {
        let mut product = File::create(self.folder.join(name)).or_host(storing())?;
        self.steps.run(doing, arguments, readable, &mut product)
    }

    fn link(&self, program: &str) -> Result<Linked<'a>, Failure> {
        let mut links = self.sources.links(program).into_iter().peekable();
        loop {
            let units = links.next().expect("the last link returns");
            match self.link_units(program, units) {
                Err(Failure::Fault(fault))
                    if fault.kind == FaultKind::BuildFailed && links.peek().is_some() => {}
                linked => return linked,
            }
        }
    }

    fn link_units(&self, program: &str, units: Vec<&'a Unit<'a>>) -> Result<Linked<'a>, Failure> {
        let mut readable = self.toolchain.libraries(language_of_units(units.iter().copied()));
        let arguments = command::link(&units, &readable, self.variant);
        readable.push(self.folder.join(OBJECTS));
        let mut executable = BlobWriter::new().or_host("store a program")?;
        let warnings =
            self.steps.run(&format!("linking {program}"), &arguments, &readable, &mut executable)?;
        Ok(Linked { executable: executable.seal().or_host("store a program")?, units, warnings })
    }
}

fn storing() -> String {
    format!("write to the temporary folder {}", std::env::temp_dir().display())
}

/// A program that ignores freopen's failure goes on with a closed stream, and fails far from the cause.
fn freopen_warning(path: &str, content: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(content);
    let line = text[..text.find("freopen(")?].matches('\n').count() + 1;
    Some(format!(
        "{FOLDER}/{path}:{line}: warning: freopen fails in the sandbox, and closes its stream. Leave it out: \
         stdin and stdout are binary already"
    ))
}

fn as_lines(texts: &[String]) -> String {
    let lines: Vec<&str> = texts.iter().flat_map(|text| text.lines()).collect();
    let shown = shorten(&printable(&lines.join("\n")), MAX_WARNING_BYTES);
    if shown.is_empty() { shown } else { shown + "\n" }
}
