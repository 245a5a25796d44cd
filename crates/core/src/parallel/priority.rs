//! Lets background work give way to searches.

/// Lowers the calling thread's priority, where one thread can have its own.
///
/// A search that wakes on a core that a merge is using would otherwise wait milliseconds for its
/// turn. The merge still gets a tenth of a core that is never idle.
pub(crate) fn lower_priority() {
    // On Linux, and only there, no process id means the calling thread.
    #[cfg(target_os = "linux")]
    let _only_a_hint = rustix::process::setpriority_process(None, 10);
}
