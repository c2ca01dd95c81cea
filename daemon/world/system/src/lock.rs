//! A mutex that checks, in debug builds, that locks are taken in order and that none is held while a program runs.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

thread_local! {
    /// One bit for each rank of which this thread holds a lock.
    static HELD: Cell<u32> = const { Cell::new(0) };
}

/// A mutex that a thread may take only while it holds no lock of the same or a higher `RANK`.
#[derive(Default)]
pub struct Lock<const RANK: u32, T>(Mutex<T>);

/// Gives access to the value of a [`Lock`] until it is dropped.
pub struct Guard<'l, const RANK: u32, T>(MutexGuard<'l, T>);

/// Whether this thread holds any [`Lock`].
pub(crate) fn is_any_held() -> bool {
    HELD.get() != 0
}

impl<const RANK: u32, T> Lock<RANK, T> {
    /// An unlocked lock around `value`.
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits for the lock.
    pub fn lock(&self) -> Guard<'_, RANK, T> {
        Guard::new(self.in_order().lock())
    }

    /// Waits for the lock, and gives up after `time`.
    pub fn try_lock_for(&self, time: Duration) -> Option<Guard<'_, RANK, T>> {
        self.in_order().try_lock_for(time).map(Guard::new)
    }

    fn in_order(&self) -> &Mutex<T> {
        debug_assert!(HELD.get() >> RANK == 0, "a lock of rank {RANK} is taken out of order");
        &self.0
    }
}

impl<'l, const RANK: u32, T> Guard<'l, RANK, T> {
    fn new(guard: MutexGuard<'l, T>) -> Self {
        HELD.set(HELD.get() | 1 << RANK);
        Self(guard)
    }

    /// Lets a thread that is waiting have the lock first, and then takes it back.
    pub fn let_others_in(&mut self) {
        MutexGuard::bump(&mut self.0);
    }
}

impl<const RANK: u32, T> Drop for Guard<'_, RANK, T> {
    fn drop(&mut self) {
        HELD.set(HELD.get() & !(1 << RANK));
    }
}

impl<const RANK: u32, T> Deref for Guard<'_, RANK, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<const RANK: u32, T> DerefMut for Guard<'_, RANK, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::time::Instant;

    use super::*;
    use crate::runner::Invocation;

    #[test]
    fn locks_can_be_taken_in_order_and_again_once_released() {
        let (first, second) = (Lock::<0, u8>::new(1), Lock::<1, u8>::new(2));
        assert_eq!(*first.lock() + *second.lock(), 3);
        drop(second.lock());
        assert_eq!(*first.lock(), 1);
        assert!(!is_any_held());
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "out of order")]
    fn a_lock_that_is_taken_out_of_order_panics() {
        let (first, second) = (Lock::<0, ()>::new(()), Lock::<1, ()>::new(()));
        let _held = second.lock();
        first.lock();
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "while a lock is held")]
    fn running_a_program_under_a_lock_panics() {
        let lock = Lock::<0, ()>::new(());
        let _held = lock.lock();
        let deadline = Instant::now() + Duration::from_secs(60);
        let folder = Path::new("/");
        _ = Invocation { program: "true", arguments: &[], folder, variables: &[], deadline, output_limit: 1 }
            .finish();
    }
}
