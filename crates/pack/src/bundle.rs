//! A codec appended to the tool's executable, so that an exported program works wherever it is copied.
//!
//! After the executable come the compressor, the decompressor as an archive holds it, a manifest in JSON, its
//! length, and a mark.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use arh_sandbox::{Blob, BlobWriter};
use serde::{Deserialize, Serialize};

use crate::codec::{Codec, Profile};
use crate::deflate::inflate;

const MARK: &[u8; 8] = b"arhcodec";

/// Which way the command goes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Pack,
    Unpack,
}

/// What an exported program holds beside the tool.
pub struct Bundle {
    pub codec: Codec,
    /// What the program does when no option says.
    pub direction: Direction,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    direction: Direction,
    compressor_bytes: u64,
    decompressor_bytes: u64,
    deflated_bytes: u64,
    profile: Profile,
}

impl Bundle {
    /// `tool` is the executable of [`crate::tool`].
    pub fn append_to(&self, tool: &[u8]) -> io::Result<Blob> {
        let deflated = self.codec.deflated_decompressor()?;
        let manifest = serde_json::to_vec(&Manifest {
            direction: self.direction,
            compressor_bytes: self.codec.compressor().size(),
            decompressor_bytes: self.codec.decompressor().size(),
            deflated_bytes: deflated.len() as u64,
            profile: self.codec.profile.clone(),
        })?;
        let mut program = BlobWriter::new()?;
        program.write_all(tool)?;
        program.write_all(&self.codec.compressor().to_vec()?)?;
        program.write_all(deflated)?;
        program.write_all(&manifest)?;
        program.write_all(&(manifest.len() as u64).to_le_bytes())?;
        program.write_all(MARK)?;
        program.seal()
    }

    /// What [`Self::append_to`] appended to `program`.
    pub fn read(program: &File) -> io::Result<Self> {
        let damaged = || {
            io::Error::other("the program holds no codec, or was stripped or damaged; run `arh export` again")
        };
        let mut end = program.metadata()?.len();
        let mut take_last = |length: u64| {
            end = end.checked_sub(length).ok_or_else(damaged)?;
            let mut bytes = vec![0; length as usize];
            program.read_exact_at(&mut bytes, end).map(|()| bytes)
        };
        if take_last(MARK.len() as u64)? != MARK {
            return Err(damaged());
        }
        let manifest_bytes = u64::from_le_bytes(take_last(8)?.try_into().expect("eight bytes"));
        let manifest: Manifest =
            serde_json::from_slice(&take_last(manifest_bytes)?).map_err(|_| damaged())?;
        let deflated = take_last(manifest.deflated_bytes)?;
        let decompressor = inflate(&deflated, manifest.decompressor_bytes).ok_or_else(damaged)?;
        let compressor = Blob::from_bytes(&take_last(manifest.compressor_bytes)?)?;
        let codec = Codec::new(compressor, Blob::from_bytes(&decompressor)?, manifest.profile)?;
        Ok(Self { codec: codec.with_deflated_decompressor(deflated), direction: manifest.direction })
    }
}
