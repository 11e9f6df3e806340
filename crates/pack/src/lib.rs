//! Archives that are right on every input, whatever the codec does. docs/pack-format.md states the format.
//!
//! A [`Writer`] decodes each block again before it writes it, and a [`Reader`] checks each before it hands it
//! on. Both run the codec only in the sandbox.
//!
//! ```
//! use std::io::{Read, Write};
//! use arh_pack::{ReadOptions, Reader, WriteOptions, Writer};
//!
//! // With no codec, every block is DEFLATE. `Export::open` gives one.
//! let mut archive = Vec::new();
//! let mut writer = Writer::new(&mut archive, None, WriteOptions::default())?;
//! writer.write_all(b"some text")?;
//! writer.finish()?;
//!
//! let mut text = String::new();
//! Reader::new(&archive[..], ReadOptions::default()).read_to_string(&mut text)?;
//! assert_eq!(text, "some text");
//! # Ok::<(), std::io::Error>(())
//! ```

mod bundle;
mod caps;
mod codec;
pub mod command;
mod cut;
mod damage;
mod deflate;
mod encoder;
mod estimate;
mod export;
mod gzip;
mod listing;
mod output;
mod pipeline;
mod reader;
mod record;
mod runner;
mod scanner;
mod source;
mod summary;
pub mod tool;
mod writer;

pub use bundle::{Bundle, Direction};
pub use caps::Resources;
pub use codec::{Codec, Profile};
pub use damage::Damage;
pub use estimate::{Estimate, estimate};
pub use export::{DECOMPRESSORS_FOLDER, Export};
pub use listing::{Listing, list};
pub use reader::{Decompressors, ReadOptions, Reader};
pub use summary::{Fallbacks, Summary};
pub use writer::{WriteOptions, Writer};
