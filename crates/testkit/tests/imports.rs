//! No files import one another in a circle. A re-exported name counts as that of the file which defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::Visit;
use walkdir::WalkDir;

/// What one file names. Inline modules, which are tests, and the arguments of macros are not read.
#[derive(Default)]
struct Names {
    paths: Vec<PathBuf>,
    imported: BTreeMap<String, PathBuf>,
}

impl Names {
    fn import(&mut self, prefix: PathBuf, tree: &syn::UseTree) {
        let (ident, name) = match tree {
            syn::UseTree::Path(path) => return self.import(prefix.join(path.ident.to_string()), &path.tree),
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(prefix.clone(), tree));
            }
            syn::UseTree::Glob(_) => return self.paths.push(prefix),
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        self.paths.push(prefix.join(ident.to_string()));
        self.imported.insert(name.to_string(), prefix.join(ident.to_string()));
    }
}

impl Visit<'_> for Names {
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        self.import(PathBuf::new(), tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

/// The module that defines `path`, as `module` writes it. A crate's root is the empty path.
fn resolve(modules: &BTreeMap<PathBuf, Names>, mut module: PathBuf, path: &Path) -> PathBuf {
    for segment in path.iter().filter_map(|segment| segment.to_str()) {
        match (segment, modules[&module].imported.get(segment)) {
            ("crate", _) => module.clear(),
            ("super", _) => _ = module.pop(),
            ("self", _) => {}
            _ if modules.contains_key(&module.join(segment)) => module.push(segment),
            (_, Some(source)) if !source.starts_with(segment) => return resolve(modules, module, source),
            _ => break,
        }
    }
    module
}

fn modules_in_circles(src: &Path) -> Vec<PathBuf> {
    let root = if src.join("lib.rs").exists() { "lib" } else { "main" };
    let mut modules = BTreeMap::<PathBuf, Names>::new();
    for file in WalkDir::new(src).into_iter().map(|entry| entry.unwrap().into_path()) {
        if file.extension().is_some_and(|ending| ending == "rs") {
            let mut module = file.strip_prefix(src).unwrap().with_extension("");
            if module.ends_with("mod") || module == Path::new(root) {
                module.pop();
            }
            let syntax = syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap();
            modules.entry(module).or_default().visit_file(&syntax);
        }
    }
    let reaches_itself = |start: &&PathBuf| {
        let mut reached = BTreeSet::new();
        let mut unread = vec![start.to_path_buf()];
        while let Some(module) = unread.pop() {
            let used = modules[&module].paths.iter().map(|path| resolve(&modules, module.clone(), path));
            unread.extend(used.filter(|other| *other != module && reached.insert(other.clone())));
        }
        reached.contains(*start)
    };
    modules.keys().filter(reaches_itself).map(|module| src.join(module)).collect()
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    let root = arh_testkit::repository();
    let folders =
        [root.join("crates"), root.into()].into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let crates = folders.map(|entry| entry.unwrap().path()).filter(|path| path.join("Cargo.toml").exists());
    let sources = crates.map(|path| path.join("src")).filter(|src| src.exists());
    let found: Vec<_> = sources.flat_map(|src| modules_in_circles(&src)).collect();
    assert!(found.is_empty(), "these modules are in circles: {found:#?}");
}
