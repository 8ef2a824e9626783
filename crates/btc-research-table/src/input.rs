use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;
use crate::read_ahead::ReadAhead;

/// The longest line, and the longest quoted record, that is read: 64 MiB. The
/// JSON of the largest possible transaction is under half of that.
pub const MAX_LINE_BYTES: usize = 64 << 20;

const GZIP: &[u8] = b"\x1f\x8b\x08";
const XZ: &[u8] = b"\xfd7zXZ\0";
const BLOCK_BYTES: usize = 64 << 10;

/// An archive past this size is undone on a thread of its own.
const READ_AHEAD_BYTES: u64 = 512 << 10;

/// `xz -9` needs 65 MiB; a header that asks for far more is refused.
const XZ_MEMORY_KIB: u32 = 300 << 10;

/// Opens a file as bytes. Gzip and xz, of any number of members, are told by
/// their first bytes and undone.
///
/// # Errors
/// If the file cannot be opened.
pub fn open(path: &Path) -> Result<Box<dyn BufRead + Send>, Error> {
    let refusal = |cause| Error::io(path, cause);
    let mut file = BufReader::with_capacity(BLOCK_BYTES, File::open(path).map_err(refusal)?);
    let is_large = file.get_ref().metadata().map_err(refusal)?.len() > READ_AHEAD_BYTES;
    let start = file.fill_buf().map_err(refusal)?;
    let decoder: Box<dyn Read + Send> = if start.starts_with(GZIP) {
        Box::new(flate2::bufread::MultiGzDecoder::new(file))
    } else if start.starts_with(XZ) {
        Box::new(lzma_rust2::XzReader::new_mem_limit(file, true, XZ_MEMORY_KIB))
    } else {
        return Ok(Box::new(file));
    };
    if is_large && rayon::current_num_threads() > 1 {
        return Ok(Box::new(ReadAhead::new(decoder).map_err(refusal)?));
    }
    Ok(Box::new(BufReader::with_capacity(BLOCK_BYTES, decoder)))
}

/// Whether [`open`] would decompress a file that begins with these bytes.
pub fn is_compressed(start: &[u8]) -> bool {
    start.starts_with(GZIP) || start.starts_with(XZ)
}

/// Like [`open`], but gives UTF-8 without a byte-order mark for a file that has one.
///
/// # Errors
/// If the file cannot be opened.
pub fn open_text(path: &Path) -> Result<impl Read + Send + use<>, Error> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(open(path)?))
}

/// The lines of a text file, which may end in LF, CRLF or CR.
pub struct Lines {
    path: PathBuf,
    input: Box<dyn Read + Send>,
    /// Whole lines that were read and checked, and the start of the next one in it.
    block: String,
    start: usize,
    /// What was read after the last whole line.
    rest: Vec<u8>,
    number: u64,
}

impl Lines {
    /// Opens `path` as [`open_text`] does.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let input = Box::new(open_text(path)?);
        Ok(Self {
            path: path.into(),
            input,
            block: String::new(),
            start: 0,
            rest: Vec::new(),
            number: 0,
        })
    }

    /// The next line without its ending, or `None` after the last.
    ///
    /// # Errors
    /// If the file is cut off, is not UTF-8 or UTF-16 text, or has a line past [`MAX_LINE_BYTES`].
    pub fn next_line(&mut self) -> Result<Option<&str>, Error> {
        Ok(self.next_with_ending()?.map(|line| line.trim_end_matches(['\r', '\n'])))
    }

    /// The number of the line last returned, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// An error at the line last returned.
    pub fn error(&self, cause: impl Display) -> Error {
        Error::line(&self.path, self.number, cause)
    }

    #[inline]
    pub(crate) fn next_with_ending(&mut self) -> Result<Option<&str>, Error> {
        if self.start == self.block.len() && !self.refill()? {
            return Ok(None);
        }
        let text = &self.block[self.start..];
        let length = first_line_length(text.as_bytes());
        self.start += length;
        self.number += 1;
        Ok(Some(&text[..length]))
    }

    /// The text ahead, at least `bytes` of it if the file has that much.
    pub(crate) fn peek(&mut self, bytes: usize) -> Result<&str, Error> {
        while self.block.len() - self.start < bytes && self.refill()? {}
        Ok(&self.block[self.start..])
    }

    /// Appends whole lines to the block; false at the end of the file.
    fn refill(&mut self) -> Result<bool, Error> {
        self.block.drain(..self.start);
        self.start = 0;
        let whole = loop {
            let known = self.rest.len().saturating_sub(1);
            match (&mut self.input).take(BLOCK_BYTES as u64).read_to_end(&mut self.rest) {
                Ok(0) => break self.rest.len(),
                Ok(_) => {}
                Err(cause) => {
                    let cause = format!("the file is cut off or damaged ({cause})");
                    return Err(self.error_ahead(self.rest.len(), cause));
                }
            }
            // A CR in last place may be half of a CRLF.
            let searched = &self.rest[known..];
            let searched = searched.strip_suffix(b"\r").unwrap_or(searched);
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', searched) {
                break known + end + 1;
            }
            if self.rest.len() > MAX_LINE_BYTES {
                let cause =
                    format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(self.error_ahead(0, cause));
            }
        };
        let text = std::str::from_utf8(&self.rest[..whole]).map_err(|error| {
            let cause = "this is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")";
            self.error_ahead(error.valid_up_to(), cause)
        })?;
        self.block.push_str(text);
        self.rest.drain(..whole);
        Ok(whole > 0)
    }

    /// An error at byte `offset` of what was read but is not yet in the block.
    fn error_ahead(&self, offset: usize, cause: impl Display) -> Error {
        let before = [self.block.as_bytes(), &self.rest[..offset], b"."].concat();
        Error::line(&self.path, self.number + split_lines(&before).count() as u64, cause)
    }
}

/// The length of the first line with its ending.
#[inline]
fn first_line_length(text: &[u8]) -> usize {
    match memchr::memchr2(b'\n', b'\r', text) {
        Some(end) if text[end..].starts_with(b"\r\n") => end + 2,
        Some(end) => end + 1,
        None => text.len(),
    }
}

/// The range of each line with its ending.
pub(crate) fn split_lines(text: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end += first_line_length(&text[start..]);
        (start < end).then_some(start..end)
    })
}
