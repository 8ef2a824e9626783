use std::fs;
use std::path::Path;

use crate::Error;
use crate::error::Result;

/// Has `fill` write a hidden folder beside `folder`, then gives it that name. An old folder is
/// replaced only if every entry in it `is_ours`.
pub(crate) fn write(
    folder: &Path,
    is_ours: impl Fn(&Path) -> bool,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let failed = Error::io(folder);
    let target = folder.canonicalize().or_else(|_| std::path::absolute(folder)).map_err(&failed)?;
    if target.exists() {
        for entry in fs::read_dir(&target).map_err(&failed)? {
            let entry = entry.map_err(&failed)?;
            if !is_ours(&entry.path()) {
                let cause = format!("it holds {:?}; give a new or empty folder", entry.file_name());
                return Err(Error::file(folder, cause));
            }
        }
    }
    let parent = target.parent().unwrap_or(&target);
    fs::create_dir_all(parent).map_err(&failed)?;
    let staging =
        tempfile::Builder::new().prefix(".partial-").tempdir_in(parent).map_err(&failed)?;
    let (new, old) = (staging.path().join("new"), staging.path().join("old"));
    fs::create_dir(&new).map_err(&failed)?;
    fill(&new)?;
    if target.exists() {
        fs::rename(&target, &old).map_err(&failed)?;
    }
    fs::rename(&new, &target).map_err(|cause| {
        // Best effort: the error to report is the first.
        let _ = fs::rename(&old, &target);
        failed(cause)
    })
}
