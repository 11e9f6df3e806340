//! The front page.

use std::sync::Arc;

use arh_api::{LogQuery, Overview, Result, Role};
use arh_contract::Side;
use arh_contract::config::{ENWIK8_SHA256, Format, GateMode, MetricName};
use arh_contract::text::{commas, shorten};
use arh_engine::peers::best_peer;
use arh_ledger::Ledger;
use axum::Extension;
use axum::extract::State;
use jiff::Timestamp;
use maud::{Markup, html};

use super::charts::{Charts, read_charts};
use super::layout::{Live, page};
use super::parts::{badge, entry_link, entry_path, entry_table, moment, tile};
use super::published::published_sizes;
use super::standings::{Column, ranking};
use crate::access::Who;
use crate::app::Shared;
use crate::memo::{Lagging, Memo};
use crate::refusal::Reply;

const RECENT_ENTRIES: u64 = 15;
const AUTHORS: usize = 10;

#[derive(Default)]
pub struct FrontCache {
    present: Memo<Arc<Present>>,
    past: Arc<Lagging<Arc<Past>>>,
}

/// The parts that cost the same however long the history is.
struct Present {
    headline: Markup,
    queue: Markup,
    recent: Markup,
    published: Option<Markup>,
}

/// The parts that read the whole history.
struct Past {
    charts: Charts,
    authors: Markup,
}

/// The leaderboard
#[utoipa::path(get, path = "/", tag = "pages", responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn front_page(
    State(app): State<Shared>,
    Extension(cache): Extension<Arc<FrontCache>>,
    who: Who,
) -> Reply<Markup> {
    let (seq, past) = cache.past.get(&app.ledger, past(app.clone())).await?;
    let present = cache.present.get(&app.ledger, &app.status_question(), present(&app.ledger)).await?;
    let config = app.config();
    // The peers' scores are figures of the held-out files too.
    let may_see_peers = config.held_out.is_none() || who.caller.role == Role::Owner;
    let peers = best_peer(app.ledger.challenge())
        .filter(|_| may_see_peers)
        .map(|best| best.timed)
        .unwrap_or_default();
    let content = html! {
        section.intro {
            h1 {
                "The smallest " (counted(config.metric.name)) " for " (config.corpus.name)
                @if config.metric.format == Format::Gzip { ", as gzip" }
                @if config.gate.mode == GateMode::Frontier { ", at every speed" }
            }
            p.quiet {
                (commas(config.corpus.bytes)) " bytes, with " (commas(config.limits.cpu_s)) " s of CPU a side. "
                @for side in [Side::Compress, Side::Decompress] {
                    @let floor = config.limits.floor(side);
                    @if !floor.is_none() { "It must " (side) " at " (floor) " or more. " }
                }
                @if let Some(pin) = &config.held_out { "Scores are of " (commas(pin.bytes)) " more bytes, which are held out. " }
                @if let Some(at) = config.service.opens_at.filter(|at| *at > Timestamp::now()) {
                    strong { "Opens at " (moment(at)) " UTC." } " "
                }
                @if let Some(at) = config.service.closes_at {
                    strong { (if at <= Timestamp::now() { "Closed at " } else { "Closes at " }) (moment(at)) " UTC." } " "
                }
                a href="/rules" { "How to take part" }
            }
        }
        (past.authors)
        (present.headline)
        (past.charts.draw(&peers))
        div.columns {
            (present.recent)
            div.stack { (present.queue) @if let Some(published) = &present.published { (published) } }
        }
    };
    Ok(page(&app, &who.caller, "Leaderboard", Live::after(seq), content))
}

fn counted(metric: MetricName) -> &'static str {
    match metric {
        MetricName::TotalBytes => "archive and decompressor",
        MetricName::HutterBytes => "archive, compressor and decompressor",
        MetricName::ArchiveBytes => "archives",
        MetricName::MeanRatioPpm => "mean ratio",
    }
}

async fn present(ledger: &Ledger) -> Result<Arc<Present>> {
    let overview = ledger.overview().await?;
    let recent = ledger.log(&LogQuery { limit: Some(RECENT_ENTRIES), ..LogQuery::default() }).await?;
    let is_enwik8 = ledger.challenge().config.corpus.sha256 == ENWIK8_SHA256;
    // An incumbent from before a change of rules may have been measured on other data.
    let comparable_total = if overview.rules_changed { None } else { overview.incumbent.total_bytes };
    Ok(Arc::new(Present {
        headline: headline(&overview, ledger.blocked_reason().await?),
        queue: queue(&overview),
        recent: html! {
            section.card #recent {
                h2 { "Recent entries" a href="/entries" { "All " (commas(overview.entries)) } }
                (entry_table(&recent, &LogQuery::default()))
            }
        },
        published: is_enwik8.then(|| published_sizes(comparable_total)),
    }))
}

async fn past(app: Shared) -> Result<Arc<Past>> {
    let authors = &app.standings().await?.authors;
    let authors = html! {
        section.card #authors {
            h2 { "Ranking" a href="/standings" { "All standings" } }
            (ranking(&authors[..authors.len().min(AUTHORS)], Column::Credit))
        }
    };
    Ok(Arc::new(Past { charts: read_charts(&app.ledger).await?, authors }))
}

fn headline(overview: &Overview, blocked_reason: Option<String>) -> Markup {
    let incumbent = &overview.incumbent;
    let total = incumbent.score;
    let baseline = overview.baseline_bytes;
    let holder = html! {
        (entry_link(incumbent.id))
        @if total.is_some() { " by " bdi { (incumbent.author) } } @else { " is " (badge(incumbent.status)) }
    };
    let gained = baseline.zip(total).map(|(baseline, total)| baseline.saturating_sub(total));
    let progress = html! {
        @if let Some((gained, baseline)) = gained.zip(baseline) {
            (format!("{:.2}%", 100.0 * gained as f64 / baseline as f64)) " of " (commas(baseline))
        }
        @if overview.round > 1 { ", in round " (overview.round) }
    };
    html! {
        section.tiles #standing {
            @if let Some(reason) = blocked_reason { p.card.warning.prose { "For now " (reason) } }
            (tile("Incumbent", total.map(commas), holder))
            (tile("To beat", overview.to_beat.map(commas), html! { "the largest " (overview.metric) " that passes" }))
            (tile("Gained", gained.map(commas), progress))
            (tile("Unreviewed", Some(commas(overview.unreviewed_gain)), html! { "gain that nobody approved" }))
        }
        @if let Some(standing) = overview.against_best_peer() { p.card #peer { (standing) } }
    }
}

fn queue(overview: &Overview) -> Markup {
    let unlisted = overview.pending.saturating_sub(overview.queue.len() as u64);
    html! {
        section.card #queue {
            h2 {
                "Queue"
                @if !overview.held.is_empty() { a href="/entries?status=held" { (commas(overview.held.len())) " held" } }
            }
            @if overview.queue.is_empty() { p.quiet { "Nothing is waiting." } }
            table { @for entry in &overview.queue { tr {
                td.id { a href=(entry_path(entry.id)) { (entry.id) } }
                td.note { (shorten(&entry.note, 80)) div.quiet { bdi { (entry.author) } } }
                td.number { (badge(entry.status)) }
            } } }
            @if unlisted > 0 { p.quiet { "and " (commas(unlisted)) " more" } }
        }
    }
}
