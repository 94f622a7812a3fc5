//! Prints a kernel's message through the C library, so that it is formatted, and ordered, as the host's own output.

use std::ffi::{CStr, CString, c_int};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
}

/// Of a width or a precision. More would let one call print gigabytes.
const MOST_DIGITS: usize = 5;

/// A message is a word whose low bit chooses stderr, the format, then each argument in a word. Strings are inline.
/// Returns the bytes printed, or −1 if the message breaks off or has a conversion that the device lacks, or too wide a one.
pub fn print(message: &[u64]) -> c_int {
    let mut arguments = Arguments(message);
    let Some((control, format)) = arguments.word().zip(arguments.string()) else { return -1 };
    // SAFETY: the C library sets these before any code of ours runs.
    let stream = unsafe { if control & 1 == 0 { stdout } else { stderr } };
    let printed = print_pieces(stream, format.to_bytes(), &mut arguments);
    // SAFETY: the stream is open. It is flushed because a failed assertion aborts the process next.
    unsafe { libc::fflush(stream) };
    printed.unwrap_or(-1)
}

fn print_pieces(stream: *mut libc::FILE, mut format: &[u8], arguments: &mut Arguments) -> Option<c_int> {
    let mut total: c_int = 0;
    while !format.is_empty() {
        let (piece, conversion) = next_piece(&mut format, arguments)?;
        let piece = piece.as_ptr();
        // SAFETY: the piece has at most this one conversion, which gets an argument of the kind that it reads.
        let printed = unsafe {
            match conversion {
                b'%' => libc::fprintf(stream, piece),
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' | b'p' => {
                    libc::fprintf(stream, piece, arguments.word()?)
                }
                b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                    libc::fprintf(stream, piece, f64::from_bits(arguments.word()?))
                }
                b's' => libc::fprintf(stream, piece, arguments.string()?.as_ptr()),
                _ => return None,
            }
        };
        total = total.checked_add(printed).filter(|_| printed >= 0)?;
    }
    Some(total)
}

/// Takes the text up to the end of the next conversion, with each `*` filled in. Plain text counts as `%%`.
fn next_piece(format: &mut &[u8], arguments: &mut Arguments) -> Option<(CString, u8)> {
    let text = format.split_off(..format.iter().position(|&byte| byte == b'%').unwrap_or(format.len()))?;
    let mut piece = text.to_vec();
    let Some(&percent) = format.split_off_first() else { return Some((CString::new(piece).ok()?, b'%')) };
    let options = piece.len();
    piece.push(percent);
    let mut length = Vec::new();
    loop {
        match *format.split_off_first()? {
            b'*' => match arguments.word()? as c_int {
                // A negative precision is no precision.
                ..0 if piece.ends_with(b".") => drop(piece.pop()),
                number => piece.extend(number.to_string().bytes()),
            },
            option @ (b'0'..=b'9' | b'-' | b'+' | b' ' | b'#' | b'.') => piece.push(option),
            size @ (b'h' | b'l' | b'j' | b'z' | b't' | b'L') => length.push(size),
            conversion => {
                let is_modest =
                    |digits: &[u8]| digits.iter().skip_while(|&&digit| digit == b'0').count() <= MOST_DIGITS;
                piece[options..].split(|byte| !byte.is_ascii_digit()).all(is_modest).then_some(())?;
                // The device has no wide strings or long doubles, so only integers keep their length.
                piece.extend(length.iter().filter(|_| b"diouxX".contains(&conversion)).chain([&conversion]));
                return Some((CString::new(piece).ok()?, conversion));
            }
        }
    }
}

struct Arguments<'a>(&'a [u64]);

impl<'a> Arguments<'a> {
    fn word(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// A null pointer arrives as the empty string.
    fn string(&mut self) -> Option<&'a CStr> {
        let string = CStr::from_bytes_until_nul(bytemuck::cast_slice(self.0)).ok()?;
        self.0.split_off(..string.to_bytes_with_nul().len().div_ceil(8))?;
        Some(string)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vast_width_or_precision_is_refused() {
        let piece =
            |mut format: &[u8], argument: u64| next_piece(&mut format, &mut Arguments(&[argument])).map(|it| it.0);
        assert_eq!(piece(b"123456 %0099999d", 0), Some(c"123456 %0099999d".into()));
        assert_eq!([piece(b"%100000d", 0), piece(b"%.*f", 1 << 30)], [None, None]);
    }
}
