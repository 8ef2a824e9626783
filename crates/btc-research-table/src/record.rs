//! Splits a line into cells. The `csv` crate cannot take runs of spaces as the
//! separator, or a space before an opening quote, and does not say which cells
//! were quoted; it is the oracle of this module's tests.

use crate::Separator;

/// The widest row that is read; a spreadsheet has 16,384 columns.
const MAX_CELLS: usize = 100_000;

/// The cells of one row, trimmed unless they were quoted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    text: String,
    spans: Vec<(usize, usize)>,
    /// Where the text of a quoted cell starts, while its closing quote is on a later line.
    open_quote: Option<usize>,
}

impl Record {
    pub(crate) fn from_line(line: &str, separator: Separator) -> Self {
        let mut record = Self::default();
        record.split(line, separator);
        record
    }

    /// Replaces the cells with those of `line`, or, while [`is_open`](Self::is_open), adds to them.
    #[inline]
    pub(crate) fn split(&mut self, line: &str, separator: Separator) {
        if self.open_quote.is_none() {
            self.text.clear();
            self.spans.clear();
            if separator != Separator::Spaces && self.split_plain(line, separator.byte()) {
                return;
            }
        }
        self.split_any(line, separator);
    }

    /// The usual case; gives up at the first quote.
    #[inline]
    fn split_plain(&mut self, line: &str, separator: u8) -> bool {
        let mut start = 0;
        for (at, &byte) in line.as_bytes().iter().enumerate() {
            if byte == separator && self.spans.len() < MAX_CELLS {
                self.spans.push(trimmed(line, start, at));
                start = at + 1;
            } else if byte == b'"' {
                self.spans.clear();
                return false;
            }
        }
        self.spans.push(trimmed(line, start, line.len()));
        self.text.push_str(line);
        true
    }

    fn split_any(&mut self, mut rest: &str, separator: Separator) {
        let mark = char::from(separator.byte());
        let spaces = separator == Separator::Spaces;
        let is_padding = |c: char| c.is_whitespace() && (spaces || c != mark);
        while self.spans.len() <= MAX_CELLS {
            let start = self.open_quote.unwrap_or(self.text.len());
            if self.open_quote.is_none() {
                rest = rest.trim_start_matches(is_padding);
                if spaces && rest.is_empty() {
                    return;
                }
                if let Some(inside) = rest.strip_prefix('"') {
                    (rest, self.open_quote) = (inside, Some(start));
                }
            }
            while self.open_quote.is_some() {
                let Some((inside, after)) = rest.split_once('"') else {
                    self.text.push_str(rest);
                    return;
                };
                self.text.push_str(inside);
                rest = after;
                match after.strip_prefix('"') {
                    Some(after) => {
                        self.text.push('"');
                        rest = after;
                    }
                    None => self.open_quote = None,
                }
            }
            let mut end = rest.find(mark);
            if let Some(space) = end.filter(|&space| spaces && is_time_of_day(&rest[space + 1..])) {
                end = rest[space + 1..].find(mark).map(|length| space + 1 + length);
            }
            self.text.push_str(rest[..end.unwrap_or(rest.len())].trim_end());
            self.spans.push((start, self.text.len()));
            let Some(end) = end else { return };
            rest = &rest[end + 1..];
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open_quote.is_some()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// The number of cells up to the last that is not empty.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.spans.iter().rposition(|(start, end)| start < end).map_or(0, |last| last + 1)
    }

    /// A cell, or `""` past the end.
    #[inline]
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.spans.get(column).map_or("", |&(start, end)| &self.text[start..end])
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.cell(column))
    }
}

#[inline]
fn trimmed(line: &str, start: usize, end: usize) -> (usize, usize) {
    let bytes = &line.as_bytes()[start..end];
    if bytes.first().is_some_and(u8::is_ascii_graphic)
        && bytes.last().is_some_and(u8::is_ascii_graphic)
    {
        return (start, end);
    }
    let cell = line[start..end].trim_end();
    (start + cell.len() - cell.trim_start().len(), start + cell.len())
}

/// Between spaces, `12:30` belongs to the date before it.
fn is_time_of_day(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', after, ..] if !after.is_ascii_alphanumeric())
}
