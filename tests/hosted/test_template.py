"""What the transformed template promises, and that each check notices a broken one."""

import json
import sys
import types

import pytest

from infra.iam import allows, listed
from infra.template import ROOT, Deployment, read
from sac_agent.models.server import Server
from sac_agent.models.settings import ModelSettings

OWN_VPC = {"VpcId": "vpc-1", "SubnetIds": "subnet-1,subnet-2"}
OWN_DOMAIN = OWN_VPC | {
    "DomainEndpoint": "vpc-theirs.us-east-1.es.amazonaws.com",
    "DomainArn": "arn:aws:es:us-east-1:123456789012:domain/theirs",
    "DomainSecurityGroupId": "sg-theirs",
}
EVERYTHING = {"Semantic": "true", "AttachedIndexes": "logs-*", "Web": "brave", "WebApiKey": "k"}
WAYS_OUT = (
    "InternetGateway", "EgressOnlyInternetGateway", "NatGateway", "Route", "VPCPeeringConnection",
)  # fmt: skip


def breaches(stack):
    """Each way in which the sandbox is not shut in."""
    found = {key: each.properties for key, each in stack.resources.items()}
    name = {key: each.name for key, each in stack.resources.items()}
    sandbox, bucket = found["SandboxFunction"], stack.resources["Bucket"].arn
    placed = {"SubnetIds": [name["Subnet"]], "SecurityGroupIds": [name["FunctionGroup"]]}
    if sandbox.get("VpcConfig") != placed:
        yield "placement"
    if any(stack.of_type(f"AWS::EC2::{kind}") for kind in WAYS_OUT):
        yield "route"
    egress = [
        (
            rule["ToPort"],
            rule.get("DestinationSecurityGroupId", rule.get("DestinationPrefixListId")),
        )
        for rule in found["FunctionGroup"].get("SecurityGroupEgress", [])
    ]
    if egress != [(443, name["DomainGroup"]), (443, f"{name['Account']}.s3prefixlist")]:
        yield "egress"
    for endpoint in stack.of_type("AWS::EC2::VPCEndpoint").values():
        policy = endpoint.properties.get("PolicyDocument", {"Statement": [{"Resource": "*"}]})
        reached = {each for rule in policy["Statement"] for each in listed(rule["Resource"])}
        if reached != {f"{bucket}/transit/*", f"{bucket}/models/*"}:
            yield "endpoint"
    lists = {name[key]: each["Domains"] for key, each in found.items() if "Domains" in each}
    rules = sorted(found["Firewall"]["FirewallRules"], key=lambda rule: rule["Priority"])
    hosts = [f"{name['Domain']}.domainendpoint", f"{name['Bucket']}.s3.us-east-1.amazonaws.com"]
    verdicts = [(rule["Action"], lists[rule["FirewallDomainListId"]]) for rule in rules]
    attached = found.get("FirewallOnVpc", {}).get("VpcId") == name["Vpc"]
    if verdicts != [("ALLOW", hosts), ("BLOCK", ["*"])] or not attached:
        yield "dns"
    explicit = found["Domain"].get("AdvancedOptions", {})
    if "AccessPolicies" in found["Domain"] or list(explicit.values()) != ["false"]:
        yield "domain"
    if any("SECRET" in key or "KEY" in key for key in sandbox["Environment"]["Variables"]):
        yield "secret"
    if any("modellayer" in layer for layer in sandbox["Layers"]):
        yield "model client"
    yield from role_breaches(stack.statements(sandbox["Role"]), bucket)


def role_breaches(statements, bucket):
    reading = {
        "es:ESHttpGet": ("/_search",),
        "es:ESHttpPost": ("/_msearch", "/_search/scroll"),
        "es:ESHttpDelete": ("/_search/scroll",),
        "s3:GetObject": (f"{bucket}/models/*",),
    }
    for rule in (each for each in statements if each["Effect"] == "Allow"):
        for action in listed(rule["Action"]):
            reads = all(each.endswith(reading.get(action, ())) for each in listed(rule["Resource"]))
            if not (reads or action.startswith(("logs:", "ec2:"))):
                yield "role"
    if allows(statements, "ec2:CreateNetworkInterface", "*"):
        yield "interfaces"


def nested(template, stack):
    return template["Resources"][stack]["Properties"]["TemplateURL"]["Resources"]


def network(template, resource):
    return nested(template, "Network")[resource]["Properties"]


def sandbox(template):
    return template["Resources"]["SandboxFunction"]["Properties"]


def reading(template):
    return nested(template, "Roles")["ReadsIndex"]["Properties"]["PolicyDocument"]["Statement"]


def grant(action, resource):
    return lambda t: reading(t).append({"Effect": "Allow", "Action": action, "Resource": resource})


