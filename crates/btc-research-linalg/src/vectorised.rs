/// Runs `kernel` compiled for the widest vector instructions that this processor has.
///
/// Mark the closure, and what it calls, `#[inline(always)]`. Floating-point
/// operations are never reordered or fused, so the result is the same on any processor.
#[inline(always)]
pub fn vectorised<T>(kernel: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(kernel)
}
