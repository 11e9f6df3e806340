//! autoresearch.toml.

use std::path::{Path, PathBuf};
use std::time::Duration;

use globset::{Glob, GlobBuilder};
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Side;
use crate::audit::Audit;
use crate::speed::Floor;

pub const FILE_NAME: &str = "autoresearch.toml";
pub const ENWIK8_SHA256: &str = "2b49720ec4d78c3c9fabaee6e4179a5e997302b3a70029f30f2d582218c024a8";

/// The limits on a folder of data: its files, their bytes together, and each one's path from the folder.
pub const MAX_ITEMS: usize = 200_000;
pub const MAX_FOLDER_BYTES: u64 = 16_000_000_000;
pub const MAX_NAME_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct ConfigError {
    path: PathBuf,
    reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default)]
    pub project: Project,
    #[serde(default)]
    pub metric: Metric,
    pub corpus: CorpusPin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOutPin>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub gate: Gate,
    #[serde(default)]
    pub submission: Submission,
    #[serde(default)]
    pub runner: Runner,
    #[serde(default)]
    pub build: Build,
    #[serde(default)]
    pub audit: Audit,
    #[serde(default)]
    pub service: Service,
}

impl Config {
    /// Reads `path`. Paths inside it are taken from its folder.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let error = |reason: String| ConfigError { path: path.to_owned(), reason };
        let text = std::fs::read_to_string(path).map_err(|cause| error(cause.to_string()))?;
        let mut config = Self::parse(&text).map_err(error)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        config.corpus.path = config.corpus.path.map(|corpus| folder.join(corpus));
        if let Some(HeldOutPin { path: Some(path), .. }) = &mut config.held_out {
            *path = folder.join(&path);
        }
        Ok(config)
    }

    /// For the worker and the grader: the named file, else the one in this folder, else enwik8's rules.
    pub fn load_or_default(path: Option<&Path>) -> Result<Self, ConfigError> {
        let here = Path::new(FILE_NAME);
        path.or(here.exists().then_some(here)).map_or_else(|| Ok(Self::default()), Self::load)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let config: Self = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        if config.corpus.url.is_some() == config.corpus.path.is_some() {
            return Err("[corpus] needs exactly one of `url` and `path`".into());
        }
        let metric = config.metric.name;
        if config.held_out.is_none() && config.metric.needs_held_out() {
            return Err(format!(
                "the metric {metric} needs [held_out]: it does not count the decompressor, which could hold the corpus"
            ));
        }
        if config.held_out.as_ref().is_some_and(|pin| pin.sha256 == config.corpus.sha256) {
            return Err("[held_out] pins the same data as [corpus], which is public".into());
        }
        if config.metric.format == Format::Gzip && !config.limits.min_decompress_mb_s.is_none() {
            return Err("the format gzip has no decompressor, so leave out min_decompress_mb_s".into());
        }
        if config
            .service
            .opens_at
            .zip(config.service.closes_at)
            .is_some_and(|(opens, closes)| opens >= closes)
        {
            return Err("in [service], opens_at must be before closes_at".into());
        }
        Ok(config)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    pub name: String,
}

impl Default for Project {
    fn default() -> Self {
        Self { name: "hutter-enwik8".into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Metric {
    pub name: MetricName,
    #[serde(skip_serializing_if = "is_default")]
    pub format: Format,
}

/// What an archive is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    /// Whatever the codec's own decompressor reads.
    #[default]
    Own,
    /// One gzip member. There is no decompressor, and an empty file stands for it.
    Gzip,
}

impl Format {
    /// The programs that a codec has. Each is named as its folder is.
    pub fn programs(self) -> &'static [&'static str] {
        match self {
            Self::Own => &["compress", "decompress"],
            Self::Gzip => &["compress"],
        }
    }
}

impl Metric {
    /// Whether a decompressor could hold the scored files for free.
    pub fn needs_held_out(&self) -> bool {
        self.format == Format::Own && !self.name.counts_decompressor()
    }
}

/// Each is a whole number, and less is better.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MetricName {
    /// The archives, and the decompressor once.
    #[default]
    TotalBytes,
    /// Those, and the compressor.
    HutterBytes,
    /// The archives alone.
    ArchiveBytes,
    /// Archive over input, averaged over each category's files that are not empty and then over categories.
    MeanRatioPpm,
}