ANYWHERE = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "CidrIp": "0.0.0.0/0"}
BREAKS = [
    ("placement", lambda t: sandbox(t).pop("VpcConfig")),
    ("route", lambda t: nested(t, "Network").update(Out={"Type": "AWS::EC2::NatGateway"})),
    ("egress", lambda t: network(t, "FunctionGroup").pop("SecurityGroupEgress")),
    ("egress", lambda t: network(t, "FunctionGroup")["SecurityGroupEgress"].append(ANYWHERE)),
    ("endpoint", lambda t: network(t, "S3Endpoint").pop("PolicyDocument")),
    ("dns", lambda t: nested(t, "Network").pop("FirewallOnVpc")),
    ("dns", lambda t: network(t, "Firewall")["FirewallRules"].pop()),
    ("dns", lambda t: network(t, "AllowedNames")["Domains"].append("*.amazonaws.com")),
    ("domain", lambda t: network(t, "Domain").pop("AdvancedOptions")),
    ("domain", lambda t: network(t, "Domain").update(AccessPolicies={})),
    ("secret", lambda t: sandbox(t)["Environment"]["Variables"].update(OPENAI_API_KEY="k")),
    ("model client", lambda t: sandbox(t)["Layers"].append("modellayer")),
    ("role", grant("es:ESHttpPost", {"Fn::Sub": "${Domain}/*"})),
    ("role", grant("s3:GetObject", {"Fn::Sub": "${Bucket}/runs/*"})),
    ("role", grant("secretsmanager:GetSecretValue", {"Ref": "ModelKey"})),
    ("interfaces", lambda t: reading(t).pop()),
]


@pytest.mark.parametrize("parameters", [{}, EVERYTHING])
def test_the_sandbox_is_shut_in(transformed, parameters):
    assert list(breaches(Deployment(transformed, "test", parameters))) == []


@pytest.mark.parametrize(("breach", "damage"), BREAKS)
def test_a_way_out_of_the_sandbox_is_noticed(transformed, breach, damage):
    damage(transformed)
    assert list(breaches(Deployment(transformed, "test", {}))) == [breach]


@pytest.mark.parametrize("parameters", [OWN_VPC, OWN_DOMAIN])
def test_a_users_own_vpc_gets_no_firewall_and_no_routes(transformed, parameters):
    stack = Deployment(transformed, "test", parameters)
    kinds = {each.type for each in stack.resources.values() if "::EC2::" in each.type}
    assert kinds == {"AWS::EC2::SecurityGroup", "AWS::EC2::SecurityGroupIngress"}
    assert not any("Route53" in each.type for each in stack.resources.values())
    placed = stack.resources["SandboxFunction"].properties["VpcConfig"]
    assert placed["SubnetIds"] == ["subnet-1", "subnet-2"]


def test_a_users_own_domain_is_used_and_none_is_made(transformed):
    stack = Deployment(transformed, "test", OWN_DOMAIN)
    function = stack.resources["SandboxFunction"].properties
    assert not stack.of_type("AWS::OpenSearchService::Domain")
    assert function["Environment"]["Variables"]["SAC_INDEX_URL"].endswith(
        OWN_DOMAIN["DomainEndpoint"]
    )
    assert stack.resources["DomainIngress"].properties["GroupId"] == "sg-theirs"
    role = stack.statements(function["Role"])
    assert allows(role, "es:ESHttpPost", f"{OWN_DOMAIN['DomainArn']}/sac-default/_msearch")
    assert not allows(role, "es:ESHttpPost", f"{OWN_DOMAIN['DomainArn']}/payroll/_msearch")


def test_with_bedrock_the_role_calls_the_model_and_there_is_no_secret(transformed):
    stack = Deployment(transformed, "test", {"ModelProvider": "bedrock"})
    model = "arn:aws:bedrock:us-west-2::foundation-model/any"
    may = {
        key
        for key, each in stack.of_type("AWS::Lambda::Function").items()
        if allows(stack.statements(each.properties["Role"]), "bedrock:InvokeModel", model)
    }
    assert may == {"ApiFunction", "AgentFunction"}
    assert not stack.of_type("AWS::SecretsManager::Secret")


@pytest.mark.parametrize(
    "resource",
    [
        "::foundation-model/behind-a-global-profile",
        "{here}inference-profile/us.a-model",
        "{here}application-inference-profile/a1b2c3",
        "{here}provisioned-model/a1b2c3",
        "{here}project/default",
    ],
)
def test_a_reader_on_bedrock_may_be_reached_in_each_way_that_converse_has(transformed, resource):
    stack = Deployment(transformed, "test", {"ReaderProvider": "bedrock"})
    role = stack.statements(stack.resources["AgentFunction"].properties["Role"])
    arn = "arn:aws:bedrock:" + resource.format(here="us-east-1:123456789012:")
    assert allows(role, "bedrock:InvokeModel", arn)
    assert allows(role, "secretsmanager:GetSecretValue", stack.resources["ModelKey"].arn)


def test_a_readers_own_key_is_a_secret_that_only_the_callers_of_models_may_read(transformed):
    stack = Deployment(transformed, "test", {"ModelProvider": "bedrock", "ReaderApiKey": "k"})
    (secret,) = stack.of_type("AWS::SecretsManager::Secret").values()
    may = {
        key: each.properties["Environment"]["Variables"]["SAC_READER_SECRET"]
        for key, each in stack.of_type("AWS::Lambda::Function").items()
        if allows(
            stack.statements(each.properties["Role"]), "secretsmanager:GetSecretValue", secret.arn
        )
    }
    assert may == {"ApiFunction": secret.arn, "AgentFunction": secret.arn}


