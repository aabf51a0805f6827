//! Hands commands to the performer in batches, and wakes its event loop without taking the GIL.

use std::io::{self, Write};
use std::sync::Mutex;

use crate::lock;

#[cfg(unix)]
type Socket = std::os::unix::net::UnixStream;
#[cfg(windows)]
type Socket = std::net::TcpStream;

pub struct Outbox {
    /// JSON items, each after a comma.
    items: Mutex<Vec<u8>>,
    bell: Socket,
    listener: Socket,
}

impl Outbox {
    pub fn new() -> io::Result<Self> {
        let (bell, listener) = pair()?;
        bell.set_nonblocking(true)?;
        Ok(Self { items: Mutex::default(), bell, listener })
    }

    /// A socket that becomes readable when there is something to take. Python duplicates it.
    pub fn socket(&self) -> u64 {
        #[cfg(unix)]
        return std::os::fd::AsRawFd::as_raw_fd(&self.listener) as u64;
        #[cfg(windows)]
        return std::os::windows::io::AsRawSocket::as_raw_socket(&self.listener);
    }

    pub fn post(&self, batch: &mut Vec<u8>, ring: bool) {
        if batch.is_empty() {
            return;
        }
        let mut items = lock(&self.items);
        let was_empty = items.is_empty();
        items.append(batch);
        drop(items);
        if was_empty && ring {
            // A full socket is already ringing.
            let _ = (&self.bell).write(&[0]);
        }
    }

    /// Everything posted so far, as one JSON list.
    pub fn take(&self) -> Vec<u8> {
        listed(std::mem::take(&mut *lock(&self.items)))
    }
}

/// Makes a JSON list of items that each follow a comma.
pub fn listed(mut items: Vec<u8>) -> Vec<u8> {
    match items.first_mut() {
        Some(comma) => *comma = b'[',
        None => items.push(b'['),
    }
    items.push(b']');
    items
}

#[cfg(unix)]
fn pair() -> io::Result<(Socket, Socket)> {
    Socket::pair()
}

#[cfg(windows)]
fn pair() -> io::Result<(Socket, Socket)> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    let bell = Socket::connect(listener.local_addr()?)?;
    bell.set_nodelay(true)?;
    loop {
        let (other, address) = listener.accept()?;
        if address == bell.local_addr()? {
            return Ok((bell, other));
        }
    }
}
