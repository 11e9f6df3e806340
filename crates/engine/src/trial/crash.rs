//! From a crashed program's registers and stack to lines of its sources.

use std::error::Error;
use std::path::{Component, Path, PathBuf};

use addr2line::Context;
use addr2line::gimli::{
    self, BaseAddresses, CfaRule, DebugFrame, EndianSlice, LittleEndian, RegisterRule, UnwindContext,
    UnwindSection, X86_64,
};
use arh_contract::text::{printable, shorten};
use arh_sandbox::CrashState;
use goblin::elf::{Elf, SectionHeader};
use serde::Serialize;

const MAX_FRAMES: usize = 8;
const MAX_NAME_BYTES: usize = 300;
/// The compiler records why a check traps as the name of a function that it pretends to have inlined.
const TRAP_REASON: &str = "__clang_trap_msg$Undefined Behavior Sanitizer$";
const CALL_OPCODE: u8 = 0xe8;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Where a program crashed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Crash {
    /// What a check found, in the compiler's words.
    pub undefined_behaviour: Option<String>,
    /// The library's function that the first frame had called, if the crash was in there.
    pub in_library: Option<String>,
    /// The place of the crash, and then its callers.
    pub frames: Vec<Frame>,
}

/// A place in the sources.
#[derive(Clone, Debug, Serialize)]
pub struct Frame {
    pub file: String,
    /// Null where the optimiser has merged the code of several lines.
    pub line: Option<u32>,
    pub function: String,
}

/// `executable` is the program that crashed, built with symbols.
pub fn locate(executable: &[u8], state: &CrashState) -> Result<Crash, Box<dyn Error>> {
    let program = Symbols::read(executable)?;
    let mut crash = Crash::default();
    let mut next = Some(Registers {
        instruction: state.instruction,
        stack_pointer: state.stack_pointer,
        frame_pointer: state.frame_pointer,
    });
    if !program.has_sources_for(state.instruction) {
        next = program.last_call_out(state);
        crash.in_library = next.and_then(|caller| program.library_function_called_at(caller.instruction));
    }
    // A stack that was overwritten can lead in a circle.
    for _ in 0..MAX_FRAMES {
        let Some(registers) = next.filter(|next| program.has_sources_for(next.instruction)) else { break };
        program.add_frames(registers.instruction, &mut crash)?;
        next = program.caller_of(registers, state);
    }
    crash.frames.truncate(MAX_FRAMES);
    Ok(crash)
}

/// Of one function that is under way. For a caller, `instruction` is the last byte of its call.
#[derive(Clone, Copy)]
struct Registers {
    instruction: u64,
    stack_pointer: u64,
    frame_pointer: u64,
}

struct Symbols<'a> {
    executable: &'a [u8],
    elf: Elf<'a>,
    lines: Context<Bytes<'a>>,
    unwinding: DebugFrame<Bytes<'a>>,
}

impl<'a> Symbols<'a> {
    fn read(executable: &'a [u8]) -> Result<Self, Box<dyn Error>> {
        let elf = Elf::parse(executable)?;
        let section = |name: &str| {
            let is_named = |header: &&SectionHeader| elf.shdr_strtab.get_at(header.sh_name) == Some(name);
            let range = elf.section_headers.iter().find(is_named).and_then(SectionHeader::file_range);
            Bytes::new(range.and_then(|range| executable.get(range)).unwrap_or_default(), LittleEndian)
        };
        let lines = Context::from_dwarf(gimli::Dwarf::load(|id| Ok::<_, gimli::Error>(section(id.name())))?)?;
        let unwinding = DebugFrame::from(section(".debug_frame"));
        Ok(Self { executable, elf, lines, unwinding })
    }

    /// The code from `address` on.
    fn code_at(&self, address: u64) -> Option<&[u8]> {
        let mut code = self.elf.program_headers.iter().filter(|segment| segment.is_executable());
        let segment = code.find(|segment| segment.vm_range().contains(&(address as usize)))?;
        self.executable.get(segment.file_range())?.get((address - segment.p_vaddr) as usize..)
    }

