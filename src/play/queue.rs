//! Work that runs side by side and is taken up in the order in which it was started.
//!
//! Refusals come back faster than leaks, so anything counted in order of arrival is biased, and
//! could not be replayed.

use std::collections::VecDeque;

use tokio::task::JoinHandle;

/// Dropping the queue cancels whatever is still in it.
pub(crate) struct Queue<T>(VecDeque<JoinHandle<T>>);

impl<T: Send + 'static> Queue<T> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn start(&mut self, work: impl Future<Output = T> + Send + 'static) {
        self.0.push_back(tokio::spawn(work));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub async fn next(&mut self) -> Option<T> {
        let outcome = self.0.front_mut()?.await;
        self.0.pop_front();
        match outcome {
            Ok(value) => Some(value),
            // Only a panic in a program's own target or judge gets here: hand it back.
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // The runtime is shutting down, and will drop this future too.
            Err(_) => std::future::pending().await,
        }
    }
}

impl<T> Drop for Queue<T> {
    fn drop(&mut self) {
        self.0.iter().for_each(JoinHandle::abort);
    }
}
