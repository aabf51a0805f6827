//! Unpacks the app that follows this program in its file into the user's cache, once, and then becomes it.
//!
//! The file ends with three fields of eight bytes: where the archive starts, the build's id, and `MARK`.

use std::convert::Infallible;
use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const MARK: &[u8; 8] = b"SVSTUDIO";
/// A file that holds the number of all the others.
const COUNT: &str = "count";
const AGAIN: &str = "Download it again.";

struct Archive {
    build: u64,
    bytes: io::Take<File>,
}

fn main() -> ExitCode {
    let Err(message) = start();
    eprintln!("error: {message}");
    ExitCode::from(2)
}

fn start() -> Result<Infallible, String> {
    let this = env::current_exe().map_err(|error| format!("This file cannot find itself: {error}."))?;
    let archive = find_archive(&this).map_err(|_| format!("{} is incomplete. {AGAIN}", this.display()))?;
    let cache = cache().ok_or("There is no home folder to unpack into. Set HOME or XDG_CACHE_HOME.")?;
    let app = cache.join(format!("app-{:016x}", archive.build));
    let _in_use = prepare(archive, &this, &cache, &app).map_err(|error| match error.kind() {
        io::ErrorKind::Other | io::ErrorKind::UnexpectedEof => {
            format!("{} is damaged. {AGAIN}", this.display())
        }
        cause => format!(
            "The app cannot be unpacked into {}: {cause}. \
             Set XDG_CACHE_HOME to a folder that you may change, and that has room for 500 MB.",
            cache.display()
        ),
    })?;
    let error = Command::new(app.join("studio")).args(env::args_os().skip(1)).exec();
    Err(format!(
        "The app in {} cannot start: {error}. If programs may not run there, set XDG_CACHE_HOME to another folder.",
        app.display()
    ))
}

fn find_archive(this: &Path) -> io::Result<Archive> {
    let mut file = File::open(this)?;
    let mut tail = [[0; 8]; 3];
    let end = file.seek(SeekFrom::End(-24))?;
    file.read_exact(tail.as_flattened_mut())?;
    let [start, build, _] = tail.map(u64::from_be_bytes);
    if &tail[2] != MARK || start > end {
        return Err(io::ErrorKind::InvalidData.into());
    }
    file.seek(SeekFrom::Start(start))?;
    Ok(Archive { build, bytes: file.take(end - start) })
}

fn cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("supervisor-studio"))
}

/// Returns a lock that tells other versions to leave this one in place. The app inherits it.
fn prepare(archive: Archive, this: &Path, cache: &Path, app: &Path) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
    let turn = File::create(cache.join("lock"))?;
    turn.lock()?;
    if !is_whole(app) {
        if io::stderr().is_terminal() {
            eprintln!("Unpacking Supervisor Studio…");
        }
        let partial = cache.join("app-partial");
        drop(fs::remove_dir_all(&partial));
        unpack(archive.bytes, &partial).inspect_err(|_| drop(fs::remove_dir_all(&partial)))?;
        drop(fs::remove_dir_all(app));
        fs::rename(partial, app)?;
        retire_others(cache, app)?;
    }
    // From this link the app knows which file a menu entry must start.
    let origin = app.join("origin");
    if !fs::read_link(&origin).is_ok_and(|known| known == this) {
        drop(fs::remove_file(&origin));
        symlink(this, origin)?;
    }
    let in_use = File::open(app.join("studio"))?;
    in_use.lock_shared()?;
    rustix::io::fcntl_setfd(&in_use, rustix::io::FdFlags::empty())?;
    Ok(in_use)
}

/// Programs that clean a cache remove single files, so they are counted at every start.
fn is_whole(app: &Path) -> bool {
    let unpacked = fs::read_to_string(app.join(COUNT)).ok().and_then(|text| text.parse().ok());
    !app.is_symlink() && unpacked.is_some_and(|then: usize| count_files(app).is_ok_and(|now| now > then))
}

fn count_files(folder: &Path) -> io::Result<usize> {
    let count = |entry: fs::DirEntry| match entry.file_type()? {
        kind if kind.is_dir() => count_files(&entry.path()),
        kind => Ok(usize::from(kind.is_file())),
    };
    fs::read_dir(folder)?.map(|entry| count(entry?)).sum()
}

/// Each leaves a link behind, because runs and drafts name the examples and their samples by path.
fn retire_others(cache: &Path, app: &Path) -> io::Result<()> {
    for entry in fs::read_dir(cache)?.flatten() {
        let (other, program) = (entry.path(), entry.path().join("studio"));
        if other == app || !entry.file_name().as_encoded_bytes().starts_with(b"app-") {
            continue;
        }
        if other.is_symlink() || !File::open(program).is_ok_and(|file| file.try_lock().is_err()) {
            drop(fs::remove_dir_all(&other).and_then(|()| symlink(app, other)));
        }
    }
    Ok(())
}

fn unpack(bytes: impl Read, folder: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(zstd::Decoder::new(bytes)?);
    archive.unpack(folder)?;
    // The checksum comes after the last file.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    fs::write(folder.join(COUNT), count_files(folder)?.to_string())?;
    // Otherwise a power cut could leave a folder of empty files under the final name.
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}
