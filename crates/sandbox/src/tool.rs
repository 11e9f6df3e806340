//! Runs the compiler or the linker. It can read the given folders and write no file: its product is its output.

use std::ffi::{CString, NulError, OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

use arh_contract::{HostError, OrHost};

use crate::filter::Filter;
use crate::supervisor::{Channel, Confined, Trouble};
use crate::{Caps, Report, Sink, landlock_ruleset, policy};

/// clang recurses deeply, and zig asks for 46 MiB.
const STACK_BYTES: u64 = 48 << 20;
/// CAP_DAC_READ_SEARCH: root can still read a toolchain in another user's home. Landlock holds regardless.
const READ_ANY_OWNERS_FILES: u32 = 1 << 2;

pub struct Tool<'a> {
    pub executable: &'a Path,
    pub arguments: &'a [OsString],
    pub environment: &'a [&'a str],
    pub folder: &'a Path,
    pub readable: &'a [&'a Path],
    pub caps: Caps,
}

impl Tool<'_> {
    pub fn run(self, sink: &mut dyn Sink) -> Result<Report, HostError> {
        let running = format!("run {}", self.executable.display());
        let executable = File::open(self.executable).or_host(&running)?;
        let null = File::open("/dev/null").or_host("open /dev/null")?;
        let arguments =
            [self.executable.as_os_str()].into_iter().chain(self.arguments.iter().map(AsRef::as_ref));
        let confined = Confined {
            executable: executable.as_fd(),
            arguments: &c_strings(arguments).or_host(&running)?,
            environment: &c_strings(self.environment.iter().map(OsStr::new)).or_host(&running)?,
            folder: &CString::new(self.folder.as_os_str().as_bytes()).or_host(&running)?,
            input: null.as_fd(),
            output: socket().or_host(&running)?,
            errors: Some(socket().or_host(&running)?),
            caps: self.caps,
            stack_bytes: STACK_BYTES,
            capabilities: READ_ANY_OWNERS_FILES,
            ruleset: landlock_ruleset(Some(self.executable), self.readable)?,
            filter: &Filter::new(&[policy::PROGRAM, policy::TOOL])?,
            traced: false,
        };
        confined.run(sink).map_err(|trouble| match trouble {
            Trouble::Unloadable(errno) => HostError::new(format!("cannot {running}: {errno}")),
            Trouble::Host(error) => error,
        })
    }
}

fn c_strings<'a>(texts: impl Iterator<Item = &'a OsStr>) -> Result<Vec<CString>, NulError> {
    texts.map(|text| CString::new(text.as_bytes())).collect()
}

/// Not a pipe, which `#include "/dev/stdout"` could open past Landlock and then wait on.
fn socket() -> io::Result<Channel> {
    let (ours, theirs) = UnixStream::pair()?;
    Ok(Channel { ours: ours.into(), theirs: theirs.into() })
}
