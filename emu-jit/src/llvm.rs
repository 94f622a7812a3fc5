//! Has LLVM turn its assembly language into an object file.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::error::LLVMGetErrorMessage;
use llvm_sys::ir_reader::LLVMParseIRInContext;
use llvm_sys::prelude::LLVMBool;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use scopeguard::guard;

use crate::InstructionSet;

const TRIPLE: &CStr = c"x86_64-unknown-linux-gnu";
/// The graph has done most of what an optimiser would.
const PASSES: &CStr = c"function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce)";

/// All that shapes an object file, besides its assembly.
pub(crate) fn recipe() -> String {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: it only fills in the three numbers.
    unsafe { LLVMGetVersion(&raw mut major, &raw mut minor, &raw mut patch) };
    format!("{major}.{minor}.{patch} {}", include_str!("llvm.rs"))
}

/// Those of the compiled function.
pub(crate) fn attributes(instructions: InstructionSet) -> String {
    let (cpu, bits) = if instructions == InstructionSet::Avx512 { ("x86-64-v4", 512) } else { ("x86-64-v3", 256) };
    format!(
        r#""target-cpu"="{cpu}" "tune-cpu"="generic" "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}" "probe-stack"="inline-asm""#
    )
}

pub(crate) fn compile(assembly: &str) -> Result<Vec<u8>, String> {
    static START: Once = Once::new();
    // SAFETY: these take nothing, and run once before any other use of LLVM.
    START.call_once(|| unsafe {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
    });
    // SAFETY: each object is used only after it has been made, by this thread alone, and is disposed of last. The
    // parser takes the source, and the context owns the module.
    unsafe {
        let (mut target, mut module, mut object) = (null_mut(), null_mut(), null_mut());
        check(|message| LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &raw mut target, message))?;
        let machine = LLVMCreateTargetMachine(
            target,
            TRIPLE.as_ptr(),
            c"x86-64".as_ptr(),
            c"".as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        );
        let machine = guard(machine, |machine| LLVMDisposeTargetMachine(machine));
        let context = guard(LLVMContextCreate(), |context| LLVMContextDispose(context));
        let layout = guard(LLVMCreateTargetDataLayout(*machine), |layout| LLVMDisposeTargetData(layout));
        let options = guard(LLVMCreatePassBuilderOptions(), |options| LLVMDisposePassBuilderOptions(options));

        let source =
            LLVMCreateMemoryBufferWithMemoryRangeCopy(assembly.as_ptr().cast(), assembly.len(), c"kernel".as_ptr());
        check(|message| LLVMParseIRInContext(*context, source, &raw mut module, message))?;
        LLVMSetTarget(module, TRIPLE.as_ptr());
        LLVMSetModuleDataLayout(module, *layout);
        // Passes would crash the process on bad input.
        check(|message| LLVMVerifyModule(module, LLVMVerifierFailureAction::LLVMReturnStatusAction, message))?;
        let error = LLVMRunPasses(module, PASSES.as_ptr(), *machine, *options);
        if !error.is_null() {
            return Err(CStr::from_ptr(LLVMGetErrorMessage(error)).to_string_lossy().into());
        }
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        check(|message| LLVMTargetMachineEmitToMemoryBuffer(*machine, module, kind, message, &raw mut object))?;
        let object = guard(object, |object| LLVMDisposeMemoryBuffer(object));
        Ok(std::slice::from_raw_parts(LLVMGetBufferStart(*object).cast(), LLVMGetBufferSize(*object)).to_vec())
    }
}

/// For a call that gives a message, and true if it failed.
fn check(call: impl FnOnce(*mut *mut c_char) -> LLVMBool) -> Result<(), String> {
    let mut message = null_mut();
    let has_failed = call(&raw mut message) != 0;
    // SAFETY: LLVM made the message, if there is one, and there is after a failure.
    unsafe {
        let outcome = if has_failed { Err(CStr::from_ptr(message).to_string_lossy().into()) } else { Ok(()) };
        LLVMDisposeMessage(message);
        outcome
    }
}
