//! Runs one operator on the CPU, and shares it among threads.

use crate::error::{Result, zeros};
use crate::operator::Op;
use crate::threads::{Job, MOST_THREADS, Threads};
use alloc::vec::Vec;
use clops_core::rule::{Run, Sharing};
use clops_core::run::{Inputs, PerOutput, Share, check_views};
use clops_core::{Error, Outcome, TensorInfo, View, ViewMut, plan};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use spin::mutex::SpinMutex;

const MOST_SHARES: usize = MOST_THREADS;

/// With several shares each, a fast core takes over those that a slow one has not reached.
const SHARES_PER_THREAD: usize = 4;

/// Below this many bytes, waking a thread costs more than it saves.
const LEAST_SHARE: usize = 32 << 10;

/// Threads, with the scratch memory that they work in.
#[derive(Debug)]
pub struct Workers<T> {
    threads: T,
    /// What they said at the start. The scratch memory is for so many.
    count: usize,
    scratch: Vec<usize>,
    /// In bytes. Tests lower it, to cut small runs too.
    pub least_share: usize,
}

/// The operator and the tensors of a checked run.
type Task<'a> = (&'a dyn Op, &'a (dyn Inputs + Sync), &'a [&'a TensorInfo]);

impl<T: Threads> Workers<T> {
    /// They have no scratch memory yet.
    pub fn new(threads: T) -> Self {
        Self { count: threads.count(), threads, scratch: Vec::new(), least_share: LEAST_SHARE }
    }

    fn most_shares(&self, op: &dyn Op) -> usize {
        match self.count.min(MOST_SHARES) {
            0 | 1 => 1,
            threads if op.sharing() == Sharing::OutputByIndices => threads,
            threads => MOST_SHARES.min(SHARES_PER_THREAD * threads),
        }
    }

    /// Makes sure of the scratch memory for any run of `op`.
    pub fn reserve(&mut self, op: &dyn Op) -> Result {
        let (own, shares) = (op.scratch_words(), self.most_shares(op));
        let words = match op.sharing() {
            Sharing::Input => {
                let scanned = (2..=shares).map(|scans| op.scan_words(scans).saturating_mul(scans));
                own.saturating_add(scanned.max().unwrap_or(0))
            }
            _ => own.saturating_mul(shares),
        };
        if words > self.scratch.len() {
            self.scratch = zeros(words)?;
        }
        Ok(())
    }

    /// Checks the views, runs an operator that was reserved for, and returns how many tuples it skipped.
    pub fn run(
        &mut self,
        op: &dyn Op,
        inputs: &(dyn Inputs + Sync),
        outputs: &mut [ViewMut],
    ) -> Result<usize, Error> {
        check_views(op, inputs, outputs)?;
        self.run_checked(op, inputs, outputs)
    }

    /// The same for views that are known to fit.
    pub(crate) fn run_checked(
        &mut self,
        op: &dyn Op,
        inputs: &(dyn Inputs + Sync),
        outputs: &mut [ViewMut],
    ) -> Result<usize, Error> {
        let infos: PerOutput<_> = outputs.iter().map(ViewMut::info).collect();
        let run: Task = (op, inputs, &infos);
        let count = match self.most_shares(op) {
            1 => 1,
            most => most.min(op.weight(Run { inputs, outputs: &infos }) / self.least_share),
        };
        let (own, mut scratch) = (op.scratch_words(), &mut self.scratch[..]);
        let (scans, words) = match op.sharing() {
            _ if count <= 1 => (0, 0),
            Sharing::Input => (count, op.scan_words(count)),
            sharing => {
                let shares = Share::of_output(outputs[0].reborrow(), count, sharing);
                return at_once(
                    &mut self.threads,
                    run,
                    &mut shares.map(|it| (it, scratch.split_off_mut(..own).unwrap_or_default())),
                );
            }
        };
        let scratch = &mut scratch[..own + scans * words];
        if scans > 0 {
            let parts = scratch[own..].chunks_mut(words).enumerate();
            at_once(
                &mut self.threads,
                run,
                &mut parts.map(|(scan, part)| (Share::scan(scan, scans), part)),
            )?;
        }
        run_share(
            run,
            Share::whole(outputs.iter_mut().map(ViewMut::reborrow)).after(scans, words),
            scratch,
        )
    }
}

impl dyn Op {
    /// Like `Operator::run_with_scratch`.
    pub fn run(
        &self,
        inputs: &[View],
        outputs: &mut [ViewMut],
        scratch: &mut [usize],
    ) -> Result<Outcome, Error> {
        let infos = check_views(self, &inputs, outputs)?;
        plan::check_scratch(scratch.len(), self.scratch_words())?;
        let whole = Share::whole(outputs.iter_mut().map(ViewMut::reborrow));
        run_share((self, &inputs, &infos), whole, scratch).map(Outcome::from)
    }
}

/// Runs an operator that has one input and one output, and needs no scratch memory.
pub(crate) fn run_once(op: &dyn Op, input: View, output: ViewMut) -> Result<(), Error> {
    op.run(&[input], &mut [output], &mut []).map(drop)
}

/// The one call that compiles the CPU's loops for every operator and type.
#[inline(never)]
fn run_share(
    (op, inputs, outputs): Task,
    share: Share,
    scratch: &mut [usize],
) -> Result<usize, Error> {
    share.run_erased(op, (inputs, outputs), scratch)
}

/// Each thread takes the next share until none is left. The first share's error is reported, whichever ran first.
fn at_once<'a>(
    threads: &mut dyn Threads,
    run: Task,
    shares: &mut dyn Iterator<Item = (Share<'a>, &'a mut [usize])>,
) -> Result<usize, Error> {
    // The counter gives each to one thread, so no lock is ever waited for.
    let tasks: heapless::Vec<SpinMutex<_>, MOST_SHARES> =
        shares.map(|share| SpinMutex::new((Some(share), Ok(0)))).collect();
    let next = AtomicUsize::new(0);
    let mut workers = [|| {
        while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
            let (share, result) = &mut *task.lock();
            *result = share.take().map_or(Ok(0), |(share, scratch)| run_share(run, share, scratch));
        }
    }; MOST_SHARES];
    let jobs = workers.iter_mut().take(threads.count().clamp(1, tasks.len())).map(|job| job as Job);
    threads.run(&mut jobs.collect::<heapless::Vec<_, MOST_SHARES>>());
    tasks.iter().map(|task| task.lock().1).sum()
}
