//! The frame around every page.

use arh_api::{Caller, EntryId, Role};
use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};

use super::parts::sign_in_form;
use crate::app::App;

/// When live.js fetches a page again.
#[derive(Clone, Copy, Default)]
pub struct Live {
    /// The page shows all events up to this one. With `None` it never changes.
    pub seq: Option<u64>,
    /// Only this entry's events change it.
    pub only: Option<EntryId>,
}

impl Live {
    pub fn after(seq: u64) -> Self {
        Self { seq: Some(seq), only: None }
    }
}

pub fn page(app: &App, caller: &Caller, title: &str, live: Live, content: Markup) -> Markup {
    let name = &app.config().project.name;
    let navigation = html! {
        a.brand href="/" { (name) }
        nav {
            a href="/standings" { "Standings" }
            a href="/entries" { "Entries" }
            a href="/lineage" { "Lineage" }
            a href="/rules" { "Rules" }
            @if caller.role == Role::Owner { a href="/held" { "Held" } }
            @if caller.role == Role::Visitor {
                a href="/sign-in" { "Sign in" }
            } @else {
                form method="post" action="/sign-out" { button.link title=(caller.name) { "Sign out" } }
            }
        }
    };
    document(&format!("{title} · {name}"), navigation, live, content)
}

/// Tells nothing of the challenge, which may be private.
pub fn bare_page(title: &str, content: Markup) -> Markup {
    let content = html! { section.card.narrow { h1 { (title) } (content) } };
    document(title, html! { a.brand href="/" { "arh" } }, Live::default(), content)
}

pub fn problem(status: StatusCode, message: &str) -> Markup {
    let content = html! {
        p.prose { (message) }
        @if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) { (sign_in_form()) }
    };
    bare_page(status.canonical_reason().unwrap_or("Error"), content)
}

fn document(title: &str, header: Markup, live: Live, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/style.css";
                @if live.seq.is_some() { script src="/live.js" defer {} }
            }
            body {
                header { (header) }
                main data-seq=[live.seq] data-only=[live.only] { (content) }
                footer {
                    span { "Sizes are in bytes, and times in UTC." }
                    a href="/openapi.json" { "API" }
                    span #connection role="status" {}
                }
            }
        }
    }
}
