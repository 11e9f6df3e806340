//! The pages. maud escapes all text; only `markdown` puts another's words into a page in any other way.

mod audit;
mod chart;
mod charts;
mod compare;
mod diff;
mod entry;
mod front;
mod layout;
mod lineage;
mod lists;
mod markdown;
mod parts;
mod published;
mod rules;
mod session;
mod standings;

use std::sync::Arc;

use axum::Extension;
use axum::http::header;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use layout::problem;

use crate::app::Shared;

pub fn routes() -> OpenApiRouter<Shared> {
    let asset =
        |kind: &'static str, text: &'static str| get(async move || ([(header::CONTENT_TYPE, kind)], text));
    OpenApiRouter::new()
        .routes(routes!(front::front_page))
        .layer(Extension(Arc::new(front::FrontCache::default())))
        .routes(routes!(rules::rules_page))
        .routes(routes!(standings::standings_page))
        .routes(routes!(lineage::lineage_page))
        .routes(routes!(compare::compare_page))
        .routes(routes!(lists::entries_page))
        .routes(routes!(lists::held_page))
        .routes(routes!(entry::entry_page))
        .routes(routes!(session::sign_in_page, session::sign_in))
        .routes(routes!(session::sign_out))
        .route("/style.css", asset("text/css; charset=utf-8", include_str!("../../assets/style.css")))
        .route("/live.js", asset("text/javascript; charset=utf-8", include_str!("../../assets/live.js")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("../../assets/icon.svg")))
}
