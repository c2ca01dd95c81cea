//! The threads that run the engine. Each keeps a heap and caches of its own, so the oldest idle one takes the next
//! job. Tokio's pool takes turns, which keeps alive as many threads as were ever busy at once.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use longhaul_engine::WORKER_STACK;
use tokio::sync::{Semaphore, oneshot};
use tonic::Status;

/// Further jobs wait for a thread.
const THREAD_LIMIT: u32 = 512;
/// A thread ends after this long without work. The first thread never does.
const SPARE_LIFE: Duration = Duration::from_secs(5);

/// A job does its work, and returns a closure that sends the answer.
type Job = Box<dyn FnOnce() -> Box<dyn FnOnce()> + Send>;

pub(crate) struct Workers {
    /// The idle threads, by the order in which they were started.
    idle: Mutex<BTreeMap<usize, mpsc::Sender<Job>>>,
    started: AtomicUsize,
    slots: Arc<Semaphore>,
}

impl Workers {
    pub(crate) fn new() -> Arc<Self> {
        let slots = Arc::new(Semaphore::new(THREAD_LIMIT as usize));
        Arc::new(Self { idle: Mutex::default(), started: AtomicUsize::new(0), slots })
    }

    /// Runs `work` on a worker thread. Work that has begun is finished, even if nobody waits for it any more.
    pub(crate) async fn run<Out: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce() -> Out + Send + 'static,
    ) -> Result<Out, Status> {
        let slot = self.slots.clone().acquire_owned().await;
        let (answer, answered) = oneshot::channel();
        self.hand_out(Box::new(move || {
            let done = catch_unwind(AssertUnwindSafe(work));
            drop(slot);
            Box::new(move || _ = answer.send(done))
        }))?;
        let done = answered.await.ok().and_then(Result::ok);
        done.ok_or_else(|| Status::internal("the daemon failed on this call; its log says where"))
    }

    /// Waits for all the work that has begun.
    pub(crate) async fn finish(&self) {
        _ = self.slots.acquire_many(THREAD_LIMIT).await;
    }

    fn hand_out(self: &Arc<Self>, job: Job) -> Result<(), Status> {
        if let Some((_, worker)) = self.idle().pop_first() {
            _ = worker.send(job);
            return Ok(());
        }
        let (workers, number) = (self.clone(), self.started.fetch_add(1, Ordering::Relaxed));
        let thread = std::thread::Builder::new().name("call".to_owned()).stack_size(WORKER_STACK);
        match thread.spawn(move || workers.work(number, job)) {
            Ok(_) => Ok(()),
            Err(error) => Err(Status::internal(format!("the daemon cannot start a thread: {error}"))),
        }
    }

    fn work(&self, number: usize, first: Job) {
        let (sender, jobs) = mpsc::channel();
        let mut next = Some(first);
        while let Some(job) = next {
            let hand_over = job();
            // The thread counts as idle before the answer is sent, so that the caller's next job finds it.
            self.idle().insert(number, sender.clone());
            hand_over();
            next = match number {
                0 => jobs.recv().ok(),
                _ => jobs.recv_timeout(SPARE_LIFE).ok().or_else(|| {
                    let has_job_coming = self.idle().remove(&number).is_none();
                    has_job_coming.then(|| jobs.recv().ok()).flatten()
                }),
            };
        }
    }

    fn idle(&self) -> MutexGuard<'_, BTreeMap<usize, mpsc::Sender<Job>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::thread::{ThreadId, current};

    use super::*;

    /// A job that has begun, and ends when the sender is dropped.
    async fn held(workers: &Arc<Workers>) -> (mpsc::Sender<()>, tokio::task::JoinHandle<ThreadId>) {
        let ((release, released), (begin, begun)) = (mpsc::channel(), oneshot::channel());
        let workers = workers.clone();
        let job = tokio::spawn(async move {
            let work = move || {
                begin.send(()).unwrap();
                _ = released.recv();
                current().id()
            };
            workers.run(work).await.unwrap()
        });
        begun.await.unwrap();
        (release, job)
    }

    #[tokio::test]
    async fn a_slow_job_holds_up_no_other_and_afterwards_the_first_thread_does_all() {
        let workers = Workers::new();
        let (release, slow) = held(&workers).await;
        let spare = workers.run(|| current().id()).await.unwrap();
        drop(release);
        let first = slow.await.unwrap();
        assert_ne!(first, spare);
        for _ in 0..100 {
            assert_eq!(workers.run(|| current().id()).await.unwrap(), first);
        }
    }

    #[tokio::test]
    async fn a_stop_waits_for_work_whose_caller_has_gone() {
        let workers = Workers::new();
        let (release, job) = held(&workers).await;
        job.abort();
        assert!(job.await.unwrap_err().is_cancelled());
        assert!(tokio::time::timeout(Duration::ZERO, workers.finish()).await.is_err());
        drop(release);
        workers.finish().await;
    }
}
