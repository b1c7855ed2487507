//! One thing on both sides of a change.

/// A value as it is before a change, and as it is after it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BeforeAfter<T> {
    pub before: T,
    pub after: T,
}

impl<T> BeforeAfter<T> {
    pub fn new(before: T, after: T) -> Self {
        BeforeAfter { before, after }
    }

    /// The same value on both sides.
    pub fn unchanged(value: T) -> Self
    where
        T: Clone,
    {
        BeforeAfter::new(value.clone(), value)
    }

    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> BeforeAfter<U> {
        BeforeAfter::new(convert(self.before), convert(self.after))
    }

    pub fn as_ref(&self) -> BeforeAfter<&T> {
        BeforeAfter::new(&self.before, &self.after)
    }

    /// The value from before, and then the one from after.
    pub fn both(&self) -> impl Iterator<Item = &T> {
        [&self.before, &self.after].into_iter()
    }

    pub fn differs(&self) -> bool
    where
        T: PartialEq,
    {
        self.before != self.after
    }
}

impl<T> BeforeAfter<Option<T>> {
    /// Both values, if neither side lacks its own.
    pub fn on_both_sides(self) -> Option<BeforeAfter<T>> {
        Some(BeforeAfter::new(self.before?, self.after?))
    }
}
