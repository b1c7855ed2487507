//! The entry point of the `request` fuzz target.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| capi_guard_fuzz::request::check(input));