@pytest.mark.parametrize("function", ["ApiFunction", "AgentFunction"])
def test_with_no_base_url_the_functions_call_openai(transformed, monkeypatch, function):
    stack = Deployment(transformed, "test", {})
    variables = stack.resources[function].properties["Environment"]["Variables"]
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (
        Server(ModelSettings.from_environment(variables), "responses").client.base_url.host
        == "api.openai.com"
    )


def test_only_the_console_and_the_schema_need_no_key(transformed):
    api = transformed["Resources"]["Gateway"]["Properties"]
    open_routes = {
        (method, path)
        for path, methods in api["Body"]["paths"].items()
        for method, operation in methods.items()
        if operation["security"] != [{"Key": []}]
    }
    assert open_routes == {("get", "/"), ("get", "/openapi.json")}
    assert api["EndpointConfiguration"] == {"Types": ["REGIONAL"]}
    (stage,) = Deployment(transformed, "test", {}).of_type("AWS::ApiGateway::Stage").values()
    assert stage.properties["MethodSettings"][0]["ThrottlingRateLimit"] == "50"


def test_the_bucket_is_private_and_forgets_runs_but_not_programs_or_keys(transformed):
    bucket = Deployment(transformed, "test", {"RunDays": 7}).resources["Bucket"].properties
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"]
    rules = bucket["LifecycleConfiguration"]["Rules"]
    days = {rule["Prefix"]: rule.get("ExpirationInDays") for rule in rules}
    assert days["runs/"] == days["listing/"] == "7"
    assert not any(days.get(kept) for kept in ("", "keys/", "programs/", "audit/", "drop/"))


def test_the_local_stack_reads_the_functions_as_sam_does(transformed):
    ours, sams = (Deployment(each, "test", EVERYTHING) for each in (read(), transformed))
    functions = ours.of_type("AWS::Lambda::Function")
    assert len(functions) == 9
    for key, function in functions.items():
        for name in ("Environment", "Handler", "Role", "Timeout", "VpcConfig"):
            assert function.properties.get(name) == sams.resources[key].properties.get(name)


def tasks(states):
    for state in states.values():
        if state["Type"] == "Task":
            yield state
        yield from tasks(state.get("ItemProcessor", {}).get("States", {}))


def test_every_task_outlasts_its_function_is_retried_and_is_caught():
    stack = Deployment(read(), "test", {})
    found = list(tasks(json.loads((ROOT / "infra/runs.asl.json").read_text())["States"]))
    assert len(found) == 5
    for task in found:
        function = stack.resources[task["Parameters"]["FunctionName"].strip("${}") + "Function"]
        assert task["TimeoutSeconds"] > function.properties["Timeout"]
        assert (
            task["Retry"][-1]["ErrorEquals"] == task["Catch"][-1]["ErrorEquals"] == ["States.ALL"]
        )


def test_the_accounts_preparation_finds_s3s_prefix_list_and_always_answers(stack, monkeypatch):
    sent = []
    responder = types.SimpleNamespace(SUCCESS="SUCCESS", FAILED="FAILED")
    responder.send = lambda event, context, status, data, *_, **__: sent.append((status, data))
    monkeypatch.setitem(sys.modules, "cfnresponse", responder)
    code = {}
    exec(stack.deployment.resources["AccountFunction"].properties["Code"]["ZipFile"], code)
    code["time"] = types.SimpleNamespace(sleep=lambda _: None)
    code["boto3"] = types.SimpleNamespace(client=stack.client)
    wanted = stack.deployment.resources["Account"].properties

    def role_exists(call, proceed):
        if not call.action.startswith("iam:"):
            return proceed()
        reply = call.refusal(400, "InvalidInput")
        reply.data = "<ErrorResponse><Error><Code>InvalidInput</Code></Error></ErrorResponse>"
        return reply

    with stack.hooked(role_exists):
        code["handler"]({"RequestType": "Create", "ResourceProperties": wanted}, None)
    code["handler"]({"RequestType": "Create", "ResourceProperties": {}}, None)
    code["handler"]({"RequestType": "Delete"}, None)
    assert [status for status, _ in sent] == ["SUCCESS", "FAILED", "SUCCESS"]
    assert sent[0][1]["S3PrefixList"].startswith("pl-")
    assert sent[0][1]["Zone"] == "us-east-1a"

    def first_zone_is_old(call, proceed):
        reply = proceed()
        if b"DescribeInstanceTypeOfferings" in call.body:
            reply.data = reply.data.replace(b"us-east-1a", b"us-east-1c")
        return reply

    with stack.hooked(first_zone_is_old):
        assert code["prepare"](wanted | {"NeedsServiceRole": "false"})["Zone"] == "us-east-1b"
