//! What must hold for any input. `make fuzz` searches for exceptions; `inputs/` keeps its seeds and
//! what it found.
#![forbid(unsafe_code)]

pub mod provider_id;
pub mod reader;
pub mod request;

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    fn replay(folder: &str, check: fn(&[u8])) {
        let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let inputs: Vec<Vec<u8>> = files
            .map(|file| fs::read(file.unwrap().path()).unwrap())
            .collect();
        assert!(!inputs.is_empty());
        for input in inputs.iter() {
            check(input);
        }
    }

    #[test]
    fn requests() {
        replay("inputs/request", crate::request::check);
    }

    #[test]
    fn provider_ids() {
        replay("inputs/provider_id", crate::provider_id::check);
    }

    #[test]
    fn manifests() {
        replay("inputs/reader", crate::reader::check);
    }
}
