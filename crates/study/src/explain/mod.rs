//! `arh explain`: where an archive's bytes go. A part costs what the archive loses when that part is blanked, so the
//! codec need not help.

mod division;
mod json;
mod parts;
mod report;
mod table;
mod text;

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};

use arh_contract::text::{commas, label};
use arh_contract::{Failure, Fault, HostError, OrHost, Stage, Tree, Watch, separate};
use arh_engine::trial::default_prefixes;
use arh_engine::{Built, Challenge, Data, Extent, Floors, Input, Job, Reuse, Subject, evaluate};
use arh_grader::{Corpus, Dataset, Item};
use arh_harness::slots::slot_count;
use arh_harness::{Variant, has_trainer, in_parallel};
use arh_sandbox::{Blob, reopen};

use crate::quiet::Quiet;
use parts::Part;

pub use division::By;
pub use report::{Explanation, Row, Table};

/// The slice's length, unless another is asked for.
const DEFAULT_BYTES: u64 = 300_000;
/// A slice is held in memory, with a record of each token.
const MAX_BYTES: u64 = 30_000_000;
/// Rows in a table, unless another count is asked for.
pub const DEFAULT_ROWS: usize = 20;
/// Each blanked file is a descriptor while it is measured.
const MAX_BLANKED_AT_ONCE: usize = 256;

/// What to explain.
pub struct Explain<'a> {
    pub tree: &'a Tree,
    /// Its id and sources.
    pub incumbent: Option<(u64, &'a Tree)>,
    pub options: &'a Options,
}

/// How closely to look.
pub struct Options {
    /// About how much of the public files to take.
    pub bytes: Option<u64>,
    /// Empty for the ways that suit each file.
    pub by: Vec<By>,
    /// The most that a table may have.
    pub rows: usize,
}

impl Options {
    /// The error says what to change.
    pub fn check(&self) -> Result<(), String> {
        if self.bytes > Some(MAX_BYTES) {
            return Err(format!("a slice may have at most {} bytes", commas(MAX_BYTES)));
        }
        if self.rows < 2 { Err("a table needs at least 2 rows".into()) } else { Ok(()) }
    }
}

impl Explain<'_> {
    /// A fault is that of sources which do not build, or of a compressor that fails on the slice as it is.
    pub fn run(&self, challenge: &Challenge, watch: &dyn Watch) -> Result<Explanation, Failure> {
        let corpus = challenge.dataset(&Data::Pinned, watch)?;
        let slice = corpus.sample(self.options.bytes.unwrap_or(DEFAULT_BYTES))?;
        let build = |tree| Built::new(challenge, tree, &Variant::default(), watch);
        let own = build(self.tree)?;
        let incumbent =
            self.incumbent.map(|(_, tree)| separate(build(tree))).transpose()?.and_then(Result::ok);
        let codecs = Codecs { challenge, own, incumbent, watch };
        let sizes = codecs.sizes(&slice, watch)?;

        let mut tables = Vec::new();
        let wants = |by| corpus.is_folder() && (self.options.by.is_empty() || self.options.by.contains(&by));
        if wants(By::File) || wants(By::Category) {
            // It takes one run, so it can cover much more than the slice.
            let [.., most] = default_prefixes(&corpus);
            let files = corpus.sample(self.options.bytes.unwrap_or(most))?;
            let sizes = codecs.sizes(&files, watch)?;
            let both = self.tables_of_files(&files, &sizes);
            tables.extend(both.into_iter().filter(|table| wants(table.by)));
            tables.retain(|table| table.rows.len() > 1 || !self.options.by.is_empty());
        }
        tables.extend(self.tables_of_parts(&codecs, &slice, &sizes)?);
        Ok(Explanation {
            corpus: corpus.name().into(),
            corpus_bytes: corpus.size(),
            incumbent: self.incumbent.filter(|_| sizes.incumbent.is_some()).map(|(id, _)| id),
            trained: has_trainer(self.tree),
            tables,
        })
    }

    fn tables_of_files(&self, files: &Dataset, sizes: &Sizes) -> [Table; 2] {
        let rows = sizes.rows(files);
        let whole = Row::sum(String::new(), &rows);
        let mut categories = BTreeMap::<String, Vec<Row>>::new();
        for (item, row) in files.items().iter().zip(&rows) {
            let name = if item.category().is_empty() {
                ".".into()
            } else {
                label(item.category().as_encoded_bytes())
            };
            categories.entry(name).or_default().push(row.clone());
        }
        let categories = categories.into_iter().map(|(name, files)| Row::sum(name, &files)).collect();
        [(By::Category, categories), (By::File, rows)].map(|(by, rows)| {
            let mut table = Table::new(by, &whole, rows);
            if table.rows.len() > self.options.rows {
                let others = table.rows.split_off(self.options.rows.saturating_sub(1));
                table
                    .rows
                    .push(Row { is_others: true, ..Row::sum(format!("({} others)", others.len()), &others) });
            }
            table
        })
    }

    fn tables_of_parts(
        &self,
        codecs: &Codecs,
        slice: &Dataset,
        sizes: &Sizes,
    ) -> Result<Vec<Table>, HostError> {
        let files = slice.items().iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let mut parts = Vec::new();
        for (by, found) in division::divide(&files, &self.options.by) {
            parts.extend(found.likeliest(self.options.rows, &files).into_iter().map(|part| (by, part)));
        }
        let blanking = Blanking { codecs, slice, files: &files, sizes };
        let done = AtomicUsize::new(0);
        let rows = in_parallel(&parts, |(by, part)| {
            let row = blanking.row_of(part)?;
            let share = (done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / parts.len() as f64;
            codecs.watch.progress(Stage::Explain, Some(share));
            Ok::<_, HostError>((*by, row))
        })?;
        let whole = Row::sum(String::new(), &sizes.rows(slice));
        let table = |rows: &[(By, Row)]| {
            Table::new(rows[0].0, &whole, rows.iter().map(|(_, row)| row.clone()).collect())
        };
        Ok(rows.chunk_by(|one, other| one.0 == other.0).map(table).collect())
    }
}

