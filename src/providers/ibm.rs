//! IBM Cloud. The second form of each kind was written up to v0.9.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(
            &["IBMPowerVSMachine"],
            &[
                Form("ibmpowervs://<region>/<zone>/<workspace>/<id>"),
                Form("ibmpowervs://<cluster>/<name>"),
            ],
        ),
        Machines::new(
            &["IBMVPCMachine"],
            &[
                Form("ibm://<account>///<cluster>/<id>"),
                Form("ibmvpc://<cluster>/<name>"),
            ],
        ),
    ],
    ..Provider::DEFAULT
};
