use crate::Error;

/// Below this, asking the system would cost more than it protects.
const ALWAYS_FITS: f64 = 128e6;

/// Refuses a job of about `bytes` that the machine, the control group or the
/// address-space limit cannot hold. Call it before allocating.
///
/// `bytes` is a float so that a product of sizes cannot overflow.
///
/// # Errors
/// [`Error::TooLarge`], with the description that `job` gives.
pub fn ensure_fits(bytes: f64, job: impl FnOnce() -> String) -> Result<(), Error> {
    if bytes <= ALWAYS_FITS {
        return Ok(());
    }
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let group = system
        .cgroup_limits()
        .map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    let available = system.available_memory().min(group) as f64;
    // Reserving without touching costs nothing, and fails under `ulimit -v`.
    let mut probe = Vec::<u8>::new();
    if bytes <= available && probe.try_reserve_exact(bytes as usize).is_ok() {
        std::hint::black_box(&probe);
        Ok(())
    } else {
        Err(Error::TooLarge { job: job(), needed_bytes: bytes })
    }
}
