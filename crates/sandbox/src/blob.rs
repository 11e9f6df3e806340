//! Files that nobody can change, so that the bytes checked, the bytes counted and the bytes run are the same.

use std::fs::{File, FileTimes, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use arh_contract::digest::sha256_of_reader;
use arh_contract::wire::Attachment;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};

const NO_EXECUTABLE_MEMORY: &str =
    "the sysctl vm.memfd_noexec is 2, which forbids running programs from memory; set it to 0 or 1";

/// A sealed regular file in the kernel's memory. It has no name, and goes with its last clone.
#[derive(Clone, Debug)]
pub struct Blob {
    file: Arc<File>,
    size: u64,
    sha256: Arc<OnceLock<String>>,
}

pub struct BlobWriter(File);

impl BlobWriter {
    pub fn new() -> io::Result<Self> {
        let flags = MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING;
        let descriptor = match memfd_create(c"arh", flags | MFdFlags::from_bits_retain(libc::MFD_EXEC)) {
            // Before Linux 6.3 the flag is unknown, and not needed.
            Err(Errno::EINVAL) => memfd_create(c"arh", flags),
            Err(Errno::EACCES) => return Err(io::Error::other(NO_EXECUTABLE_MEMORY)),
            created => created,
        }?;
        Ok(Self(descriptor.into()))
    }

    pub fn seal(self) -> io::Result<Blob> {
        let Self(file) = self;
        // When a compressor last wrote is a few bits that the score would not count.
        file.set_times(
            FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH).set_modified(SystemTime::UNIX_EPOCH),
        )?;
        // Landlock does not govern such files, so only those that pass the ELF check become executable.
        file.set_permissions(Permissions::from_mode(0o400))?;
        let seals =
            SealFlag::F_SEAL_SEAL | SealFlag::F_SEAL_SHRINK | SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_WRITE;
        fcntl(&file, FcntlArg::F_ADD_SEALS(seals))?;
        Ok(Blob { size: file.metadata()?.len(), file: Arc::new(file), sha256: Arc::default() })
    }
}

impl Write for BlobWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Blob {
    pub fn from_bytes(bytes: &[u8]) -> io::Result<Self> {
        let mut writer = BlobWriter::new()?;
        writer.write_all(bytes)?;
        writer.seal()
    }

    pub fn from_reader(mut reader: impl Read) -> io::Result<Self> {
        let mut writer = BlobWriter::new()?;
        io::copy(&mut reader, &mut writer.0)?;
        writer.seal()
    }

    pub fn from_path(path: &Path) -> io::Result<Self> {
        Self::from_reader(File::open(path)?)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// A read-only descriptor with a position of its own.
    pub fn open(&self) -> io::Result<File> {
        reopen(&self.file)
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size as usize];
        self.file.read_exact_at(&mut bytes, 0)?;
        Ok(bytes)
    }

    /// Reads `size` bytes from `offset` on.
    pub fn part(&self, offset: u64, size: u64) -> impl Read {
        ReaderAt { file: &self.file, offset }.take(size)
    }

    /// Computed once.
    pub fn sha256(&self) -> io::Result<String> {
        if let Some(known) = self.sha256.get() {
            return Ok(known.clone());
        }
        let hash = sha256_of_reader(self.open()?)?;
        Ok(self.sha256.get_or_init(|| hash).clone())
    }

    /// At most the first `max_bytes`, to send.
    pub fn attachment(&self, max_bytes: u64) -> io::Result<Attachment> {
        Ok((Box::new(self.open()?), self.size.min(max_bytes)))
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }
}

struct ReaderAt<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for ReaderAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let filled = self.file.read_at(buffer, self.offset)?;
        self.offset += filled as u64;
        Ok(filled)
    }
}

/// Opens the same file again, read-only and at its start, whatever has happened to its name.
pub fn reopen(file: &File) -> io::Result<File> {
    File::open(format!("/proc/self/fd/{}", file.as_raw_fd()))
}
