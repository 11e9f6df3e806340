//! Other compressors' published sizes for enwik8. They say nothing of any other corpus.

use arh_contract::text::commas;
use maud::{Markup, html};

/// The name, the bytes, and whether those include the decompressor.
const PUBLISHED: [(&str, u64, bool); 6] = [
    ("cmix v21", 14_623_723, false),
    ("Hutter Prize record, 2017", 15_284_944, true),
    ("paq8hp12any -8", 16_230_028, false),
    ("AR-bench's best agent", 17_289_760, true),
    ("lpaq1 9", 19_755_948, false),
    ("xz -9e", 24_831_648, false),
];

pub fn published_sizes(incumbent_bytes: Option<u64>) -> Markup {
    let published = PUBLISHED.map(|(name, bytes, is_total)| {
        let remark = if is_total { "published, with its decompressor" } else { "published, archive only" };
        (bytes, name, remark, false)
    });
    let mut rows = published.to_vec();
    rows.extend(incumbent_bytes.map(|bytes| (bytes, "The incumbent", "measured here", true)));
    rows.sort();
    html! {
        section.card #ladder {
            h2 { "Published sizes for enwik8" }
            table { @for (bytes, name, remark, is_ours) in rows {
                tr.ours[is_ours] { td.note { (name) div.quiet { (remark) } } td.number { (commas(bytes)) } }
            } }
            p.quiet { "The published ones were not run here, and some need far more than this challenge's caps." }
        }
    }
}
