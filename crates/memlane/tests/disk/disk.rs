//! A simulated disk that promises no more than POSIX does.
//!
//! Syncing a file saves its bytes and its length, but not its name. Syncing a folder saves its
//! names. Of the other changes a power cut keeps any subset, and it can tear a write by sector.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rand::prelude::*;

use crate::log::{Call, Kind, path_of};
use crate::tree::Tree;

const SECTOR: usize = 512;

/// A position in `Disk::nodes`.
type Inode = usize;
type Names = BTreeMap<OsString, Inode>;
/// Names that are set or removed at one moment, as by a rename within a folder.
type Naming = Vec<(OsString, Option<Inode>)>;

#[derive(Clone, Default)]
struct File {
    synced: Arc<Vec<u8>>,
    /// Writes and truncations.
    unsynced: Vec<Call>,
    /// Stores through a mapping are not logged, so the bytes of such a file are unknown.
    is_mapped: bool,
}

#[derive(Clone, Default)]
struct Folder {
    synced: Names,
    unsynced: Vec<Naming>,
}

#[derive(Clone)]
enum Node {
    File(File),
    Folder(Folder),
}

#[derive(Clone)]
pub struct Disk {
    /// The root is the first.
    nodes: Vec<Node>,
}

/// Decides what becomes of unsynced changes.
trait Fate {
    /// Is called before each file or folder.
    fn next_node(&mut self) {}
    fn keeps(&mut self) -> bool {
        true
    }
    fn tears(&mut self) -> bool {
        false
    }
    fn garble(&mut self, _: &mut [u8]) {}
}

struct PowerStaysOn;

impl Fate for PowerStaysOn {}

struct PowerCut<'a, R> {
    rng: &'a mut R,
    /// The share of the present node's changes that survive. An even chance for each change would
    /// hardly ever give the telling cases: none, all, or all but one.
    share: f64,
}

impl<R: Rng> Fate for PowerCut<'_, R> {
    fn next_node(&mut self) {
        self.share = *[0.0, 0.0, 0.5, 0.9, 1.0].choose(self.rng).unwrap();
    }

    fn keeps(&mut self) -> bool {
        self.rng.random_bool(self.share)
    }

    fn tears(&mut self) -> bool {
        self.rng.random_bool(0.2)
    }

    fn garble(&mut self, bytes: &mut [u8]) {
        self.rng.fill(bytes);
    }
}

impl File {
    fn bytes(&self, fate: &mut impl Fate) -> Vec<u8> {
        let mut bytes = self.synced.to_vec();
        for Call { kind, number, data, .. } in &self.unsynced {
            if !fate.keeps() {
                continue;
            }
            if *kind == Kind::Truncate {
                bytes.resize(*number, 0);
                continue;
            }
            let (mut start, end, is_torn) = (*number, number + data.len(), fate.tears());
            bytes.resize(bytes.len().max(end), 0);
            while start < end {
                let stop = end.min((start + 1).next_multiple_of(SECTOR));
                if !is_torn || fate.keeps() {
                    bytes[start..stop].copy_from_slice(&data[start - number..stop - number]);
                }
                start = stop;
            }
        }
        if self.is_mapped {
            fate.garble(&mut bytes);
        }
        bytes
    }
}

impl Folder {
    fn names(&self, fate: &mut impl Fate) -> Names {
        let mut names = self.synced.clone();
        for (name, inode) in self.unsynced.iter().filter(|_| fate.keeps()).flatten() {
            match inode {
                Some(inode) => names.insert(name.clone(), *inode),
                None => names.remove(name),
            };
        }
        names
    }
}

impl Disk {
    /// A disk on which all of `tree` is synced.
    pub fn holding(tree: Tree) -> Self {
        let mut disk = Self { nodes: vec![Node::Folder(Folder::default())] };
        for (path, bytes) in tree {
            let file = |bytes| Node::File(File { synced: Arc::new(bytes), ..File::default() });
            disk.create(&path, bytes.map_or(Node::Folder(Folder::default()), file));
        }
        (0..disk.nodes.len()).for_each(|inode| disk.sync(inode));
        disk
    }

