//! Runs one program under Landlock, seccomp and rlimits, and says how it ended and what it used.
//!
//! There is no unconfined mode: where the kernel cannot enforce a layer, nothing runs.
//! All of arh's unsafe code is in [`sys`].

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("arh runs on x86-64 Linux only");

mod blob;
mod clock;
mod compress;
mod confinement;
mod elf;
mod filter;
mod host;
mod landlock;
mod memory;
mod observer;
pub mod policy;
mod probe;
mod process;
mod procfs;
mod program;
mod report;
mod supervisor;
#[allow(unsafe_code)]
mod sys;
mod tool;
mod tracer;

pub use blob::{Blob, BlobWriter, reopen};
pub use compress::Compression;
pub use confinement::Confinement;
pub use elf::Executable;
pub use host::{check_cpu, check_host, check_seccomp, host_memory_mib};
pub use landlock::{landlock_abi, landlock_ruleset};
pub use memory::usable_memory_mib;
pub use observer::is_call_name;
pub use probe::{check_launch, check_runs, launch_cpu_s};
pub use process::prepare_process;
pub use program::{Attempt, Program};
pub use report::{Caps, Ending, Report};
pub use supervisor::Sink;
pub use sys::{die_with_parent, in_new_session};
pub use tool::Tool;
pub use tracer::CrashState;
