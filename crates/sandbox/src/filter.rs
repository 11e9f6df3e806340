//! Compiles the policy to a seccomp program.

use std::collections::BTreeMap;

use arh_contract::{HostError, OrHost};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, TargetArch, sock_filter,
};

use crate::policy::{self, Argument, Rule};

const X32_BIT: u32 = 0x4000_0000;
const REFUSE: u32 = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
/// No launch call has a sixth argument, and exec clears the register.
const SECRET_ARGUMENT: u8 = 5;

type Calls = BTreeMap<i64, Vec<SeccompRule>>;

pub struct Filter {
    /// Lets the launch make its last calls. No program can read it.
    pub secret: u64,
    pub observed: BpfProgram,
    pub unobserved: BpfProgram,
}

impl Filter {
    pub fn new(tables: &[&[Rule]]) -> Result<Self, HostError> {
        let secret = crate::sys::random_u64().or_host("get random bytes")?;
        let program = |observed| compile(tables, secret, observed).or_host("compile the seccomp filter");
        Ok(Self { secret, observed: program(true)?, unobserved: program(false)? })
    }
}

/// With `observed`, refused and [`policy::OBSERVED`] calls wait for the supervisor.
///
/// The supervisor lets a call go on only by its number, and a forbidden form of such a call never reaches it,
/// so nothing that it does or fails to do can widen the policy.
fn compile(tables: &[&[Rule]], secret: u64, observed: bool) -> Result<BpfProgram, BackendError> {
    let (ask_or_allow, ask_or_refuse) = match observed {
        true => (libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_USER_NOTIF),
        false => (libc::SECCOMP_RET_ALLOW, REFUSE),
    };
    let (watched, plain): (Vec<Rule>, Vec<Rule>) =
        tables.concat().into_iter().partition(|rule| policy::OBSERVED.contains(&rule.call));

    let mut allowed = calls(&plain)?;
    let has_secret =
        SeccompCondition::new(SECRET_ARGUMENT, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, secret)?;
    for call in policy::LAUNCH {
        allowed.insert(call.id().into(), vec![SeccompRule::new(vec![has_secret.clone()])?]);
    }
    let mut refused_quietly = calls(policy::ROUTINE)?;
    refused_quietly.extend(policy::OBSERVED.iter().map(|call| (call.id().into(), Vec::new())));

    // seccompiler kills calls of other architectures, but x32 shares x86-64's.
    let mut program = vec![
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0),
        sock_filter { jf: 1, ..instruction(libc::BPF_JMP | libc::BPF_JSET | libc::BPF_K, X32_BIT) },
        instruction(libc::BPF_RET, libc::SECCOMP_RET_KILL_PROCESS),
    ];
    program.extend(stage(allowed, libc::SECCOMP_RET_ALLOW)?);
    program.extend(stage(calls(&watched)?, ask_or_allow)?);
    program.extend(stage(refused_quietly, REFUSE)?);
    program.push(instruction(libc::BPF_RET, ask_or_refuse));
    Ok(program)
}

/// Returns `action` for `calls`, and goes on to whatever follows for the rest.
///
/// seccompiler gives a filter two fixed actions, so it is given markers, which are then replaced.
fn stage(calls: Calls, action: u32) -> Result<BpfProgram, BackendError> {
    const MISS: SeccompAction = SeccompAction::Trace(0);
    const HIT: SeccompAction = SeccompAction::Trace(1);
    let mut program = BpfProgram::try_from(SeccompFilter::new(calls, MISS, HIT, TargetArch::x86_64)?)?;
    for (remaining, step) in (0..).zip(program.iter_mut().rev()) {
        if *step == instruction(libc::BPF_RET, HIT.into()) {
            step.k = action;
        } else if *step == instruction(libc::BPF_RET, MISS.into()) {
            *step = instruction(libc::BPF_JMP | libc::BPF_JA, remaining);
        }
    }
    Ok(program)
}

fn calls(rules: &[Rule]) -> Result<Calls, BackendError> {
    let condition = |test: &Argument| {
        let compare = SeccompCmpOp::MaskedEq(test.mask.into());
        SeccompCondition::new(test.index, SeccompCmpArgLen::Dword, compare, test.value.into())
    };
    let all_of =
        |tests: &&[Argument]| SeccompRule::new(tests.iter().map(condition).collect::<Result<_, _>>()?);
    rules
        .iter()
        .map(|rule| Ok((rule.call.id().into(), rule.when.iter().map(all_of).collect::<Result<_, _>>()?)))
        .collect()
}

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}
