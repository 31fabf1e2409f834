//! Keeps the sandbox first in line for processor faults.
//!
//! A guest's trap arrives as a signal, for which the engine installs handlers once. `faulthandler` and the loader
//! workers of `torch` replace them with their own, and the next trap would then end the process.

#![expect(unsafe_code, reason = "signal handlers can only be read and set through libc")]

use std::ffi::{c_int, c_void};
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};

use pyo3::Python;

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGILL, libc::SIGFPE, libc::SIGBUS];

#[derive(Clone, Copy)]
struct Seen {
    ours: Option<libc::sigaction>,
    /// The last handler that was looked up, which is slow.
    checked: libc::sighandler_t,
}

/// Notes the engine's handlers once they appear, and from then on puts back any that was replaced.
/// The GIL keeps `fork` from happening while the lock is held.
pub(crate) fn reclaim(_: Python) {
    static SEEN: Mutex<[Seen; 4]> = Mutex::new([Seen { ours: None, checked: libc::SIG_DFL }; 4]);
    let mut all_seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    for (signal, seen) in SIGNALS.into_iter().zip(all_seen.iter_mut()) {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
        let current = unsafe {
            let mut current: libc::sigaction = zeroed();
            libc::sigaction(signal, null(), &raw mut current);
            current
        };
        if current.sa_sigaction == seen.checked {
            continue;
        }
        if let Some(ours) = &seen.ours {
            // SAFETY: the engine installed this very action, and its code is never unloaded.
            unsafe { libc::sigaction(signal, ours, null_mut()) };
        } else {
            let is_ours = library(current.sa_sigaction as *const c_void) == library(reclaim as *const c_void);
            *seen = Seen { ours: is_ours.then_some(current), checked: current.sa_sigaction };
        }
    }
}

/// Where the library that holds `code` is loaded, or null.
fn library(code: *const c_void) -> *mut c_void {
    // SAFETY: zeros are a valid `Dl_info`, and `dladdr` takes any address without reading it.
    unsafe {
        let mut info: libc::Dl_info = zeroed();
        libc::dladdr(code, &raw mut info);
        info.dli_fbase
    }
}
