//! Files in memory, through which addresses and processes share bytes.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};

use bytemuck::{Pod, Zeroable};
use rustix::fs::{FallocateFlags, MemfdFlags, OFlags, SealFlags};

use crate::error::require;
use crate::{Error, Result};

/// No holder can change the size, so a mapping of the file never loses its pages.
const SEALS: SealFlags = SealFlags::SHRINK.union(SealFlags::GROW).union(SealFlags::SEAL);
const COPY_BYTES: usize = 256 << 10;

/// Starts as zeros, and takes memory only where it is touched.
pub(crate) struct MemoryFile {
    file: File,
    size: u64,
    inode: u64,
}

/// Plain bytes that let another process of the same user open a file, for as long as its issuer keeps it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Ticket {
    process: u32,
    descriptor: i32,
    /// Tells the file from a later one that has the same descriptor.
    inode: u64,
    size: u64,
}

impl MemoryFile {
    pub fn new(size: u64) -> Result<Self> {
        let create = || -> io::Result<File> {
            let file = File::from(rustix::fs::memfd_create("hipemu", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
            file.set_len(size)?;
            rustix::fs::fcntl_add_seals(&file, SEALS)?;
            Ok(file)
        };
        Self::adopt(create().map_err(Error::system("create a file for shared memory"))?.into())
    }

    /// A new file with the bytes that `read` gives for each offset. Runs of zeros take no memory.
    pub fn filled(size: u64, read: impl Fn(u64, &mut [u8]) -> Result<()>) -> Result<Self> {
        let (new, mut buffer) = (Self::new(size)?, vec![0; COPY_BYTES]);
        for offset in (0..size).step_by(COPY_BYTES) {
            let bytes = &mut buffer[..COPY_BYTES.min((size - offset) as usize)];
            read(offset, bytes)?;
            if bytes.iter().fold(0, |bits, byte| bits | byte) != 0 {
                new.file.write_all_at(bytes, offset).map_err(Error::system("fill shared memory"))?;
            }
        }
        Ok(new)
    }

    /// Takes over a descriptor that some process has exported.
    pub fn adopt(descriptor: OwnedFd) -> Result<Self> {
        let is_sealed = rustix::fs::fcntl_get_seals(&descriptor).is_ok_and(|seals| seals.contains(SEALS));
        require(is_sealed, "the file descriptor was not exported by this runtime")?;
        let file = File::from(descriptor);
        let metadata = file.metadata().map_err(Error::system("examine shared memory"))?;
        Ok(Self { file, size: metadata.len(), inode: metadata.ino() })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The same in every process that has the file.
    pub fn id(&self) -> u64 {
        self.inode
    }

    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(bytes, offset).map_err(Error::system("read shared memory"))
    }

    /// Returns the memory behind an unused part to the system.
    pub fn discard(&self, offset: u64, size: u64) {
        let _ = rustix::fs::fallocate(self, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, offset, size);
    }

    /// A descriptor for the program, which passes it on and closes it.
    pub fn export(&self) -> Result<OwnedFd> {
        self.as_fd().try_clone_to_owned().map_err(Error::system("export shared memory"))
    }

    pub fn ticket(&self) -> Ticket {
        Ticket { process: std::process::id(), descriptor: self.file.as_raw_fd(), inode: self.inode, size: self.size }
    }
}

impl AsFd for MemoryFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Ticket {
    pub fn is_blank(&self) -> bool {
        self.size == 0
    }

    pub fn is_from_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    pub(crate) fn open(&self) -> Result<MemoryFile> {
        const STALE: &str = "what the handle stood for has been freed, or its process has ended";
        let path = format!("/proc/{}/fd/{}", self.process, self.descriptor);
        // The descriptor may since have come to mean a pipe or a device, which merely opening would disturb.
        match fs::metadata(&path) {
            Ok(found) => require(found.is_file() && found.ino() == self.inode, STALE)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::InvalidValue(STALE)),
            Err(_) => {}
        }
        let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits() as i32;
        let file = OpenOptions::new().read(true).write(true).custom_flags(flags).open(path);
        let file =
            MemoryFile::adopt(file.map_err(Error::system("open another process's memory through /proc"))?.into())?;
        require((file.inode, file.size) == (self.inode, self.size), STALE).and(Ok(file))
    }
}