impl MetricName {
    /// What a score counts, for people.
    pub fn unit(self) -> &'static str {
        match self {
            Self::TotalBytes | Self::HutterBytes | Self::ArchiveBytes => "bytes",
            Self::MeanRatioPpm => "ppm",
        }
    }

    pub fn counts_decompressor(self) -> bool {
        matches!(self, Self::TotalBytes | Self::HutterBytes)
    }

    pub fn counts_compressor(self) -> bool {
        self == Self::HutterBytes
    }
}

/// The files that the gate scores, and that participants never see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeldOutPin {
    /// A file or a folder. A participant's copy of the rules has none.
    pub path: Option<PathBuf>,
    #[serde(deserialize_with = "size")]
    pub bytes: u64,
    #[serde(deserialize_with = "sha256")]
    pub sha256: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CorpusPin {
    #[serde(deserialize_with = "file_name")]
    pub name: String,
    pub url: Option<String>,
    /// A file, or a folder in which each file is an item.
    pub path: Option<PathBuf>,
    #[serde(deserialize_with = "size")]
    pub bytes: u64,
    /// Of the content, not of a zip around it.
    #[serde(deserialize_with = "sha256")]
    pub sha256: String,
}

impl Default for CorpusPin {
    fn default() -> Self {
        Self {
            name: "enwik8".into(),
            url: Some("https://mattmahoney.net/dc/enwik8.zip".into()),
            path: None,
            bytes: 100_000_000,
            sha256: ENWIK8_SHA256.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(deserialize_with = "cap")]
    pub cpu_s: u64,
    #[serde(deserialize_with = "cap")]
    pub wall_s: u64,
    #[serde(deserialize_with = "cap")]
    pub compress_memory_mib: u64,
    #[serde(deserialize_with = "cap")]
    pub decompress_memory_mib: u64,
    #[serde(deserialize_with = "cap")]
    pub max_decompressor_bytes: u64,
    #[serde(deserialize_with = "cap")]
    pub build_cpu_s: u64,
    #[serde(deserialize_with = "cap")]
    pub build_memory_mib: u64,
    /// Left out at zero, so that released challenges keep their fingerprints.
    #[serde(skip_serializing_if = "Floor::is_none")]
    pub min_compress_mb_s: Floor,
    #[serde(skip_serializing_if = "Floor::is_none")]
    pub min_decompress_mb_s: Floor,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cpu_s: 1200,
            wall_s: 1500,
            compress_memory_mib: 6144,
            decompress_memory_mib: 3072,
            max_decompressor_bytes: 16_000_000,
            build_cpu_s: 120,
            build_memory_mib: 4096,
            min_compress_mb_s: Floor::default(),
            min_decompress_mb_s: Floor::default(),
        }
    }
}

impl Limits {
    pub fn memory_mib(&self, side: Side) -> u64 {
        match side {
            Side::Compress => self.compress_memory_mib,
            Side::Decompress => self.decompress_memory_mib,
        }
    }

    /// The least speed of `side`.
    pub fn floor(&self, side: Side) -> Floor {
        match side {
            Side::Compress => self.min_compress_mb_s,
            Side::Decompress => self.min_decompress_mb_s,
        }
    }

    /// Whether either side has a floor.
    pub fn has_floor(&self) -> bool {
        !(self.min_compress_mb_s.is_none() && self.min_decompress_mb_s.is_none())
    }

    /// The most that one object file or executable may hold.
    pub fn max_build_file_bytes(&self) -> u64 {
        (4 * self.max_decompressor_bytes).max(64 << 20)
    }

