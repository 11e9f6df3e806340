//! The JSON API. Its OpenAPI description is made from the same handlers and types.

mod files;
pub mod handout;
mod live;
mod owner;
mod reading;
mod writing;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::{Value, json};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{OpenApi, openapi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::Shared;
use crate::refusal::Reply;

#[derive(OpenApi)]
#[openapi(
    info(title = "arh", description = "Submit changes to a compressor, and follow their verdicts."),
    components(schemas(arh_api::wire::Problem, arh_api::KeptFile))
)]
struct Base;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::with_openapi(Base::openapi())
        .routes(routes!(health))
        .routes(routes!(describe))
        .routes(routes!(crate::metrics::metrics))
        .routes(routes!(handout::challenge))
        .routes(routes!(handout::corpus))
        .routes(routes!(reading::status))
        .routes(routes!(reading::log, writing::submit))
        .routes(routes!(reading::show))
        .routes(routes!(reading::incumbents))
        .routes(routes!(reading::has_tree))
        .routes(routes!(files::diff))
        .routes(routes!(files::sources))
        .routes(routes!(files::incumbent_sources))
        .routes(routes!(files::sources_zip))
        .routes(routes!(files::kept_file))
        .routes(routes!(live::wait))
        .routes(routes!(live::events))
        .routes(routes!(writing::cancel))
        .routes(routes!(writing::retry))
        .merge(owner::routes())
}

#[derive(Clone)]
pub struct Description(Bytes);

impl Description {
    /// Adds what all routes have in common.
    pub fn new(mut description: openapi::OpenApi) -> Self {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        description.components.get_or_insert_default().add_security_scheme("token", bearer);
        description.security =
            Some(vec![SecurityRequirement::default(), SecurityRequirement::new("token", [""; 0])]);
        let problem = ResponseBuilder::new()
            .description("A refusal. 429 comes with Retry-After, and 503 is the host's fault")
            .content("application/json", Content::new(Some(Ref::from_schema_name("Problem"))))
            .build();
        let paths = description.paths.paths.values_mut();
        for operation in paths.flat_map(|path| [&mut path.get, &mut path.post]).flatten() {
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
        Self(json!(description).to_string().into())
    }
}

fn as_json(document: Bytes) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], document).into_response()
}

/// This description
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
async fn describe(Extension(description): Extension<Description>) -> Response {
    as_json(description.0)
}

/// Whether the server can read its history
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It can", body = Object)))]
async fn health(State(app): State<Shared>) -> Reply<Json<Value>> {
    app.ledger.head().await?;
    Ok(Json(json!({"ready": true})))
}
