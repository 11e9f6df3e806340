//! Runs a trainer on the public files, and remembers its model.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::time::Duration;

use arh_cache::Cache;
use arh_contract::config::Limits;
use arh_contract::digest::sha256_of_parts;
use arh_contract::text::commas;
use arh_contract::{Config, Failure, Fault, FaultKind, OrHost, Side, Stage, Watch};
use arh_sandbox::{Blob, BlobWriter, Ending, Executable, Program, Sink};

use super::public_files;
use crate::slots::{take_slot, take_spare_slot};

const MAX_MODELS: usize = 32;
/// Between the two runs, so that a trainer which seeds from `time` meets two values.
const CLOCK_STEP: Duration = Duration::from_millis(1050);

pub struct Training<'a> {
    pub cache: &'a Cache,
    pub config: &'a Config,
    pub watch: &'a dyn Watch,
}

/// All that can change a model or its verdict, beside the trainer. It reads no file: they are checked against the pin.
pub fn conditions(config: &Config) -> String {
    let Limits { cpu_s, wall_s, compress_memory_mib, .. } = config.limits;
    let max_bytes = config.limits.max_build_file_bytes();
    sha256_of_parts([
        env!("CARGO_PKG_VERSION"),
        &config.corpus.sha256,
        &config.corpus.name,
        &arh_sandbox::policy::describe(),
        &format!("{cpu_s} {wall_s} {compress_memory_mib} {max_bytes}"),
    ])
}

impl Training<'_> {
    /// No failure is remembered.
    pub fn model_of(&self, trainer: &Blob) -> Result<Blob, Failure> {
        let memo = self.cache.memo("models", MAX_MODELS);
        let key = sha256_of_parts([trainer.sha256().or_host("hash a program")?, conditions(self.config)]);
        if let Some(known) = memo.recall(&key) {
            return Ok(Blob::from_bytes(&known).or_host("store a model")?);
        }
        let model = self.train(trainer).map_err(|failure| match failure {
            Failure::Fault(fault) => Fault::new(FaultKind::TrainFailed, fault.detail()).into(),
            error => error,
        })?;
        memo.remember(&key, &model.to_vec().or_host("read a model")?);
        Ok(model)
    }

    /// The history keeps sources and not models, so a model counts only if it can be made again.
    fn train(&self, trainer: &Blob) -> Result<Blob, Failure> {
        let trainer = Executable::check(trainer.clone(), Side::Compress)?;
        let files = public_files::as_tar(self.config, self.watch)?;
        let [first, second] = self.run_twice(&trainer, &files)?;
        if first.sha256().or_host("hash a model")? != second.sha256().or_host("hash a model")? {
            return Err(Failure::new(
                FaultKind::TrainFailed,
                "train wrote two different models in two runs on the same files, so the programs could never be \
                 built again; look for the clock, an address or unset memory that reaches the model",
            ));
        }
        Ok(first)
    }

    fn run_twice(&self, trainer: &Executable, files: &Blob) -> Result<[Blob; 2], Failure> {
        let run_later = || {
            std::thread::sleep(CLOCK_STEP);
            self.run(trainer, files)
        };
        let _slot = take_slot(self.watch)?;
        let Some(_second_slot) = take_spare_slot() else {
            return Ok([self.run(trainer, files)?, run_later()?]);
        };
        std::thread::scope(|scope| {
            let second = scope.spawn(run_later);
            Ok([self.run(trainer, files)?, second.join().expect("a run does not panic")?])
        })
    }

    fn run(&self, trainer: &Executable, files: &Blob) -> Result<Blob, Failure> {
        self.watch.progress(Stage::Train, None);
        let limits = &self.config.limits;
        let cap = limits.max_build_file_bytes();
        let input = files.open().or_host("open the trainer's input")?;
        let mut sink =
            Model { file: BlobWriter::new().or_host("store a model")?, room: cap, watch: self.watch };
        let report = Program { executable: trainer, input: input.as_fd(), limits, keep_stderr: true }
            .run(&mut sink)?;
        let cause = match report.ending {
            Ending::Success => return Ok(sink.file.seal().or_host("store a model")?),
            Ending::Stopped if self.watch.cancelled() => return Err(Failure::cancelled()),
            Ending::Stopped => format!("train wrote a model of over {} bytes", commas(cap)),
            _ => report.explain("train"),
        };
        // It has read only public files, so what it says may be shown.
        let said = String::from_utf8_lossy(&report.stderr);
        Err(Failure::new(FaultKind::TrainFailed, format!("{cause}\n{said}")))
    }
}

struct Model<'a> {
    file: BlobWriter,
    room: u64,
    watch: &'a dyn Watch,
}

impl Sink for Model<'_> {
    fn take(&mut self, bytes: &[u8]) -> io::Result<ControlFlow<()>> {
        let Some(room) = self.room.checked_sub(bytes.len() as u64) else { return Ok(ControlFlow::Break(())) };
        self.room = room;
        self.file.write_all(bytes).map(ControlFlow::Continue)
    }

    fn tick(&mut self, _input_position: u64) -> ControlFlow<()> {
        if self.watch.cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
