//! The entry point of the `reader` fuzz target.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| capi_guard_fuzz::reader::check(input));
