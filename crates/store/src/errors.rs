//! The database's errors, and which of them pass with time.

use std::fmt::Display;

use arh_api::Error;

const OUTAGE: &str = "the database is out of reach";

/// PostgreSQL's codes, or their classes: a lost connection, a shutdown, too many connections, a lock that was not
/// had in time, a transaction that was idle too long, and a standby that is not promoted yet.
const PASSING_CODES: [&str; 6] = ["08", "57", "53300", "55P03", "25P03", "25006"];

pub(crate) fn outage(cause: impl Display) -> Error {
    Error::Host(format!("{OUTAGE}: {cause}"))
}

pub(crate) fn is_outage(error: &Error) -> bool {
    matches!(error, Error::Host(message) if message.starts_with(OUTAGE))
}

pub(crate) fn database_error(error: sqlx::Error) -> Error {
    use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
    let passes = match &error {
        Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => true,
        Database(error) => error
            .try_downcast_ref::<sqlx::postgres::PgDatabaseError>()
            .is_some_and(|error| PASSING_CODES.iter().any(|passing| error.code().starts_with(passing))),
        _ => false,
    };
    if passes {
        return outage(error);
    }
    Error::Host(format!("the history's database failed, and nothing was half done: {error}"))
}
