//! The wrapper that `--offload-compress` puts around a bundle.

use std::io::{self, Read};
use std::ops::Range;

use super::{FormatError, Result, damaged};

const MAGIC: &[u8] = b"CCOB";
const ZSTD: usize = 1;
/// Several times what the largest of AMD's libraries has for one target.
pub(super) const MAX_CODE_OBJECT_BYTES: usize = 2 << 30;
const TRUNCATED: FormatError = FormatError::Truncated("compressed bundle");

pub(super) struct Compressed<'a> {
    /// With the header.
    pub size: usize,
    pub expanded_size: usize,
    payload: &'a [u8],
}

impl<'a> Compressed<'a> {
    /// None if the image is not compressed. `read(n)` gives its first `n` bytes.
    pub fn read(read: impl Fn(usize) -> Option<&'a [u8]>) -> Result<Option<Self>> {
        if read(MAGIC.len()) != Some(MAGIC) {
            return Ok(None);
        }
        let number = |at: usize, width: usize| {
            let bytes = &read(at + width).ok_or(TRUNCATED)?[at..];
            Ok(bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
        };
        // After the version and the method come the two sizes, then a hash of eight bytes.
        let width = match (number(4, 2)?, number(6, 2)?) {
            (2, ZSTD) => 4,
            (3, ZSTD) => 8,
            (version, method) => {
                let what = format!("a compressed bundle of version {version} and method {method}");
                return Err(FormatError::Unsupported { what, remedy: "build with --no-offload-compress" });
            }
        };
        let (size, expanded_size) = (number(8, width)?, number(8 + width, width)?);
        let payload = read(size).and_then(|whole| whole.get(16 + 2 * width..)).ok_or(TRUNCATED)?;
        Ok(Some(Self { size, expanded_size, payload }))
    }

    pub fn expand(&self, range: Range<usize>) -> Result<Vec<u8>> {
        if range.end > self.expanded_size || range.len() > MAX_CODE_OBJECT_BYTES {
            return Err(damaged("an entry lies outside its bundle, or takes more than 2 GiB"));
        }
        let mut decoder = zstd::Decoder::with_buffer(self.payload).map_err(damaged)?;
        // The bundler matches across targets, with a window as large as the bundle.
        decoder.window_log_max(31).map_err(damaged)?;
        io::copy(&mut decoder.by_ref().take(range.start as u64), &mut io::sink()).map_err(damaged)?;
        let mut bytes = Vec::new();
        decoder.take(range.len() as u64).read_to_end(&mut bytes).map_err(damaged)?;
        if bytes.len() == range.len() { Ok(bytes) } else { Err(TRUNCATED) }
    }
}