    /// Functions that the linker dropped keep their lines, near address 0, where there is no code.
    fn has_sources_for(&self, address: u64) -> bool {
        self.code_at(address).is_some() && matches!(self.lines.find_location(address), Ok(Some(_)))
    }

    /// The libraries have no tables for unwinding, so the stack is searched for the nearest call into one. A call
    /// through a bad pointer has left its return address on top.
    fn last_call_out(&self, state: &CrashState) -> Option<Registers> {
        let callers = (1..).zip(&state.stack).map(|(depth, word): (u64, _)| Registers {
            instruction: word.wrapping_sub(1),
            stack_pointer: state.stack_pointer.wrapping_add(8 * depth),
            frame_pointer: state.frame_pointer,
        });
        let mut callers = callers.enumerate().filter(|(_, caller)| self.has_sources_for(caller.instruction));
        let calls_out = |(depth, caller): &(usize, Registers)| {
            *depth == 0 || self.library_function_called_at(caller.instruction).is_some()
        };
        callers.find(calls_out).map(|(_, caller)| caller)
    }

    fn library_function_called_at(&self, last_byte: u64) -> Option<String> {
        let &[CALL_OPCODE, ref distance @ ..] =
            self.code_at(last_byte.checked_sub(4)?)?.first_chunk::<5>()?
        else {
            return None;
        };
        let target = (last_byte + 1).wrapping_add_signed(i32::from_le_bytes(*distance).into());
        if self.has_sources_for(target) {
            return None;
        }
        let functions =
            self.elf.syms.iter().filter(|symbol| symbol.is_function() && symbol.st_value == target);
        let names = functions.filter_map(|symbol| self.elf.strtab.get_at(symbol.st_name));
        names.min_by_key(|name| name.len()).map(safe)
    }

    /// One for the function at `address`, after one for each that was inlined there.
    fn add_frames(&self, address: u64, crash: &mut Crash) -> gimli::Result<()> {
        let mut frames = self.lines.find_frames(address).skip_all_loads()?;
        while let Some(frame) = frames.next()? {
            let function =
                frame.function.as_ref().map(|name| name.raw_name()).transpose()?.unwrap_or_default();
            if let Some(reason) = function.strip_prefix(TRAP_REASON) {
                crash.undefined_behaviour = Some(safe(reason));
            } else if let Some(place) = frame.location {
                let file = safe(&without_dots(place.file.unwrap_or_default()).to_string_lossy());
                crash.frames.push(Frame { file, line: place.line, function: safe(&function) });
            }
        }
        Ok(())
    }

    fn caller_of(&self, callee: Registers, state: &CrashState) -> Option<Registers> {
        let mut context = UnwindContext::new();
        let bases = BaseAddresses::default();
        let row = self
            .unwinding
            .unwind_info_for_address(&bases, &mut context, callee.instruction, DebugFrame::cie_from_offset)
            .ok()?;
        let stack_pointer = match *row.cfa() {
            CfaRule::RegisterAndOffset { register: X86_64::RSP, offset } => {
                callee.stack_pointer.wrapping_add_signed(offset)
            }
            CfaRule::RegisterAndOffset { register: X86_64::RBP, offset } => {
                callee.frame_pointer.wrapping_add_signed(offset)
            }
            _ => return None,
        };
        let saved = |offset: i64| {
            let depth = stack_pointer.wrapping_add_signed(offset).checked_sub(state.stack_pointer)?;
            state.stack.get(depth as usize / 8).copied()
        };
        let frame_pointer = match row.register(X86_64::RBP) {
            Some(RegisterRule::Offset(offset)) => saved(offset)?,
            _ => callee.frame_pointer,
        };
        Some(Registers { instruction: saved(-8)?.checked_sub(1)?, stack_pointer, frame_pointer })
    }
}

fn safe(name: &str) -> String {
    shorten(&printable(name), MAX_NAME_BYTES)
}

/// The compiler names a header by the way in which it was included, as in `./src/compress/../common/model.h`.
fn without_dots(path: &str) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}
