//! One entry.

use arh_api::{Caller, EntryId, EntryView, Error, Role, Status};
use arh_contract::items::CategoryFigures;
use arh_contract::speed::figure;
use arh_contract::text::{commas, ratio, signed};
use axum::extract::{Path, State};
use maud::{Markup, html};

use super::layout::{Live, page};
use super::parts::{
    author_path, badge, entry_link, entry_path, folded, moment, review_commands, seconds, tile,
};
use crate::access::Who;
use crate::app::{App, Shared};
use crate::refusal::Reply;

/// One entry
#[utoipa::path(get, path = "/entries/{id}", tag = "pages", responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn entry_page(
    State(app): State<Shared>,
    Who { caller, .. }: Who,
    Path(id): Path<EntryId>,
) -> Reply<Markup> {
    // This may be behind, which only makes the page fetch itself once more.
    let seq = *app.latest_event.borrow();
    let entry = app.ledger.show(&caller, id).await?;
    let content = html! {
        (verdict(&entry, &caller))
        @if entry.tree_sha256.is_some() { (changes(&app, &caller, &entry).await?) }
        @if entry.summary.score.or(entry.summary.public_score).is_some() { (figures(&entry)) }
        @if let Some(result) = entry.result.as_ref().filter(|result| result.categories.len() > 1) { (categories(&result.categories)) }
        @if let Some(report) = &entry.audit { (super::audit::audit(&serde_json::from_value(report.clone())?)) }
        (facts(&entry))
    };
    let is_settled = !entry.summary.pending && entry.summary.status != Status::Accepted;
    let live = Live { seq: Some(seq), only: is_settled.then_some(id) };
    Ok(page(&app, &caller, &format!("Entry {id}"), live, content))
}

fn verdict(entry: &EntryView, caller: &Caller) -> Markup {
    let summary = &entry.summary;
    html! {
        section.card #verdict {
            h1 {
                "Entry " (summary.id) " " (badge(summary.status))
                @if entry.incumbent { " " span.badge.running { "incumbent" } }
            }
            p.quiet {
                "by " a href=(author_path(&summary.author)) { bdi { (summary.author) } }
                " · " (moment(summary.submitted_at))
            }
            @if !summary.note.is_empty() { blockquote.prose { (summary.note) } }
            // A compiler's or a diff's complaint is laid out in columns.
            @if matches!(summary.status, Status::Invalid | Status::Refused) {
                pre.prose { (entry.detail) }
            } @else {
                p.prose { strong { "Why: " } (entry.detail) }
            }
            @if let Some(queue) = &entry.queue {
                p {
                    "Place " (commas(queue.place)) " in the queue"
                    @if let Some(estimate_s) = queue.estimate_s { ", about " (commas(estimate_s)) " s to go" }
                    "."
                }
            }
            @if summary.status == Status::Held && !summary.pending && caller.role == Role::Owner {
                (review_commands(summary.id))
            }
        }
    }
}

fn figures(entry: &EntryView) -> Markup {
    let EntryView { summary, figures, .. } = entry;
    let usage = |side: &str, cpu_s: Option<f64>, mb_s: Option<f64>, peak_mib: Option<f64>| match cpu_s
        .zip(peak_mib)
    {
        Some((cpu_s, peak_mib)) => {
            html! { (seconds(cpu_s)) @if let Some(mb_s) = mb_s { " (" (figure(mb_s)) " MB/s)" } " and " (commas(peak_mib.round())) " MiB to " (side) }
        }
        None => html! { "not run" },
    };
    let trust = if summary.verified { "round trip verified" } else { "unverified: this size cannot count" };
    html! {
        section.tiles #figures {
            @if let Some(public_score) = summary.public_score {
                (tile("Score", summary.score.map(commas), html! { (entry.metric) " on the held-out files; shown once accepted" }))
                (tile("Public score", Some(commas(public_score)), html! { "the figures below are public too" }))
            } @else {
                (tile("Score", summary.score.map(commas), html! { (entry.metric) "; " (trust) }))
            }
            (tile("Gain", summary.gain.map(signed), html! { "on the incumbent of its moment" }))
            (tile("Archive", figures.archive_bytes.map(commas), usage("compress", figures.compress_cpu_s, figures.compress_mb_s, figures.compress_peak_mib)))
            @if let Some(time) = summary.time_ratio {
                (tile("Time", Some(format!("{}×", ratio(time))), html! { "the baseline's CPU time, run in turns" }))
            }
            @if figures.decompressor_bytes != Some(0) { (tile("Decompressor", figures.decompressor_bytes.map(commas), usage("decompress", figures.decompress_cpu_s, figures.decompress_mb_s, figures.decompress_peak_mib))) }
        }
    }
}

