//! A codec's two programs, ready for any number of jobs.

use std::time::{Duration, Instant};

use arh_contract::digest::sha256_of_parts;
use arh_contract::{Failure, OrHost, Tree, Watch};
use arh_harness::{Programs, Variant};

use crate::challenge::Challenge;

#[derive(Clone, Debug)]
pub struct Built {
    pub programs: Programs,
    /// Of both programs. Histories store it, so it must not change.
    pub hash: String,
    pub build_time: Duration,
}

impl Built {
    /// A fault is that of sources which do not build.
    pub fn new(
        challenge: &Challenge,
        tree: &Tree,
        variant: &Variant,
        watch: &dyn Watch,
    ) -> Result<Self, Failure> {
        let started = Instant::now();
        let programs = challenge.build(tree, variant, watch)?;
        let compressor = programs.compress.sha256().or_host("hash a program")?;
        let decompressor = programs.decompress.sha256().or_host("hash a program")?;
        Ok(Self {
            programs,
            hash: sha256_of_parts([compressor, decompressor]),
            build_time: started.elapsed(),
        })
    }
}
