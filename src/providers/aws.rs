//! AWS, with EKS and ROSA.

use super::id_form::Form;
use super::provider::{Machines, Provider};

const INSTANCE: Form = Form("aws:///<zone>/i-<hex>");
const SCALING_GROUP: Form =
    Form("arn:<partition>:autoscaling:<region>:<account>:autoScalingGroup:<id>:autoScalingGroupName/<name>");

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["AWSMachine"], &[INSTANCE]).needing_a_cloud_controller(),
        Machines::new(&["AWSMachinePool"], &[INSTANCE]).with_pool_ids(&[SCALING_GROUP]).needing_a_cloud_controller(),
        Machines::new(&["AWSManagedMachinePool", "ROSAMachinePool"], &[INSTANCE]),
    ],
    other_ids: &[Form("aws:////i-<hex>"), Form("aws:///<zone>/<id>/fargate-<name>")],
    ..Provider::DEFAULT
};
