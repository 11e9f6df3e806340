//! Working folders, `try`, exports and the agent's loop.

mod export;
mod trial;
mod unattended;
mod workdir;
