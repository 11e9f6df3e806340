//! How much memory this process and its children may use: the host's, or less inside a cgroup.

use std::fs;
use std::path::Path;

use arh_contract::HostError;

use crate::host::host_memory_mib;

/// The lesser of the two.
pub fn usable_memory_mib() -> Result<u64, HostError> {
    let host_mib = host_memory_mib()?;
    let limit = cgroup_limit(&read(Path::new("/proc/self/cgroup")), &read(Path::new("/proc/self/mountinfo")));
    Ok(limit.map_or(host_mib, |bytes| host_mib.min(bytes >> 20)))
}

/// Empty where there is no such file, as on a host without cgroups.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

/// A place where cgroups that can limit memory are visible.
struct Mount {
    version: Version,
    /// The cgroup that `folder` shows.
    root: String,
    folder: String,
}

/// The least limit, in bytes, of the process's cgroup and those above it. The texts are those of `/proc/self`.
fn cgroup_limit(memberships: &str, mountinfo: &str) -> Option<u64> {
    let limit_in = |mount: Mount| {
        let own = memberships.lines().find_map(|line| cgroup_path(line, mount.version))?;
        let below_root = Path::new(own).strip_prefix(&mount.root).ok()?;
        let folders = below_root.ancestors().map(|cgroup| Path::new(&mount.folder).join(cgroup));
        folders.filter_map(|folder| limit_of(&folder, mount.version)).min()
    };
    mountinfo.lines().filter_map(parse_mount).filter_map(limit_in).min()
}

/// A line is `ID:CONTROLLERS:PATH`, and version 2 names no controllers.
fn cgroup_path(line: &str, version: Version) -> Option<&str> {
    let (_, rest) = line.split_once(':')?;
    let (controllers, path) = rest.split_once(':')?;
    let matches = match version {
        Version::One => names_memory(controllers),
        Version::Two => controllers.is_empty(),
    };
    matches.then_some(path)
}

/// A line is `ID PARENT DEVICE ROOT FOLDER … - TYPE SOURCE OPTIONS`.
fn parse_mount(line: &str) -> Option<Mount> {
    let (place, file_system) = line.split_once(" - ")?;
    let version = match file_system.split(' ').collect::<Vec<_>>()[..] {
        ["cgroup2", ..] => Version::Two,
        ["cgroup", _, options] if names_memory(options) => Version::One,
        _ => return None,
    };
    let mut paths = place.split(' ').skip(3).map(unescape);
    Some(Mount { version, root: paths.next()?, folder: paths.next()? })
}

fn names_memory(list: &str) -> bool {
    list.split(',').any(|name| name == "memory")
}

fn unescape(path: &str) -> String {
    path.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\012", "\n").replace(r"\134", r"\")
}

fn limit_of(folder: &Path, version: Version) -> Option<u64> {
    match version {
        // It holds `max` where there is no limit.
        Version::Two => read(&folder.join("memory.max")).trim().parse().ok(),
        // This figure covers the cgroups above a container too, which are not mounted in it.
        Version::One => {
            let figures = read(&folder.join("memory.stat"));
            figures.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit "))?.parse().ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use arh_testkit::Fixture;

    use super::*;

    #[test]
    fn version_2_takes_the_least_limit_on_the_way_up() {
        let host = Fixture::bare();
        host.write("c g/memory.max", "9000\n").write("c g/a/memory.max", "5000\n");
        host.write("c g/a/b/memory.max", "max\n").write("c g/other/memory.max", "10\n");
        let mounts = format!(
            "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / {}/c\\040g rw shared:4 - cgroup2 cgroup2 rw\n",
            host.root().display()
        );
        assert_eq!(cgroup_limit("0::/a/b\n", &mounts), Some(5000));
        assert_eq!(cgroup_limit("0::/\n", &mounts), Some(9000));
        host.write("c g/memory.max", "max\n");
        assert_eq!(cgroup_limit("0::/\n", &mounts), None);
        assert_eq!(cgroup_limit("", ""), None);
    }

    #[test]
    fn version_1_is_read_where_a_container_sees_only_its_own_cgroup() {
        let host = Fixture::bare();
        host.write("memory/memory.stat", "cache 1\nhierarchical_memory_limit 7000\n");
        host.write("memory/job/memory.stat", "cache 1\nhierarchical_memory_limit 6000\n");
        host.write("cpu/memory.stat", "hierarchical_memory_limit 10\n");
        let mounts = format!(
            "31 22 0:27 /docker/1f {0}/cpu ro - cgroup cgroup rw,cpu,cpuacct\n\
             32 22 0:28 /docker/1f {0}/memory ro - cgroup cgroup rw,memory\n",
            host.root().display()
        );
        assert_eq!(cgroup_limit("5:cpu,cpuacct:/x\n4:memory:/docker/1f\n0::/\n", &mounts), Some(7000));
        assert_eq!(cgroup_limit("4:memory:/docker/1f/job\n", &mounts), Some(6000));
    }
}
