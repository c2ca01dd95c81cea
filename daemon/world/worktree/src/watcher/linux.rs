//! Learns from inotify which paths have changed.
//!
//! The kernel queues an event before the change itself returns. So once the queue is empty, every finished change has
//! been seen, and no thread or marker file is needed. Nothing reads the queue between two hooks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};
use nix::sys::statfs::statfs;

/// The file systems whose files another machine or program can change without this kernel's knowing: NFS, SMB in its
/// three forms, FUSE and virtiofs, 9P, Ceph, AFS in two forms, Lustre, GPFS and VirtualBox's shared folders.
const SHARED_FILE_SYSTEMS: [u32; 12] = [
    0x6969,
    0x517b,
    0xff53_4d42,
    0xfe53_4d42,
    0x6573_5546,
    0x0102_1997,
    0x00c3_6400,
    0x5346_414f,
    0x6b41_4653,
    0x0bd0_0bd0,
    0x4750_4653,
    0x786f_4256,
];
/// A program that never stops writing must not keep the reading from ending.
const EVENT_LIMIT: usize = 100_000;

pub(crate) struct Watcher {
    /// The queue, or why there is none.
    inotify: Result<Inotify, &'static str>,
    folders: HashMap<WatchDescriptor, Box<Path>>,
}

impl Watcher {
    pub(crate) fn new() -> Self {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC);
        Self {
            inotify: inotify.map_err(|_| "`fs.inotify.max_user_instances` is used up"),
            folders: HashMap::new(),
        }
    }

    pub(crate) fn off() -> Self {
        Self { inotify: Err("nobody asked for that"), folders: HashMap::new() }
    }

    /// Why changes are not reported, if they are not.
    pub(crate) fn why_off(&self) -> Option<&str> {
        self.inotify.as_ref().err().copied()
    }

    /// Starts to watch the entries right in `folder`. Call it before they are read, so that no change falls between.
    pub(crate) fn watch(&mut self, folder: &Path) {
        let Ok(inotify) = &self.inotify else { return };
        if statfs(folder).is_ok_and(|disk| SHARED_FILE_SYSTEMS.contains(&(disk.filesystem_type().0 as u32))) {
            return self.switch_off("it is on a shared or network disk");
        }
        // A write through a memory map raises no event but the one for closing the file.
        let events = AddWatchFlags::IN_MODIFY
            | AddWatchFlags::IN_CLOSE_WRITE
            | AddWatchFlags::IN_ATTRIB
            | AddWatchFlags::IN_CREATE
            | AddWatchFlags::IN_DELETE
            | AddWatchFlags::IN_MOVE;
        match inotify.add_watch(folder, events | AddWatchFlags::IN_ONLYDIR | AddWatchFlags::IN_DONT_FOLLOW) {
            // A folder that was renamed keeps its descriptor, and gets its new path here.
            Ok(descriptor) => drop(self.folders.insert(descriptor, folder.into())),
            // The folder above reports when this one comes back or can be read again.
            Err(Errno::ENOENT | Errno::ENOTDIR | Errno::EACCES | Errno::ENAMETOOLONG) => {}
            Err(_) => self.switch_off("`fs.inotify.max_user_watches` is used up"),
        }
    }

    /// The paths that have had an event since the last call. `None` if any path may have changed.
    pub(crate) fn changed_paths(&mut self) -> Option<Vec<PathBuf>> {
        let inotify = self.inotify.as_ref().ok()?;
        let (mut paths, mut is_complete) = (Vec::new(), true);
        while paths.len() < EVENT_LIMIT {
            let events = match inotify.read_events() {
                Ok(events) => events,
                Err(Errno::EAGAIN) => return is_complete.then_some(paths),
                Err(_) => break,
            };
            for event in events {
                is_complete &=
                    !event.mask.intersects(AddWatchFlags::IN_Q_OVERFLOW | AddWatchFlags::IN_UNMOUNT);
                if event.mask.contains(AddWatchFlags::IN_IGNORED) {
                    self.folders.remove(&event.wd);
                } else if let (Some(folder), Some(name)) = (self.folders.get(&event.wd), event.name) {
                    paths.push(folder.join(name));
                }
            }
        }
        None
    }

    fn switch_off(&mut self, why: &'static str) {
        *self = Self { inotify: Err(why), folders: HashMap::new() };
    }
}
