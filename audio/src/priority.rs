//! Scheduling for the threads that keep time.

use thread_priority::{RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};

/// Puts the calling thread ahead of all ordinary ones. An ordinary user is usually refused, which
/// costs only some jitter on a busy machine.
pub fn ask_for_real_time() {
    let policy = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
    let priority = 10u8.try_into().map_or(ThreadPriority::Min, ThreadPriority::Crossplatform);
    let id = thread_priority::thread_native_id();
    if let Err(error) = thread_priority::set_thread_priority_and_policy(id, priority, policy) {
        tracing::debug!("{:?} runs at ordinary priority: {error}", std::thread::current().name());
    }
}
