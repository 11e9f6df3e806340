//! Any challenge file is refused, or gives rules that can be worked with and sent on.
#![no_main]

use arh_contract::Config;
use arh_gate::Standing;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(config) = Config::parse(text) else { return };
    let (limits, bytes) = (config.limits, config.corpus.bytes);
    assert!(limits.max_reply_bytes(bytes) > bytes);
    assert!(limits.exchange_deadline(bytes).as_secs() > limits.wall_s);
    assert!(limits.max_build_file_bytes() > limits.max_decompressor_bytes);
    let _ = config.submission.editable_check()("src/compress/main.c");
    assert!(Standing { incumbent_bytes: bytes, baseline_bytes: bytes }.to_beat(&config.gate) <= bytes);
    assert_eq!(serde_json::from_str::<Config>(&serde_json::to_string(&config).unwrap()).unwrap(), config);
});
