//! Fuel and memory of one cold call. wasmtime-provider keeps its store to itself, so this speaks
//! waPC directly.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wasmtime::{Caller, Config, Engine, Linker, Memory, Module, Store};

const FUNCTION: &[u8] = b"validate";

/// A module that is compiled to count its fuel.
pub struct Meter {
    module: Module,
    linker: Linker<Vec<u8>>,
}

/// What one call cost.
pub struct Reading {
    pub fuel: u64,
    pub memory_bytes: usize,
}

fn memory(caller: &mut Caller<'_, Vec<u8>>) -> wasmtime::Result<Memory> {
    caller
        .get_export("memory")
        .and_then(|export| export.into_memory())
        .ok_or_else(|| wasmtime::Error::msg("no memory"))
}

impl Meter {
    pub fn load(file: &Path) -> Result<Self> {
        let engine = Engine::new(Config::new().consume_fuel(true))?;
        let module = Module::new(&engine, std::fs::read(file)?)?;
        let mut linker = Linker::new(&engine);
        linker.func_wrap(
            "wapc",
            "__guest_request",
            |mut caller: Caller<'_, Vec<u8>>, function_at: u32, payload_at: u32| {
                let memory = memory(&mut caller)?;
                let payload = std::mem::take(caller.data_mut());
                memory.write(&mut caller, function_at as usize, FUNCTION)?;
                Ok(memory.write(&mut caller, payload_at as usize, &payload)?)
            },
        )?;
        linker.func_wrap("wapc", "__guest_response", |_: u32, _: u32| {})?;
        linker.define_unknown_imports_as_traps(&module)?;
        Ok(Meter { module, linker })
    }

    /// Includes `wapc_init`.
    pub fn read(&self, payload: &[u8]) -> Result<Reading> {
        let mut store = Store::new(self.module.engine(), payload.to_vec());
        store.set_fuel(u64::MAX)?;
        let instance = self.linker.instantiate(&mut store, &self.module)?;
        instance
            .get_typed_func::<(), ()>(&mut store, "wapc_init")?
            .call(&mut store, ())?;
        let call = instance.get_typed_func::<(u32, u32), u32>(&mut store, "__guest_call")?;
        ensure!(
            call.call(
                &mut store,
                (FUNCTION.len().try_into()?, payload.len().try_into()?)
            )? == 1,
            "the guest failed"
        );
        let memory_bytes = instance
            .get_memory(&mut store, "memory")
            .context("no memory")?
            .data_size(&store);
        Ok(Reading {
            fuel: u64::MAX - store.get_fuel()?,
            memory_bytes,
        })
    }
}
