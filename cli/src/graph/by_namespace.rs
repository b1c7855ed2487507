//! Finds what may share an object's namespace without looking at every namespace.

use std::collections::HashMap;

use super::key::Key;

#[derive(Default)]
pub struct ByNamespace<T> {
    /// Under `None` is what has an open namespace, and so may turn out to be in any.
    each: HashMap<Option<String>, T>,
    all: T,
}

impl<T: Default> ByNamespace<T> {
    /// The values that an object of this key has to be added to.
    pub fn of(&mut self, key: &Key) -> [&mut T; 2] {
        [self.each.entry((!key.has_open_namespace()).then(|| key.namespace.clone())).or_default(), &mut self.all]
    }

    pub fn near(&self, key: &Key) -> impl Iterator<Item = &T> + use<'_, T> {
        let found = match key.has_open_namespace() {
            true => [Some(&self.all), None],
            false => [self.each.get(&Some(key.namespace.clone())), self.each.get(&None)],
        };
        found.into_iter().flatten()
    }
}
