//! One call on its way to the real library.

/// One call on its way. Arguments are widened to 64 bits, and so is the result.
pub(super) struct Call<'a> {
    pub name: &'static str,
    pub args: &'a [u64],
    /// Whether the result is a pointer, and the last argument takes the status.
    pub creates: bool,
    /// Calls any function of the real library.
    pub real: unsafe fn(&str, &[u64]) -> i64,
}

impl Call<'_> {
    /// Hands it on, with the caller's arguments or others of the same kinds.
    pub(super) fn forward(&self, args: &[u64]) -> i64 {
        // SAFETY: such arguments suit the real function.
        unsafe { (self.real)(self.name, args) }
    }

    /// # Safety
    ///
    /// Argument `index` must be null or point to a `T`.
    pub(super) unsafe fn put<T>(&self, index: usize, value: T) {
        let place = self.args[index] as usize as *mut T;
        if !place.is_null() {
            // SAFETY: by the caller's promise.
            unsafe { place.write_unaligned(value) };
        }
    }

    /// # Safety
    ///
    /// Argument `index` must point to a `T`.
    pub(super) unsafe fn get<T>(&self, index: usize) -> T {
        // SAFETY: by the caller's promise.
        unsafe { (self.args[index] as usize as *const T).read_unaligned() }
    }

    /// # Safety
    ///
    /// Argument `index` must be a C string.
    pub(super) unsafe fn text(&self, index: usize) -> String {
        // SAFETY: by the caller's promise.
        unsafe { std::ffi::CStr::from_ptr(self.args[index] as usize as _) }.to_string_lossy().into()
    }

    /// The buffer, if this call gives a kernel an argument that may be one.
    pub(super) fn kernel_buffer(&self) -> Option<u64> {
        let is_handle = self.name == "clSetKernelArg"
            && self.args[2] == size_of::<usize>() as u64
            && self.args[3] != 0;
        // SAFETY: argument 3 points to as many bytes as argument 2 says.
        is_handle.then(|| unsafe { self.get::<usize>(3) } as u64)
    }

    pub(super) fn fail(&self, status: i32) -> i64 {
        if !self.creates {
            return status.into();
        }
        // SAFETY: such a function's last argument takes its status.
        unsafe { self.put(self.args.len() - 1, status) };
        0
    }
}
