//! The base64 that both sides use.

use std::sync::LazyLock;

use base64::engine::Simd;
use base64::engine::general_purpose::PAD;

pub static BASE64: LazyLock<Simd> = LazyLock::new(|| Simd::standard(PAD));
