//! WASI preview 1 for a [`Process`]. `wasmtime-wasi` decodes each call; no call reaches the host's own
//! files, clocks, environment or sockets, and each does a bounded amount of work.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use wasmtime_wasi::p1::types::{
    Advice, CiovecArray, Clockid, Errno, Error, Event, Fd, Fdflags, Fdstat, Filestat, Fstflags, IovecArray,
    Lookupflags, Oflags, Prestat, PrestatDir, Riflags, Rights, Roflags, Sdflags, Signal, Subscription, Whence,
};
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wiggle::{GuestMemory, GuestPtr};

use super::call::Resource;
use super::clock::nanoseconds;
use super::descriptor::{Open, Target};
use super::files::{LONGEST_PATH, Node, resolve};
use super::process::ROOT;
use super::stat::filetype;
use super::{Descriptor, Process, Stop, lock, scratch};

type Answer<T = ()> = Result<T, Error>;
type Memory<'a> = GuestMemory<'a>;

const MOST_BUFFERS: u32 = 1024;

impl Process {
    fn open(&self, fd: Fd) -> Result<&Open, Errno> {
        Ok(&self.descriptor(fd.into())?.0)
    }

    fn folder(&self, fd: Fd) -> Result<&str, Errno> {
        match &self.open(fd)?.target {
            Target::Node(Node::Folder(path)) => Ok(path),
            _ => Err(Errno::Notdir),
        }
    }

    fn path(&self, memory: &Memory, folder: Fd, path: GuestPtr<str>) -> Answer<String> {
        if path.len() as usize > LONGEST_PATH {
            return Err(Errno::Nametoolong.into());
        }
        let path = self.tree.follow(self.folder(folder)?, &memory.as_cow_str(path)?)?;
        let is_known = scratch::is_root(&path) || scratch::holds(&path) || path.split('/').next() == Some("dev");
        Ok(if self.works_in_scratch && !is_known { resolve("tmp", &path)? } else { path })
    }

    fn find(&self, memory: &Memory, folder: Fd, path: GuestPtr<str>) -> Answer<Target> {
        Ok(Target::Node(self.tree.get(&self.path(memory, folder, path)?)?))
    }

    /// Waits, if the descriptor is a blocking one, until it is `ready`.
    async fn when_ready(&self, fd: Fd, ready: fn(&Descriptor) -> bool) -> Result<Descriptor, Errno> {
        let descriptor = self.descriptor(fd.into())?;
        if !ready(descriptor) {
            if descriptor.0.nonblocking.load(Relaxed) {
                return Err(Errno::Again);
            }
            self.wait(None, || ready(descriptor).then_some(())).await?;
        }
        Ok(descriptor.clone())
    }

    /// Fills the first buffer that has room. A short read is always allowed.
    async fn read(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: IovecArray,
        offset: Option<usize>,
    ) -> Answer<u32> {
        for buffer in buffers.iter().take(MOST_BUFFERS as usize) {
            let buffer = memory.read(buffer?)?;
            if buffer.buf_len > 0 {
                let descriptor = self.when_ready(fd, |it| !it.0.readable || it.can_read()).await?;
                let into = bytes_mut(memory, buffer.buf, buffer.buf_len)?;
                if matches!(descriptor.0.target, Target::Node(Node::Random)) {
                    self.fill_random(into);
                    return Ok(buffer.buf_len);
                }
                return Ok(descriptor.0.read(&self.call, offset, into)?.try_into()?);
            }
        }
        Ok(self.open(fd).map(|_| 0)?)
    }

    /// Writes the first buffer that is not empty. A short write is always allowed.
    async fn write(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: CiovecArray,
        offset: Option<usize>,
    ) -> Answer<u32> {
        for buffer in buffers.iter().take(MOST_BUFFERS as usize) {
            let buffer = memory.read(buffer?)?;
            if buffer.buf_len > 0 {
                let descriptor = self.when_ready(fd, |it| !it.0.writable || it.can_write()).await?;
                let bytes = bytes_mut(memory, buffer.buf, buffer.buf_len)?;
                let written = descriptor.0.write(self.allowance(), offset, bytes).await;
                return Ok(written.map_err(|stop| Error::trap(stop.into()))??.try_into()?);
            }
        }
        Ok(self.open(fd).map(|_| 0)?)
    }

    fn set_times(&self, target: &Target, modified: u64, flags: Fstflags) {
        let now = self.call.state().clock.wall();
        if let Target::Node(Node::Scratch(file)) = target
            && flags.intersects(Fstflags::MTIM | Fstflags::MTIM_NOW)
        {
            lock(&file.content).modified =
                if flags.contains(Fstflags::MTIM) { Duration::from_nanos(modified) } else { now };
        }
    }
}

