//! A compiled waPC module, run as policy-server runs it: a fresh instance for every call.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use wapc::{HostCallback, WapcHost};
use wasmtime::{Config, Engine};
use wasmtime_provider::{EpochDeadlines, WasmtimeEngineProviderBuilder, WasmtimeEngineProviderPre};

use crate::project;

/// policy-server's default, in ticks of a one-second clock.
pub const DEFAULT_TIMEOUT: u64 = 2;

/// A module that is compiled and ready to be called.
#[derive(Clone)]
pub struct Module(Arc<WasmtimeEngineProviderPre>);

impl Module {
    pub fn load(file: &Path) -> Result<Self> {
        let bytes = std::fs::read(file)
            .with_context(|| format!("cannot read {}; run make", file.display()))?;
        let engine = Engine::new(Config::new().epoch_interruption(true))?;
        let clock = engine.weak();
        std::thread::spawn(move || {
            while clock.upgrade().inspect(Engine::increment_epoch).is_some() {
                std::thread::sleep(Duration::from_secs(1));
            }
        });
        let module = wasmtime::Module::new(&engine, bytes)?;
        Ok(Module(Arc::new(
            WasmtimeEngineProviderBuilder::new()
                .engine(engine)
                .module(module)
                .build_pre()?,
        )))
    }

    /// `annotated-policy.wasm`, compiled once for all the tests of a process.
    pub fn annotated() -> Result<Self> {
        static LOADED: OnceLock<Result<Module, String>> = OnceLock::new();
        let load = || {
            Module::load(&project::path("annotated-policy.wasm"))
                .map_err(|error| format!("{error:#}"))
        };
        LOADED.get_or_init(load).clone().map_err(anyhow::Error::msg)
    }

    pub fn call(&self, function: &str, payload: &[u8]) -> Result<Vec<u8>> {
        self.call_with_host(function, payload, DEFAULT_TIMEOUT, None)
    }

    /// `host` answers the calls that the module makes.
    pub fn call_with_host(
        &self,
        function: &str,
        payload: &[u8],
        timeout: u64,
        host: Option<Box<HostCallback>>,
    ) -> Result<Vec<u8>> {
        let deadlines = EpochDeadlines {
            wapc_init: timeout,
            wapc_func: timeout,
        };
        let instance = WapcHost::new(Box::new(self.0.rehydrate(Some(deadlines))?), host)?;
        Ok(instance.call(function, payload)?)
    }
}
