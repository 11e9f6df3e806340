//! Prints one section of docs/performance.md. `bench/run` builds and calls it.

mod builds;
mod history;
mod measure;
mod packing;
mod sandbox;
mod scoring;
mod submissions;

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("launch") => sandbox::launch(),
        Some("overhead") => sandbox::overhead(),
        Some("scoring") => scoring::sizes(),
        Some("compose") => scoring::compose(),
        Some("builds") => builds::all(),
        Some("packing") => packing::all(),
        Some("batch") => submissions::batch(),
        Some("intake") => submissions::intake(),
        Some("verbs") => history::verbs(),
        Some("readers") => history::readers(),
        _ => {
            eprintln!("arh-bench: no such section; bench/run lists them");
            std::process::exit(2);
        }
    }
}
