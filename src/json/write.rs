//! Writes JSON back.

use std::borrow::Cow;

use super::{Json, as_text};

impl Json<'_> {
    /// Appends this value. What was never opened comes out as it went in.
    pub fn write(&self, out: &mut Vec<u8>) {
        // Writing a string to memory cannot fail.
        let write_text = |text: &str, out: &mut Vec<u8>| drop(serde_json::to_writer(out, text));
        match self {
            Json::Raw(raw) => out.extend_from_slice(raw.0),
            Json::Text(text) => write_text(text, out),
            Json::Mapping(members) => {
                out.push(b'{');
                for (position, (name, value)) in members.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    match name {
                        Cow::Borrowed(plain) => {
                            [b"\"", *plain, b"\""].iter().for_each(|part| out.extend_from_slice(part))
                        }
                        Cow::Owned(name) => write_text(&as_text(name.into()), out),
                    }
                    out.push(b':');
                    value.write(out);
                }
                out.push(b'}');
            }
        }
    }
}
