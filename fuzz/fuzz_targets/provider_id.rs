//! The entry point of the `provider_id` fuzz target.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| capi_guard_fuzz::provider_id::check(input));
