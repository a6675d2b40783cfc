//! A pool.
use std::fmt::{self, Display};
mod slots;

const PRIVATE: u8 = 1;
pub const LIMIT: usize = 4; // slots

/// Holds slots.
#[derive(Debug)]

pub struct Pool<T> {
    size: T,
}

impl<T> Pool<T> {
    /** Waits. */
    #[inline]
    pub async fn acquire(&self) -> Slot
    where
        T: Send,
    {
        fn local() {}
        self.slots.take::<Vec<u8>>(Slot::new())
    }
    fn one_line(&self) { local() }
}

impl<'a, T> fmt::Display for &'a crate::Pool<T> {
    type Output = ();
    fn fmt(&self) {}
}

trait Open {
    fn open(
        &self,
    );
}

macro_rules! twice {
    ($e:expr) => { fn not_a_function() {} };
}

cfg_net! {
    /// Only with the network.
    pub fn dial() {
        connect();
    }
    cfg_unix! {
        enum Socket { Unix }
    }
}

extern "C" {
    fn getpid() -> i32;
}

#[cfg(test)]
mod tests {
    #[test]
    fn works() {
        assert!(true);
    }
}