    /// The largest reply that an honest worker can send for a corpus of this size.
    pub fn max_reply_bytes(&self, corpus_bytes: u64) -> u64 {
        crate::wire::body_bytes_for(max_archive_bytes(corpus_bytes) + self.max_decompressor_bytes)
    }

    /// The compressor's longest run, 5 s to start it, and time to move the largest request and reply at 20 MB/s.
    pub fn exchange_deadline(&self, corpus_bytes: u64) -> Duration {
        let moved = crate::wire::body_bytes_for(corpus_bytes) + self.max_reply_bytes(corpus_bytes);
        let longest_run = Duration::from_secs(self.wall_s) + max_wait(self.wall_s);
        longest_run + Duration::from_secs(5 + moved / 20_000_000)
    }
}

/// How long the host may keep a program waiting. Its wall cap counts none of that time.
pub fn max_wait(wall_s: u64) -> Duration {
    Duration::from_secs(wall_s + 1)
}

pub fn max_archive_bytes(corpus_bytes: u64) -> u64 {
    2 * corpus_bytes + (1 << 20)
}

/// Of all the archives of a set together. They are held in memory, so not every small file gets its 1 MiB.
pub fn max_archives_bytes(set_bytes: u64, items: usize) -> u64 {
    max_archive_bytes(set_bytes) + 4096 * items.saturating_sub(1) as u64
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    #[serde(deserialize_with = "share")]
    pub mmi: Decimal,
    #[serde(deserialize_with = "share")]
    pub epsilon: Decimal,
    #[serde(deserialize_with = "cap")]
    pub k: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub mode: GateMode,
    /// On a frontier, the share of a point's time that an entry must save to count as faster.
    #[serde(deserialize_with = "share", skip_serializing_if = "is_default_time_step")]
    pub time_step: Decimal,
}

/// What an entry must beat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GateMode {
    /// The smallest entry, on size.
    #[default]
    Incumbent,
    /// Every point of the frontier, on size or on time.
    Frontier,
}

fn is_default_time_step(step: &Decimal) -> bool {
    *step == Gate::default().time_step
}

/// An older arh refuses a key that it does not know, so a new one is left out while it says nothing.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            mmi: Decimal::new(5, 3),
            epsilon: Decimal::new(5, 2),
            k: 20,
            mode: GateMode::default(),
            time_step: Decimal::new(1, 1),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Submission {
    pub editable: Vec<Pattern>,
    #[serde(deserialize_with = "cap")]
    pub max_diff_bytes: u64,
    #[serde(deserialize_with = "cap")]
    pub max_tree_bytes: u64,
}

impl Default for Submission {
    fn default() -> Self {
        let editable = vec![Pattern::try_from("src/**".to_owned()).expect("a valid pattern")];
        Self { editable, max_diff_bytes: 1_000_000, max_tree_bytes: 32_000_000 }
    }
}

impl Submission {
    /// A test of a path from the challenge's root, whose error says what may change.
    pub fn editable_check(&self) -> impl Fn(&str) -> Result<(), String> {
        let matchers: Vec<_> = self.editable.iter().map(|pattern| pattern.0.compile_matcher()).collect();
        let listed = self.editable.iter().map(|pattern| pattern.0.glob()).collect::<Vec<_>>().join(", ");
        move |path| match matchers.iter().any(|matcher| matcher.is_match(path)) {
            true => Ok(()),
            false => Err(format!("{path} is not editable: only {listed} can change")),
        }
    }
}

/// A path pattern in which `*` stays within one folder and `**` crosses folders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Glob);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        GlobBuilder::new(&text).literal_separator(true).build().map(Self)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.glob().to_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runner {
    pub class: String,
    #[serde(deserialize_with = "cap")]
    pub startup_timeout_s: u64,
}

