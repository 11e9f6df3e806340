//! Other compressors' published sizes for enwik8. They say nothing of any other corpus.

use arh_contract::ladder;
use arh_contract::text::commas;
use maud::{Markup, html};

pub fn published_sizes(incumbent_bytes: Option<u64>) -> Markup {
    let published = ladder::ENWIK8.iter().filter(|rung| rung.is_landmark).map(|rung| {
        let remark = if rung.has_decompressor {
            "published, with its decompressor"
        } else {
            "published, archive only"
        };
        (rung.bytes, rung.name, remark, false)
    });
    let mut rows: Vec<_> = published.collect();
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
