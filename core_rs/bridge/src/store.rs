//! A run's folder: the journal file, and the lock that proves who owns it.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

const JOURNAL: &str = "journal";
/// A file of its own, because on Windows a lock keeps readers out.
const LOCK: &str = "lock";
/// How long the journal was when the run last set out to change the world. Only that tells a journal
/// that has lost its end from one whose last write a crash has torn.
const ACTED: &str = "acted";

/// Held for as long as this process owns the run. The system frees it when the process dies.
pub struct Ownership(File);

impl Drop for Ownership {
    /// Windows takes its time over a lock whose file is merely closed.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

pub fn own(folder: &Path) -> io::Result<Option<Ownership>> {
    let file =
        OpenOptions::new().create(true).truncate(false).read(true).write(true).open(folder.join(LOCK))?;
    // `is_owned` holds the lock for an instant, and must not be taken for an owner.
    for _ in 0..5 {
        match file.try_lock() {
            Ok(()) => return Ok(Some(Ownership(file))),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(2)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Ok(None)
}

pub fn is_owned(folder: &Path) -> bool {
    let Ok(file) = File::open(folder.join(LOCK)) else { return false };
    let tried = file.try_lock_shared().map(|()| drop(Ownership(file)));
    matches!(tried, Err(TryLockError::WouldBlock))
}

pub fn read_from(folder: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(folder.join(JOURNAL))?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Zero if the run has changed nothing, or if nobody can say.
pub fn acted_at(folder: &Path) -> u64 {
    let text = fs::read_to_string(folder.join(ACTED)).unwrap_or_default();
    // Written twice, so that damage to this file cannot strand a sound journal.
    let agreed = text.split_once(' ').filter(|(one, other)| one == other);
    agreed.and_then(|(length, _)| length.parse().ok()).unwrap_or_default()
}

pub struct JournalFile {
    file: File,
    folder: PathBuf,
    listed: AtomicBool,
    /// Once a sync has failed, a later one that succeeds proves nothing about the earlier writes.
    broken: AtomicBool,
}

impl JournalFile {
    pub fn create(folder: &Path) -> io::Result<(Ownership, Self)> {
        fs::create_dir(folder)?;
        let ownership = own(folder)?.ok_or(io::ErrorKind::AlreadyExists)?;
        Ok((ownership, Self::open(folder, 0)?))
    }

    /// Drops what lies past `length`, which is a torn last line.
    pub fn open(folder: &Path, length: u64) -> io::Result<Self> {
        let mut file =
            OpenOptions::new().create(true).truncate(false).write(true).open(folder.join(JOURNAL))?;
        if length > 0 {
            file.set_len(length)?;
            file.seek(SeekFrom::End(0))?;
        }
        Ok(Self { file, folder: folder.into(), listed: false.into(), broken: false.into() })
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        if self.broken.load(Ordering::Acquire) {
            return Err(io::Error::other("an earlier write did not reach the disk"));
        }
        (&self.file).write_all(bytes)
    }

    /// After a sync, so that it never claims more than the disk has.
    pub fn note_action(&self) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        let mut note =
            OpenOptions::new().create(true).truncate(false).write(true).open(self.folder.join(ACTED))?;
        note.write_all(format!("{length:020} {length:020}").as_bytes())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data().inspect_err(|_| self.broken.store(true, Ordering::Release))?;
        if cfg!(unix) && !self.listed.load(Ordering::Acquire) {
            // A new file is safe only once the folders that list it are. Some file systems refuse this.
            for folder in self.folder.ancestors().take(2) {
                let _ = File::open(folder).and_then(|folder| folder.sync_all());
            }
            self.listed.store(true, Ordering::Release);
        }
        Ok(())
    }
}
