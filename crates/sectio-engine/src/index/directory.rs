//! The index's folder as tantivy sees it.
//!
//! On disk it is tantivy's `MmapDirectory` but for three things, since that alone measured worse:
//!
//! - Writes are not synced, as a cache that a crash tears is rebuilt. With syncs, finding a file
//!   that was just saved took 33 ms instead of 27 (the median of 40, in a server on npm's manual).
//! - Large files of postings and passages are read rather than mapped. Mapped, they took a server
//!   on Django from 37 to 45 MB resident after 100 queries, and that grows to the size of the index.
//! - tantivy's locks are not taken, since one lock in `store` covers postings and manifest alike.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    AntiCallToken, Directory, DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes,
    RamDirectory, TerminatingWrite, WatchCallback, WatchHandle, WritePtr,
};

use crate::base::platform;

/// A file that is read keeps its handle, and one that is mapped does not. Each save leaves a small
/// segment and each mounted package has a small index, so these must cost no handles.
const MAX_MAPPED_BYTES: usize = 1 << 20;
/// How much of a file is preloaded at a time.
const PRELOAD_BYTES: usize = 64 << 10;

/// Where an index is kept.
#[derive(Clone, Debug)]
pub enum Place {
    Disk(PathBuf),
    /// Where the cache cannot be written.
    Memory(RamDirectory),
}

impl Place {
    pub fn open(&self) -> tantivy::Result<Box<dyn Directory>> {
        match self {
            Self::Disk(path) => Ok(Box::new(CacheDirectory {
                path: path.clone(),
                mapped: MmapDirectory::open(path)?,
            })),
            Self::Memory(memory) => Ok(Box::new(memory.clone())),
        }
    }

    /// What is on disk is a head start even where it cannot be changed.
    pub fn copied_to_memory(&self) -> Self {
        let memory = RamDirectory::create();
        if let Self::Disk(path) = self {
            for file in files(path) {
                let _ = fs::read(file.path())
                    .and_then(|bytes| memory.atomic_write(file.file_name().as_ref(), &bytes));
            }
        }
        Self::Memory(memory)
    }

    /// Leaves the place empty.
    pub fn wipe(&mut self) -> io::Result<()> {
        match self {
            Self::Disk(path) => {
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
                crate::base::state::create_private(path)
            }
            Self::Memory(memory) => {
                *memory = RamDirectory::create();
                Ok(())
            }
        }
    }
}

/// The bytes that the files of a folder take.
pub fn size(folder: &Path) -> u64 {
    let metadata = files(folder).filter_map(|file| file.metadata().ok());
    metadata.map(|metadata| metadata.len()).sum()
}

/// Brings the files of a folder into the system's cache. With a fifth to a third of its index out
/// of that, a server on Linux took up to three times as long to search.
pub fn preload(folder: &Path) {
    for entry in files(folder) {
        if let Ok(file) = crate::files::open(&entry.path()) {
            let _ = io::copy(
                &mut BufReader::with_capacity(PRELOAD_BYTES, file),
                &mut io::sink(),
            );
        }
    }
}

/// The entries of a folder. There are none if it cannot be listed.
pub fn files(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

#[derive(Clone, Debug)]
struct CacheDirectory {
    path: PathBuf,
    mapped: MmapDirectory,
}

impl Directory for CacheDirectory {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        if path
            .extension()
            .is_some_and(|extension| extension == "idx" || extension == "store")
        {
            let unreadable = |error| OpenReadError::wrap_io_error(error, path.into());
            let file = File::open(self.path.join(path)).map_err(unreadable)?;
            let size = file.metadata().map_err(unreadable)?.len() as usize;
            if size > MAX_MAPPED_BYTES {
                return Ok(Arc::new(UnmappedFile { file, size }));
            }
        }
        self.mapped.get_file_handle(path)
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.mapped.delete(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.mapped.exists(path)
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        // Left by a killed update, and perhaps mapped by a reader: it must not be truncated in place.
        let _ = self.delete(path);
        let file = File::create_new(self.path.join(path))
            .map_err(|error| OpenWriteError::wrap_io_error(error, path.into()))?;
        Ok(BufWriter::new(Box::new(UnsyncedFile(file))))
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.mapped.atomic_read(path)
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        let target = self.path.join(path);
        let temporary = target.with_added_extension("tmp");
        fs::write(&temporary, data)?;
        fs::rename(temporary, target)
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn acquire_lock(&self, _: &Lock) -> Result<DirectoryLock, LockError> {
        Ok(Box::new(()).into())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}

/// Postings or passages, read a piece at a time. Mapped, all that was ever touched would stay resident.
#[derive(Debug)]
struct UnmappedFile {
    file: File,
    size: usize,
}

impl tantivy::HasLen for UnmappedFile {
    fn len(&self) -> usize {
        self.size
    }
}

impl FileHandle for UnmappedFile {
    fn read_bytes(&self, range: std::ops::Range<usize>) -> io::Result<OwnedBytes> {
        let mut bytes = vec![0; range.len().min(self.size)];
        platform::read_exact_at(&self.file, &mut bytes, range.start as u64)?;
        Ok(OwnedBytes::new(bytes))
    }
}

/// A file that is finished without waiting for the disk.
struct UnsyncedFile(File);

impl Write for UnsyncedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl TerminatingWrite for UnsyncedFile {
    fn terminate_ref(&mut self, _: AntiCallToken) -> io::Result<()> {
        Ok(())
    }
}
