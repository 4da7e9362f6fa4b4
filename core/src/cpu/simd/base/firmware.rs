/// Firmware sizes its own stack, so there the loops keep smaller tiles and tables on it.
pub(crate) const IS_FIRMWARE: bool = cfg!(target_os = "none");
