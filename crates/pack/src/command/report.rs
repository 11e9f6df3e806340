//! What the command says. Only a listing and JSON go to stdout.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use arh_contract::text::{commas, printable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::input::{Input, STANDARD_STREAM};
use crate::listing::Listing;
use crate::summary::Summary;

pub fn note(message: &str) {
    let _ = writeln!(io::stderr(), "arh: {}", printable(message));
}

pub fn answer(text: &str) {
    // A reader that has left, such as `head`, is no error.
    let _ = writeln!(io::stdout(), "{text}");
}

pub fn name(path: &Path) -> String {
    match path == STANDARD_STREAM {
        true => "standard input".into(),
        false => printable(&path.to_string_lossy()).replace('\n', "\\n"),
    }
}

/// Of the input's bytes. It shows only on a terminal, and goes when it is dropped.
pub fn progress_bar(input: &Input, name: &str, is_wanted: bool) -> ProgressBar {
    if !is_wanted || !io::stderr().is_terminal() || input.file.is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match input.metadata.is_file() {
        true => {
            (ProgressBar::new(input.metadata.len()), "{spinner} {prefix} {elapsed} {bar:24} {decimal_bytes}")
        }
        false => (ProgressBar::no_length(), "{spinner} {prefix} {elapsed} {decimal_bytes}"),
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = bar.with_style(style).with_prefix(name.to_owned()).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

fn blocks(count: u64) -> String {
    format!("{} block{}", commas(count), if count == 1 { "" } else { "s" })
}

fn sizes(content_bytes: u64, packed_bytes: u64) -> String {
    let sizes = format!("{} bytes packed to {}", commas(content_bytes), commas(packed_bytes));
    match content_bytes {
        0 => sizes,
        _ => format!("{sizes} ({:.1}%)", 100.0 * packed_bytes as f64 / content_bytes as f64),
    }
}

pub fn packed(summary: &Summary) -> String {
    let mut line = format!(
        "{}; {} with the codec, {} with DEFLATE",
        sizes(summary.content_bytes, summary.packed_bytes),
        blocks(summary.codec_blocks),
        commas(summary.deflate_blocks)
    );
    let reasons = fallbacks(summary);
    if !reasons.is_empty() {
        line += &format!(": the codec {}", reasons.join(", "));
    }
    if let Some(detail) = &summary.fallbacks.first_detail {
        line += &format!(" ({detail})");
    }
    line
}

pub fn fallbacks(summary: &Summary) -> Vec<String> {
    let fallbacks = &summary.fallbacks;
    let reasons = [
        ("failed on", fallbacks.failed),
        ("ran out of time on", fallbacks.out_of_time),
        ("gave wrong bytes for", fallbacks.wrong),
        ("did not shrink", fallbacks.not_smaller),
        ("lost to DEFLATE on", fallbacks.lost_to_deflate),
    ];
    let met = reasons.into_iter().filter(|(_, count)| *count > 0);
    met.map(|(reason, count)| format!("{reason} {}", blocks(count))).collect()
}

pub fn unpaid_hint(decompressor_bytes: u64) -> String {
    format!(
        "an input that is too small to pay for the decompressor's {} bytes gets DEFLATE; for small files use \
         --thin, or pack them together",
        commas(decompressor_bytes)
    )
}

pub fn listed(listing: &Listing) -> String {
    let mut text = format!(
        "{}; {} with a codec, {} with DEFLATE",
        sizes(listing.content_bytes, listing.packed_bytes),
        blocks(listing.codec_blocks),
        commas(listing.deflate_blocks)
    );
    if listing.archives > 1 {
        text += &format!("; {} archives joined", commas(listing.archives));
    }
    for sha256 in &listing.embedded {
        text += &format!("\n  holds the decompressor {sha256}");
    }
    for sha256 in &listing.needed {
        text += &format!("\n  needs the decompressor {sha256}");
    }
    text
}
