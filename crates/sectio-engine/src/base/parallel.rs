//! Spreads work over the machine's cores, with rayon.
//!
//! Operations share one pool. Indexing makes its own with [`Pool::new`], since work that is
//! handed to a busy pool waits its turn, and a server must answer while it indexes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::sync::lock;

/// More threads than this gain little, and each costs a parser's memory.
const MAX_THREADS: usize = 8;
/// The stack of any thread that parses. Parsers recurse on nested input.
pub const STACK_BYTES: usize = 16 << 20;
/// The caller waits this long for the last items before it sleeps. Being woken takes as long as
/// an item of a search does.
const BUSY_WAIT: Duration = Duration::from_micros(200);

static THREADS: LazyLock<usize> = LazyLock::new(|| {
    std::thread::available_parallelism().map_or(1, |count| count.get().min(MAX_THREADS))
});
static SHARED: LazyLock<Pool> = LazyLock::new(Pool::new);

/// How many threads work on a job, the caller's included.
pub fn threads() -> usize {
    *THREADS
}

/// Tells apart the threads that work on one job. The caller's is 0.
pub fn thread_number() -> usize {
    rayon::current_thread_index().map_or(0, |worker| worker + 1)
}

/// Does `work` on this thread and `aside` on the shared pool, where it must not wait for anything.
/// Its value is `None` if there is no other thread.
pub fn alongside<T, A: Send>(
    work: impl FnOnce() -> T,
    aside: impl FnOnce() -> A + Send,
) -> (T, Option<A>) {
    let Some(pool) = &SHARED.0 else {
        return (work(), None);
    };
    let mut other_value = None;
    let value = pool.in_place_scope(|scope| {
        scope.spawn(|_| other_value = Some(aside()));
        work()
    });
    (value, other_value)
}

/// Maps on the shared pool, and keeps the order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() <= 1 {
        // A command that has one item need not start the pool's threads.
        return items.iter().map(work).collect();
    }
    SHARED.map(items, work)
}

/// Worker threads. Where the system refuses to start any, the caller's thread does the work.
pub struct Pool(Option<ThreadPool>);

impl Pool {
    pub fn new() -> Self {
        let builder = ThreadPoolBuilder::new()
            .num_threads(threads().saturating_sub(1).max(1))
            .stack_size(STACK_BYTES);
        Self(builder.build().ok())
    }

    /// Maps in parallel, and keeps the order.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let results: Vec<Mutex<Option<R>>> = items.iter().map(|_| Mutex::new(None)).collect();
        self.for_each_index(items.len(), &|index| {
            *lock(&results[index]) = Some(work(&items[index]));
        });
        let results = results.iter();
        results.filter_map(|result| lock(result).take()).collect()
    }

    /// Items are files and folders, whose costs differ widely, so each thread takes one at a time.
    /// The caller's thread is one of them, since a short job is done before another has woken.
    ///
    /// It is not generic, so that rayon's code is compiled once.
    fn for_each_index(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let next = AtomicUsize::new(0);
        let take_items = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= count {
                    break;
                }
                work(index);
            }
        };
        let Some(pool) = &self.0 else {
            return take_items();
        };
        let helpers = AtomicUsize::new(0);
        pool.in_place_scope(|scope| {
            for _ in 1..threads().min(count) {
                helpers.fetch_add(1, Ordering::Relaxed);
                scope.spawn(|_| {
                    take_items();
                    helpers.fetch_sub(1, Ordering::Relaxed);
                });
            }
            take_items();
            let started = Instant::now();
            while helpers.load(Ordering::Relaxed) > 0 && started.elapsed() < BUSY_WAIT {
                std::thread::yield_now();
            }
        });
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self::new()
    }
}
