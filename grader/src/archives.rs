//! A dataset's archives as one file: one file's own archive, or a tar with each item's under its name.

use std::collections::HashMap;

use arh_contract::config::{max_archive_bytes, max_archives_bytes};
use arh_contract::text::commas;
use arh_contract::{Fault, FaultKind, HostError, OrHost};
use arh_sandbox::{Attempt, Blob, BlobWriter};

use crate::bundle::{BundleWriter, max_bundle_bytes, members};
use crate::dataset::Dataset;
use crate::pass::{Pass, Turn};

pub struct Archives {
    file: Blob,
    /// Each item's offset and size.
    places: Vec<(u64, u64)>,
}

/// The most that the one file can take.
pub fn max_archive_file_bytes(dataset: &Dataset) -> u64 {
    let count = dataset.items().len();
    let archives = max_archives_bytes(dataset.size(), count);
    if dataset.is_folder() { max_bundle_bytes(count, archives) } else { archives }
}

impl Archives {
    /// Has `compress` make each item's archive. Gives the one file, and each item's CPU time.
    pub(crate) fn make(
        pass: &Pass,
        compress: impl Fn(&Turn) -> Attempt<Blob> + Sync,
    ) -> Attempt<(Blob, Vec<f64>)> {
        if !pass.dataset.is_folder() {
            let mut only = None;
            let attempt = pass.run(compress, |_, archive| {
                only = Some(archive);
                Ok(())
            });
            return attempt.and_then(|cpu_s| Ok((only.expect("one file has one archive"), cpu_s)));
        }
        let mut bundle = match BlobWriter::new().or_host("hold the archives") {
            Ok(file) => BundleWriter::new(file),
            Err(error) => return Attempt::failed(error.into()),
        };
        // As bytes, since those that wait for their turn would take too many descriptors.
        let as_bytes = |turn: &Turn| {
            compress(turn).and_then(|archive| Ok(archive.to_vec().or_host("read an archive")?))
        };
        let mut total = 0;
        let attempt = pass.run(as_bytes, |item, archive| {
            total += archive.len() as u64;
            check_total(pass.dataset, total)?;
            Ok(bundle.add(item.name(), archive.len() as u64, &archive[..]).or_host("hold the archives")?)
        });
        attempt.and_then(|cpu_s| {
            Ok((bundle.finish().and_then(BlobWriter::seal).or_host("hold the archives")?, cpu_s))
        })
    }

    /// Anyone may have made `file`.
    pub(crate) fn read(dataset: &Dataset, file: &Blob) -> Result<Self, Fault> {
        if !dataset.is_folder() {
            return Ok(Self { file: file.clone(), places: vec![(0, file.size())] });
        }
        if file.size() > max_archive_file_bytes(dataset) {
            return Err(too_large_together(dataset));
        }
        let unfit = |reason: String| {
            let detail =
                format!("the archive of a folder must be a tar with one archive for each file: {reason}");
            Fault::new(FaultKind::Mismatch, detail)
        };
        let members = members(file).map_err(|error| unfit(error.to_string()))?;
        if members.len() != dataset.items().len() {
            let counts =
                format!("it has {}, for {} files", commas(members.len()), commas(dataset.items().len()));
            return Err(unfit(counts));
        }
        let by_name: HashMap<_, _> = members.iter().map(|member| (member.name.as_os_str(), member)).collect();
        let mut places = Vec::with_capacity(members.len());
        for item in dataset.items() {
            let member = by_name.get(item.name().as_os_str());
            let member = member.ok_or_else(|| unfit(format!("it has none for {}", item.label())))?;
            places.push((member.offset, member.size));
        }
        Ok(Self { file: file.clone(), places })
    }

    pub(crate) fn sizes(&self) -> impl Iterator<Item = u64> {
        self.places.iter().map(|(_, size)| *size)
    }

    pub(crate) fn check_sizes(&self, dataset: &Dataset) -> Result<(), Fault> {
        for (item, size) in dataset.items().iter().zip(self.sizes()) {
            let cap = max_archive_bytes(item.size());
            if size > cap {
                let (archive, input) = match dataset.is_folder() {
                    true => (format!("the archive of {}", item.label()), "file"),
                    false => ("the archive".into(), "corpus"),
                };
                let detail =
                    format!("{archive} is over {} bytes, which is twice the {input} plus 1 MiB", commas(cap));
                return Err(Fault::new(FaultKind::ArchiveTooLarge, detail));
            }
        }
        check_total(dataset, self.sizes().sum())
    }

    /// A file of its own, so that a decompressor sees no other item's.
    pub(crate) fn of_item(&self, index: usize) -> Result<Blob, HostError> {
        let (offset, size) = self.places[index];
        if size == self.file.size() {
            return Ok(self.file.clone());
        }
        Blob::from_reader(self.file.part(offset, size)).or_host("copy an archive")
    }
}

fn check_total(dataset: &Dataset, total: u64) -> Result<(), Fault> {
    if total > max_archives_bytes(dataset.size(), dataset.items().len()) {
        return Err(too_large_together(dataset));
    }
    Ok(())
}

fn too_large_together(dataset: &Dataset) -> Fault {
    let cap = commas(max_archives_bytes(dataset.size(), dataset.items().len()));
    let rule = "twice the files, plus 1 MiB for the first and 4 KiB for each other";
    Fault::new(
        FaultKind::ArchiveTooLarge,
        format!("the archives together are over {cap} bytes, which is {rule}"),
    )
}
