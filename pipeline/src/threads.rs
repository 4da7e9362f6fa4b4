pub(crate) const MOST_THREADS: usize = 64;

/// One thread's work on a pass, to be called once. It takes small shares of the pass until none is left.
pub type Job<'a> = &'a mut (dyn FnMut() + Send);

/// The threads or cores that a pipeline runs on. Implement it to lend it your own.
///
/// ```
/// use clops_pipeline::{Job, Threads};
///
/// struct Scoped;
///
/// impl Threads for Scoped {
///     fn count(&self) -> usize {
///         4
///     }
///
///     fn run(&mut self, jobs: &mut [Job]) {
///         std::thread::scope(|scope| jobs.iter_mut().for_each(|job| drop(scope.spawn(job))));
///     }
/// }
/// ```
pub trait Threads {
    /// How many jobs can run at once. A pass has no more than this, nor more than 64.
    fn count(&self) -> usize;

    /// Calls each job, in any order or at once, and returns when all have returned.
    fn run(&mut self, jobs: &mut [Job]);
}

/// The thread that starts the run, alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct OneThread;

impl Threads for OneThread {
    fn count(&self) -> usize {
        1
    }

    fn run(&mut self, jobs: &mut [Job]) {
        jobs.iter_mut().for_each(|job| job());
    }
}

impl<T: Threads + ?Sized> Threads for &mut T {
    fn count(&self) -> usize {
        T::count(self)
    }

    fn run(&mut self, jobs: &mut [Job]) {
        T::run(self, jobs);
    }
}
