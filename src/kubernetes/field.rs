//! A value together with its path, read by type. Absent and `null` both mean unset.

use std::borrow::Cow;
use std::fmt;

use super::json::{Type, View};

/// The way to a field through mappings alone.
pub type Keys = &'static [&'static str];

/// One step of a field's path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Key(&'static str),
    Index(usize),
}

/// Where a field is, spelled as in the user's YAML: `spec.workers.machinePools[1].class`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(Vec<Step>);

impl FieldPath {
    #[doc(hidden)]
    pub fn of(keys: &[&'static str]) -> Self {
        FieldPath(keys.iter().copied().map(Step::Key).collect())
    }

    #[doc(hidden)]
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The value at this path below `root`, or `null`.
    #[doc(hidden)]
    pub fn find<'a>(&self, root: View<'a>) -> View<'a> {
        self.0.iter().fold(root, |view, step| match step {
            Step::Key(key) => view.get(key),
            Step::Index(index) => view
                .items()
                .and_then(|mut items| items.nth(*index))
                .unwrap_or(View::NULL),
        })
    }

    pub(crate) fn without_indices(&self) -> Self {
        FieldPath(
            self.0
                .iter()
                .copied()
                .filter(|step| matches!(step, Step::Key(_)))
                .collect(),
        )
    }

    pub(crate) fn join(&self, step: Step) -> Self {
        let mut steps = Vec::with_capacity(self.0.len() + 1);
        steps.extend_from_slice(&self.0);
        steps.push(step);
        FieldPath(steps)
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) if key.contains(['.', '/']) => write!(f, "[{key}]")?,
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}

/// A field that had to be read and holds another type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrongType {
    pub path: FieldPath,
    pub expected: Type,
    pub found: Type,
}

/// A value of an object, which knows where it is.
#[derive(Debug, Clone)]
pub struct Field<'a> {
    pub path: FieldPath,
    pub view: View<'a>,
}

impl<'a> Field<'a> {
    pub fn root(view: View<'a>) -> Self {
        Field {
            path: FieldPath::default(),
            view,
        }
    }

    pub fn is_set(&self) -> bool {
        !self.view.is_null()
    }

    pub fn get(&self, key: &'static str) -> Result<Field<'a>, WrongType> {
        self.at(&[key])
    }

    /// Follows keys through mappings. Below an unset field everything is unset.
    pub fn at(&self, keys: &[&'static str]) -> Result<Field<'a>, WrongType> {
        let mut steps = Vec::with_capacity(self.path.0.len() + keys.len());
        steps.extend_from_slice(&self.path.0);
        let mut field = Field {
            path: FieldPath(steps),
            view: self.view,
        };
        for key in keys {
            match field.view.type_of() {
                Type::Mapping => field.view = field.view.get(key),
                Type::Null => {}
                _ => return Err(field.wrong_type(Type::Mapping)),
            }
            field.path.0.push(Step::Key(key));
        }
        Ok(field)
    }

    /// Several members of a mapping, in one pass over it.
    pub(crate) fn get_all<const N: usize>(
        &self,
        keys: [&'static str; N],
    ) -> Result<[Field<'a>; N], WrongType> {
        if !matches!(self.view.type_of(), Type::Mapping | Type::Null) {
            return Err(self.wrong_type(Type::Mapping));
        }
        let views = self.view.get_all(keys);
        Ok(std::array::from_fn(|index| Field {
            path: self.path.join(Step::Key(keys[index])),
            view: views[index],
        }))
    }

    pub fn text(&self) -> Result<Option<Cow<'a, str>>, WrongType> {
        self.typed(Type::String, self.view.text())
    }

    /// A string for which `""` means unset too.
    pub fn non_empty_text(&self) -> Result<Option<Cow<'a, str>>, WrongType> {
        Ok(self.text()?.filter(|text| !text.is_empty()))
    }

    pub fn boolean(&self) -> Result<Option<bool>, WrongType> {
        self.typed(Type::Boolean, self.view.boolean())
    }

    pub fn members(&self) -> Result<Vec<(Cow<'a, str>, View<'a>)>, WrongType> {
        Ok(self
            .typed(Type::Mapping, self.view.members())?
            .unwrap_or_default())
    }

    pub fn items(&self) -> Result<impl Iterator<Item = Field<'a>> + use<'a>, WrongType> {
        let items = self.typed(Type::List, self.view.items())?;
        let path = self.path.clone();
        let numbered = items.into_iter().flatten().enumerate();
        Ok(numbered.map(move |(index, view)| Field {
            path: path.join(Step::Index(index)),
            view,
        }))
    }

    fn typed<T>(&self, expected: Type, value: Option<T>) -> Result<Option<T>, WrongType> {
        match value {
            None if self.is_set() => Err(self.wrong_type(expected)),
            value => Ok(value),
        }
    }

    fn wrong_type(&self, expected: Type) -> WrongType {
        WrongType {
            path: self.path.clone(),
            expected,
            found: self.view.type_of(),
        }
    }
}
