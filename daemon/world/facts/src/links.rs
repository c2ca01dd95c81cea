//! The links and subfolders in a folder. They are remembered between calls, for as long as the folder is unchanged.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use longhaul_verdict::loss::FolderLinks;

const ENTRY_LIMIT: usize = 5_000;
const REMEMBERED_FOLDERS: usize = 1_024;

/// A folder's device and inode, and the seconds and nanoseconds of its last change.
type Version = (u64, u64, i64, i64);
type Remembered = BTreeMap<PathBuf, (Version, Option<Arc<FolderLinks>>)>;

static REMEMBERED: Mutex<Remembered> = Mutex::new(BTreeMap::new());

/// The links and subfolders in `folder`. It takes one system call, unless the folder has changed.
pub(crate) fn folder_links(folder: &Path) -> Option<Arc<FolderLinks>> {
    let Some(found) = folder.metadata().ok().filter(fs::Metadata::is_dir) else {
        return Some(Arc::default());
    };
    let version = (found.dev(), found.ino(), found.ctime(), found.ctime_nsec());
    let remembered = || REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((known, folder_links)) = remembered().get(folder)
        && *known == version
    {
        return folder_links.clone();
    }
    let is_settled = is_settled(&found);
    let folder_links = list(folder).map(Arc::new);
    if is_settled {
        let mut remembered = remembered();
        if remembered.len() >= REMEMBERED_FOLDERS {
            remembered.clear();
        }
        remembered.insert(folder.to_owned(), (version, folder_links.clone()));
    }
    folder_links
}

/// Whether the folder's last change is long enough ago to remember its entries. A second change within one tick of the
/// file system's clock would leave its time as it is.
fn is_settled(folder: &fs::Metadata) -> bool {
    let tick = Duration::from_millis(if folder.ctime_nsec() == 0 { 2_000 } else { 50 });
    let changed = Duration::from_secs(folder.ctime().unsigned_abs())
        + Duration::from_nanos(folder.ctime_nsec().unsigned_abs());
    SystemTime::now().duration_since(UNIX_EPOCH).is_ok_and(|now| now > changed + tick)
}

fn list(folder: &Path) -> Option<FolderLinks> {
    let mut folder_links = FolderLinks::default();
    for (count, entry) in folder.read_dir().ok()?.enumerate() {
        let entry = entry.ok().filter(|_| count < ENTRY_LIMIT)?;
        let (Ok(kind), Ok(name)) = (entry.file_type(), entry.file_name().into_string()) else { continue };
        if kind.is_dir() {
            folder_links.folders.push(name);
        } else if kind.is_symlink()
            && let Ok(target) = fs::read_link(entry.path())
        {
            folder_links.links.push((name, target));
        }
    }
    Some(folder_links)
}
