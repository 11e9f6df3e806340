//! The check that a program is a static x86-64 executable, so that what runs is exactly its own bytes.

use std::fs::Permissions;
use std::os::unix::fs::{FileExt, PermissionsExt};

use arh_contract::{Failure, FaultKind, OrHost, Side};
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::dynamic::{DT_NEEDED, DT_NULL};
use goblin::elf::header::{EI_CLASS, EI_DATA, ELFCLASS64, ELFDATA2LSB, EM_X86_64, ET_DYN, ET_EXEC};
use goblin::elf::program_header::{PT_DYNAMIC, PT_INTERP, PT_LOAD};
use goblin::elf::{Elf, ProgramHeader};
use goblin::elf64::dynamic::SIZEOF_DYN;
use goblin::elf64::header::SIZEOF_EHDR;
use goblin::elf64::program_header::SIZEOF_PHDR;

use crate::Blob;

/// The kernel's own limit on the table of segments; also far more than any dynamic section needs.
const MAX_TABLE_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub struct Executable {
    blob: Blob,
    side: Side,
    /// The address space that its segments take before it runs.
    pub(crate) image_bytes: u64,
    pub(crate) is_traced: bool,
}

impl Executable {
    pub fn check(blob: Blob, side: Side) -> Result<Self, Failure> {
        let image_bytes = measure(&blob).map_err(|reason| not_static(side, reason))?;
        blob.file().set_permissions(Permissions::from_mode(0o500)).or_host("make a program executable")?;
        Ok(Self { blob, side, image_bytes, is_traced: false })
    }

    /// If `is_traced`, its runs tell the state in which it crashed. That is its memory, so it is for public data only.
    pub fn traced_if(&self, is_traced: bool) -> Self {
        Self { is_traced, ..self.clone() }
    }

    pub fn blob(&self) -> &Blob {
        &self.blob
    }

    pub fn side(&self) -> Side {
        self.side
    }
}

pub(crate) fn not_static(side: Side, reason: &str) -> Failure {
    let kind = match side {
        Side::Compress => FaultKind::CompressNotStatic,
        Side::Decompress => FaultKind::DecompressorNotStatic,
    };
    Failure::new(kind, format!("{side} is not a static x86-64 executable: {reason}"))
}

fn measure(blob: &Blob) -> Result<u64, &'static str> {
    const CUT_SHORT: &str = "it is cut short";
    let read = |offset: u64, length: u64| {
        if length > MAX_TABLE_BYTES {
            return Err("its tables are oversize");
        }
        let mut bytes = vec![0; length as usize];
        blob.file().read_exact_at(&mut bytes, offset).map_err(|_| CUT_SHORT)?;
        Ok(bytes)
    };

    if read(0, 4).as_deref() != Ok(b"\x7fELF") {
        return Err("it is not an ELF file");
    }
    let start = read(0, SIZEOF_EHDR as u64)?;
    if start[EI_CLASS] != ELFCLASS64 || start[EI_DATA] != ELFDATA2LSB {
        return Err("it is not 64-bit and little-endian");
    }
    let header = Elf::parse_header(&start).map_err(|_| "its header is malformed")?;
    if header.e_machine != EM_X86_64 {
        return Err("it is for another machine");
    }
    if !matches!(header.e_type, ET_EXEC | ET_DYN) || usize::from(header.e_phentsize) != SIZEOF_PHDR {
        return Err("it is not a linked program");
    }
    let table = read(header.e_phoff, u64::from(header.e_phnum) * SIZEOF_PHDR as u64)?;
    let segments =
        ProgramHeader::parse(&table, 0, header.e_phnum.into(), Ctx::new(Container::Big, Endian::Little))
            .map_err(|_| "its segments are malformed")?;
    let of_type = |wanted| segments.iter().filter(move |segment| segment.p_type == wanted);

    if of_type(PT_INTERP).next().is_some() {
        return Err("it names a program interpreter");
    }
    for segment in of_type(PT_DYNAMIC) {
        let entries = read(segment.p_offset, segment.p_filesz)?;
        let tags = entries.chunks_exact(SIZEOF_DYN).filter_map(|entry| entry.first_chunk().copied());
        if tags.map(u64::from_le_bytes).take_while(|tag| *tag != DT_NULL).any(|tag| tag == DT_NEEDED) {
            return Err("it needs a shared library");
        }
    }
    if of_type(PT_LOAD)
        .any(|load| load.p_filesz > 0 && load.p_offset.saturating_add(load.p_filesz) > blob.size())
    {
        return Err(CUT_SHORT);
    }
    of_type(PT_LOAD).map(|load| load.p_memsz).reduce(u64::saturating_add).ok_or("it has nothing to load")
}