fn bytes_mut<'a>(memory: &'a mut Memory, start: GuestPtr<u8>, len: u32) -> Answer<&'a mut [u8]> {
    Ok(memory.as_slice_mut(start.as_array(len))?.ok_or(Errno::Fault)?)
}

fn list_sizes(strings: &[&str]) -> Answer<(u32, u32)> {
    Ok((strings.len().try_into()?, strings.iter().map(|string| string.len() + 1).sum::<usize>().try_into()?))
}

fn write_list(
    memory: &mut Memory,
    strings: &[&str],
    pointers: GuestPtr<GuestPtr<u8>>,
    mut text: GuestPtr<u8>,
) -> Answer {
    for (index, string) in (0..).zip(strings) {
        let bytes = [string.as_bytes(), b"\0"].concat();
        let len = bytes.len().try_into()?;
        memory.write(pointers.add(index)?, text)?;
        memory.copy_from_slice(&bytes, text.as_array(len))?;
        text = text.add(len)?;
    }
    Ok(())
}

/// Calls that have nothing to do here, or are always refused. One line each keeps the table readable.
macro_rules! trivial {
    ($($($async:ident)? -> $name:ident($($argument:ty),*) $(-> $value:ty)? = $answer:expr;)*) => {$(
        $($async)? fn $name(&mut self, _: &mut Memory<'_>, $(_: $argument),*) -> Answer<$($value)?> {
            $answer.map_err(|errno: Errno| errno.into())
        }
    )*};
}

impl WasiSnapshotPreview1 for Process {
    trivial! {
        async -> fd_advise(Fd, u64, u64, Advice) = Ok(());
        async -> fd_datasync(Fd) = Ok(());
        async -> fd_sync(Fd) = Ok(());
        -> sched_yield() = Ok(());
        -> clock_res_get(Clockid) -> u64 = Ok(1);
        -> fd_allocate(Fd, u64, u64) = Err(Errno::Notsup);
        -> fd_fdstat_set_rights(Fd, Rights, Rights) = Err(Errno::Notsup);
        -> proc_raise(Signal) = Err(Errno::Notsup);
        async -> path_link(Fd, Lookupflags, GuestPtr<str>, Fd, GuestPtr<str>) = Err(Errno::Perm);
        async -> path_symlink(GuestPtr<str>, Fd, GuestPtr<str>) = Err(Errno::Perm);
        async -> path_readlink(Fd, GuestPtr<str>, GuestPtr<u8>, u32) -> u32 = Err(Errno::Inval);
        -> sock_accept(Fd, Fdflags) -> Fd = Err(Errno::Notsock);
        -> sock_recv(Fd, IovecArray, Riflags) -> (u32, Roflags) = Err(Errno::Notsock);
        -> sock_send(Fd, CiovecArray, u16) -> u32 = Err(Errno::Notsock);
        -> sock_shutdown(Fd, Sdflags) = Err(Errno::Notsock);
    }

    /// Nothing here copies a buffer whose size the guest chose.
    fn set_hostcall_fuel(&mut self, _: usize) {}

    fn args_get(&mut self, memory: &mut Memory, pointers: GuestPtr<GuestPtr<u8>>, text: GuestPtr<u8>) -> Answer {
        write_list(memory, self.arguments, pointers, text)
    }

    fn args_sizes_get(&mut self, _: &mut Memory) -> Answer<(u32, u32)> {
        list_sizes(self.arguments)
    }

    fn environ_get(&mut self, memory: &mut Memory, pointers: GuestPtr<GuestPtr<u8>>, text: GuestPtr<u8>) -> Answer {
        write_list(memory, self.environment, pointers, text)
    }

    fn environ_sizes_get(&mut self, _: &mut Memory) -> Answer<(u32, u32)> {
        list_sizes(self.environment)
    }

    fn clock_time_get(&mut self, _: &mut Memory, id: Clockid, _: u64) -> Answer<u64> {
        Ok(nanoseconds(self.read_clock(id)))
    }

    fn random_get(&mut self, memory: &mut Memory, start: GuestPtr<u8>, len: u32) -> Answer {
        let bytes = bytes_mut(memory, start, len)?;
        if self.zero_random {
            bytes.fill(0);
        } else {
            self.fill_random(bytes);
        }
        Ok(())
    }

    fn proc_exit(&mut self, _: &mut Memory, status: u32) -> wasmtime::Error {
        Stop::Exit(status.cast_signed()).into()
    }

    async fn poll_oneoff(
        &mut self,
        memory: &mut Memory<'_>,
        subscriptions: GuestPtr<Subscription>,
        events: GuestPtr<Event>,
        count: u32,
    ) -> Answer<u32> {
        super::poll::poll(self, memory, subscriptions, events, count).await
    }

