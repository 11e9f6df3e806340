//! A codec's sources, in memory: the contents of a folder shaped like `src/`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use walkdir::WalkDir;

use crate::digest::{sha256, sha256_of_parts};
use crate::text::{commas, shorten};

/// Where a tree stands in its challenge, and in the compiler's messages.
pub const FOLDER: &str = "src";
pub const MAX_FILES: usize = 10_000;
const MAX_PATH_BYTES: usize = 240;

/// In a folder of sources, the file that records its parent. It is no part of the tree.
pub const PARENT_FILE: &str = ".arh-base";

#[derive(Debug, thiserror::Error)]
pub enum TreeError {
    #[error("cannot read the sources: {0}")]
    Unreadable(String),
    /// The tree's own fault.
    #[error("{0}")]
    Refused(String),
}

/// Paths are relative, with `/`, and have passed [`check_path`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    files: BTreeMap<String, Vec<u8>>,
}

/// Each file's hash by its path, and the hash of that, which names the tree in the history.
pub struct Listing {
    pub name: String,
    pub files: BTreeMap<String, String>,
    pub text: String,
}

impl Tree {
    pub fn new(files: BTreeMap<String, Vec<u8>>, max_bytes: u64) -> Result<Self, TreeError> {
        check_size(files.len(), files.values().map(|content| content.len() as u64).sum(), max_bytes)?;
        for path in files.keys() {
            check_path(path).map_err(TreeError::Refused)?;
            if let Some((end, _)) = path.match_indices('/').find(|(end, _)| files.contains_key(&path[..*end]))
            {
                return Err(TreeError::Refused(format!("{} is both a file and a folder", &path[..end])));
            }
        }
        Ok(Self { files })
    }

    /// Leaves out hidden files and folders, which belong to editors and version control.
    pub fn load(folder: &Path, max_bytes: u64) -> Result<Self, TreeError> {
        let unreadable =
            |path: &Path, error: io::Error| TreeError::Unreadable(format!("{}: {error}", path.display()));
        fs::read_dir(folder).map_err(|error| unreadable(folder, error))?;
        let (mut files, mut bytes) = (BTreeMap::new(), 0);
        let walk = WalkDir::new(folder).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let entry = entry.map_err(|error| TreeError::Unreadable(error.to_string()))?;
            let refused = |reason| TreeError::Refused(format!("{} {reason}", entry.path().display()));
            if entry.file_type().is_dir() {
                continue;
            }
            if !entry.file_type().is_file() {
                return Err(refused("is a symlink or a special file; only plain files can be sources"));
            }
            let path = entry.path().strip_prefix(folder).ok().and_then(Path::to_str);
            let path = path.ok_or_else(|| refused("has a name that is not UTF-8"))?;
            let mut content = Vec::new();
            File::open(entry.path())
                .and_then(|file| file.take((max_bytes - bytes).saturating_add(1)).read_to_end(&mut content))
                .map_err(|error| unreadable(entry.path(), error))?;
            bytes += content.len() as u64;
            files.insert(path.to_owned(), content);
            check_size(files.len(), bytes, max_bytes)?;
        }
        Self::new(files, max_bytes)
    }

    pub fn files(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.files
    }

    pub fn into_files(self) -> BTreeMap<String, Vec<u8>> {
        self.files
    }

    pub fn sha256(&self) -> String {
        sha256_of_parts(self.files.iter().flat_map(|(path, content)| [path.as_bytes(), content]))
    }

    pub fn listing(&self) -> Listing {
        let files: BTreeMap<String, String> =
            self.files.iter().map(|(path, content)| (path.clone(), sha256(content))).collect();
        let text = serde_json::json!(files).to_string();
        Listing { name: sha256(text.as_bytes()), files, text }
    }

    /// Adds the files to `folder`, making it if need be.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        for (path, content) in &self.files {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, content)?;
        }
        Ok(())
    }
}

pub fn check_path(path: &str) -> Result<(), String> {
    let has_part = |test: fn(&str) -> bool| path.split('/').any(test);
    let reason = if path.starts_with('/') {
        "it is absolute"
    } else if has_part(|part| part == "..") {
        "it goes through `..`"
    } else if has_part(|part| part.is_empty() || part.starts_with('.')) {
        "a part of it is empty or hidden"
    } else if has_part(|part| part.trim() != part) {
        "a part of it begins or ends with a space"
    } else if path.contains(|character: char| character.is_control() || matches!(character, '\\' | '"')) {
        "it holds a control character, a backslash or a quote"
    } else if path.len() > MAX_PATH_BYTES {
        "it is too long"
    } else {
        return Ok(());
    };
    Err(format!("{:?} cannot be a source's path: {reason}", shorten(path, MAX_PATH_BYTES)))
}

fn check_size(files: usize, bytes: u64, max_bytes: u64) -> Result<(), TreeError> {
    if files > MAX_FILES {
        return Err(TreeError::Refused(format!("the sources are over {} files", commas(MAX_FILES))));
    }
    if bytes > max_bytes {
        return Err(TreeError::Refused(format!(
            "the sources are over max_tree_bytes, {} bytes",
            commas(max_bytes)
        )));
    }
    Ok(())
}
