//! A named part of some files, as the stretches of bytes that belong to it.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;

use arh_contract::text::{label, shorten};
use flate2::Compression;
use flate2::write::DeflateEncoder;

const MAX_NAME_BYTES: usize = 80;
/// Only so many of the longest parts are ranked, since each takes a compression of its own.
const MAX_RANKED: usize = 500;

/// A stretch of one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub range: Range<usize>,
    /// What stands in its place when it is blanked, so that the file keeps its format.
    pub blank: &'static [u8],
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { range, blank: b"" }
    }
}

/// Takes each span of a file, with the name of its part. Spans do not overlap.
pub type Found<'a> = &'a mut dyn FnMut(&[u8], Span);

#[derive(Debug, Default)]
pub struct Part {
    pub name: String,
    /// All the parts that have no row of their own.
    pub is_others: bool,
    /// By the file's index, and then in the order of the file.
    pub spans: BTreeMap<usize, Vec<Span>>,
}

impl Part {
    pub fn count(&self) -> usize {
        self.spans.values().map(Vec::len).sum()
    }

    pub fn bytes(&self) -> usize {
        self.spans.values().flatten().map(|span| span.range.len()).sum()
    }

    /// The file at `index`, which holds `content`, without this part.
    pub fn blanked(&self, index: usize, content: &[u8]) -> Vec<u8> {
        let mut blanked = Vec::with_capacity(content.len());
        let mut copied = 0;
        for span in &self.spans[&index] {
            blanked.extend_from_slice(&content[copied..span.range.start]);
            blanked.extend_from_slice(span.blank);
            copied = span.range.end;
        }
        blanked.extend_from_slice(&content[copied..]);
        blanked
    }

    /// A short random column costs more than a long constant one, so length alone ranks badly.
    fn deflated_bytes(&self, files: &[Vec<u8>]) -> usize {
        let mut text = Vec::new();
        for (index, spans) in &self.spans {
            spans.iter().for_each(|span| text.extend_from_slice(&files[*index][span.range.clone()]));
        }
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&text).and_then(|()| encoder.finish()).expect("memory takes every write").len()
    }
}

/// The parts of one way of dividing the files.
#[derive(Default)]
pub struct Parts(BTreeMap<Vec<u8>, Part>);

impl Parts {
    pub fn add(&mut self, name: &[u8], file: usize, span: Span) {
        if span.range.is_empty() {
            return;
        }
        if !self.0.contains_key(name) {
            let shown = shorten(&label(name), MAX_NAME_BYTES);
            self.0.insert(name.into(), Part { name: shown, ..Part::default() });
        }
        self.0.get_mut(name).expect("it was just added").spans.entry(file).or_default().push(span);
    }

    /// At most `count`: those likely to cost most, and then all the others as one.
    pub fn likeliest(self, count: usize, files: &[Vec<u8>]) -> Vec<Part> {
        let mut parts: Vec<Part> = self.0.into_values().collect();
        if parts.len() <= count {
            return parts;
        }
        parts.sort_by_cached_key(|part| std::cmp::Reverse(part.bytes()));
        let ranked = parts.len().min(MAX_RANKED);
        parts[..ranked].sort_by_cached_key(|part| std::cmp::Reverse(part.deflated_bytes(files)));

        let others = parts.split_off(count.saturating_sub(1));
        let mut merged =
            Part { name: format!("({} others)", others.len()), is_others: true, ..Part::default() };
        for (index, spans) in others.into_iter().flat_map(|part| part.spans) {
            merged.spans.entry(index).or_default().extend(spans);
        }
        merged.spans.values_mut().for_each(|spans| spans.sort_by_key(|span| span.range.start));
        parts.push(merged);
        parts
    }
}

/// Where the text starts.
pub fn after_bom(text: &[u8]) -> usize {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}
