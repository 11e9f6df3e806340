//! How to take part.

use arh_contract::Config;
use arh_contract::config::{Format, GateMode, Share};
use arh_contract::text::commas;
use axum::extract::State;
use axum::http::HeaderMap;
use maud::{Markup, html};

use super::layout::{Live, page};
use super::markdown::rendered;
use super::parts::{folded, moment};
use crate::access::Who;
use crate::api::handout::handout;
use crate::app::Shared;
use crate::refusal::Reply;

/// How to take part, PROGRAM.md and the rules
#[utoipa::path(get, path = "/rules", tag = "pages", responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn rules_page(State(app): State<Shared>, who: Who, headers: HeaderMap) -> Reply<Markup> {
    let handout = handout(&app).await?;
    let content = html! {
        div.charts {
            section.card #brief { h1 { "The rules in brief" } (in_brief(app.config())) }
            section.card {
                h1 { "Take part" }
                p { "Ask the owner for a token. Then, with " code { "arh" } " installed:" }
                pre { "export ARH_SERVER=" (app.site.url(&headers)) " ARH_TOKEN=…\n"
                      "arh init challenge && cd challenge\n"
                      "# read PROGRAM.md, and edit src/\n"
                      "arh try\n"
                      "arh submit -m 'The idea'" }
            }
        }
        @if let Some(program) = &handout.program { section.card.markdown #program { (rendered(program)) } }
        (folded("file", html! { "autoresearch.toml" }, html! { pre { (handout.rules) } }))
    };
    Ok(page(&app, &who.caller, "Rules", Live::default(), content))
}

fn in_brief(config: &Config) -> Markup {
    let Config { metric, gate, service, .. } = config;
    html! {
        dl {
            dt { "Score" }
            dd {
                code { (metric.name) }
                @if metric.format == Format::Gzip { ", as gzip" }
                @if config.held_out.is_some() { ", on files that are held out" }
            }
            dt { "To be accepted" }
            dd { @match gate.mode {
                GateMode::Incumbent => "Be smaller than the incumbent by a step",
                GateMode::Frontier => "Against every point of the frontier, be smaller by a step or clearly faster",
            } }
            @if let Some(at) = service.opens_at { dt { "Opens" } dd { (moment(at)) " UTC" } }
            @if let Some(at) = service.closes_at { dt { "Closes" } dd { (moment(at)) " UTC" } }
            dt { "Quota" }
            dd { (commas(service.max_daily)) " entries in any 24 hours, and " (commas(service.max_pending)) " waiting" }
            dt { "Others can read" }
            dd { @match service.share {
                Share::All => "Your notes and figures, and your sources once they are decided",
                Share::Accepted => "Your notes and figures, and your sources if they are accepted",
                Share::AfterClose => "Your notes and figures, but no sources until the close",
            } }
        }
    }
}
