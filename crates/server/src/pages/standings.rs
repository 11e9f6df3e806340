//! The ranking of authors.

use std::cmp::Reverse;

use arh_api::AuthorStanding;
use arh_contract::text::commas;
use axum::extract::State;
use maud::{Markup, html};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::layout::{Live, page};
use super::parts::{author_path, entry_path};
use crate::access::Who;
use crate::app::Shared;
use crate::refusal::Reply;
use crate::search::Parameters;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Column {
    #[default]
    Credit,
    Author,
    Score,
    Accepted,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Sorting {
    /// The column to sort by.
    #[param(inline)]
    sort: Column,
}

/// Every author's rank, for each round and in all
#[utoipa::path(get, path = "/standings", tag = "pages", params(Sorting),
    responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn standings_page(
    State(app): State<Shared>,
    who: Who,
    Parameters(Sorting { sort }): Parameters<Sorting>,
) -> Reply<Markup> {
    let seq = *app.latest_event.borrow();
    let standings = app.standings().await?;
    let content = html! {
        section.intro {
            h1 { "Standings" }
            p.quiet {
                "Credit is about 1 for each percent gained, and is shared with the near misses that led there. "
                @if let Some(finality) = standings.finality() { strong { (finality) } " " }
                a href="/api/standings.csv" download="standings.csv" { "Download as CSV" }
            }
        }
        section.card #overall { h2 { "In all" } (ranking(&standings.authors, sort)) }
        @if standings.rounds.len() > 1 {
            @for round in standings.rounds.iter().rev() {
                section.card id={ "round-" (round.round) } { h2 { "Round " (round.round) } (ranking(&round.authors, sort)) }
            }
        }
    };
    Ok(page(&app, &who.caller, "Standings", Live::after(seq), content))
}

/// `authors` come in the order of their credit.
pub fn ranking(authors: &[AuthorStanding], sort: Column) -> Markup {
    let Some(leader) = authors.first() else { return html! { p.quiet { "Nobody has entered yet." } } };
    let mut rows: Vec<&AuthorStanding> = authors.iter().collect();
    match sort {
        Column::Credit => {}
        Column::Author => rows.sort_by_key(|row| row.author.to_lowercase()),
        Column::Score => rows.sort_by_key(|row| row.best_score.unwrap_or(u64::MAX)),
        Column::Accepted => rows.sort_by_key(|row| Reverse(row.accepted)),
    }
    let heading =
        |column, name| html! { a.sorted[sort == column] href={ "/standings?sort=" (column) } { (name) } };
    html! {
        table.ranking {
            thead { tr {
                th { "Rank" } th { (heading(Column::Author, "Author")) } th.bar {}
                th.number { (heading(Column::Credit, "Credit")) }
                th.number { (heading(Column::Score, "Best entry")) }
                th.number.minor { (heading(Column::Accepted, "Accepted")) }
            } }
            tbody { @for row in rows { tr {
                td { span.rank.medal[row.rank <= 3 && row.credit > 0.0] data-rank=(row.rank) { (row.rank) } }
                td.author { a href=(author_path(&row.author)) { bdi { (row.author) } } }
                td.bar { @if row.credit > 0.0 { progress value=(row.credit) max=(leader.credit) aria-hidden="true" {} } }
                td.number.won[row.credit > 0.0] { (format!("{:.3}", row.credit)) }
                td.number { @if let Some((id, score)) = row.best_entry.zip(row.best_score) {
                    a href=(entry_path(id)) title={ "Entry " (id) } { (commas(score)) }
                } }
                td.number.minor.quiet { (commas(row.accepted)) " of " (commas(row.entries)) }
            } } }
        }
    }
}
