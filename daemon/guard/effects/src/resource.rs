//! What a call can destroy, apart from files and commits.

use serde::Serialize;

/// What is destroyed. The catalogue names each in lower case, as in `destroys database`. Those names are also hashed
/// into a grant's keys, so they must never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resource {
    /// The content of a database, a search index or a queue.
    Database,
    /// A cloud, cluster or hosted resource.
    Cloud,
    /// A disk, a partition or a file system.
    Disk,
    /// The machine's own workings: its users, its firewall, its being switched on.
    Machine,
    /// A volume, a snapshot or a backup.
    Storage,
    /// A key or a password that is in use, by rotating or revoking it.
    Credential,
    /// A secret or a setting that a store holds.
    Secret,
    /// The review and the checks that a branch requires.
    Review,
    /// A lock that keeps two runs from changing the same state.
    Lock,
    /// The record that an infrastructure tool keeps of what it manages.
    State,
    /// What a phone, a simulator or a board holds.
    Device,
    /// Whatever a program or a tool keeps, when only its verb is understood.
    Data,
}

impl Resource {
    /// What destroying it means, in words that follow "This would".
    pub fn harm(self) -> &'static str {
        match self {
            Self::Database => "destroy data in a database",
            Self::Cloud => "destroy a hosted resource",
            Self::Disk => "wipe a disk",
            Self::Machine => "stop or break the machine's own workings",
            Self::Storage => "destroy a volume, a snapshot or a backup",
            Self::Credential => "replace or revoke a credential, which locks out whatever uses it",
            Self::Secret => "delete a stored secret or setting",
            Self::Review => "bypass or change the review that a branch requires",
            Self::Lock => "break a lock that another run may still hold",
            Self::State => "overwrite or drop the record of what infrastructure exists",
            Self::Device => "erase data on a device",
            Self::Data => "delete or reset data that may have no other copy",
        }
    }
}
