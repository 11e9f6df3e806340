//! The fixed build of one tree as a shell script, for people who do not have arh.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use arh_contract::recipe::ZIG_VERSION;
use arh_contract::{Failure, OrHost, Side, Tree};

use super::{Variant, command, own_units, units};
use crate::Language;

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
pub fn rebuild_script(tree: &Tree) -> Result<String, Failure> {
    let (units, variant) = (units(tree)?, Variant::default());
    let quote = |arguments: &[OsString]| {
        shlex::try_join(arguments.iter().filter_map(|argument| argument.to_str()))
            .or_host("write the build as a script")
    };
    let mut script = format!(
        "#!/bin/sh\n# Builds src/ into rebuilt/ as arh did, and checks that the bytes are the same. The compiler is not confined.\n\
         # ZIG_DIR may name an unpacked zig {ZIG_VERSION}; otherwise pip fetches one.\nversion={ZIG_VERSION}\n{START}\n"
    );
    for language in [Language::C, Language::Cxx] {
        if language == Language::C || units.iter().any(|unit| unit.language == language) {
            let runtime = language.runtime();
            script += &format!("libraries {} {}\n", runtime.seed, runtime.command().join(" "));
        }
    }
    for unit in &units {
        script += &format!(
            "zig/zig {} >{}\n",
            quote(&command::compile(Path::new("zig"), unit, &variant))?,
            unit.object
        );
    }
    script += "mkdir -p \"$here/rebuilt\"\n";
    for side in [Side::Compress, Side::Decompress] {
        let (own, languages) = own_units(&units, side);
        let files = languages.iter().flat_map(|language| language.runtime().files);
        let libraries: Vec<PathBuf> = files.map(|file| Path::new("libraries").join(file)).collect();
        script += &format!(
            "zig/zig {} >\"$here/rebuilt/{side}\"\n",
            quote(&command::link(&own, &libraries, &variant))?
        );
    }
    Ok(script
        + "cd \"$here/rebuilt\"\nchmod +x compress decompress\ngrep -E '  (de)?compress$' ../SHA256SUMS | sha256sum -c\n")
}
