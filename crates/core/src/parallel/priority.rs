//! Lets background work give way to searches.

/// Lowers the calling thread's priority, where one thread can have its own.
///
/// A search that wakes on a core that a merge is using would otherwise wait milliseconds for its
/// turn. The merge still gets a tenth of a core that is never idle.
pub(crate) fn give_way() {
    // Without a process id this is the calling thread, on Linux only.
    #[cfg(target_os = "linux")]
    let _only_a_hint = rustix::process::setpriority_process(None, 10);
}
