//! Keeps threads from lending one stretch of memory to two runs, if either writes it.
//!
//! A run borrows an array from its lowest element to its highest. So `a[:, 0]` and `a[:, 1]` take turns, though
//! they share no element.

use pyo3::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// Whether two of `all` have spans that overlap, and `share` something there.
pub fn any_pair<T, K: Ord + Copy>(
    all: &[T],
    span: impl Fn(&T) -> Range<K>,
    share: impl Fn(&T, &T) -> bool,
) -> bool {
    if all.len() < 2 {
        return false;
    }
    let mut sorted: Vec<_> = all.iter().map(|it| (span(it), it)).collect();
    sorted.sort_unstable_by_key(|it| it.0.start);
    sorted.iter().enumerate().any(|(place, (span, it))| {
        let later = sorted[place + 1..].iter().take_while(|other| other.0.start < span.end);
        later.into_iter().any(|other| share(it, other.1))
    })
}

struct Spans {
    /// Those that are read come first.
    all: Vec<Range<usize>>,
    read: usize,
    ended: OnceLock<()>,
}

impl Spans {
    fn writes_any_of(&self, other: &Self) -> bool {
        self.all[self.read..].iter().any(|written| other.all.iter().any(|it| overlap(written, it)))
    }
}

/// Locked only with the GIL held, so never during a fork.
fn running(_: Python) -> MutexGuard<'static, Vec<Arc<Spans>>> {
    static RUNNING: Mutex<Vec<Arc<Spans>>> = Mutex::new(Vec::new());
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The addresses of one run, until this is dropped.
pub struct Claim<'py>(Python<'py>, Arc<Spans>);

impl<'py> Claim<'py> {
    /// Waits for any run that is in the way.
    pub fn new(
        py: Python<'py>,
        read: impl ExactSizeIterator<Item = Range<usize>>,
        written: impl Iterator<Item = Range<usize>>,
    ) -> Self {
        let count = read.len();
        let all = read.chain(written).collect();
        let own = Arc::new(Spans { all, read: count, ended: OnceLock::new() });
        loop {
            let mut others = running(py);
            let in_the_way = |it: &&Arc<Spans>| it.writes_any_of(&own) || own.writes_any_of(it);
            let Some(other) = others.iter().find(in_the_way).cloned() else {
                others.push(own.clone());
                return Self(py, own);
            };
            drop(others);
            py.detach(|| other.ended.wait());
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        running(self.0).retain(|other| !Arc::ptr_eq(other, &self.1));
        self.1.ended.get_or_init(|| ());
    }
}

/// For a forked child, which has none of the threads that were running.
#[pyfunction]
pub fn forget_claims(py: Python) {
    FORKS.fetch_add(1, Relaxed);
    running(py).clear();
}

/// How many forks lie between the first process and this one.
pub static FORKS: AtomicUsize = AtomicUsize::new(0);
