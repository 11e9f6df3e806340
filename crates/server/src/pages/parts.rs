//! Small pieces that several pages show.

use arh_api::{EntryId, LogQuery, Order, Status, Summary};
use arh_contract::speed::both_figures;
use arh_contract::text::{commas, ratio, shorten, signed};
use jiff::Timestamp;
use maud::{Markup, html};

const NOTE_BYTES: usize = 240;

pub fn entry_path(id: EntryId) -> String {
    format!("/entries/{id}")
}

pub fn entry_link(id: EntryId) -> Markup {
    html! { a href=(entry_path(id)) { "entry " (id) } }
}

pub fn search_path(query: &LogQuery) -> String {
    format!("/entries?{}", serde_urlencoded::to_string(query).expect("a query is a flat list"))
}

pub fn author_path(name: &str) -> String {
    search_path(&LogQuery { author: Some(name.into()), ..LogQuery::default() })
}

pub fn review_commands(id: EntryId) -> Markup {
    html! { pre { "arh review " (id) " approve -m REASON\narh review " (id) " reject -m REASON" } }
}

pub fn sign_in_form() -> Markup {
    html! {
        form.search method="post" action="/sign-in" {
            input type="password" name="token" placeholder="arh_…" aria-label="Token" autocomplete="off" required;
            button { "Sign in" }
        }
        p.quiet { "Your token lets this browser read what is yours to read. It cannot submit or decide anything." }
    }
}

pub fn badge(status: Status) -> Markup {
    html! { span.badge.(status) { (status.to_string().replace('_', " ")) } }
}

pub fn moment(at: Timestamp) -> Markup {
    html! { time datetime=(format!("{at:.0}")) { (at.strftime("%Y-%m-%d %H:%M")) } }
}

pub fn seconds(seconds: f64) -> String {
    let decimals = if seconds < 10.0 { 2 } else { usize::from(seconds < 100.0) };
    format!("{} s", commas(format!("{seconds:.decimals$}")))
}

/// Of the compressor and the decompressor, or nothing.
pub fn speeds(entry: &Summary) -> String {
    let both = both_figures(entry.compress_mb_s, entry.decompress_mb_s);
    if both.is_empty() { both } else { format!("{both} MB/s") }
}

/// On a frontier as a multiple of the baseline's, and otherwise in seconds.
pub fn time_of(entry: &Summary) -> String {
    let relative = entry.time_ratio.map(|time| format!("{}×", ratio(time)));
    relative.or(entry.cpu_s.map(seconds)).unwrap_or_default()
}

/// A card that starts closed.
pub fn folded(id: &str, heading: Markup, content: Markup) -> Markup {
    html! { section.card id=(id) { details { summary { h2 { (heading) } } (content) } } }
}

/// A headline figure.
pub fn tile(label: &str, figure: Option<String>, remark: Markup) -> Markup {
    html! {
        div.card.tile {
            h2 { (label) }
            p.figure { (figure.as_deref().unwrap_or("–")) }
            p.quiet { (remark) }
        }
    }
}

/// `query` gave the entries. The headings lead to the same in another order.
pub fn entry_table(entries: &[Summary], query: &LogQuery) -> Markup {
    let heading = |sort, name| {
        let sorted = LogQuery { sort, before: None, limit: None, frontier: false, ..query.clone() };
        html! { a.sorted[query.sort == sort && !query.frontier] href=(search_path(&sorted)) { (name) } }
    };
    html! {
        table.entries {
            thead { tr {
                th { (heading(None, "Entry")) } th { "Status" } th { "Note" }
                th.number { (heading(Some(Order::Score), "Score")) }
                th.number { (heading(Some(Order::Gain), "Gain")) }
                th.number { (heading(Some(Order::Cpu), "CPU")) }
            } }
            tbody { @for entry in entries { (entry_row(entry)) } }
        }
        @if entries.iter().any(|entry| entry.score.is_some() && !entry.verified) {
            p.quiet { "~ unverified: the size could not count, so the decompressor was not run." }
        }
    }
}

fn entry_row(entry: &Summary) -> Markup {
    html! {
        tr {
            td.id { a href=(entry_path(entry.id)) { (entry.id) } }
            td.status { (badge(entry.status)) }
            td.note {
                (shorten(&entry.note, NOTE_BYTES))
                div.quiet {
                    bdi { (entry.author) } " · " (moment(entry.submitted_at))
                    @if let Some(kind) = entry.failure { " · " (kind) }
                }
            }
            td.number.total {
                @if let Some(score) = entry.score { @if !entry.verified { "~" } (commas(score)) }
                @if let Some(score) = entry.public_score { div.quiet { (commas(score)) " public" } }
            }
            td.number.gain.won[entry.status == Status::Accepted] { (entry.gain.map(signed).unwrap_or_default()) }
            td.number.cpu { (time_of(entry)) div { (speeds(entry)) } }
        }
    }
}
