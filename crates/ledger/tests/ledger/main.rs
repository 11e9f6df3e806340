//! Properties of the ledger over random inputs. The verbs' own tests are with the command line's.

mod formats;
mod histories;
mod plain_gate;
