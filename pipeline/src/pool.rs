use crate::threads::{Job, MOST_THREADS, OneThread, Threads};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

/// Threads that wait for work, so that a run starts none and allocates nothing.
///
/// A forked child has none of them, and does all the work itself.
pub struct Pool {
    shared: Arc<Shared>,
    helpers: Vec<JoinHandle<()>>,
    process: u32,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: &'static mut [Job<'static>],
    unfinished: usize,
    panic: Option<Box<dyn Any + Send>>,
    is_closing: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs jobs as they come, until `is_done`.
    fn work(&self, is_done: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        while !is_done(&state) {
            let Some(job) = state.waiting.split_off_first_mut() else {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            drop(state);
            let panic = catch_unwind(AssertUnwindSafe(job)).err();
            state = self.lock();
            state.panic = panic.or(state.panic.take());
            state.unfinished -= 1;
            if state.unfinished == 0 {
                self.changed.notify_all();
            }
        }
        state
    }
}

impl Pool {
    /// `count` threads, up to 64, of which the caller of a run is one. It makes do with those that start.
    pub fn new(count: usize) -> Self {
        let shared = Arc::<Shared>::default();
        let helpers = (1..count.min(MOST_THREADS)).map_while(|_| {
            let shared = shared.clone();
            Builder::new().spawn(move || drop(shared.work(|state| state.is_closing))).ok()
        });
        Self { helpers: helpers.collect(), shared, process: std::process::id() }
    }

    /// The lock may then be held by a thread that no longer exists.
    fn is_in_a_child(&self) -> bool {
        !self.helpers.is_empty() && self.process != std::process::id()
    }
}

impl Threads for Pool {
    fn count(&self) -> usize {
        self.helpers.len() + 1
    }

    fn run(&mut self, jobs: &mut [Job]) {
        if self.is_in_a_child() {
            return OneThread.run(jobs);
        }
        // SAFETY: only the lifetimes change. This waits until every job has been taken and has
        // ended, even by a panic, so none is touched after the borrow.
        #[allow(unsafe_code)]
        let waiting =
            unsafe { std::mem::transmute::<&mut [Job], &'static mut [Job<'static>]>(jobs) };
        *self.shared.lock() = State { unfinished: waiting.len(), waiting, ..State::default() };
        self.shared.changed.notify_all();
        let State { panic, .. } =
            std::mem::take(&mut *self.shared.work(|state| state.unfinished == 0));
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.is_in_a_child() {
            return self.helpers.drain(..).for_each(std::mem::forget);
        }
        self.shared.lock().is_closing = true;
        self.shared.changed.notify_all();
        self.helpers.drain(..).for_each(|helper| drop(helper.join()));
    }
}

impl std::fmt::Debug for Pool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pool").field("threads", &self.count()).finish()
    }
}
