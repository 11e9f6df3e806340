//! Copies of a dataset: on disk, and as the one file that a server hands out.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use arh_contract::config::{CorpusPin, MAX_ITEMS};
use arh_contract::{HostError, OrHost};
use arh_sandbox::{Blob, reopen};

use crate::bundle::{BundleWriter, max_bundle_bytes, members};
use crate::corpus::Corpus;
use crate::dataset::Dataset;
use crate::output::write_atomically;

impl Dataset {
    /// The copy appears whole. A folder's replaces nothing but an empty folder.
    pub fn copy_to(&self, path: &Path) -> Result<(), HostError> {
        let writing = format!("write {}", path.display());
        fs::create_dir_all(path.parent().unwrap_or(path)).or_host(&writing)?;
        if let Some(file) = self.single_file()? {
            reopen(file.file())
                .and_then(|content| write_atomically(path, content, 0o666))
                .or_host(&writing)?;
            return file.check_unchanged().inspect_err(|_| drop(fs::remove_file(path)));
        }
        fill_folder(path, |folder| {
            for item in self.items() {
                write_new(&folder.join(item.name()), item.open()?.file()).or_host(&writing)?;
            }
            self.check_unchanged()
        })
    }

    /// One file as it is, or a folder as a tar.
    pub fn as_one_file(&self) -> Result<Corpus, HostError> {
        if let Some(file) = self.single_file()? {
            return Ok(file);
        }
        let packing = "make a tar of the corpus";
        let mut bundle = BundleWriter::new(tempfile::tempfile().or_host(packing)?);
        for item in self.items() {
            let content = reopen(item.open()?.file()).or_host(packing)?;
            bundle.add(item.name(), item.size(), content).or_host(packing)?;
        }
        self.check_unchanged()?;
        let tar = bundle.finish().and_then(|tar| Corpus::from_file(self.name().into(), reopen(&tar)?, None));
        tar.or_host(packing)
    }
}

/// The most that [`Dataset::as_one_file`] can give for this pin.
pub fn max_handout_bytes(pin: &CorpusPin) -> u64 {
    max_bundle_bytes(MAX_ITEMS, pin.bytes)
}

/// Puts what a server sent at `path`, if it is the pinned data. Nothing is written outside `path`'s folder.
pub fn unpack_handout(sent: &Blob, pin: &CorpusPin, path: &Path) -> Result<(), HostError> {
    let wrong = || HostError::new("the corpus that the server sent is not the one that its rules pin");
    let whole = Corpus::from_blob(&pin.name, sent).or_host("read the corpus")?;
    if whole.sha256() == pin.sha256 {
        return Dataset::from(whole).copy_to(path);
    }
    let members = members(sent).map_err(|_| wrong())?;
    let bytes: u64 = members.iter().map(|member| member.size).sum();
    if members.is_empty() || bytes != pin.bytes || !members.iter().all(|member| is_item_name(&member.name)) {
        return Err(wrong());
    }
    let writing = format!("write {}", path.display());
    fs::create_dir_all(path.parent().unwrap_or(path)).or_host(&writing)?;
    fill_folder(path, |folder| {
        for member in &members {
            write_new(&folder.join(&member.name), sent.part(member.offset, member.size)).or_host(&writing)?;
        }
        if Dataset::open(folder)?.sha256() == pin.sha256 { Ok(()) } else { Err(wrong()) }
    })
}

/// Relative, and with no part that is hidden, `.` or `..`.
fn is_item_name(name: &Path) -> bool {
    let mut parts = name.as_os_str().as_bytes().split(|byte| *byte == b'/');
    parts.all(|part| part.first().is_some_and(|first| *first != b'.'))
}

/// `path` appears only if `fill` succeeds.
fn fill_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<(), HostError>) -> Result<(), HostError> {
    let writing = format!("write {}", path.display());
    let staging = tempfile::tempdir_in(path.parent().unwrap_or(path)).or_host(&writing)?;
    let folder = staging.path().join("files");
    fill(&folder)?;
    fs::rename(folder, path).or_host(&writing)
}

/// Makes the folders above it, and replaces nothing. Gives its size.
pub fn write_new(path: &Path, mut content: impl Read) -> io::Result<u64> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    io::copy(&mut content, &mut File::create_new(path)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tar(names: &[&[u8]]) -> Blob {
        let mut bundle = BundleWriter::new(Vec::new());
        for name in names {
            bundle.add(Path::new(std::ffi::OsStr::from_bytes(name)), 1, &b"x"[..]).unwrap();
        }
        Blob::from_bytes(&bundle.finish().unwrap()).unwrap()
    }

    #[test]
    fn a_server_chooses_no_path_outside_the_corpus_and_leaves_nothing_that_is_not_pinned() {
        let root = tempfile::tempdir().unwrap();
        let absolute = root.path().join("escaped");
        let pin = CorpusPin { bytes: 1, ..CorpusPin::default() };
        for name in [b"../../../escaped", absolute.as_os_str().as_bytes(), b"a/.git/config", b"unpinned"] {
            let error = unpack_handout(&tar(&[name]), &pin, &root.path().join("data/logs")).unwrap_err();
            assert!(error.detail().contains("not the one that its rules pin"), "{error}");
            let left = walkdir::WalkDir::new(root.path()).into_iter().flatten();
            assert_eq!(left.filter(|entry| !entry.file_type().is_dir()).count(), 0);
        }
    }

    #[test]
    fn a_folder_with_a_long_name_that_is_not_text_arrives_whole() {
        let root = tempfile::tempdir().unwrap();
        let name = Path::new(std::ffi::OsStr::from_bytes(&[0xff; 200])).join("log");
        write_new(&root.path().join("here").join(name), &b"text"[..]).unwrap();
        let here = Dataset::open(&root.path().join("here")).unwrap();
        let sent = Blob::from_reader(reopen(here.as_one_file().unwrap().file()).unwrap()).unwrap();
        let pin = CorpusPin { bytes: 4, sha256: here.sha256().into(), ..CorpusPin::default() };
        unpack_handout(&sent, &pin, &root.path().join("there")).unwrap();
        assert_eq!(Dataset::open(&root.path().join("there")).unwrap().sha256(), here.sha256());
    }
}