fn read(item: &Item) -> Result<Vec<u8>, HostError> {
    let mut content = Vec::new();
    reopen(item.open()?.file())
        .and_then(|mut file| file.read_to_end(&mut content))
        .or_host("read the slice")?;
    Ok(content)
}

/// The codec, and the incumbent if that builds.
struct Codecs<'a> {
    challenge: &'a Challenge,
    own: Built,
    incumbent: Option<Built>,
    watch: &'a dyn Watch,
}

/// The size of each file's archive.
struct Sizes {
    own: Vec<i64>,
    /// `None` if it failed.
    incumbent: Option<Vec<i64>>,
}

impl Codecs<'_> {
    /// If the two are the same codec, the cache of runs answers for the second.
    fn sizes(&self, files: &Dataset, watch: &dyn Watch) -> Result<Sizes, Failure> {
        let sizes = |built| -> Result<Result<Vec<i64>, Fault>, HostError> {
            let job = Job {
                floors: Floors::Ignored,
                extent: Extent::CompressOnly,
                reuse: Reuse::Take(0),
                ..Job::official(self.challenge, Subject::Built(built), Input::Set(files))
            };
            let evaluation = evaluate(&job, watch)?;
            let sizes = evaluation.items.iter().map(|item| item.archive_bytes as i64).collect();
            Ok(evaluation.fault().cloned().map_or(Ok(sizes), Err))
        };
        let own = sizes(&self.own)??;
        Ok(Sizes { own, incumbent: self.incumbent.as_ref().map(sizes).transpose()?.and_then(Result::ok) })
    }
}

impl Sizes {
    fn delta(&self, index: usize) -> Option<i64> {
        self.incumbent.as_ref().map(|incumbent| self.own[index] - incumbent[index])
    }

    fn rows(&self, files: &Dataset) -> Vec<Row> {
        let row = |(index, item): (usize, &Item)| Row {
            name: item.label(),
            is_others: false,
            count: 1,
            bytes: item.size(),
            archive_bytes: Some(self.own[index]),
            archive_delta: self.delta(index),
            failure: None,
        };
        files.items().iter().enumerate().map(row).collect()
    }
}

/// A slice whose parts are being measured.
struct Blanking<'a> {
    codecs: &'a Codecs<'a>,
    slice: &'a Dataset,
    files: &'a [Vec<u8>],
    /// Of the slice as it is.
    sizes: &'a Sizes,
}

impl Blanking<'_> {
    /// Only the files that have the part are run again.
    fn row_of(&self, part: &Part) -> Result<Row, HostError> {
        let mut row = Row {
            name: part.name.clone(),
            is_others: part.is_others,
            count: part.count(),
            bytes: part.bytes() as u64,
            archive_bytes: None,
            archive_delta: None,
            failure: None,
        };
        let mut cost = 0;
        let mut delta = Some(0);
        let indices: Vec<usize> = part.spans.keys().copied().collect();
        for batch in indices.chunks(MAX_BLANKED_AT_ONCE.div_ceil(slot_count())) {
            let blanked = self.without(part, batch)?;
            let after = match separate(self.codecs.sizes(&blanked, &Quiet(self.codecs.watch)))? {
                Ok(sizes) => sizes,
                Err(fault) => {
                    row.failure = Some(fault.to_string());
                    return Ok(row);
                }
            };
            for (place, index) in batch.iter().enumerate() {
                cost += self.sizes.own[*index] - after.own[place];
                let change =
                    self.sizes.delta(*index).zip(after.delta(place)).map(|(before, after)| before - after);
                delta = delta.zip(change).map(|(sum, change)| sum + change);
            }
        }
        Ok(Row { archive_bytes: Some(cost), archive_delta: delta, ..row })
    }

    fn without(&self, part: &Part, indices: &[usize]) -> Result<Dataset, HostError> {
        let item = |index: &usize| {
            let original = &self.slice.items()[*index];
            let blob = Blob::from_bytes(&part.blanked(*index, &self.files[*index]))?;
            Corpus::from_blob(original.label(), &blob).map(|content| Item::new(original.name(), content))
        };
        let items = indices.iter().map(item).collect::<Result<_, _>>().or_host("store a blanked file")?;
        Ok(Dataset::of_items(self.slice.name(), items))
    }
}
