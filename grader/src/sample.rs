//! A part of a dataset, for a quick look.

use arh_contract::HostError;

use crate::dataset::Dataset;
use crate::item::Item;

/// Starting a program is not free, so a file counts as at least this much.
const LEAST_ITEM_BYTES: u64 = 1000;
/// Where files are large, a sample has the starts of this many.
const LEAST_ITEMS: usize = 4;

impl Dataset {
    /// About `bytes` of it, or all if that is no more: one file's start, or files from all over a folder.
    pub fn sample(&self, bytes: u64) -> Result<Self, HostError> {
        if let Some(file) = self.single_file()? {
            return Ok(file.prefix(bytes)?.into());
        }
        let items = self.items();
        let weight = self.size().max(items.len() as u64 * LEAST_ITEM_BYTES);
        if weight <= bytes {
            return Ok(self.clone());
        }
        let share = (items.len() as u128 * u128::from(bytes)).div_ceil(weight.into()) as usize;
        let count = share.max(LEAST_ITEMS).min(items.len());
        let longest = bytes.div_ceil(count.min(LEAST_ITEMS) as u64);

        let mut chosen = Vec::new();
        let mut total = 0;
        for step in 0..count {
            let item = &items[(2 * step + 1) * items.len() / (2 * count)];
            let size = item.size().min(longest);
            if total + size > bytes.saturating_mul(2) {
                continue;
            }
            total += size;
            let is_whole = size == item.size();
            chosen.push(if is_whole {
                item.clone()
            } else {
                Item::new(item.name(), item.open()?.prefix(size)?)
            });
        }
        // Codecs often fail on an empty file.
        if chosen.iter().all(|item| item.size() > 0) {
            chosen.extend(items.iter().find(|item| item.size() == 0).cloned());
        }
        Ok(Self::of_items(self.name(), chosen))
    }
}
