//! The fixed build of one tree as a shell script, for people who do not have arh.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use arh_contract::config::Format;
use arh_contract::recipe::ZIG_VERSION;
use arh_contract::{Failure, OrHost, Tree};

use super::command::{self, Headers, Variant};
use super::units::{Kind, MODEL_FILE, MODEL_FOLDER, Sources, has_trainer, language_of_units};

const START: &str = r#"set -eu
cd "$(dirname "$0")"
here=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [ -z "${ZIG_DIR:-}" ]; then
  python3 -m pip install --quiet --no-deps --target "$work/pip" "ziglang==$version"
  ZIG_DIR=$work/pip/ziglang
fi
ln -s "$(realpath "$ZIG_DIR")" "$work/zig"
cp -R src "$work/src"
cd "$work"
mkdir objects libraries
[ "$(zig/zig version)" = "$version" ] || { echo "ZIG_DIR is not zig $version" >&2; exit 1; }
export SOURCE_DATE_EPOCH=0

# Has zig build its libraries, which takes a minute or two the first time, and takes them from its link line.
libraries() {
  echo 'int main(void) { return 0; }' >"$1"
  shift
  cache=${ZIG_GLOBAL_CACHE_DIR:-$work/cache}
  ZIG_VERBOSE_LINK=1 ZIG_GLOBAL_CACHE_DIR=$cache ZIG_LOCAL_CACHE_DIR=$work/local zig/zig "$@" 2>log || { cat log >&2; exit 1; }
  grep '^ld.lld' log | tail -n 1 | grep -oE '[0-9a-f]{32}/(crt1\.o|lib[^ /]*\.a)' | while read -r file; do
    cp "$cache/o/$file" libraries
  done
}
"#;

/// The script stands beside `src/` and SHA256SUMS, and leaves the programs in `rebuilt/`.
///
/// It never runs a trainer, which would be unconfined. It takes [`MODEL_FILE`] from beside itself.
pub fn rebuild_script(tree: &Tree, format: Format) -> Result<String, Failure> {
    let sources = Sources::of(tree, format)?;
    let variant = Variant::default();
    let quote = |arguments: &[OsString]| {
        shlex::try_join(arguments.iter().filter_map(|argument| argument.to_str()))
            .or_host("write the build as a script")
    };
    let mut script = format!(
        "#!/bin/sh\n# Builds src/ into rebuilt/ as arh did, and checks that the bytes are the same. The compiler is not confined.\n\
         # ZIG_DIR may name an unpacked zig {ZIG_VERSION}; otherwise pip fetches one.\nversion={ZIG_VERSION}\n{START}\n"
    );
    let has_model = has_trainer(tree);
    if has_model {
        script += &format!("mkdir {MODEL_FOLDER}\ncp \"$here/{MODEL_FILE}\" {MODEL_FOLDER}\n");
    }
    for language in sources.language().linked_with().iter().rev() {
        let runtime = language.runtime();
        script += &format!("libraries {} {}\n", runtime.seed, runtime.command().join(" "));
    }
    let step = |arguments: Vec<OsString>, product: &str| {
        quote(&arguments).map(|words| format!("zig/zig {words} >{product}"))
    };
    script +=
        "# As in arh, the command after a `||` is for sources that the one before it is not enough for.\n";
    for unit in &sources.units {
        let compile = |headers| {
            step(command::compile(Path::new("zig"), unit, &variant, headers, has_model), &unit.compiled())
        };
        script += &format!("{} 2>log ||\n  {}\n", compile(Headers::Toolchain)?, compile(Headers::TreeToo)?);
        if unit.kind == Kind::Assembly {
            script += &format!("{}\n", step(command::assemble(unit), &unit.object())?);
        }
    }
    script += "mkdir -p \"$here/rebuilt\"\n";
    for program in sources.programs {
        let mut links = Vec::new();
        for units in sources.links(program) {
            let languages = language_of_units(units.iter().copied()).linked_with();
            let files = languages.iter().flat_map(|language| language.runtime().files);
            let libraries: Vec<PathBuf> = files.map(|file| Path::new("libraries").join(file)).collect();
            links.push(step(
                command::link(&units, &libraries, &variant),
                &format!("\"$here/rebuilt/{program}\""),
            )?);
        }
        script += &format!("{}\n", links.join(" 2>log ||\n  "));
    }
    script += &format!("cd \"$here/rebuilt\"\nchmod +x {}\n", sources.programs.join(" "));
    Ok(script + "grep -E '  scored/(de)?compress$' ../SHA256SUMS | sed 's,scored/,,' | sha256sum -c\n")
}
