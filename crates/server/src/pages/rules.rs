//! How to take part.

use axum::extract::State;
use axum::http::HeaderMap;
use maud::{Markup, html};

use super::layout::{Live, page};
use crate::access::Who;
use crate::api::handout::handout;
use crate::app::Shared;
use crate::refusal::Reply;

/// How to take part, PROGRAM.md and the rules
#[utoipa::path(get, path = "/rules", tag = "pages", responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn rules_page(State(app): State<Shared>, who: Who, headers: HeaderMap) -> Reply<Markup> {
    let handout = handout(&app).await?;
    let content = html! {
        section.card {
            h1 { "Take part" }
            p { "Ask the owner for a token. Then, with " code { "arh" } " installed:" }
            pre { "export ARH_SERVER=" (app.site.url(&headers)) " ARH_TOKEN=…\n"
                  "arh init challenge && cd challenge\n"
                  "# read PROGRAM.md, and edit src/\n"
                  "arh try\n"
                  "arh submit -m 'The idea'" }
        }
        @if let Some(program) = &handout.program { section.card { h2 { "PROGRAM.md" } pre.prose { (program) } } }
        section.card { h2 { "autoresearch.toml" } pre { (handout.rules) } }
    };
    Ok(page(&app, &who.caller, "Rules", Live::default(), content))
}
