//! What the exit status of a piece of shell says about the checks in it.

use std::ops::{BitOr, BitOrAssign};

/// Some of the checks of one call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Set(u64);

impl Set {
    pub(crate) const EMPTY: Self = Self(0);
    /// Stands for a command that is followed although it is no check.
    pub(super) const WATCHED: Self = Self(1 << 63);

    pub(super) fn numbered(number: usize) -> Option<Self> {
        (number < 63).then(|| Self(1 << number))
    }

    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Set {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl FromIterator<Self> for Set {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::EMPTY, BitOr::bitor)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Status {
    /// The checks that ran and passed, if it is zero.
    pub proves: Set,
    /// The checks that may be why it is not zero.
    pub suspects: Set,
    /// A command that is no check may be why it is not zero.
    pub other_suspect: bool,
}

impl Status {
    /// Of a command that is not expected to fail, such as `echo`.
    pub(super) const HARMLESS: Self = Self { proves: Set::EMPTY, suspects: Set::EMPTY, other_suspect: false };
    pub(super) const UNRELATED: Self = Self { other_suspect: true, ..Self::HARMLESS };

    /// The status that is zero only if both are.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            proves: self.proves | other.proves,
            suspects: self.suspects | other.suspects,
            other_suspect: self.other_suspect || other.other_suspect,
        }
    }

    /// The status of something that may have been skipped.
    pub(super) fn unproven(self) -> Self {
        Self { proves: Set::EMPTY, ..self }
    }

    /// Whether any status but zero must come from `check`.
    pub(crate) fn blames_only(self, check: Set) -> bool {
        self.suspects == check && !self.other_suspect
    }
}
