//! What the command does with one input.

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};

use arh_contract::text::commas;
use indicatif::ProgressBar;
use serde::Serialize;

use super::destination::Destination;
use super::input::{Input, OwnFiles, STANDARD_STREAM, extension, has_extension, unpacked_path};
use super::options::Options;
use super::report;
use super::status::usage;
use crate::codec::Codec;
use crate::damage::Damage;
use crate::gzip::{self, GzipReader};
use crate::listing::{Listing, list};
use crate::reader::{Decompressors, ReadOptions, Reader};
use crate::summary::Summary;
use crate::writer::{WriteOptions, Writer};

const GZIP_PIECE_BYTES: usize = 256 << 10;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Done {
    Packed(Summary),
    Unpacked(Unpacked),
    Listed(Listing),
}

#[derive(Default, Serialize)]
pub struct Unpacked {
    pub content_bytes: u64,
    pub packed_bytes: u64,
    /// How many faults `--salvage` went past.
    pub faults: u64,
}

pub struct Task<'a> {
    pub options: &'a Options,
    pub path: &'a Path,
    pub own_files: &'a OwnFiles,
}

impl Task<'_> {
    pub fn writes_to_stdout(&self) -> bool {
        let Options { stdout, output, test, list, .. } = self.options;
        let is_stream = output.as_deref().unwrap_or(self.path) == STANDARD_STREAM;
        !test && !list && (*stdout || is_stream)
    }

    pub fn pack(&self, codec: &Codec) -> io::Result<Done> {
        let options = self.options;
        let input = Input::open(self.path)?;
        let extension = extension(codec.writes_gzip());
        if has_extension(self.path, extension)
            && !options.force
            && !options.stdout
            && options.output.is_none()
        {
            return Err(usage(format!(
                "its name ends in .{extension} already; -d unpacks it, and -f packs it again"
            )));
        }
        let mut destination = self.destination(&input, |path| Ok(path.with_added_extension(extension)))?;
        if destination.is_terminal() && !options.force {
            return Err(usage(
                "an archive is not written to a terminal; redirect it, name a file, or use -f",
            ));
        }
        let settings = WriteOptions {
            thin: options.thin,
            block_bytes: options.block_size,
            resources: options.resources(),
        };
        let bar = self.progress_bar(&input, Some(&destination));
        let mut writer = Writer::new(&mut destination, Some(codec), settings)?;
        let shown = bar.clone();
        writer.on_progress(move |bytes| shown.inc(bytes));
        while writer.fill_from(&input.file)? > 0 {}
        let summary = writer.finish()?;
        drop(bar);
        self.commit(&input, destination)?;
        if options.verbose || !self.writes_to_stdout() || !report::fallbacks(&summary).is_empty() {
            self.say(&report::packed(&summary));
        }
        Ok(Done::Packed(summary))
    }

    pub fn unpack(&self, decompressors: &dyn Decompressors) -> io::Result<Done> {
        let options = self.options;
        let input = self.open_archive()?;
        let mut destination = match options.test {
            true => None,
            false => Some(self.destination(&input, unpacked_path)?),
        };
        let settings = ReadOptions {
            decompressors: Some(decompressors),
            salvage: options.salvage,
            resources: options.resources(),
        };
        let bar = self.progress_bar(&input, destination.as_ref());
        let mut stream = BufReader::new(bar.wrap_read(&input.file));
        let mut reader: Box<dyn BufRead> = match is_gzip(&mut stream)? {
            true if options.salvage => return Err(usage("--salvage is only for .arh archives")),
            true => Box::new(BufReader::with_capacity(GZIP_PIECE_BYTES, GzipReader::new(stream))),
            false => Box::new(Reader::new(stream, settings)),
        };
        let mut unpacked = Unpacked::default();
        loop {
            match reader.fill_buf() {
                Ok([]) => break,
                Ok(content) => {
                    if let Some(destination) = &mut destination {
                        self.refuse_binary(content, destination)?;
                        destination.write_all(content)?;
                    }
                    let length = content.len();
                    reader.consume(length);
                    unpacked.content_bytes += length as u64;
                }
                Err(error) if options.salvage && Damage::of(&error).is_some() => {
                    bar.suspend(|| report::note(&format!("{}: {error}", report::name(self.path))));
                    unpacked.faults += 1;
                }
                Err(error) => return Err(error),
            }
        }
        drop(reader);
        unpacked.packed_bytes = bar.position();
        drop(bar);
        if unpacked.faults > 0 && unpacked.content_bytes == 0 {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "no block could be salvaged"));
        }
        if let Some(destination) = destination {
            self.commit(&input, destination)?;
        }
        let bytes = commas(unpacked.content_bytes);
        if unpacked.faults > 0 {
            self.say(&format!("{bytes} bytes salvaged; what is lost is left out"));
        } else if options.verbose || !self.writes_to_stdout() {
            self.say(&format!("{bytes} bytes {}", if options.test { "are sound" } else { "unpacked" }));
        }
        Ok(Done::Unpacked(unpacked))
    }

    pub fn list(&self) -> io::Result<Done> {
        let mut stream = BufReader::new(self.open_archive()?.file);
        if is_gzip(&mut stream)? {
            return Err(usage(
                "it is ordinary gzip, which has no list of blocks; -t checks it, and gives its size",
            ));
        }
        list(stream).map(Done::Listed)
    }

    fn open_archive(&self) -> io::Result<Input> {
        let input = Input::open(self.path)?;
        if input.file.is_terminal() && !self.options.force {
            return Err(usage("an archive is not read from a terminal; name a file, or redirect one"));
        }
        Ok(input)
    }

    /// A terminal would obey some of a stranger's bytes.
    fn refuse_binary(&self, content: &[u8], destination: &Destination) -> io::Result<()> {
        let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        if destination.is_terminal() && !self.options.force && content.iter().any(is_binary) {
            return Err(usage(
                "its content is binary, so it is not written to a terminal; redirect it, or use -f",
            ));
        }
        Ok(())
    }

    fn destination(
        &self,
        input: &Input,
        name: impl Fn(&Path) -> io::Result<PathBuf>,
    ) -> io::Result<Destination> {
        let force = self.options.force;
        let destination = match &self.options.output {
            _ if self.writes_to_stdout() => Destination::standard_output(input)?,
            Some(path) => Destination::named(path, input, force)?,
            None if !input.metadata.is_file() => {
                return Err(usage("it is no regular file, so name the result with -o, or use -c"));
            }
            None => Destination::file(&name(self.path)?, input, force)?,
        };
        if let Some(path) = destination.path().filter(|path| self.own_files.contains(path)) {
            let path = path.display();
            return Err(usage(format!(
                "its result would replace {path}, which this command reads or has made"
            )));
        }
        if self.options.rm && input.path.is_some() && destination.path().is_none() {
            return Err(usage("--rm needs a result that is a regular file"));
        }
        Ok(destination)
    }

    fn commit(&self, input: &Input, destination: Destination) -> io::Result<()> {
        let is_named_file = input.path.is_some() && input.metadata.is_file();
        let result = destination.path().map(Path::to_owned);
        destination.commit(is_named_file.then_some(&input.metadata), self.options.rm)?;
        if let Some(result) = result {
            self.own_files.add(&result);
        }
        if self.options.rm { input.remove() } else { Ok(()) }
    }

    fn progress_bar(&self, input: &Input, destination: Option<&Destination>) -> ProgressBar {
        let is_wanted = !self.options.quiet && !destination.is_some_and(Destination::is_terminal);
        report::progress_bar(input, &report::name(self.path), is_wanted)
    }

    fn say(&self, message: &str) {
        if !self.options.quiet {
            report::note(&format!("{}: {message}", report::name(self.path)));
        }
    }
}

fn is_gzip(stream: &mut impl BufRead) -> io::Result<bool> {
    Ok(stream.fill_buf()?.first() == Some(&gzip::FIRST_BYTE))
}
