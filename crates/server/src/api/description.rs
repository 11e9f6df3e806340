//! /openapi.json.

use axum::Extension;
use axum::body::Bytes;
use axum::response::Response;
use serde_json::{Value, json};
use utoipa::{OpenApi, openapi};

use super::reading::as_json;

#[derive(OpenApi)]
#[openapi(
    info(title = "arh", description = "Submit changes to a compressor, and follow their verdicts."),
    components(schemas(arh_api::wire::Problem, arh_api::KeptFile))
)]
pub struct Base;

#[derive(Clone)]
pub struct Description(Bytes);

impl Description {
    /// Adds what all routes have in common, and what their paths imply, so that no route can forget it.
    pub fn new(routes: openapi::OpenApi) -> Self {
        let mut description = json!(routes);
        description["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
        description["security"] = json!([{}, {"token": []}]);
        for (path, item) in members(&mut description["paths"]) {
            for (_, operation) in members(item) {
                complete(operation, path);
            }
        }
        Self(description.to_string().into())
    }
}

fn members(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}

fn complete(operation: &mut Value, path: &str) {
    operation["responses"]["default"] = json!({
        "description": "A refusal. 429 comes with Retry-After, and 503 is the host's fault",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
    });
    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let declared = operation["parameters"].as_array().into_iter().flatten();
    let others = declared.filter(|parameter| parameter["in"] != "path").cloned();
    operation["parameters"] = names.map(path_parameter).chain(others).collect();
}

fn path_parameter(name: &str) -> Value {
    let schema = match name {
        "id" => json!({"type": "integer", "format": "int64", "minimum": 0}),
        "file" => json!({"$ref": "#/components/schemas/KeptFile"}),
        _ => json!({"type": "string"}),
    };
    json!({"name": name, "in": "path", "required": true, "schema": schema})
}

/// This description
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
pub async fn describe(Extension(description): Extension<Description>) -> Response {
    as_json(description.0)
}
