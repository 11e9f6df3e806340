//! Two entries side by side.

use std::cmp::Reverse;

use arh_api::{Caller, EntryId, EntryView, Error, KeptFile, Result};
use arh_contract::items::{ItemFigures, Items};
use arh_contract::text::{commas, ratio, shorten};
use axum::extract::State;
use maud::{Markup, html};
use serde::Deserialize;
use utoipa::IntoParams;

use super::layout::{Live, page};
use super::parts::{badge, entry_link, seconds};
use crate::access::Who;
use crate::app::{App, Shared, blocking};
use crate::refusal::Reply;
use crate::search::Parameters;

const MOST_FILES: usize = 200;
const OPEN_FILES: usize = 20;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Pair {
    /// The entry on the left.
    a: Option<EntryId>,
    /// The entry on the right.
    b: Option<EntryId>,
}

/// Two entries' figures, archives and sources
#[utoipa::path(get, path = "/compare", tag = "pages", params(Pair),
    responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn compare_page(
    State(app): State<Shared>,
    Who { caller, .. }: Who,
    Parameters(Pair { a, b }): Parameters<Pair>,
) -> Reply<Markup> {
    let content = html! {
        section.intro {
            h1 { "Side by side" }
            form.search action="/compare" {
                input type="number" name="a" min="0" value=[a] placeholder="Entry" aria-label="The entry on the left" required;
                input type="number" name="b" min="0" value=[b] placeholder="Entry" aria-label="The entry on the right" required;
                button { "Compare" }
            }
        }
        @if let Some((a, b)) = a.zip(b) { (comparison(&app, &caller, a, b).await?) }
    };
    Ok(page(&app, &caller, "Side by side", Live::default(), content))
}

async fn comparison(app: &App, caller: &Caller, a: EntryId, b: EntryId) -> Result<Markup> {
    let diff = app.ledger.diff_between(caller, a, b).await?;
    let left = app.ledger.show(caller, a).await?;
    let right = app.ledger.show(caller, b).await?;
    let is_comparable = left.fingerprint == right.fingerprint;
    Ok(html! {
        section.card #figures {
            (figures(&left, &right))
            @if !is_comparable { p.quiet { "They were not measured under the same rules." } }
        }
        @if is_comparable { (archives([a, b], items(app, caller, a).await?, items(app, caller, b).await?)) }
        section.card #diff { h2 { "Sources" } (super::diff::side_by_side(&diff)) }
    })
}

fn figures(left: &EntryView, right: &EntryView) -> Markup {
    type Row = (&'static str, fn(&EntryView) -> Option<f64>, fn(f64) -> String);
    let whole: fn(f64) -> String = |number| commas(number.round());
    let rows: [Row; 8] = [
        ("Score", |entry| entry.summary.score.map(|score| score as f64), whole),
        ("Public score", |entry| entry.summary.public_score.map(|score| score as f64), whole),
        ("Time to the baseline's", |entry| entry.summary.time_ratio, ratio),
        ("Archive", |entry| entry.figures.archive_bytes.map(|bytes| bytes as f64), whole),
        ("Decompressor", |entry| entry.figures.decompressor_bytes.map(|bytes| bytes as f64), whole),
        ("CPU to compress", |entry| entry.figures.compress_cpu_s, seconds),
        ("CPU to decompress", |entry| entry.figures.decompress_cpu_s, seconds),
        ("MiB to compress", |entry| entry.figures.compress_peak_mib, ratio),
    ];
    html! {
        div.pair { @for entry in [&left.summary, &right.summary] { div {
            strong { (entry_link(entry.id)) } " " (badge(entry.status))
            p.prose { (shorten(&entry.note, 240)) }
            p.quiet { "by " bdi { (entry.author) } }
        } } }
        table {
            (headings("", [left.summary.id, right.summary.id]))
            tbody { @for (name, figure, shown) in rows {
                @let both = [left, right].map(figure);
                @if both.iter().flatten().any(|figure| *figure > 0.0) { tr {
                    td.note { (name) }
                    @for figure in both { td.number { (figure.map_or("–".into(), shown)) } }
                    (change(both[0].zip(both[1])))
                } }
            } }
        }
    }
}

fn headings(first: &str, ids: [EntryId; 2]) -> Markup {
    html! { thead { tr { th { (first) } @for id in ids { th.number { "Entry " (id) } } th.number { "Change" } } } }
}

fn change(figures: Option<(f64, f64)>) -> Markup {
    let percent = figures.filter(|(old, _)| *old > 0.0).map(|(old, new)| 100.0 * (new / old - 1.0));
    html! {
        td.number.won[percent.is_some_and(|percent| percent < 0.0)].lost[percent > Some(0.0)] {
            @if let Some(percent) = percent { (format!("{percent:+.2}%")) }
        }
    }
}

/// Of the public files. None for a challenge on one file, or for an entry that was not verified.
async fn items(app: &App, caller: &Caller, id: EntryId) -> Result<Vec<ItemFigures>> {
    let mut text = Vec::new();
    match app.ledger.copy_kept_file(caller, id, KeptFile::Items, &mut text).await {
        Err(Error::NotFound(_)) => return Ok(Vec::new()),
        copied => copied?,
    }
    Ok(blocking(move || serde_json::from_slice::<Items>(&text)).await??.items)
}

fn archives(ids: [EntryId; 2], left: Vec<ItemFigures>, right: Vec<ItemFigures>) -> Markup {
    let mut files: Vec<_> = left.iter().zip(&right).collect();
    files.sort_by_key(|(left, right)| Reverse(left.archive_bytes.abs_diff(right.archive_bytes)));
    html! {
        @if !files.is_empty() { section.card #files { details open[files.len() <= OPEN_FILES] {
            summary { h2 { "Archives, file by file" span.quiet { (commas(files.len())) " files, the largest change first" } } }
            table {
                (headings("File", ids))
                tbody { @for (left, right) in files.iter().take(MOST_FILES) { tr {
                    td.note { bdi { (left.name) } }
                    @for item in [left, right] { td.number { (commas(item.archive_bytes)) } }
                    (change(Some((left.archive_bytes as f64, right.archive_bytes as f64))))
                } } }
            }
            @if files.len() > MOST_FILES { p.quiet { "These are the first " (MOST_FILES) "." } }
        } } }
    }
}
