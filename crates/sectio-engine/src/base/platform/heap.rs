//! Tells glibc when to keep freed memory and when to give it back.
//!
//! Each thread keeps a heap of its own. With one heap for each core, a server's memory is some 4 MB
//! lower, but threads that share one wait for each other: that was up to a third of a search or an index.
//!
//! This is the project's only `unsafe`. An allocator crate would need none, but mimalloc measured
//! worse: the same server went from 38 to 55 MB, and reading a file of 256 MB no longer fitted in
//! the memory that `e2e/test_limits.py` allows.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::c_int;

    const M_TRIM_THRESHOLD: c_int = -1;
    const M_MMAP_THRESHOLD: c_int = -3;

    // SAFETY: these are glibc's signatures, and neither function has a precondition.
    #[expect(unsafe_code)]
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> c_int;
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }

    /// Keeps large freed blocks until [`release`]. Faulting them in anew was a third of a search of Linux.
    pub fn retain() {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| {
            mallopt(M_MMAP_THRESHOLD, 31 << 20);
            mallopt(M_TRIM_THRESHOLD, 64 << 20);
        });
    }

    /// Gives large blocks back as soon as they are freed. Otherwise each thread's heap keeps the
    /// largest that it has had, which was a quarter of the peak in indexing Linux.
    pub fn retain_little() {
        mallopt(M_MMAP_THRESHOLD, 1 << 20);
        mallopt(M_TRIM_THRESHOLD, 1 << 20);
    }

    /// Gives freed memory back to the system.
    pub fn release() {
        malloc_trim(0);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use glibc::{release, retain, retain_little};

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release() {}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn retain() {}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn retain_little() {}
