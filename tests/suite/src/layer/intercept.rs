//! Counts each call, and fails, answers or forwards it.

use super::call::Call;
use super::imitate;
use super::state::State;
use std::cell::RefCell;

thread_local! {
    pub(super) static STATE: RefCell<State> = RefCell::default();
    pub(super) static BEFORE_LAUNCH: RefCell<Option<Box<dyn FnMut()>>> = RefCell::default();
}

pub(super) fn intercept(call: &Call) -> i64 {
    if call.name == "clEnqueueNDRangeKernel" {
        BEFORE_LAUNCH.with_borrow_mut(|hook| hook.iter_mut().for_each(|hook| hook()));
    }
    STATE.with_borrow_mut(|state| {
        let number = state.record.calls.values().sum();
        *state.record.calls.entry(call.name).or_default() += 1;
        if state.quirks.fail_call == Some(number) {
            state.record.failed = Some(call.name);
            // Drivers explain a failed call through the context's callback too.
            if let Some((callback, argument)) = state.callback {
                callback(c"the layer failed a call".as_ptr(), 0, 0, argument);
            }
            return call.fail(cl_sys::CL_OUT_OF_RESOURCES);
        }
        let dropped = (state.drops_launches && call.name == "clEnqueueNDRangeKernel").then_some(0);
        let result = dropped
            .or_else(|| state.imports.intercept(call))
            .unwrap_or_else(|| imitate::answer(state, call));
        if (result != 0) == call.creates {
            state.note(call, result as usize as u64);
        }
        result
    })
}
