//! Many named files as one tar: a folder's archives, or the folder itself on its way to a participant.

use std::ffi::OsStr;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use arh_contract::config::{MAX_ITEMS, MAX_NAME_BYTES};
use arh_sandbox::Blob;
use tar::{EntryType, Header};

const BLOCK_BYTES: u64 = 512;
const SHORT_NAME_BYTES: usize = 100;

/// The most that a tar takes for so many files with so many bytes together.
pub fn max_bundle_bytes(files: usize, bytes: u64) -> u64 {
    bytes + files as u64 * (4 * BLOCK_BYTES + MAX_NAME_BYTES as u64) + 20 * BLOCK_BYTES
}

/// The same files always give the same bytes.
pub struct BundleWriter<W: Write>(tar::Builder<BufWriter<W>>);

impl<W: Write> BundleWriter<W> {
    pub fn new(to: W) -> Self {
        Self(tar::Builder::new(BufWriter::with_capacity(256 << 10, to)))
    }

    pub fn add(&mut self, name: &Path, size: u64, content: impl Read) -> io::Result<()> {
        let name = name.as_os_str().as_bytes();
        // The library's own way cuts a long name as UTF-8, and fails if nothing is left.
        if name.len() > SHORT_NAME_BYTES {
            let header = header(EntryType::GNULongName, b"././@LongLink", name.len() as u64 + 1);
            self.0.append(&header, name.chain(&[0][..]))?;
        }
        self.0.append(&header(EntryType::Regular, name, size), content.take(size))
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.into_inner()?.into_inner()?)
    }
}

fn header(kind: EntryType, name: &[u8], size: u64) -> Header {
    let mut header = Header::new_gnu();
    let start = &name[..name.len().min(SHORT_NAME_BYTES)];
    header.as_old_mut().name[..start.len()].copy_from_slice(start);
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_cksum();
    header
}

pub struct Member {
    /// As the tar has it, less a leading `./`. It may point anywhere.
    pub name: PathBuf,
    pub offset: u64,
    pub size: u64,
}

/// The regular files of a tar that anyone may have made.
pub fn members(bundle: &Blob) -> io::Result<Vec<Member>> {
    let mut members = Vec::new();
    for entry in tar::Archive::new(bundle.open()?).entries_with_seek()? {
        let entry = entry?;
        match entry.header().entry_type() {
            EntryType::Regular => {}
            EntryType::Directory => continue,
            _ => return Err(io::Error::other("it has a member that is not a regular file")),
        }
        let path = entry.path_bytes();
        let name = path.strip_prefix(b"./").unwrap_or(&path);
        let offset = entry.raw_file_position();
        if offset.saturating_add(entry.size()) > bundle.size() {
            return Err(io::Error::other("it is cut short"));
        }
        if members.len() == MAX_ITEMS || name.len() > MAX_NAME_BYTES {
            return Err(io::Error::other("it is past the limits on a folder"));
        }
        members.push(Member { name: OsStr::from_bytes(name).into(), offset, size: entry.size() });
    }
    Ok(members)
}
