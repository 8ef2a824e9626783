use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{Receiver, sync_channel};

const BLOCK_BYTES: usize = 256 << 10;

/// Reads on another thread, a few blocks ahead. The thread ends soon after this is dropped.
pub(crate) struct ReadAhead {
    /// The last block is empty, so that a thread that died is not taken for the end of the file.
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
    is_over: bool,
}

impl ReadAhead {
    pub(crate) fn new(mut input: Box<dyn Read + Send>) -> io::Result<Self> {
        let (sender, blocks) = sync_channel(4);
        std::thread::Builder::new().spawn(move || {
            loop {
                let mut block = Vec::with_capacity(BLOCK_BYTES);
                let read = (&mut input).take(BLOCK_BYTES as u64).read_to_end(&mut block);
                // What came before a fault is passed on first, so that the fault has the right place.
                let is_unwanted = !block.is_empty() && sender.send(Ok(block)).is_err();
                if is_unwanted || !matches!(read, Ok(1..)) {
                    return sender.send(read.map(|_| Vec::new()));
                }
            }
        })?;
        Ok(Self { blocks, block: Cursor::default(), is_over: false })
    }
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.block.fill_buf()?.is_empty() && !self.is_over {
            self.block = Cursor::new(
                self.blocks.recv().map_err(|_| io::Error::other("the decoder stopped"))??,
            );
            self.is_over = self.block.get_ref().is_empty();
        }
        self.block.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.block.consume(bytes);
    }
}

impl Read for ReadAhead {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.block.read(bytes)
    }
}
