//! Any Kubernetes object and its fields. Nothing here knows of Cluster API.

pub(crate) mod duration;
mod field;
pub(crate) mod json;
mod kind;
mod object;

pub use duration::seconds;
pub use field::{Field, FieldPath, Keys, Step, WrongType};
pub use json::{Edit, Json, NewValue, NotJson, Raw, Type, View};
pub use kind::{
    CONFIG_MAP, DEFINITION, GroupKind, NAMESPACE, SECRET, group_of, is_kind, is_label_key,
    is_object_name, is_within,
};
pub(crate) use object::find_condition;
pub use object::{NotAnObject, OWNERS, Object, Reference};