impl Default for Runner {
    fn default() -> Self {
        Self { class: "cpu-m".into(), startup_timeout_s: 60 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Build {
    pub egress: Vec<String>,
}

impl Default for Build {
    fn default() -> Self {
        Self { egress: vec!["ziglang.org".into(), "mattmahoney.net".into()] }
    }
}

/// What `arh serve` asks of participants. The owner has no quota.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    /// Reading needs a token too.
    pub private: bool,
    #[serde(deserialize_with = "cap")]
    pub max_pending: u64,
    #[serde(deserialize_with = "cap")]
    pub max_daily: u64,
    /// Of all the sources that an author was the first to send. The default is left out of the rules that a server
    /// hands out, because an older arh refuses a key that it does not know.
    #[serde(deserialize_with = "cap", skip_serializing_if = "is_default_max_stored_bytes")]
    pub max_stored_bytes: u64,
    #[serde(deserialize_with = "moment", skip_serializing_if = "Option::is_none")]
    pub opens_at: Option<Timestamp>,
    #[serde(deserialize_with = "moment", skip_serializing_if = "Option::is_none")]
    pub closes_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub share: Share,
}

/// Whose sources others may read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Share {
    /// Those of every entry that the gate has decided.
    #[default]
    All,
    Accepted,
    /// Nobody's until `closes_at`, and then as `All`.
    AfterClose,
}

impl Service {
    /// The closing time, if it has passed.
    pub fn closed_at(&self, now: Timestamp) -> Option<Timestamp> {
        self.closes_at.filter(|closes_at| *closes_at <= now)
    }
}

impl Default for Service {
    fn default() -> Self {
        Self {
            private: false,
            max_pending: 8,
            max_daily: 500,
            max_stored_bytes: 2_000_000_000,
            opens_at: None,
            closes_at: None,
            share: Share::default(),
        }
    }
}

fn is_default_max_stored_bytes(bytes: &u64) -> bool {
    *bytes == Service::default().max_stored_bytes
}

// The checks below run inside the parser, so that their errors name the line.

/// Bounded, so that no arithmetic on a cap can overflow.
fn cap<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    Some(u64::deserialize(input)?)
        .filter(|value| (1..=1_000_000_000_000).contains(value))
        .ok_or_else(|| D::Error::custom("must be from 1 to 1,000,000,000,000"))
}

/// Bounded as a cap is, but a corpus may be empty.
fn size<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    Some(u64::deserialize(input)?)
        .filter(|value| *value <= 1_000_000_000_000)
        .ok_or_else(|| D::Error::custom("must be at most 1,000,000,000,000"))
}

fn share<'de, D: Deserializer<'de>>(input: D) -> Result<Decimal, D::Error> {
    // A float prints as the shortest decimal that reads back the same, which is the one that was written.
    Decimal::from_str_exact(&f64::deserialize(input)?.to_string())
        .ok()
        .filter(|value| (Decimal::ZERO..=Decimal::ONE).contains(value) && value.scale() <= 6)
        .ok_or_else(|| D::Error::custom("must be from 0 to 1, with at most 6 decimal places"))
}

fn sha256<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Some(String::deserialize(input)?.to_ascii_lowercase())
        .filter(|text| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .ok_or_else(|| D::Error::custom("must be 64 hex digits, as sha256sum prints them"))
}

fn file_name<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Some(String::deserialize(input)?)
        .filter(|name| Path::new(name).file_name().is_some_and(|last| last == name.as_str()))
        .filter(|name| name.len() <= 200 && !name.contains(char::is_control))
        .ok_or_else(|| D::Error::custom("must be a plain file name, without a folder"))
}

/// TOML's own date-time, or the same in quotes.
fn moment<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Timestamp>, D::Error> {
    let value = toml::Value::deserialize(input)?;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.parse()
        .map(Some)
        .map_err(|_| D::Error::custom("must be a time with its offset, such as 2030-06-30T18:00:00Z"))
}
