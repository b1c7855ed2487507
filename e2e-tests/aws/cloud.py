"""moto's simulation of AWS on loopback, with three of its answers corrected.

The access key AKIA<account> belongs to that account. GET /inventory/<account> lists what the
account has. The only argument is the port.
"""

import json
import re
import sys
import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.ec2.models import ec2_backends
from moto.ec2.responses import security_groups
from moto.elbv2.exceptions import TargetGroupNotFoundError
from moto.elbv2.models import ELBv2Backend, FakeLoadBalancer, elbv2_backends
from moto.iam.models import iam_backends
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

# The regions and the instance profile that the drill's manifests name.
REGIONS = ["eu-west-1", "us-west-2"]
INSTANCE_PROFILE = "nodes"

moto_create_load_balancer = ELBv2Backend.create_load_balancer
moto_describe_target_groups = ELBv2Backend.describe_target_groups
moto_parse_rule = security_groups.parse_sg_attributes_from_dict


def create_load_balancer(backend: ELBv2Backend, *args: Any, **kwargs: Any) -> FakeLoadBalancer:
    """The name has to resolve, and to lead to the workload cluster's API server."""
    balancer = moto_create_load_balancer(backend, *args, **kwargs)
    balancer.dns_name = "127.0.0.1"
    return balancer


def describe_target_groups(
    backend: ELBv2Backend, load_balancer_arn: str | None, *args: Any, **kwargs: Any
) -> Iterable[Any]:
    """AWS gives an empty list for a load balancer that has none."""
    try:
        return moto_describe_target_groups(backend, load_balancer_arn, *args, **kwargs)
    except TargetGroupNotFoundError:
        if load_balancer_arn is None:
            raise
        return []


def parse_rule(rule: dict[str, Any]) -> tuple[Any, ...]:
    """AWS takes a rule with no ports for a protocol that has none, such as IP-in-IP."""
    return moto_parse_rule({"FromPort": -1, "ToPort": -1, **rule})


def inventory(account: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"servers": [], "networks": [], "loadBalancers": []}
    for region in REGIONS:
        ec2 = ec2_backends[account][region]
        found["servers"] += [one.id for one in ec2.all_instances() if one.state != "terminated"]
        found["networks"] += [vpc.id for vpc in ec2.vpcs.values() if not vpc.is_default]
        found["loadBalancers"] += elbv2_backends[account][region].load_balancers
    return {kind: sorted(ids) for kind, ids in found.items()}


class Cloud:
    """Serves one request at a time, since moto's backends have no locks."""

    def __init__(self) -> None:
        self.moto = DomainDispatcherApplication(create_backend_app)
        self.turn = threading.Lock()

    def __call__(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        with self.turn:
            if asked := re.fullmatch(r"/inventory/(\d{12})", request["PATH_INFO"]):
                respond("200 OK", [("Content-Type", "application/json")])
                return [json.dumps(inventory(asked[1])).encode()]
            if key := re.search(r"Credential=AKIA(\d{12})/", request.get("HTTP_AUTHORIZATION", "")):
                request["HTTP_X_MOTO_ACCOUNT_ID"] = key[1]
                add_instance_profile(key[1])
            return list(self.moto(request, respond))


def add_instance_profile(account: str) -> None:
    iam = iam_backends[account]["aws"]
    if INSTANCE_PROFILE not in iam.instance_profiles:
        iam.create_instance_profile(INSTANCE_PROFILE, "/", [], [])


ELBv2Backend.create_load_balancer = create_load_balancer
ELBv2Backend.describe_target_groups = describe_target_groups
security_groups.parse_sg_attributes_from_dict = parse_rule
run_simple("127.0.0.1", int(sys.argv[1]), Cloud(), threaded=True)
