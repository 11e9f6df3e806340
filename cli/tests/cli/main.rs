//! arh as its users call it. One test program, so that it is linked once.

mod agents;
mod audit;
mod build;
mod client;
mod compare;
mod compose;
mod contenders;
mod failures;
mod first_use;
mod fleet;
mod floors;
mod host_faults;
mod ledger;
mod manual;
mod many_files;
mod pack;
mod sandbox;
mod scoring;
mod seeing;
mod service;
mod start;
mod track;
mod training;
mod wire;
