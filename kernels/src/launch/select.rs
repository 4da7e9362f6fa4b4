//! What each plan of a selector launches, and what that needs.

use super::fibers::Source;
use super::ranks::{Ranked, Ranks};
use super::{Cause, Launcher, Needs, Provider, Queue, compact, fold, sieve};
use crate::program::{self, COMPACT, FILL, FOLD, GATHER, Program, RANK, SIEVE};
use clops_core::plan::{Compaction, Detection, Kept, Ranking, Selecting, Suppression};

impl<Q: Queue> Selecting for Launcher<Q> {
    type Error = Q::Error;

    fn top_k(&mut self, plan: &Ranking) -> Result<(), Q::Error> {
        let ranked = Ranked::Outputs(plan.index_type.size());
        self.rank(&Source::of(&plan.fibers), (plan.order, 0), plan.k, ranked).map(drop)
    }

    fn compact(&mut self, plan: &Compaction) -> Result<(), Q::Error> {
        self.list_and_gather(plan)
    }

    fn suppress(&mut self, plan: &Suppression) -> Result<(), Q::Error> {
        self.suppress_boxes(plan)
    }

    fn detect(&mut self, plan: &Detection) -> Result<(), Q::Error> {
        self.detect_boxes(plan)
    }
}

impl<P: Provider> Needs<'_, P> {
    fn programs(&mut self, programs: &[&'static Program]) -> Result<(), P::Error> {
        programs.iter().try_for_each(|program| self.0.program(program))
    }
}

impl<P: Provider> Selecting for Needs<'_, P> {
    type Error = P::Error;

    fn top_k(&mut self, Ranking { fibers, k, .. }: &Ranking) -> Result<(), P::Error> {
        self.0.program(program::rank(fibers.dtype))?;
        let ranks = Ranks::new(fibers.dtype, fibers.len, *k, &self.0.limits());
        self.0.scratch(if ranks.takes_one_launch() { 0 } else { ranks.bytes(fibers.count()) });
        Ok(())
    }

    fn compact(&mut self, plan: &Compaction) -> Result<(), P::Error> {
        self.0.program(&COMPACT)?;
        if let Kept::Slices(_) = plan.kept {
            self.programs(&[&GATHER, &FILL])?;
        }
        self.0.scratch(4 * compact::Layout::new(plan, &self.0.limits()).end as u64);
        Ok(())
    }

    fn suppress(&mut self, plan: &Suppression) -> Result<(), P::Error> {
        self.programs(&[&RANK, &SIEVE, &COMPACT])?;
        self.0.scratch(sieve::Layout::of_suppression(plan, &self.0.limits()).end);
        Ok(())
    }

    fn detect(&mut self, plan: &Detection) -> Result<(), P::Error> {
        self.programs(&[&FOLD, &RANK, &SIEVE])?;
        self.0.alarm(Cause::Score);
        let layout = sieve::Layout::of_detection(plan, &self.0.limits());
        self.0.scratch(layout.end + fold::record_bytes(&plan.scores));
        Ok(())
    }
}
