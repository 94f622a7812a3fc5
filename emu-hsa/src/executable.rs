//! Loading code, and its symbols. A symbol's handle is its address on the device.

use std::collections::HashMap;
use std::ffi::c_char;

use emu_core::{Access, Place};
use emu_engine::{Function, LoadError, Module, Variable};

use crate::prelude::*;

static READERS: Table<Arc<[u8]>> = Table::new(Status::ERROR_INVALID_CODE_OBJECT_READER);
/// The handles of each one's symbols, by agent and name.
static EXECUTABLES: Table<HashMap<(u64, String), u64>> = Table::new(Status::ERROR_INVALID_EXECUTABLE);
static SYMBOLS: Table<Symbol> = Table::new(Status::ERROR_INVALID_EXECUTABLE_SYMBOL);

/// Keeps its module loaded.
#[derive(Clone)]
struct Symbol {
    module: Arc<Module>,
    agent: Agent,
    name: String,
    size: u64,
    is_constant: bool,
}

impl Symbol {
    /// A kernel's symbol is that of its descriptor.
    fn function(&self) -> Option<Function> {
        self.module.function(self.name.strip_suffix(".kd")?)
    }
}

pub fn function_at(descriptor: u64) -> Result<Function> {
    SYMBOLS.with(descriptor, |symbol| symbol.function())?.ok_or(Status::ERROR_INVALID_EXECUTABLE_SYMBOL)
}

#[hsa_api]
fn hsa_code_object_reader_create_from_memory(bytes: Array<u8>, size: usize, reader: Out<u64>) -> Result {
    require(size > 0)?;
    reader.set_with(|| Ok(READERS.add(bytes.first(size)?.into())))
}

#[hsa_api]
fn hsa_code_object_reader_destroy(reader: u64) -> Result {
    READERS.remove(reader).map(drop)
}

#[hsa_api]
fn hsa_executable_create_alt(_profile: u32, _rounding: u32, _options: Data, executable: Out<u64>) -> Result {
    executable.set_with(|| Ok(EXECUTABLES.add(HashMap::new())))
}

#[hsa_api]
fn hsa_executable_load_agent_code_object(
    executable: u64,
    agent: Agent,
    reader: u64,
    _options: Data,
    loaded: Out<u64>,
) -> Result {
    let module = Module::load(agent.gpu()?, &READERS.get(reader)?).map_err(|error| match error {
        LoadError::NoCodeForDevice { .. } => Status::ERROR_INCOMPATIBLE_ARGUMENTS,
        LoadError::Format(error) => Status::ERROR_INVALID_CODE_OBJECT.announced(error),
        LoadError::Runtime(error) => error.into(),
    })?;
    let (device, mut handles) = (agent.gpu()?, Vec::new());
    for (name, Variable { address, size }) in module.variable_names().filter_map(|it| Some((it, module.variable(it)?)))
    {
        let is_constant = !device.permissions().allows(address, 1, Access::Write);
        let symbol = Symbol { module: module.clone(), agent, name: name.into(), size, is_constant };
        handles.push(((agent.0, name.into()), SYMBOLS.add_as(address, symbol)));
    }
    // AMD's runtime sets constants with a kernel.
    handles
        .first()
        .map(|&(_, address)| runtime()?.memory().share(address, device.ordinal()).map_err(Status::from))
        .transpose()?;
    EXECUTABLES.with(executable, |known| known.extend(handles))?;
    let _it_may_be_null = loaded.set(executable);
    Ok(())
}

/// Code is ready as soon as it is loaded.
#[hsa_api]
fn hsa_executable_freeze(executable: u64, _options: Data) -> Result {
    EXECUTABLES.with(executable, |_| ())
}

#[hsa_api]
fn hsa_executable_destroy(executable: u64) -> Result {
    EXECUTABLES.remove(executable)?.into_values().for_each(|symbol| drop(SYMBOLS.remove(symbol)));
    Ok(())
}

#[hsa_api]
fn hsa_executable_get_symbol_by_name(
    executable: u64,
    name: Array<c_char>,
    agent: Option<&Agent>,
    symbol: Out<u64>,
) -> Result {
    let key = (agent.unwrap_or(&Agent::of(Place::Host)).0, name.text()?);
    symbol.set(
        EXECUTABLES.with(executable, |handles| handles.get(&key).copied())?.ok_or(Status::ERROR_INVALID_SYMBOL_NAME)?,
    )
}

#[hsa_api]
fn hsa_executable_iterate_symbols(
    executable: u64,
    visit: Option<extern "C" fn(u64, u64, Data) -> Status>,
    data: Data,
) -> Result {
    let visit = visit.ok_or(Status::ERROR_INVALID_ARGUMENT)?;
    EXECUTABLES.get(executable)?.into_values().try_for_each(|symbol| visit(executable, symbol, data).into_result())
}

#[hsa_api]
fn hsa_executable_symbol_get_info(handle: u64, attribute: u32, value: Value) -> Result {
    let symbol = SYMBOLS.get(handle)?;
    match (attribute, symbol.function().as_ref().map(Function::info)) {
        (0, kernel) => value.set(u32::from(kernel.is_some())),  // TYPE
        (1, _) => value.set(symbol.name.len() as u32),          // NAME_LENGTH
        (2, _) => value.set_bytes(symbol.name.as_bytes()),      // NAME
        (9, None) => value.set(symbol.size as u32),             // VARIABLE_SIZE
        (10, None) => value.set(u8::from(symbol.is_constant)),  // VARIABLE_IS_CONST
        (11, Some(kernel)) => value.set(kernel.argument_bytes), // KERNEL_KERNARG_SEGMENT_SIZE
        (12, Some(_)) => value.set(16u32),                      // KERNEL_KERNARG_SEGMENT_ALIGNMENT
        (13, Some(kernel)) => value.set(kernel.shared_bytes),   // KERNEL_GROUP_SEGMENT_SIZE
        (14, Some(kernel)) => value.set(kernel.private_bytes),  // KERNEL_PRIVATE_SEGMENT_SIZE
        (15, Some(kernel)) => value.set(u8::from(kernel.descriptor.has_dynamic_stack)), // KERNEL_DYNAMIC_CALLSTACK
        (20, _) => value.set(symbol.agent),                     // AGENT
        (21 | 22, _) => value.set(handle),                      // VARIABLE_ADDRESS, KERNEL_OBJECT
        _ => Err(Status::ERROR_INVALID_ARGUMENT),
    }
}
