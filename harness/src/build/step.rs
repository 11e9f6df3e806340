//! Runs the compiler or the linker once, confined, against the whole build's budget.

use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arh_contract::config::Limits;
use arh_contract::text::commas;
use arh_contract::{Failure, FaultKind, Watch};
use arh_sandbox::{Caps, Ending, Sink, Tool};

use super::diagnostics::Diagnostics;
use crate::slots::take_slot;

/// The objects and both programs together, as a multiple of the cap on one.
const FILES_IN_BUDGET: u64 = 4;

pub struct Steps<'a> {
    zig: PathBuf,
    folder: &'a Path,
    limits: &'a Limits,
    watch: &'a dyn Watch,
    spent_ms: AtomicU64,
    written_bytes: AtomicU64,
}

impl<'a> Steps<'a> {
    pub fn new(zig: PathBuf, folder: &'a Path, limits: &'a Limits, watch: &'a dyn Watch) -> Self {
        Self { zig, folder, limits, watch, spent_ms: 0.into(), written_bytes: 0.into() }
    }

    /// Gives the tool's warnings.
    pub fn run(
        &self,
        doing: &str,
        arguments: &[OsString],
        readable: &[PathBuf],
        product: &mut dyn Write,
    ) -> Result<String, Failure> {
        let _slot = take_slot(self.watch)?;
        let budget_ms = self.limits.build_cpu_s * 1000;
        let cpu_s = budget_ms.saturating_sub(self.spent_ms.load(Relaxed)).div_ceil(1000).max(1);
        let tool = Tool {
            executable: &self.zig,
            arguments,
            // Fixes __DATE__, __TIME__ and __TIMESTAMP__.
            environment: &["SOURCE_DATE_EPOCH=0"],
            folder: self.folder,
            readable: &readable.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
            // The tools never sleep, so the wall cap is only a backstop.
            caps: Caps { cpu_s, wall_s: 10 * cpu_s + 60, memory_mib: self.limits.build_memory_mib },
        };
        let mut sink = Product { steps: self, product, bytes: 0, diagnostics: Diagnostics::default() };
        let report = tool.run(&mut sink)?;
        let used_ms = (report.usage.cpu_s * 1000.0) as u64;
        let over_budget = self.spent_ms.fetch_add(used_ms, Relaxed) + used_ms > budget_ms;

        let limit = |detail| Err(Failure::new(FaultKind::BuildLimit, detail));
        let said = sink.diagnostics.finish();
        match report.ending {
            _ if over_budget || report.ending == Ending::Cpu => {
                limit(format!("{doing} passed the build's cap of {} CPU seconds", self.limits.build_cpu_s))
            }
            Ending::Success => Ok(said.warnings),
            Ending::Stopped => {
                let cap = commas(self.limits.max_build_file_bytes());
                limit(format!(
                    "{doing} passed the cap on output: {cap} bytes a file, and {FILES_IN_BUDGET} times that in all"
                ))
            }
            Ending::Cpu | Ending::Timeout | Ending::Memory { .. } => limit(report.explain(doing)),
            Ending::Exit(_) => {
                Err(Failure::new(FaultKind::BuildFailed, format!("{doing} failed:\n{}", said.errors)))
            }
            Ending::Crash(_) => Err(Failure::new(
                FaultKind::BuildFailed,
                format!("{}\n{}", report.explain(doing), said.errors),
            )),
        }
    }
}

struct Product<'a> {
    steps: &'a Steps<'a>,
    product: &'a mut dyn Write,
    bytes: u64,
    diagnostics: Diagnostics,
}

impl Sink for Product<'_> {
    fn take(&mut self, bytes: &[u8]) -> io::Result<ControlFlow<()>> {
        let more = bytes.len() as u64;
        let cap = self.steps.limits.max_build_file_bytes();
        self.bytes += more;
        if self.bytes > cap || self.steps.written_bytes.fetch_add(more, Relaxed) > FILES_IN_BUDGET * cap {
            return Ok(ControlFlow::Break(()));
        }
        self.product.write_all(bytes).map(ControlFlow::Continue)
    }

    fn take_stderr(&mut self, bytes: &[u8]) {
        self.diagnostics.take(bytes);
    }

    fn tick(&mut self, _input_position: u64) -> ControlFlow<()> {
        if self.steps.watch.cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
