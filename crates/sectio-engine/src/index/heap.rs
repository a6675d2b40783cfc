//! Gives freed memory back to the system.
//!
//! glibc keeps what each thread has freed. After a few updates of an index of 78,000 files that came to
//! hundreds of megabytes in an idle server.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn release() {
    // SAFETY: this is glibc's signature, and the function has no precondition.
    #[expect(unsafe_code)]
    unsafe extern "C" {
        safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release() {}
