//! A challenge's rules, in words.

use arh_contract::config::{Format, Gate, GateMode, MetricName};
use arh_contract::speed::SAFE_MARGIN_PERCENT;
use arh_contract::text::commas;
use arh_contract::{Config, Side};
use rust_decimal::Decimal;

/// The title and what follows it.
pub fn task(config: &Config) -> String {
    let metric = config.metric.name;
    let counted = match metric {
        MetricName::TotalBytes => "the size of the archives plus the size of the decompressor",
        MetricName::HutterBytes => {
            "the size of the archives plus the sizes of the compressor and the decompressor"
        }
        MetricName::ArchiveBytes => "the size of the archives alone",
        MetricName::MeanRatioPpm => {
            "archive over input, in millionths. It is averaged over the files that are not empty in\n\
             each first-level subfolder, and then over the subfolders"
        }
    };
    let scored = match config.held_out {
        Some(_) if config.metric.format == Format::Gzip => {
            "**The gate scores other files of the same kind, which you never see.**"
        }
        None if config.metric.format == Format::Gzip => "Fitting the codec to this corpus is fair.",
        Some(_) => {
            "**The gate scores other files of the same kind, which you never see.** Tables in the decompressor are fair within\n\
             its cap, but learning the public files by heart gains nothing."
        }
        None => {
            "Fitting the codec to this corpus is fair, and so is data inside the decompressor, because it is counted."
        }
    };
    format!(
        "# Your task: make the corpus smaller\n\n\
         Improve the lossless compressor in `src/`. The corpus has {} bytes, and `autoresearch.toml` says where it\n\
         is. Each file of it is compressed on its own.\n\n\
         The score is **{metric}**: {counted}. Lower is better.\n{scored}\n",
        commas(config.corpus.bytes)
    )
}

/// In place of the template's section on two programs, of which it keeps all from the list of sources on.
pub fn gzip_program(two_programs: &str) -> String {
    let shared = two_programs.find("\n- ").map_or("", |start| &two_programs[start..]);
    format!(
        "`compress` reads one file on descriptor 0, writes it as **one gzip member** to descriptor 1, and exits with status 0.\n\
         There is no decompressor, so what this page says of one does not apply. Two libraries decode each stream, and any\n\
         byte after the member is a failure. The header, the blocks, the parse and the codes are all yours.\n\n\
         It is built from the sources under `src/compress/` and `src/common/`. There is no makefile, script or library beyond\n\
         libc (musl) and libc++. Hidden files are left out.\n{shared}"
    )
}

pub fn caps(config: &Config) -> String {
    let limits = &config.limits;
    let mut floors = String::new();
    for side in [Side::Compress, Side::Decompress].into_iter().filter(|side| !limits.floor(*side).is_none()) {
        floors +=
            &format!("| **The speed of `{side}`** | **at least {}** | `{side}_slow` |\n", limits.floor(side));
    }
    let about_floors = match limits.has_floor() {
        true => format!(
            "\nA speed is millions of input bytes for each CPU second, over all files, without what an empty program's launch\n\
             costs. Setting up tables counts, for every file. `arh try` shows your margin: **stay {SAFE_MARGIN_PERCENT}% over a floor.**\n"
        ),
        false => String::new(),
    };
    format!(
        "| Cap | Here | Failure |\n|---|---|---|\n{floors}\
         | CPU time, each side, for all files | {} s | `compress_cpu`, `decompress_cpu` |\n\
         | Wall time likewise, less any time that the host kept it waiting | {} s | `compress_timeout`, `decompress_timeout` |\n\
         | Address space, touched or not, the mapped input included | {} MiB to compress, {} MiB to decompress | `compress_memory`, `decompress_memory` |\n\
         | The decompressor's size | {} bytes | `decompressor_too_large` |\n\
         | An archive's size | twice its input plus 1 MiB | `archive_too_large` |\n\
         | The build | {} CPU s in all, {} MiB | `build_limit` |\n\n\
         **Stay under half of each cap on time.** Sizes are exact, but times differ between machines and between runs: a\n\
         program near a cap can pass once and fail the next time. CONTRACT.md lists every kind of failure.\n{about_floors}",
        commas(limits.cpu_s),
        commas(limits.wall_s),
        commas(limits.compress_memory_mib),
        commas(limits.decompress_memory_mib),
        commas(limits.max_decompressor_bytes),
        commas(limits.build_cpu_s),
        commas(limits.build_memory_mib),
    )
}

pub fn gate(config: &Config) -> String {
    let Gate { mmi, epsilon, k, mode, time_step } = config.gate;
    let step_percent = (mmi * Decimal::ONE_HUNDRED).normalize();
    let least = (Decimal::ONE + epsilon).normalize();
    let held_out = match config.held_out {
        Some(_) => {
            "The public files must pass first. A gain that does not carry over to the held-out files is `not_improved`, and a\n\
             failure on them is `held_out_failed`, with no detail. You see a held-out score only for an accepted entry.\n\n"
        }
        None => "",
    };
    let audited = match config.audit.gate {
        true => {
            "\nIt is held too if the audit finds what its base did not have, such as an input that does not round-trip.\n\
             `arh audit --quick` checks that before you submit."
        }
        false => "",
    };
    let frontier = match mode {
        GateMode::Incumbent => String::new(),
        GateMode::Frontier => format!(
            "**Speed counts too.** The gate keeps a frontier of size against CPU time, which `arh status` lists, and the incumbent is\n\
             its smallest point. An entry that the table calls `not_improved` is accepted all the same if, against every point, it is\n\
             smaller by {least} steps or {}% faster. It is timed in turns with the baseline until that is clear, and a tie goes to\n\
             the older entry. Every run must give the same size. You may build on any point: `arh checkout ID --to src`.\n\n",
            (time_step * Decimal::ONE_HUNDRED).normalize()
        ),
    };
    format!(
        "A step is {step_percent}% of the incumbent's score, but at least 0.1% of the baseline's. Yours are decided in the order\n\
         in which you sent them, each against the incumbent of that moment. Authors take turns.\n\n\
         | Your gain | Status |\n|---|---|\n\
         | Under {least} steps | `not_improved` |\n\
         | From {least} to {k} steps | `accepted`: you are the new incumbent |\n\
         | Over {k} steps | `held` until the owner has read it |\n\n{frontier}{held_out}\
         An entry is also held for pasted code or over {} bytes of tables.{audited}\n\
         On a server, the owner's own data sets and reference sources stay there, so only a submission is checked against those.\n\n\
         Small gains add up: `arh checkout ID --to src` builds on an entry that was `not_improved`. If another entry beats\n\
         your base first, your gain is merged with it and measured again, as a follow-up entry.\n",
        commas(config.audit.max_table_bytes)
    )
}
