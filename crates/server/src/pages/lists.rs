//! The history, and the owner's list of held entries.

use arh_api::{LogQuery, Status};
use arh_contract::text::{commas, signed};
use axum::extract::State;
use maud::{Markup, html};

use super::layout::{Live, page};
use super::parts::{entry_path, entry_table, moment, review_commands, search_path};
use crate::access::{Owner, Who};
use crate::app::Shared;
use crate::refusal::Reply;
use crate::search::Search;

const PAGE: usize = 50;
const FILTERS: [Status; 5] =
    [Status::Accepted, Status::NotImproved, Status::Invalid, Status::Held, Status::Queued];

/// The history
#[utoipa::path(get, path = "/entries", tag = "pages", params(LogQuery),
    responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn entries_page(State(app): State<Shared>, who: Who, Search(query): Search) -> Reply<Markup> {
    let query = LogQuery { limit: None, ..query };
    let seq = *app.latest_event.borrow();
    let list = async {
        let mut entries = app.ledger.log(&LogQuery { limit: Some(PAGE as u64 + 1), ..query.clone() }).await?;
        let has_older = entries.len() > PAGE && !query.frontier;
        entries.truncate(entries.len() - usize::from(has_older));
        let older = LogQuery { before: entries.last().map(|entry| entry.id), ..query.clone() };
        Ok(html! {
            section.card {
                @if entries.is_empty() { p.quiet { "No entry matches." } } @else { (entry_table(&entries, &query)) }
                @if query.sort.is_some() { p.quiet { "Only this round's entries that can be compared are sorted." } }
                @if has_older && query.sort.is_none() { p { a href=(search_path(&older)) { "Older entries" } } }
            }
        })
    };
    let content = html! { (search(&query)) (app.lists.get(&app.ledger, &search_path(&query), list).await?) };
    Ok(page(&app, &who.caller, "Entries", Live::after(seq), content))
}

fn search(query: &LogQuery) -> Markup {
    let with_status =
        |status| search_path(&LogQuery { status, before: None, frontier: false, ..query.clone() });
    html! {
        section.intro {
            h1 { "Entries" @if let Some(author) = &query.author { " by " bdi { (author) } } }
            form.search action="/entries" {
                input type="search" name="grep" value=[&query.grep] placeholder="Notes and authors" aria-label="Notes and authors";
                @if let Some(status) = query.status { input type="hidden" name="status" value=(status); }
                @if let Some(author) = &query.author { input type="hidden" name="author" value=(author); }
                button { "Search" }
            }
            p.filters {
                a.chosen[query.status.is_none() && !query.frontier] href=(with_status(None)) { "all" }
                @for status in FILTERS {
                    a.chosen[query.status == Some(status)] href=(with_status(Some(status))) { (status.to_string().replace('_', " ")) }
                }
                a.chosen[query.frontier] href="/entries?frontier=true" { "frontier" }
            }
        }
    }
}

/// The entries that wait for the owner
#[utoipa::path(get, path = "/held", tag = "pages", security(("token" = ["owner"])),
    responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn held_page(State(app): State<Shared>, Owner(owner): Owner) -> Reply<Markup> {
    let overview = app.ledger.overview().await?;
    let mut entries = Vec::new();
    for id in overview.held.iter().take(PAGE) {
        entries.push(app.ledger.show(&owner.caller, *id).await?);
    }
    let content = html! {
        section.intro {
            h1 { "Held for review" }
            p.quiet {
                @match overview.held.len() {
                    0 => "Nothing waits for you.",
                    held => { (commas(held)) " in all, oldest first. Read an entry's diff and audit, and decide with arh." },
                }
            }
        }
        @for entry in &entries {
            @let summary = &entry.summary;
            section.card {
                h2 {
                    a.title href=(entry_path(summary.id)) { "Entry " (summary.id) }
                    span { (summary.score.map(commas).unwrap_or_default()) " " span.won { (summary.gain.map(signed).unwrap_or_default()) } }
                }
                p.quiet { "by " bdi { (summary.author) } " · " (moment(summary.submitted_at)) }
                @if !summary.note.is_empty() { blockquote.prose { (summary.note) } }
                p.prose { (entry.detail) }
                @if summary.pending { p.quiet { "Approved, and waiting for its turn." } } @else { (review_commands(summary.id)) }
            }
        }
    };
    Ok(page(&app, &owner.caller, "Held", Live::after(overview.seq), content))
}
