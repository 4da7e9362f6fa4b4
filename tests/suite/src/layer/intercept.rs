//! Counts each call, and fails, answers or forwards it.

use super::call::Call;
use super::imitate;
use super::state::State;
use std::cell::RefCell;

/// It is told the buffers that the kernel is given.
type Hook = Box<dyn FnMut(&[u64])>;

thread_local! {
    pub(super) static STATE: RefCell<State> = RefCell::default();
    pub(super) static BEFORE_LAUNCH: RefCell<Option<Hook>> = RefCell::default();
}

pub(super) fn intercept(call: &Call) -> i64 {
    if call.name == "clEnqueueNDRangeKernel" {
        let arguments = (call.args[1], 0)..(call.args[1], u64::MAX);
        let buffers: Vec<_> =
            STATE.with_borrow(|state| state.buffers.range(arguments).map(|it| *it.1).collect());
        BEFORE_LAUNCH.with_borrow_mut(|hook| hook.iter_mut().for_each(|hook| hook(&buffers)));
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
