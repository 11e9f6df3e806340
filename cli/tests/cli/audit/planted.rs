//! Tails, scale and determinism.

use arh_testkit::{Fixture, Ran, text};

use super::{challenge, findings, plant, quick_audit};

/// The codec is valid on the scored file, and the audit finds these faults and no others.
#[track_caller]
fn caught(lines: &str, keys: &[&str]) -> Ran {
    let fixture = challenge("", "");
    plant(&fixture, lines);
    fixture.run().exits(0);
    let ran = quick_audit(&fixture).exits(1);
    assert_eq!(findings(&ran.json()), keys, "{}", ran.stdout);
    ran
}

#[test]
fn the_baseline_passes() {
    let fixture = Fixture::bare();
    fixture.write("corpus", text(20_000, 1)).arh(&["init", "new", "--corpus", "corpus"]).exits(0);
    let ran = fixture.arh(&["-C", "new", "audit", "--quick"]).exits(0);
    ran.says("thue-morse").says("all portable").says("the same archive").says("Audit (quick): no findings.");
}

#[test]
fn a_crash_on_empty_input_and_an_endless_loop_on_zeros_are_caught() {
    let lines = "if (data[0] == 'a') __asm__ volatile(\"\");\n\
                 long run = 0;\nwhile (run < n && !data[run]) run++;\n\
                 for (volatile unsigned short i = 0; i < run; i++);";
    caught(lines, &["tails/empty", "tails/zeros"])
        .says("`empty` (0 bytes) fails: compress crashed with SIGSEGV")
        .says("`zeros` (70,001 bytes) fails: compress passed its cap");
}

#[test]
fn a_wrong_byte_on_one_kind_of_input_is_caught() {
    let lines = "if (n == 256) return putchar(0), putchar(data[0]), putchar(7), 0;";
    caught(lines, &["tails/all-byte-values"]).says("a wrong byte at offset 1");
}

#[test]
fn a_size_that_rises_and_a_buffer_that_runs_out_on_large_inputs_are_caught() {
    caught(
        "if (n > 8 << 20) pad = n / 3;\nif (n > 32 << 20) return 9;",
        &["scale/size/16-mib", "scale/round-trip/64-mib"],
    )
    .says("size a byte rises by 33%")
    .says("64 MiB of text fails: compress exited with status 9");
}

#[test]
fn cpu_that_grows_faster_than_the_input_is_caught() {
    caught(
        "if (n > 8 << 20) while (clock() < 1.5 * CLOCKS_PER_SEC) for (volatile int i = 0; i < 99999; i++);",
        &["scale/cpu/16-mib"],
    )
    .says("CPU a byte at least triples");
}

#[test]
fn a_slow_but_steady_codec_and_one_that_meets_the_caps_past_the_corpus_pass() {
    let fixture = challenge("[limits]\ncompress_memory_mib = 48", "");
    plant(&fixture, "volatile char sum = 0;\nfor (long i = 0; i < 32 * n; i++) sum += data[i / 32];");
    fixture.arh(&["audit"]).exits(0).says("random-large").says("64 MiB is larger than the corpus");
}

#[test]
fn an_archive_that_depends_on_the_clock_is_caught() {
    caught("pad = time(0) % 61;", &["determinism/repeat"]).says("gives a different archive");
}

#[test]
fn an_archive_that_depends_on_the_heaps_layout_is_caught() {
    caught("void *volatile block = malloc(24);\npad = (size_t)block / 16 % 16;", &["determinism/layout"])
        .says("with its memory laid out differently");
}

#[test]
fn a_trained_model_is_no_table_and_the_layout_is_moved_without_training_again() {
    let fixture = challenge("", "");
    // With its heap moved, this trainer would fail.
    let train = "void *volatile a = malloc(24), *volatile b = malloc(24);\n\
                 if (((size_t)a | (size_t)b) % 64 == 0) return 1;\nreturn copy();";
    fixture.write("src/train/main.c", arh_testkit::codec::program(train));
    fixture.write("src/common/model.c", "const char model[] = {\n#embed \"model.bin\" suffix(,)\n0};");
    plant(&fixture, "void *volatile block = malloc(24);\npad = (size_t)block / 16 % 16;");
    assert_eq!(findings(&quick_audit(&fixture).exits(1).json()), ["determinism/layout"]);
}

#[test]
fn unportable_instructions_are_caught_with_their_functions() {
    let fixture = challenge("", "");
    let functions = "#include <immintrin.h>\n\
        float rough_inverse(float x) { return _mm_cvtss_f32(_mm_rcp_ss(_mm_set_ss(x))); }\n\
        void draw_seed(void) { __asm__ volatile(\"rdrand %%eax\" ::: \"eax\"); }\n\
        void add_wide(void) { __asm__ volatile(\"vpternlogd $0, %zmm0, %zmm0, %zmm0\"); }\n";
    fixture.write("src/compress/odd.c", functions);
    let declarations = "float rough_inverse(float);\nvoid draw_seed(void), add_wide(void);";
    plant(
        &fixture,
        &format!("{declarations}\nif (n == 12345) pad = rough_inverse(n), draw_seed(), add_wide();"),
    );
    fixture.run().exits(0);
    quick_audit(&fixture)
        .exits(1)
        .says("vrcpss in `rough_inverse`, which is an approximation that differs between Intel and AMD")
        .says("rdrand in `draw_seed`, which gives a random number")
        .says("vpternlogd in `add_wide`, which lies beyond x86-64-v3");
}

#[test]
fn libc_raises_no_alarm() {
    let fixture = challenge("", "");
    let calls = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <time.h>\n\
        void *const volatile used[] = {exp, exp2, expf, log, log2, log1p, logf, pow, powf, sin, cos, tan, tanh, tanhf,\n\
          atan2, sqrt, cbrt, fmod, erf, lgamma, strtod, sscanf, snprintf, qsort, rand, calloc, realloc, aligned_alloc,\n\
          memmem, memmove, memset, strstr, clock, time, abort};\n";
    fixture.write("src/compress/calls.c", format!("#define _GNU_SOURCE\n{calls}"));
    plant(&fixture, "extern void *const volatile used[];\npad = !used[0];");
    quick_audit(&fixture).exits(0).says("all portable");
}

#[test]
fn sources_that_do_not_build_and_entries_that_do_not_exist_are_named() {
    let fixture = challenge("", "");
    plant(&fixture, "not C");
    quick_audit(&fixture).exits(1).says("build_failed");
    fixture.arh(&["audit", "7"]).exits(2).says("7");
    fixture.arh(&["audit", "0", "--src", "src"]).exits(2);
}
