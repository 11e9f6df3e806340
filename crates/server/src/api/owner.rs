//! The owner's decisions.

use arh_api::wire::{NewRound, Reinstatement, Review};
use arh_api::{EntryId, EntryView, HeldOutView, Revocation, RevokeRequest};
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::writing::{Answer, receive};
use crate::access::Owner;
use crate::app::Shared;
use crate::refusal::Reply;

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(held_out))
        .routes(routes!(review))
        .routes(routes!(revoke))
        .routes(routes!(reinstate))
        .routes(routes!(new_round))
}

/// An entry's figures on the held-out files
#[utoipa::path(get, path = "/api/entries/{id}/held-out", security(("token" = ["owner"])),
    responses((status = 200, description = "Null if it had no such run", body = Option<HeldOutView>)))]
async fn held_out(
    State(app): State<Shared>,
    Owner(owner): Owner,
    Path(id): Path<EntryId>,
) -> Reply<Json<Option<HeldOutView>>> {
    Ok(Json(app.ledger.held_out(&owner.caller, id).await?))
}

/// Approve or reject a held entry, or sign off an accepted one
#[utoipa::path(post, path = "/api/entries/{id}/review", security(("token" = ["owner"])),
    responses((status = 200, description = "The entry", body = EntryView)))]
async fn review(
    State(app): State<Shared>,
    Owner(owner): Owner,
    Path(id): Path<EntryId>,
    Json(review): Json<Review>,
) -> Answer {
    Ok(Json(owner.ledger(&app).review(&owner.caller, id, review.verdict, &review.reason).await?))
}

/// Take out what an entry was the first to add, and every entry that keeps it
#[utoipa::path(post, path = "/api/entries/{id}/revoke", security(("token" = ["owner"])),
    responses((status = 200, description = "The entry, and what went with it", body = Revocation)))]
async fn revoke(
    State(app): State<Shared>,
    Owner(owner): Owner,
    Path(id): Path<EntryId>,
    Json(request): Json<RevokeRequest>,
) -> Reply<Json<Revocation>> {
    Ok(Json(owner.ledger(&app).revoke(&owner.caller, id, &request).await?))
}

/// Undo a revocation
#[utoipa::path(post, path = "/api/entries/{id}/reinstate", security(("token" = ["owner"])),
    responses((status = 200, description = "The entry, and what came back with it", body = Revocation)))]
async fn reinstate(
    State(app): State<Shared>,
    Owner(owner): Owner,
    Path(id): Path<EntryId>,
    Json(request): Json<Reinstatement>,
) -> Reply<Json<Revocation>> {
    Ok(Json(owner.ledger(&app).reinstate(&owner.caller, id, &request.reason).await?))
}

/// Start a round under the rules that the server was started with
#[utoipa::path(post, path = "/api/rounds", request_body = NewRound, security(("token" = ["owner"])),
    responses((status = 200, description = "The round's baseline", body = EntryView)))]
async fn new_round(State(app): State<Shared>, Owner(owner): Owner, body: Body) -> Answer {
    let (round, _turn) = receive::<NewRound>(&app, &owner.caller, body).await?;
    let tree =
        round.files.map(|files| files.into_tree(app.config().submission.max_tree_bytes)).transpose()?;
    Ok(Json(owner.ledger(&app).new_round(&owner.caller, tree, &round.note).await?))
}