fn categories(categories: &[CategoryFigures]) -> Markup {
    let table = html! {
        div.wide { table {
            thead { tr {
                th { "Category" } th.number { "Files" } th.number { "Bytes" } th.number { "Archives" }
                th.number { "Mean ratio, ppm" }
            } }
            tbody { @for category in categories { tr {
                td.note { bdi { @if category.name.is_empty() { "." } @else { (category.name) } } }
                td.number { (commas(category.n_items)) }
                td.number { (commas(category.bytes)) }
                td.number { (commas(category.archive_bytes)) }
                td.number { (category.mean_ratio_ppm.map(commas).unwrap_or_default()) }
            } } }
        } }
    };
    folded("categories", html! { "By category" }, table)
}

fn facts(entry: &EntryView) -> Markup {
    let summary = &entry.summary;
    let api = format!("/api{}", entry_path(summary.id));
    let result = entry.result.as_ref();
    let hashes = [
        ("Sources' hash", entry.tree_sha256.as_ref()),
        ("Archive's hash", result.and_then(|result| result.archive_sha256.as_ref())),
        ("Decompressor's hash", result.and_then(|result| result.decompressor_sha256.as_ref())),
        ("Rules' fingerprint", entry.fingerprint.as_ref()),
    ];
    html! {
        section.card #facts { dl {
            @if let Some(oldest) = entry.lineage.last() {
                dt { "Lineage" }
                dd {
                    (summary.id)
                    @for id in &entry.lineage { " ← " a href=(entry_path(*id)) { (id) } }
                    @if *oldest != 0 { " ← …" }
                }
            }
            @if let Some(approval) = &entry.approval { dt { "Approved by" } dd.prose { (approval) } }
            @if let Some(id) = entry.reused_from { dt { "Shares the run of" } dd { (entry_link(id)) ", with the same executables" } }
            @if let Some(at) = summary.decided_at { dt { "Decided" } dd { (moment(at)) ", in round " (summary.round) } }
            @if let Some(host) = &entry.host { dt { "Measured on" } dd { (host.name) " (" (host.class) ") " (host.cpu) } }
            @for (label, hash) in hashes { @if let Some(hash) = hash { dt { (label) } dd { code { (hash) } } } }
            dt { "Downloads" }
            dd.downloads {
                @if entry.readable && entry.tree_sha256.is_some() {
                    a href={ (api) "/sources.zip" } { "sources" }
                    a href={ (api) "/diff" } { "diff" }
                }
                @if entry.readable && entry.has_files {
                    a href={ (api) "/files/archive" } { "archive" }
                    @if entry.figures.decompressor_bytes != Some(0) { a href={ (api) "/files/decompress" } { "decompressor" } }
                }
                @if result.is_some_and(|result| !result.categories.is_empty()) {
                    a href={ (api) "/files/items" } { "each file's figures" }
                }
                a href=(api) { "JSON" }
            }
        } }
    }
}

async fn changes(app: &App, caller: &Caller, entry: &EntryView) -> Reply<Markup> {
    let shown = match app.ledger.diff(caller, entry.summary.id).await {
        Err(Error::Forbidden(reason)) => html! { p.quiet { "Not shown: " (reason) "." } },
        diff => super::diff::coloured(&diff?),
    };
    Ok(html! {
        section.card #diff {
            @match entry.summary.base {
                Some(base) => h2 {
                    span { "Changes from " (entry_link(base)) }
                    @if entry.readable { a href={ "/compare?a=" (base) "&b=" (entry.summary.id) } { "Side by side" } }
                },
                None => h2 { "Sources" },
            }
            (shown)
        }
    })
}