    fn fd_prestat_get(&mut self, _: &mut Memory, fd: Fd) -> Answer<Prestat> {
        if u32::from(fd) == ROOT { Ok(Prestat::Dir(PrestatDir { pr_name_len: 1 })) } else { Err(Errno::Badf.into()) }
    }

    fn fd_prestat_dir_name(&mut self, memory: &mut Memory, fd: Fd, name: GuestPtr<u8>, len: u32) -> Answer {
        self.fd_prestat_get(memory, fd)?;
        Ok(memory.copy_from_slice(b"/", name.as_array(len.min(1)))?)
    }

    async fn fd_close(&mut self, _: &mut Memory<'_>, fd: Fd) -> Answer {
        Ok(self.close(fd.into()).map(drop)?)
    }

    async fn fd_renumber(&mut self, _: &mut Memory<'_>, from: Fd, to: Fd) -> Answer {
        self.open(to)?;
        let descriptor = self.close(from.into())?;
        Ok(self.set_descriptor(to.into(), descriptor).map(drop)?)
    }

    async fn fd_fdstat_get(&mut self, _: &mut Memory<'_>, fd: Fd) -> Answer<Fdstat> {
        let open = self.open(fd)?;
        let (mut flags, mut rights) = (Fdflags::empty(), Rights::all());
        flags.set(Fdflags::APPEND, open.appends.load(Relaxed));
        flags.set(Fdflags::NONBLOCK, open.nonblocking.load(Relaxed));
        rights.set(Rights::FD_READ | Rights::FD_READDIR, open.readable);
        rights.set(Rights::FD_WRITE, open.writable);
        let fs_filetype = filetype(&open.target);
        Ok(Fdstat { fs_filetype, fs_flags: flags, fs_rights_base: rights, fs_rights_inheriting: Rights::all() })
    }

    fn fd_fdstat_set_flags(&mut self, _: &mut Memory, fd: Fd, flags: Fdflags) -> Answer {
        let open = self.open(fd)?;
        open.appends.store(flags.contains(Fdflags::APPEND), Relaxed);
        open.nonblocking.store(flags.contains(Fdflags::NONBLOCK), Relaxed);
        Ok(())
    }

    async fn fd_filestat_get(&mut self, _: &mut Memory<'_>, fd: Fd) -> Answer<Filestat> {
        Ok(self.tree.stat(&self.open(fd)?.target))
    }

    async fn fd_filestat_set_size(&mut self, _: &mut Memory<'_>, fd: Fd, len: u64) -> Answer {
        match self.open(fd)? {
            Open { target: Target::Node(Node::Scratch(file)), writable: true, .. } => {
                Ok(file.set_len(self.allowance(), len.try_into()?).await?)
            }
            _ => Err(Errno::Inval.into()),
        }
    }

    async fn fd_filestat_set_times(
        &mut self,
        _: &mut Memory<'_>,
        fd: Fd,
        _: u64,
        modified: u64,
        flags: Fstflags,
    ) -> Answer {
        self.set_times(&self.open(fd)?.target, modified, flags);
        Ok(())
    }

    async fn fd_read(&mut self, memory: &mut Memory<'_>, fd: Fd, buffers: IovecArray) -> Answer<u32> {
        self.read(memory, fd, buffers, None).await
    }

    async fn fd_pread(&mut self, memory: &mut Memory<'_>, fd: Fd, buffers: IovecArray, offset: u64) -> Answer<u32> {
        self.read(memory, fd, buffers, Some(offset.try_into()?)).await
    }

    async fn fd_write(&mut self, memory: &mut Memory<'_>, fd: Fd, buffers: CiovecArray) -> Answer<u32> {
        self.write(memory, fd, buffers, None).await
    }

    async fn fd_pwrite(&mut self, memory: &mut Memory<'_>, fd: Fd, buffers: CiovecArray, offset: u64) -> Answer<u32> {
        self.write(memory, fd, buffers, Some(offset.try_into()?)).await
    }

    async fn fd_seek(&mut self, memory: &mut Memory<'_>, fd: Fd, offset: i64, whence: Whence) -> Answer<u64> {
        let position = self.fd_tell(memory, fd)?;
        let open = self.open(fd)?;
        let from = match whence {
            Whence::Set => 0,
            Whence::Cur => position,
            Whence::End => open.len().unwrap_or(0) as u64,
        };
        let position = from.checked_add_signed(offset).filter(|&to| i64::try_from(to).is_ok()).ok_or(Errno::Inval)?;
        open.position.store(position.try_into()?, Relaxed);
        Ok(position)
    }