    pub fn replay<'a>(&mut self, calls: impl IntoIterator<Item = &'a Call>) {
        for call in calls {
            let path = &call.path;
            match call.kind {
                Kind::Create => self.create(path, Node::File(File::default())),
                Kind::Mkdir => self.create(path, Node::Folder(Folder::default())),
                Kind::Remove => self.name(&[(path, None)]),
                Kind::Link => self.name(&[(&path_of(&call.data), self.find(path))]),
                Kind::Rename => self.name(&[(path, None), (&path_of(&call.data), self.find(path))]),
                Kind::Sync => self.find(path).into_iter().for_each(|inode| self.sync(inode)),
                Kind::Write | Kind::Truncate => {
                    self.change_file(path, |file| file.unsynced.push(call.clone()))
                }
                Kind::Map => self.change_file(path, |file| file.is_mapped |= call.number == 1),
                _ => {}
            }
        }
    }

    /// What a running system shows.
    pub fn contents(&self) -> Tree {
        self.tree(&mut PowerStaysOn)
    }

    /// One of the states that a power cut could leave.
    pub fn after_power_cut(&self, rng: &mut impl Rng) -> Tree {
        self.tree(&mut PowerCut { rng, share: 1.0 })
    }

    /// A call that the shim does not know would otherwise go unnoticed.
    pub fn assert_matches(&self, real: &Tree) {
        let simulated = self.contents();
        assert_eq!(Vec::from_iter(simulated.keys()), Vec::from_iter(real.keys()), "unlogged names");
        for (path, bytes) in &simulated {
            let node = &self.nodes[self.find(path).unwrap()];
            let is_mapped = matches!(node, Node::File(File { is_mapped: true, .. }));
            assert!(is_mapped || *bytes == real[path], "the shim missed a change to {path:?}");
        }
    }

    fn tree(&self, fate: &mut impl Fate) -> Tree {
        let (mut tree, mut waiting) = (Tree::new(), vec![(Path::new("").to_owned(), 0)]);
        while let Some((path, inode)) = waiting.pop() {
            fate.next_node();
            let bytes = match &self.nodes[inode] {
                Node::File(file) => Some(file.bytes(fate)),
                Node::Folder(folder) => {
                    let names = folder.names(fate).into_iter();
                    waiting.extend(names.map(|(name, inode)| (path.join(name), inode)));
                    None
                }
            };
            tree.insert(path, bytes);
        }
        tree.remove(Path::new(""));
        tree
    }

    fn find(&self, path: &Path) -> Option<Inode> {
        path.iter().try_fold(0, |inode, name| match &self.nodes[inode] {
            Node::Folder(folder) => folder.names(&mut PowerStaysOn).get(name).copied(),
            Node::File(_) => None,
        })
    }

    /// A file that is open but has lost its name is not followed.
    fn change_file(&mut self, path: &Path, change: impl FnOnce(&mut File)) {
        if let Some(Node::File(file)) = self.find(path).map(|inode| &mut self.nodes[inode]) {
            change(file);
        }
    }

    fn create(&mut self, path: &Path, node: Node) {
        self.nodes.push(node);
        self.name(&[(path, Some(self.nodes.len() - 1))]);
    }

    fn name(&mut self, changes: &[(&Path, Option<Inode>)]) {
        for together in changes.chunk_by(|a, b| a.0.parent() == b.0.parent()) {
            let parent = together[0].0.parent().unwrap();
            let Some(Node::Folder(folder)) = self.find(parent).map(|inode| &mut self.nodes[inode])
            else {
                panic!("the shim missed the making of {parent:?}");
            };
            let named = |&(path, inode): &(&Path, _)| (path.file_name().unwrap().into(), inode);
            folder.unsynced.push(together.iter().map(named).collect());
        }
    }

    fn sync(&mut self, inode: Inode) {
        match &mut self.nodes[inode] {
            Node::File(file) => {
                file.synced = Arc::new(file.bytes(&mut PowerStaysOn));
                file.unsynced.clear();
            }
            Node::Folder(folder) => {
                *folder = Folder { synced: folder.names(&mut PowerStaysOn), unsynced: Vec::new() }
            }
        }
    }
}
