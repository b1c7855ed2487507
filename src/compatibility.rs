//! The paths and functions of release 0.1.0 that the project itself no longer uses.
//!
//! `cli/tests/released_library.rs` is a program that needs them all. Add nothing here but to keep
//! it working.

use crate::contract::kinds;
use crate::kubernetes::{Field, GroupKind, Json, Raw};

pub mod class_slots {
    pub use crate::contract::class_slots::{
        Role, Slot, WorkerClass, template_slots, worker_classes,
    };
}

pub mod field {
    pub use super::Opened;
    pub use crate::kubernetes::{Field, FieldPath, Step, WrongType};
}

pub mod finding {
    pub use crate::policy::finding::Report;
}

pub mod hold {
    pub use crate::policy::hold::ID;

    pub mod markers {
        pub use crate::contract::kinds::{PAUSED, SPEC_PAUSED, pause_annotation};
        pub use crate::policy::markers::{
            HELD, HELD_LABEL, Markers, OUR_PAUSE, PAUSED_SPEC, PAUSED_SPEC_LABEL, Pause, is_held,
        };

        pub const HOST_PAUSED: &[&str] = crate::providers::metal3::HOST.pause;
    }

    pub mod trigger {
        pub use crate::policy::hold::trigger::RestoreMode;
    }
}

pub mod json {
    pub use crate::kubernetes::{Edit, Json, NewValue, NotJson, Raw, Type, View};
}

pub mod kind {
    pub use crate::contract::kinds::is_cluster_api_group;
    pub use crate::kubernetes::{GroupKind, group_of, is_kind};
    pub use crate::names::{
        BOOTSTRAP_GROUP, CONTROL_PLANE_GROUP, CORE_GROUP, INFRASTRUCTURE_GROUP,
    };

    pub const METAL3_GROUP: &str = crate::providers::metal3::HOST.kind.group;
}

pub mod object {
    pub use crate::kubernetes::Reference;
    pub use crate::names::CLUSTER_NAME_LABEL;
}

pub mod rules {
    use crate::kubernetes::Object;
    pub use crate::policy::judgement::Judgement;
    use crate::policy::review::{Review, Verb};
    pub use crate::policy::rule::Rule;
    use crate::policy::rules as current;
    use crate::policy::settings::Settings;

    /// The rules of 0.1.0. The length is part of the type, so later rules are not here.
    pub const RULES: [Rule; 7] = [
        current::duplicate_refs::RULE,
        current::provider_id::RULE,
        current::held_deletion::RULE,
        current::externally_managed::RULE,
        current::cloud_provider::RULE,
        current::machine_selector::RULE,
        current::ineffective_pause::RULE,
    ];

    pub mod duplicate_refs {
        pub const ID: &str = super::current::duplicate_refs::RULE.id;
    }

    pub mod provider_id {
        pub use crate::providers::id_form::{is_scheme, is_uuid};

        pub const ID: &str = super::current::provider_id::RULE.id;

        pub mod hetzner {
            pub use crate::providers::hetzner::server_number;
        }
    }

    pub mod held_deletion {
        pub const ID: &str = super::current::held_deletion::RULE.id;
    }

    pub mod externally_managed {
        pub const ID: &str = super::current::externally_managed::RULE.id;
    }

    pub mod cloud_provider {
        use crate::kubernetes::{Field, FieldPath, GroupKind, View, WrongType};
        use crate::policy::finding::Mistake;
        pub use crate::policy::rules::cloud_provider::mistake as unset_mistake;
        pub use crate::providers::needs_cloud_controller;
        use crate::providers::{SIGNS_OF_A_PROVIDER_ID, kubeadm};

        pub const ID: &str = super::current::cloud_provider::RULE.id;

        pub fn kubeadm_gap(
            config: &Field<'_>,
            sections: &[&'static str],
        ) -> Result<Option<FieldPath>, WrongType> {
            Ok(kubeadm::gap(config, sections, None)?.map(|gap| gap.path))
        }

        pub fn kubeadm_mistake(path: FieldPath, machines: GroupKind<'_>) -> Mistake {
            unset_mistake(path, machines, kubeadm::ADD_THE_FLAG)
        }

        pub fn mentions_provider_id(part: View<'_>) -> bool {
            part.mentions(SIGNS_OF_A_PROVIDER_ID)
        }
    }

    pub mod machine_selector {
        pub use crate::names::{DEPLOYMENT_NAME_LABEL, SET_NAME_LABEL};

        pub const ID: &str = super::current::machine_selector::RULE.id;
    }

    pub mod ineffective_pause {
        pub const ID: &str = super::current::ineffective_pause::RULE.id;
    }

    pub fn judge(
        object: &Object<'_>,
        old: Option<&Object<'_>>,
        settings: &Settings,
        limit: usize,
    ) -> Judgement {
        Judgement::judge(
            &Review {
                old,
                ..Review::new(Verb::Write, object, &Default::default(), settings)
            },
            limit,
        )
    }
}

/// A field whose members can be read. Every field's can, so this only wraps one.
pub struct Opened<'a>(Field<'a>);

impl Opened<'_> {
    pub fn field(&self) -> Field<'_> {
        self.0.clone()
    }
}

impl<'a> Field<'a> {
    pub fn opened(&self) -> Opened<'a> {
        Opened(self.clone())
    }
}

impl<'a> Raw<'a> {
    pub fn get(self) -> &'a [u8] {
        // The released functions make a `Raw` only from text.
        self.as_written().unwrap_or_default().as_bytes()
    }
}

impl<'a> Json<'a> {
    pub fn take(&mut self, key: &str) -> Json<'a> {
        let member = self.open().and_then(|members| {
            members
                .iter_mut()
                .rfind(|(name, _)| **name == *key.as_bytes())
        });
        member.map_or(Json::NULL, |(_, value)| {
            std::mem::replace(value, Json::NULL)
        })
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        // Writing to memory cannot fail.
        drop(serde_json::to_writer(out, &self.view()));
    }
}

impl GroupKind<'_> {
    #[doc(hidden)]
    pub fn is_bare_metal_host(self) -> bool {
        kinds::host(self).is_some()
    }
}
