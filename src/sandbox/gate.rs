//! `gradebox.gate(number, arguments…)`: one import that stands for all of WASI and for the door. Linking
//! each of some forty imports into every new store would take a tenth of a row's time.

use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wiggle::GuestMemory;

use super::Process;

/// How many follow the number. Those that a function does not take are ignored.
pub(crate) const ARGUMENTS: usize = 9;

/// `(start, len)` makes a request of the door, and gives the answer's length.
pub(crate) const ASK: i64 = -1;
/// `(start)` copies that answer. In between the guest allocates, so the host never calls back into it.
pub(crate) const TAKE: i64 = -2;

macro_rules! gate {
    ($($name:ident($($argument:literal)*)$(.$wait:tt)?,)*) => {
        const NAMES: &[&str] = &[$(stringify!($name),)* "proc_exit"];

        /// Makes the WASI call with this number.
        #[expect(clippy::cast_possible_truncation, reason = "32-bit arguments arrive widened")]
        pub(super) async fn call(
            process: &mut Process,
            memory: &mut GuestMemory<'_>,
            number: i64,
            arguments: [i64; ARGUMENTS],
        ) -> wasmtime::Result<i32> {
            match usize::try_from(number).ok().and_then(|number| NAMES.get(number)).copied() {
                $(Some(stringify!($name)) => wasi::$name(process, memory, $(arguments[$argument] as _),*)$(.$wait)?,)*
                Some("proc_exit") => wasi::proc_exit(process, memory, arguments[0] as i32).map(|()| 0),
                _ => wasmtime::bail!("it called an unknown host function"),
            }
        }
    };
}

gate! {
    args_get(0 1),
    args_sizes_get(0 1),
    clock_res_get(0 1),
    clock_time_get(0 1 2),
    environ_get(0 1),
    environ_sizes_get(0 1),
    fd_advise(0 1 2 3).await,
    fd_close(0).await,
    fd_datasync(0).await,
    fd_fdstat_get(0 1).await,
    fd_fdstat_set_flags(0 1),
    fd_filestat_get(0 1).await,
    fd_filestat_set_size(0 1).await,
    fd_filestat_set_times(0 1 2 3).await,
    fd_pread(0 1 2 3 4).await,
    fd_prestat_dir_name(0 1 2),
    fd_prestat_get(0 1),
    fd_pwrite(0 1 2 3 4).await,
    fd_read(0 1 2 3).await,
    fd_readdir(0 1 2 3 4).await,
    fd_seek(0 1 2 3).await,
    fd_sync(0).await,
    fd_tell(0 1),
    fd_write(0 1 2 3).await,
    path_create_directory(0 1 2).await,
    path_filestat_get(0 1 2 3 4).await,
    path_filestat_set_times(0 1 2 3 4 5 6).await,
    path_link(0 1 2 3 4 5 6).await,
    path_open(0 1 2 3 4 5 6 7 8).await,
    path_readlink(0 1 2 3 4 5).await,
    path_remove_directory(0 1 2).await,
    path_rename(0 1 2 3 4 5).await,
    path_symlink(0 1 2 3 4).await,
    path_unlink_file(0 1 2).await,
    poll_oneoff(0 1 2 3).await,
    random_get(0 1),
    sched_yield(),
    sock_accept(0 1 2),
    sock_recv(0 1 2 3 4 5),
    sock_send(0 1 2 3 4),
    sock_shutdown(0 1),
}

/// The number of the WASI function `name`. Cached code holds these numbers.
pub(crate) fn number(name: &str) -> Option<i64> {
    (0..).zip(NAMES).find(|(_, known)| **known == name).map(|(number, _)| number)
}
