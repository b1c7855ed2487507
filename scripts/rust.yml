# The Rust that `make` installs where the machine's own has no wasm target.
channels:
  - conda-forge
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
