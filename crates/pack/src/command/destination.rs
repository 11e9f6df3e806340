//! Where a result goes. A file gets its name only once it is whole, so not even a kill leaves a part of one.

use std::fs::{self, File, FileTimes, Metadata, Permissions};
use std::io::{self, IsTerminal, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use nix::fcntl::{AT_FDCWD, AtFlags, OFlag};
use nix::unistd::linkat;
use tempfile::{Builder, TempPath};

use super::input::{Input, identity};
use super::status::{cannot, usage};

const TEMPORARY_PREFIX: &str = ".arh-";

pub struct Destination {
    file: File,
    /// `None` for a stream or a device.
    target: Option<Target>,
}

struct Target {
    path: PathBuf,
    folder: PathBuf,
    replaces: bool,
}

impl Destination {
    pub fn standard_output(input: &Input) -> io::Result<Self> {
        let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        refuse_input(input, &file.metadata()?)?;
        Ok(Self { file, target: None })
    }

    /// As [`Self::file`], but the user named it, so it may be a device or a pipe, such as /dev/null.
    pub fn named(path: &Path, input: &Input, force: bool) -> io::Result<Self> {
        let standard_output = fs::metadata("/proc/self/fd/1").ok().map(|file| identity(&file));
        // Replacing the file behind /dev/stdout would lose what `>>` was to keep.
        if fs::metadata(path).is_ok_and(|existing| Some(identity(&existing)) == standard_output) {
            return Self::standard_output(input);
        }
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir()) {
            let file = File::options().write(true).open(path).map_err(writing(path))?;
            return Ok(Self { file, target: None });
        }
        Self::file(path, input, force)
    }

    pub fn file(path: &Path, input: &Input, force: bool) -> io::Result<Self> {
        let mut path = path.to_owned();
        if let Ok(existing) = fs::metadata(&path) {
            refuse_input(input, &existing)?;
            if existing.is_dir() {
                return Err(usage(format!("{} is a folder", path.display())));
            }
        }
        let replaces = fs::symlink_metadata(&path).is_ok();
        if replaces && !force {
            return Err(usage(format!("{} already exists; -f overwrites it", path.display())));
        }
        // /dev/stdout is a link, and must stay one.
        if path.starts_with("/dev") {
            path = fs::canonicalize(&path).unwrap_or(path);
        }
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new(".")).to_owned();
        let unnamed =
            File::options().read(true).write(true).custom_flags(OFlag::O_TMPFILE.bits()).open(&folder);
        let file = unnamed.or_else(|_| tempfile::tempfile_in(&folder)).map_err(writing(&path))?;
        Ok(Self { file, target: Some(Target { path, folder, replaces }) })
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// `None` for a stream or a device.
    pub fn path(&self) -> Option<&Path> {
        self.target.as_ref().map(|target| target.path.as_path())
    }

    /// Gives a file its name, and `source`'s owner, mode and time. If `durable`, it is on disk afterwards.
    pub fn commit(self, source: Option<&Metadata>, durable: bool) -> io::Result<()> {
        let Some(Target { path, folder, replaces }) = &self.target else { return Ok(()) };
        let durable = durable || *replaces;
        let finish = |file: &File| {
            if let Some(source) = source {
                copy_attributes(source, file);
            }
            if durable { file.sync_all() } else { Ok(()) }
        };
        let commit = || {
            finish(&self.file)?;
            let named = self.link_in(folder).or_else(|_| self.copy_in(folder, finish))?;
            let renamed = if *replaces { named.persist(path) } else { named.persist_noclobber(path) };
            renamed.map_err(|error| error.error)?;
            if durable { File::open(folder)?.sync_all() } else { Ok(()) }
        };
        commit().map_err(writing(path))
    }

    fn link_in(&self, folder: &Path) -> io::Result<TempPath> {
        let own = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link =
            |path: &Path| Ok(linkat(AT_FDCWD, own.as_str(), AT_FDCWD, path, AtFlags::AT_SYMLINK_FOLLOW)?);
        Ok(Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, link)?.into_temp_path())
    }

    /// For a file system that cannot give a name to a file that has none.
    fn copy_in(&self, folder: &Path, finish: impl Fn(&File) -> io::Result<()>) -> io::Result<TempPath> {
        let mut copy = Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
        (&self.file).rewind()?;
        io::copy(&mut &self.file, copy.as_file_mut())?;
        finish(copy.as_file())?;
        Ok(copy.into_temp_path())
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(cannot("write the result"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn writing(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    cannot(format!("write {}", path.display()))
}

fn refuse_input(input: &Input, output: &Metadata) -> io::Result<()> {
    if input.is_same_file(output) { Err(usage("it is both the input and the output")) } else { Ok(()) }
}

/// As far as the user and the file system allow.
fn copy_attributes(source: &Metadata, file: &File) {
    let _ = fchown(file, Some(source.uid()), None);
    // Another group must not get what the source allowed its own.
    let mask = if fchown(file, None, Some(source.gid())).is_ok() { 0o777 } else { 0o707 };
    let _ = file.set_permissions(Permissions::from_mode(source.mode() & mask));
    let _ = source.modified().and_then(|time| file.set_times(FileTimes::new().set_modified(time)));
}
