//! Runs of bytes that stay on disk until they are needed, and are then read straight into their final place.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;

use crate::error::{Checked, Within, ensure};

/// A run of bytes in a file or in memory. Cloning it copies none of them.
#[derive(Clone)]
pub struct Source {
    store: Store,
    start: u64,
    length: u64,
}

#[derive(Clone)]
enum Store {
    File(Arc<Path>),
    Memory(Arc<Vec<u8>>),
}

impl Source {
    /// A whole file. Devices and pipes, which might never end, are refused.
    pub fn file(path: &Path) -> Checked<Self> {
        let metadata = path.metadata().map_err(|error| error.to_string())?;
        ensure!(metadata.is_file(), "it is not a regular file");
        Ok(Self { store: Store::File(path.into()), start: 0, length: metadata.len() })
    }

    pub fn memory(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len() as u64, start: 0, store: Store::Memory(Arc::new(bytes)) }
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    /// The `length` bytes from `offset` on.
    pub fn slice(&self, offset: u64, length: u64) -> Checked<Self> {
        let end = u128::from(offset) + u128::from(length);
        ensure!(end <= self.length.into(), "the data is cut short: it needs {end} bytes and has {}", self.length);
        Ok(Self { store: self.store.clone(), start: self.start + offset, length })
    }

    /// As many whole values as the bytes hold.
    pub fn read<T: Pod>(&self) -> Checked<Vec<T>> {
        const { assert!(cfg!(target_endian = "little"), "files are read without swapping bytes") };
        let count = usize::try_from(self.length).within("its length")? / size_of::<T>();
        let mut values = crate::memory::try_zeroed(count).ok_or("there is not enough memory to read it")?;
        self.reader()?.read_exact(bytemuck::cast_slice_mut(&mut values)).map_err(|error| error.to_string())?;
        Ok(values)
    }

    /// Streams the bytes, without a buffer.
    pub fn reader(&self) -> Checked<impl Read + Send> {
        let open = |path| -> io::Result<File> {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(self.start))?;
            Ok(file)
        };
        let from_start: Box<dyn Read + Send> = match &self.store {
            Store::Memory(all) => Box::new(&all[self.start as usize..]),
            Store::File(path) => Box::new(open(path).map_err(|error| error.to_string())?),
        };
        Ok(from_start.take(self.length))
    }
}
