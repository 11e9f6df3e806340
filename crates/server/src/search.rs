//! A query of the history, as the API and the pages take it.

use arh_api::{Error, LogQuery};
use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::refusal::{Refusal, Reply};

/// A search can cost its text's length times that of all notes. Any author's name fits.
const MAX_TEXT_BYTES: usize = 256;

/// A query string, refused in our own form if it is wrong.
pub struct Parameters<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Parameters<T> {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Reply<Self> {
        let Query(query) =
            Query::try_from_uri(&request.uri).map_err(|error| Error::Usage(error.body_text()))?;
        Ok(Self(query))
    }
}

pub struct Search(pub LogQuery);

impl<S: Send + Sync> FromRequestParts<S> for Search {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Reply<Self> {
        let Parameters(query) = Parameters::<LogQuery>::from_request_parts(request, &()).await?;
        for (name, text) in [("grep", &query.grep), ("author", &query.author), ("tree", &query.tree)] {
            if text.as_ref().is_some_and(|text| text.len() > MAX_TEXT_BYTES) {
                return Err(
                    Error::Usage(format!("`{name}` may have {MAX_TEXT_BYTES} bytes; shorten it")).into()
                );
            }
        }
        Ok(Self(query))
    }
}