    fn fd_tell(&mut self, _: &mut Memory, fd: Fd) -> Answer<u64> {
        match self.open(fd)? {
            Open { target: Target::Node(_), position, .. } => Ok(position.load(Relaxed) as u64),
            _ => Err(Errno::Spipe.into()),
        }
    }

    async fn fd_readdir(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        start: GuestPtr<u8>,
        len: u32,
        cookie: u64,
    ) -> Answer<u32> {
        let folder = self.folder(fd)?;
        let listing = &self.open(fd)?.listing;
        if cookie == 0 || lock(listing).is_none() {
            let names = self.tree.names(folder);
            let size = names.iter().map(|name| name.len() + size_of::<String>()).sum();
            let held = self.allowance().take(Resource::Memory, size).await.ok_or(Errno::Nomem)?;
            *lock(listing) = Some((names, held));
        }
        let listing = lock(listing);
        let names = listing.as_ref().map_or(&[][..], |(names, _)| names);
        let entries = self.tree.entries(folder, names, cookie.try_into()?, len as usize)?;
        let len = entries.len().try_into()?;
        memory.copy_from_slice(&entries, start.as_array(len))?;
        Ok(len)
    }

    async fn path_open(
        &mut self,
        memory: &mut Memory<'_>,
        folder: Fd,
        _: Lookupflags,
        path: GuestPtr<str>,
        how: Oflags,
        rights: Rights,
        _: Rights,
        flags: Fdflags,
    ) -> Answer<Fd> {
        let path = self.path(memory, folder, path)?;
        let writes = rights.contains(Rights::FD_WRITE);
        let node = match self.tree.find(&path) {
            None if how.contains(Oflags::CREAT) => {
                self.tree.create_file(self.allowance(), &path).await.map(Node::Scratch)
            }
            None => self.tree.get(&path),
            Some(_) if how.contains(Oflags::CREAT | Oflags::EXCL) => Err(Errno::Exist),
            Some(Node::Folder(_)) if writes && !how.contains(Oflags::DIRECTORY) => Err(Errno::Isdir),
            Some(folder @ Node::Folder(_)) => Ok(folder),
            Some(_) if how.contains(Oflags::DIRECTORY) => Err(Errno::Notdir),
            Some(Node::Alias(number)) => return Ok(self.add_descriptor(self.descriptor(number)?.clone())?.into()),
            Some(Node::Fixed(_) | Node::Host(_)) if writes || how.contains(Oflags::TRUNC) => Err(Errno::Rofs),
            Some(Node::Scratch(file)) if how.contains(Oflags::TRUNC) => {
                file.set_len(self.allowance(), 0).await.map(|()| Node::Scratch(file))
            }
            Some(node) => Ok(node),
        }?;
        let writes = writes && !matches!(node, Node::Folder(_));
        let descriptor = Descriptor::new(Target::Node(node), rights.contains(Rights::FD_READ), writes);
        let fd = self.add_descriptor(descriptor)?.into();
        self.fd_fdstat_set_flags(memory, fd, flags)?;
        Ok(fd)
    }

    async fn path_filestat_get(
        &mut self,
        memory: &mut Memory<'_>,
        folder: Fd,
        _: Lookupflags,
        path: GuestPtr<str>,
    ) -> Answer<Filestat> {
        Ok(self.tree.stat(&self.find(memory, folder, path)?))
    }

    async fn path_filestat_set_times(
        &mut self,
        memory: &mut Memory<'_>,
        folder: Fd,
        _: Lookupflags,
        path: GuestPtr<str>,
        _: u64,
        modified: u64,
        flags: Fstflags,
    ) -> Answer {
        self.set_times(&self.find(memory, folder, path)?, modified, flags);
        Ok(())
    }

    async fn path_create_directory(&mut self, memory: &mut Memory<'_>, folder: Fd, path: GuestPtr<str>) -> Answer {
        let path = self.path(memory, folder, path)?;
        Ok(self.tree.create_folder(self.allowance(), &path).await?)
    }

    async fn path_remove_directory(&mut self, memory: &mut Memory<'_>, folder: Fd, path: GuestPtr<str>) -> Answer {
        Ok(self.tree.remove(&self.path(memory, folder, path)?, true)?)
    }

    async fn path_unlink_file(&mut self, memory: &mut Memory<'_>, folder: Fd, path: GuestPtr<str>) -> Answer {
        Ok(self.tree.remove(&self.path(memory, folder, path)?, false)?)
    }

    async fn path_rename(
        &mut self,
        memory: &mut Memory<'_>,
        from_folder: Fd,
        from: GuestPtr<str>,
        to_folder: Fd,
        to: GuestPtr<str>,
    ) -> Answer {
        Ok(self.tree.rename(&self.path(memory, from_folder, from)?, &self.path(memory, to_folder, to)?)?)
    }
}
