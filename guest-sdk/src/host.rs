//! The guest's side of the ABI, for the macros to call.

use std::fmt::Arguments;

use crate::Score;

#[cfg(target_arch = "wasm32")]
mod abi {
    #[link(wasm_import_module = "gradebox_v1")]
    unsafe extern "C" {
        pub fn read_row(into: *mut u8, len: usize);
        // The host checks the bounds of what these read, and they write nothing.
        pub safe fn set_reason(text: *const u8, len: usize);
        pub safe fn log(text: *const u8, len: usize);
        pub safe fn fail(text: *const u8, len: usize) -> !;
    }
}

/// Grades the row, of `len` bytes, that the host holds.
#[cfg(target_arch = "wasm32")]
pub fn serve(len: usize, grade: impl FnOnce(&'static str) -> Result<Score, String>) -> f64 {
    fn fail(message: &str) -> ! {
        abi::fail(message.as_ptr(), message.len())
    }
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let payload = panic.payload();
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        fail(&format!("the grader panicked{place}: {}", text.unwrap_or("no message")))
    }));
    let mut row = Vec::with_capacity(len);
    // SAFETY: the host fills all `len` bytes, with UTF-8.
    let row = unsafe {
        abi::read_row(row.as_mut_ptr(), len);
        row.set_len(len);
        String::from_utf8_unchecked(row)
    };
    let Score { score, reason } = grade(row.leak()).unwrap_or_else(|message| fail(&message));
    if let Some(reason) = reason {
        abi::set_reason(reason.as_ptr(), reason.len());
    }
    score
}

/// Native builds export no grader, so nothing calls this. It lets them check the function's type.
#[cfg(not(target_arch = "wasm32"))]
pub fn serve(_: usize, _: impl FnOnce(&'static str) -> Result<Score, String>) -> f64 {
    unreachable!("a grader is served only in WebAssembly")
}

/// Adds a line to the row's logs. Natively it goes to standard error, where tests capture it.
pub fn log(line: Arguments) {
    let line = format!("{line}\n");
    #[cfg(target_arch = "wasm32")]
    abi::log(line.as_ptr(), line.len());
    #[cfg(not(target_arch = "wasm32"))]
    eprint!("{line}");
}
