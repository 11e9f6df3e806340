//! The codecs that arh carries. `templates/` links to their folders, so there is one copy of each.

use std::collections::BTreeMap;
use std::path::Path;

use arh_contract::Tree;
use arh_contract::config::Format;
use arh_contract::tree::check_path;
use include_dir::{Dir, DirEntry, include_dir};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
const SETTINGS: &str = "common/settings.h";

pub static BASELINE: &BuiltIn = &BUILT_IN[0];
/// Of one folder's settings, the smaller and slower comes first.
pub static BUILT_IN: &[BuiltIn] = &[
    codec("mixer", "src", 10.0),
    codec("summit", "contenders/summit", 5.0),
    BuiltIn { switches: &["FAST"], ..codec("summit-fast", "contenders/summit", 30.0) },
    codec("fields", "contenders/fields", 1000.0),
    BuiltIn { max_mean_file_bytes: 16_000, ..codec("records", "contenders/records", 10.0) },
    GZIP,
];
pub const GZIP: BuiltIn = codec("gzip", "contenders/gzip", 200.0);

const fn codec(name: &'static str, folder: &'static str, top_mb_s: f64) -> BuiltIn {
    BuiltIn { name, folder, switches: &[], top_mb_s, max_mean_file_bytes: u64::MAX }
}

pub struct BuiltIn {
    pub name: &'static str,
    pub folder: &'static str,
    /// Macros of its settings that are turned from 0 to 1.
    switches: &'static [&'static str],
    /// Well over the speed of either side on ordinary data. For a higher floor, it is not worth building.
    pub top_mb_s: f64,
    /// Nor is it for larger files.
    pub max_mean_file_bytes: u64,
}

impl BuiltIn {
    pub fn format(&self) -> Format {
        if TEMPLATES.contains(Path::new(self.folder).join("decompress")) { Format::Own } else { Format::Gzip }
    }

    pub fn tree(&self) -> Tree {
        let mut files = BTreeMap::new();
        let folder = TEMPLATES.get_dir(self.folder).expect("a built-in codec has a folder");
        collect(folder, folder.path(), &mut files);
        for switch in self.switches {
            let settings = files.get_mut(SETTINGS).expect("a codec with switches has settings");
            let text = String::from_utf8_lossy(settings);
            *settings = text.replace(&format!("#define {switch} 0"), &format!("#define {switch} 1")).into();
        }
        Tree::new(files, u64::MAX).expect("a built-in codec is a tree")
    }
}

fn collect(folder: &Dir, root: &Path, files: &mut BTreeMap<String, Vec<u8>>) {
    for entry in folder.entries() {
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy();
        match entry {
            // A checkout may hold an editor's hidden files.
            _ if check_path(&path).is_err() => {}
            DirEntry::Dir(inner) => collect(inner, root, files),
            DirEntry::File(file) => _ = files.insert(path.into(), file.contents().into()),
        }
    }
}
