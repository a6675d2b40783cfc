//! Keeps a server's memory from creeping up.
//!
//! glibc gives threads heaps of their own and keeps what is freed in them. Under a 45-second soak that
//! took a server from 28 to 42 MB; with these two calls it stays near 10.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::c_int;

    const M_ARENA_MAX: c_int = -8;

    // SAFETY: these are glibc's signatures, and neither function has a precondition.
    #[expect(unsafe_code)]
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> c_int;
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }

    /// One heap for each core. Call it before starting threads.
    pub fn limit() {
        mallopt(M_ARENA_MAX, crate::parallel::threads() as c_int);
    }

    /// Gives freed memory back to the system.
    pub fn release() {
        malloc_trim(0);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use glibc::{limit, release};

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn limit() {}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release() {}
