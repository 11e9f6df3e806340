//! The challenge's public data, one file or many, as the checks draw on it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::io::Read;

use arh_contract::text::commas;
use arh_contract::{HostError, OrHost, Watch};
use arh_engine::{Challenge, Data};
use arh_grader::{Corpus, Dataset, Item};
use arh_sandbox::reopen;

use crate::pieces::piece;
use crate::report::percent;

pub struct PublicData {
    dataset: Dataset,
    /// The indices of the files that are not empty. Any start of it is spread over the categories and within each.
    order: Vec<usize>,
}

/// A small file, or some lines of a larger one.
pub struct Piece {
    pub bytes: Vec<u8>,
    file: String,
    offset: u64,
}

impl Display for Piece {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.offset {
            0 => write!(out, "the first {} bytes of {}", commas(self.bytes.len()), self.file),
            offset => write!(out, "the lines of {} from offset {}", self.file, commas(offset)),
        }
    }
}

impl PublicData {
    pub fn open(challenge: &Challenge, data: &Data, watch: &dyn Watch) -> Result<Self, HostError> {
        let dataset = challenge.dataset(data, watch)?;
        let mut categories = BTreeMap::<_, Vec<usize>>::new();
        for (index, item) in dataset.items().iter().enumerate().filter(|(_, item)| item.size() > 0) {
            categories.entry(item.category()).or_default().push(index);
        }
        let mut ranked = Vec::new();
        for files in categories.values() {
            let mut places: Vec<usize> = (0..files.len()).collect();
            // This halves the gaps again and again.
            places.sort_by_key(|place| place.reverse_bits());
            ranked.extend(places.into_iter().map(|place| files[place]).enumerate());
        }
        ranked.sort_unstable();
        Ok(Self { order: ranked.into_iter().map(|(_, index)| index).collect(), dataset })
    }

    pub fn size(&self) -> u64 {
        self.dataset.size()
    }

    /// Those that are not empty.
    pub fn file_count(&self) -> usize {
        self.order.len()
    }

    pub fn largest_size(&self) -> u64 {
        self.largest().map_or(0, Item::size)
    }

    pub fn start_of_largest(&self, max_bytes: u64) -> Result<Corpus, HostError> {
        let largest = self.largest().ok_or_else(|| HostError::new("the corpus holds no file"))?;
        largest.open()?.prefix(max_bytes)
    }

    /// The start of the files, joined.
    pub fn text(&self, max_bytes: u64) -> Result<Vec<u8>, HostError> {
        let wanted = max_bytes.min(self.size());
        let mut text = Vec::with_capacity(wanted as usize);
        for item in self.spread() {
            let left = wanted - text.len() as u64;
            if left == 0 {
                break;
            }
            let file = reopen(item.open()?.file());
            file.and_then(|file| file.take(left).read_to_end(&mut text)).or_host("read the corpus")?;
        }
        Ok(text)
    }

    /// Every other one is a file's start, which a codec that counts lines may need, and the others are from all over.
    pub fn pieces(&self, count: usize, bytes: u64) -> Result<Vec<Piece>, HostError> {
        let read = |(number, item): (u64, &Item)| {
            let room = item.size().saturating_sub(bytes);
            let offset = if number % 2 == 0 { 0 } else { room * (number + 1) / count as u64 };
            let bytes = piece(item.open()?.file(), offset, bytes).or_host("read the corpus")?;
            Ok(Piece { bytes, file: item.label(), offset })
        };
        (0..).zip(self.spread().cycle().take(count)).map(read).collect()
    }

    /// How much of the corpus `pieces` cover.
    pub fn describe(&self, pieces: &[Piece]) -> String {
        let places = pieces.iter().map(|piece| (&piece.file, piece.offset, piece.bytes.len() as u64));
        let mut ends = BTreeMap::new();
        let mut covered = 0;
        for (file, offset, bytes) in places.collect::<BTreeSet<_>>() {
            let end: &mut u64 = ends.entry(file).or_default();
            covered += (offset + bytes).saturating_sub(offset.max(*end));
            *end = (offset + bytes).max(*end);
        }
        let share =
            format!("{} of the corpus's {} bytes", percent(covered, self.size()), commas(self.size()));
        match self.dataset.is_folder() {
            true => format!("{share}, in {} of its {} files", ends.len(), commas(self.dataset.items().len())),
            false => share,
        }
    }

    pub fn check_unchanged(&self) -> Result<(), HostError> {
        self.dataset.check_unchanged()
    }

    fn largest(&self) -> Option<&Item> {
        self.dataset.items().iter().max_by_key(|item| item.size())
    }

    fn spread(&self) -> impl Iterator<Item = &Item> + Clone {
        self.order.iter().map(|index| &self.dataset.items()[*index])
    }
}
