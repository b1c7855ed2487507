//! Finds what may share an object's namespace without looking at every namespace.

use std::collections::HashMap;

use super::key::Key;

/// A value for each namespace, and one for all of them together.
#[derive(Default)]
pub struct ByNamespace<T> {
    /// Under `None` is what has an open namespace, and so may turn out to be in any.
    each: HashMap<Option<String>, T>,
    all: T,
}

impl<T: Default> ByNamespace<T> {
    /// Adds an object of this key to the value of its namespace, and to that of all namespaces.
    pub fn update(&mut self, key: &Key, mut add: impl FnMut(&mut T)) {
        let namespace = if key.has_open_namespace() {
            None
        } else {
            Some(key.namespace.clone())
        };
        add(self.each.entry(namespace).or_default());
        add(&mut self.all);
    }

    /// The values of the namespaces that an object of this key may be in.
    pub fn near(&self, key: &Key) -> impl Iterator<Item = &T> + use<'_, T> {
        let mut found = Vec::new();
        if key.has_open_namespace() {
            found.push(&self.all);
        } else {
            found.extend(self.each.get(&Some(key.namespace.clone())));
            found.extend(self.each.get(&None));
        }
        found.into_iter()
    }
}
