//! A codec's two programs, and what its score says about how to use them.

use std::io;
use std::sync::{Arc, OnceLock};

use arh_contract::Side;
use arh_sandbox::{Blob, Executable};
use serde::{Deserialize, Serialize};

use crate::caps::Caps;
use crate::deflate::deflate;
use crate::record::{Decompressor, MAX_CONTENT_BYTES};

const MIN_BLOCK_BYTES: u64 = 1 << 20;
/// For a codec so fast that starting it would be much of the work.
const MIN_FAST_BLOCK_BYTES: u64 = 4 << 20;
const MAX_USUAL_BLOCK_BYTES: u64 = 16 << 20;
/// A slow codec goes on learning all through a file, so one like those that it was scored on stays whole.
const MAX_WHOLE_FILE_BYTES: u64 = 128 << 20;
const FAST_BYTES_A_CPU_S: f64 = 50e6;
const LAUNCH_CPU_S: f64 = 0.003;
/// A block may take this many times as long a byte as the scored files did.
const SLOWDOWN: f64 = 20.0;
const SPARE_CPU_S: f64 = 5.0;
/// For a codec that learns from a built-in text before it reads its input.
const MAX_START_CPU_S: f64 = 60.0;

/// What is known of a codec from its scored run. Exports store it, so a new field needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// Such as "entry 7 of logs".
    pub name: String,
    /// The size of a typical scored file.
    pub file_bytes: u64,
    /// What each side took for such a file.
    pub compress_cpu_s: f64,
    pub decompress_cpu_s: f64,
    pub peak_mib: Option<u64>,
    /// The challenge's caps.
    pub max_cpu_s: u64,
    pub compress_memory_mib: u64,
    pub decompress_memory_mib: u64,
    /// Whether the programs hold a trained model, and so pieces of the owner's files.
    pub has_model: bool,
    /// On determinism or instructions. A codec that has one is never used to pack.
    pub findings: Vec<String>,
}

impl Profile {
    /// A sentence, if the codec has a finding.
    pub fn why_unused(&self) -> Option<String> {
        let finding = self.findings.first()?;
        Some(format!(
            "the codec of {} is not used to pack, because its archives might not open elsewhere; every block gets \
             DEFLATE. The finding: {finding}",
            self.name
        ))
    }

    pub(crate) fn block_bytes(&self) -> u64 {
        let is_fast = self.decompress_cpu_s <= LAUNCH_CPU_S + self.file_bytes as f64 / FAST_BYTES_A_CPU_S;
        let rounded = self.file_bytes.min(MAX_USUAL_BLOCK_BYTES).next_power_of_two();
        match is_fast {
            true => rounded.max(MIN_FAST_BLOCK_BYTES),
            false => rounded.max(self.file_bytes).clamp(MIN_BLOCK_BYTES, MAX_WHOLE_FILE_BYTES),
        }
    }

    pub(crate) fn caps(&self, side: Side, bytes: u64) -> Caps {
        let files = bytes as f64 / self.file_bytes.max(1) as f64;
        let cpu_s = |scored_s: f64| {
            let by_pace = SPARE_CPU_S + (2.0 * scored_s).min(MAX_START_CPU_S) + SLOWDOWN * scored_s * files;
            let by_rules = self.max_cpu_s as f64 * files.max(1.0);
            (by_pace.min(by_rules) as u64).max(1)
        };
        match side {
            Side::Compress => {
                Caps { cpu_s: cpu_s(self.compress_cpu_s), memory_mib: self.compress_memory_mib }
            }
            Side::Decompress => {
                // So a block that passes here opens with no option on a host that is half as fast.
                let unpacking = Caps::for_unpacking(bytes, self.decompress_memory_mib);
                Caps { cpu_s: cpu_s(self.decompress_cpu_s).min(unpacking.cpu_s / 2), ..unpacking }
            }
        }
    }
}

/// Two programs that have passed the ELF check.
#[derive(Clone, Debug)]
pub struct Codec {
    pub profile: Profile,
    pub(crate) compressor: Executable,
    /// `None` if the compressor writes gzip.
    pub(crate) decompressor: Option<Executable>,
    decompressor_file: Blob,
    deflated_decompressor: Arc<OnceLock<Vec<u8>>>,
}

impl Codec {
    /// An empty `decompressor` says that the compressor writes gzip.
    pub fn new(compressor: Blob, decompressor: Blob, profile: Profile) -> io::Result<Self> {
        if decompressor.size() > MAX_CONTENT_BYTES {
            return Err(io::Error::other("the decompressor is over 256 MiB, which no archive can hold"));
        }
        let check =
            |blob, side| Executable::check(blob, side).map_err(|fault| io::Error::other(fault.detail()));
        Ok(Self {
            profile,
            compressor: check(compressor, Side::Compress)?,
            decompressor: (decompressor.size() > 0)
                .then(|| check(decompressor.clone(), Side::Decompress))
                .transpose()?,
            decompressor_file: decompressor,
            deflated_decompressor: Arc::default(),
        })
    }

    /// Spares every start of an exported program the work.
    pub(crate) fn with_deflated_decompressor(self, deflated: Vec<u8>) -> Self {
        Self { deflated_decompressor: Arc::new(deflated.into()), ..self }
    }

    pub fn compressor(&self) -> &Blob {
        self.compressor.blob()
    }

    pub fn decompressor(&self) -> &Blob {
        &self.decompressor_file
    }

    /// Whether its archives are ordinary `.gz`, and not of our own format.
    pub fn writes_gzip(&self) -> bool {
        self.decompressor.is_none()
    }

    pub(crate) fn record(&self, memory_mib: u64) -> io::Result<Decompressor> {
        let mut sha256 = [0; 32];
        hex::decode_to_slice(self.decompressor().sha256()?, &mut sha256).map_err(io::Error::other)?;
        Ok(Decompressor { memory_mib, bytes: self.decompressor().size(), sha256 })
    }

    /// As an archive holds it. Computed once.
    pub(crate) fn deflated_decompressor(&self) -> io::Result<&[u8]> {
        if let Some(known) = self.deflated_decompressor.get() {
            return Ok(known);
        }
        let deflated = deflate(&self.decompressor().to_vec()?)?;
        Ok(self.deflated_decompressor.get_or_init(|| deflated))
    }
}
