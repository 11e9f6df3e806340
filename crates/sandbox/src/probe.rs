//! Checks the sandbox, and times a launch, by running a program in it.

use std::io;
use std::ops::ControlFlow;
use std::os::fd::AsFd;

use arh_contract::config::Limits;
use arh_contract::{HostError, OrHost, Side, Usage};

use crate::{Blob, Ending, Executable, Program, Sink};

const OPEN_ROOT: &[&[u8]] = &[
    &[0x6a, b'/'],       // push "/"
    &[0x48, 0x89, 0xe7], // mov rdi, rsp
    &[0x31, 0xf6],       // xor esi, esi
    &[0x6a, 2, 0x58],    // rax = open
    &[0x0f, 0x05],       // syscall
    &[0xf7, 0xd8, 0x97], // edi = -eax
    &[0x6a, 60, 0x58],   // rax = exit
    &[0x0f, 0x05],       // syscall
];
const EXIT: &[&[u8]] = &[
    &[0x31, 0xff],         // xor edi, edi
    &[0xb8, 231, 0, 0, 0], // eax = exit_group
    &[0x0f, 0x05],         // syscall
];

/// Runs a probe that exits with the errno of opening `/`, under the same caps as a compressor.
pub fn check_launch(limits: &Limits) -> Result<(), HostError> {
    let probe = Blob::from_bytes(&assemble(OPEN_ROOT)).or_host("make a sealed file")?;
    expect_ending(probe, Side::Compress, limits, Ending::Exit(libc::EPERM)).map(drop)
}

/// Runs a program that is known to be good, on no input.
pub fn check_runs(program: Blob, side: Side, limits: &Limits) -> Result<(), HostError> {
    expect_ending(program, side, limits, Ending::Success).map(drop)
}

/// The median CPU time of `launches` runs of a program that only exits.
pub fn launch_cpu_s(limits: &Limits, launches: usize) -> Result<f64, HostError> {
    let program = Blob::from_bytes(&assemble(EXIT)).or_host("make a sealed file")?;
    let launch = |_| Ok(expect_ending(program.clone(), Side::Compress, limits, Ending::Success)?.cpu_s);
    let mut times = (0..launches).map(launch).collect::<Result<Vec<f64>, HostError>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[launches / 2])
}

fn expect_ending(program: Blob, side: Side, limits: &Limits, expected: Ending) -> Result<Usage, HostError> {
    struct Discard;
    impl Sink for Discard {
        fn take(&mut self, _: &[u8]) -> io::Result<ControlFlow<()>> {
            Ok(ControlFlow::Continue(()))
        }
    }
    let executable = &Executable::check(program, side).or_host("load the probe")?;
    let input = Blob::from_bytes(&[]).or_host("make a sealed file")?;
    let input = input.open().or_host("reopen a file through /proc")?;
    let report = Program { executable, input: input.as_fd(), limits, keep_stderr: false }
        .run(&mut Discard)
        .map_err(|failure| HostError::new(failure.detail()))?;
    if report.ending == expected {
        return Ok(report.usage);
    }
    Err(HostError::new(format!("the sandbox does not work here: {}", report.explain("the probe"))))
}

/// Assembled by hand, because the host is checked before there is a compiler.
fn assemble(code: &[&[u8]]) -> Vec<u8> {
    const BASE: u64 = 0x40_0000;
    const HEADERS: u64 = 64 + 56;
    let size = HEADERS + code.concat().len() as u64;
    // As 64-bit words: the file's header, then one readable and executable segment that holds the whole file.
    let header = [0x0001_0102_464c_457f, 0, 0x1_003e_0002, BASE + HEADERS, 64, 0, 0x0038_0040 << 32, 1];
    let segment = [0x5_0000_0001, 0, BASE, BASE, size, size, 4096];
    header.iter().chain(&segment).flat_map(|word| word.to_le_bytes()).chain(code.concat()).collect()
}
