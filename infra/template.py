"""Works out what CloudFormation would make of the template, with no AWS to ask."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

ROOT = Path(__file__).parent.parent
ACCOUNT, REGION = "123456789012", "us-east-1"  # moto's defaults
NO_VALUE = object()

ARNS = {
    "AWS::IAM::Role": "arn:aws:iam::{account}:role/{name}",
    "AWS::Lambda::Function": "arn:aws:lambda:{region}:{account}:function:{name}",
    "AWS::Logs::LogGroup": "arn:aws:logs:{region}:{account}:log-group:{name}:*",
    "AWS::OpenSearchService::Domain": "arn:aws:es:{region}:{account}:domain/{name}",
    "AWS::S3::Bucket": "arn:aws:s3:::{name}",
    "AWS::SQS::Queue": "arn:aws:sqs:{region}:{account}:{name}",
    "AWS::SecretsManager::Secret": "arn:aws:secretsmanager:{region}:{account}:secret:{name}",
    "AWS::StepFunctions::StateMachine": "arn:aws:states:{region}:{account}:stateMachine:{name}",
}
EXPANDS_TO = {
    "AWS::Serverless::Function": "AWS::Lambda::Function",
    "AWS::Serverless::StateMachine": "AWS::StepFunctions::StateMachine",
}
REFERRED_TO_BY_ARN = ("AWS::SecretsManager::Secret", "AWS::StepFunctions::StateMachine")


class Resource(NamedTuple):
    type: str
    name: str
    arn: str
    properties: dict[str, Any]


class _Loader(yaml.CSafeLoader):
    """Reads `!Ref x` as `{"Ref": "x"}`, and so on."""


def _long_form(loader: _Loader, tag: str, node: yaml.Node) -> dict[str, Any]:
    value = loader.construct_sequence(node, True) if isinstance(node, yaml.SequenceNode) else None
    if value is None:
        value = node.value.split(".", 1) if tag == "GetAtt" else node.value
    return {tag if tag in ("Ref", "Condition") else f"Fn::{tag}": value}


_Loader.add_multi_constructor("!", _long_form)


def read(path: Path = ROOT / "template.yaml") -> dict[str, Any]:
    """A template, with each nested one in the place of its path."""
    template: dict[str, Any] = yaml.load(path.read_text(), _Loader)
    for resource in template["Resources"].values():
        if resource["Type"] == "AWS::CloudFormation::Stack":
            properties = resource["Properties"]
            properties["TemplateURL"] = read(path.parent / properties["TemplateURL"])
    return template


class Deployment:
    """A template's resources for these parameters, nested ones too, by logical id."""

    def __init__(self, template: dict[str, Any], name: str, parameters: Mapping[str, Any]) -> None:
        self.template, self.name = template, name
        declared = template.get("Parameters", {})
        if unknown := set(parameters) - set(declared):
            raise ValueError(f"No parameter {unknown.pop()}. There are: {', '.join(declared)}.")
        self.values: dict[str, Any] = {
            **{
                key: str(parameters.get(key, each.get("Default"))) for key, each in declared.items()
            },
            "AWS::AccountId": ACCOUNT,
            "AWS::NoValue": NO_VALUE,
            "AWS::Partition": "aws",
            "AWS::Region": REGION,
            "AWS::StackName": name,
            "AWS::URLSuffix": "amazonaws.com",
        }
        self.nested: dict[str, Deployment] = {}
        self.resources: dict[str, Resource] = {}
        for key, resource in template["Resources"].items():
            if "Condition" in resource and not self._holds(resource["Condition"]):
                continue
            if resource["Type"] == "AWS::CloudFormation::Stack":
                self.resources |= self._nested(key).resources
            else:
                properties = self.resolve(self._with_globals(resource))
                self.resources[key] = Resource(*self._identity(key), properties)

    def of_type(self, kind: str) -> dict[str, Resource]:
        return {key: each for key, each in self.resources.items() if each.type == kind}

    def artifacts(self, function: Resource) -> tuple[str, ...]:
        """The logical ids of a function and its layers, which name their folders in a build."""
        ids = {each.name: key for key, each in self.resources.items()}
        return tuple(ids[name] for name in [function.name, *function.properties["Layers"]])

    def statements(self, role_arn: str) -> list[dict[str, Any]]:
        """Everything that a role's inline and managed policies say."""
        role = next(each for each in self.resources.values() if each.arn == role_arn)
        managed = {each.name: each.properties for each in self.resources.values()}
        policies = role.properties.get("Policies", [])
        policies = policies + [managed[arn] for arn in role.properties.get("ManagedPolicyArns", [])]
        return [each for policy in policies for each in policy["PolicyDocument"]["Statement"]]

    def resolve(self, value: Any) -> Any:
        match value:
            case list():
                return [each for each in map(self.resolve, value) if each is not NO_VALUE]
            case {"Ref": str(key)}:
                return self._reference(key)
            case {"Fn::GetAtt": [key, attribute]}:
                return self._attribute(key, attribute)
            case {"Fn::Sub": str(text)}:
                return self._substitute(text, {})
            case {"Fn::Sub": [text, variables]}:
                return self._substitute(text, self.resolve(variables))
            case {"Fn::If": [condition, yes, no]}:
                return self.resolve(yes if self._holds(condition) else no)
            case {"Fn::Equals": [left, right]}:
                return self.resolve(left) == self.resolve(right)
            case {"Fn::Or": conditions}:
                return any(self.resolve(conditions))
            case {"Fn::Not": [condition]}:
                return not self.resolve(condition)
            case {"Fn::Select": [place, items]}:
                return self.resolve(items)[place]
            case {"Fn::Split": [separator, text]}:
                return self.resolve(text).split(separator)
            case dict():
                resolved = {key: self.resolve(each) for key, each in value.items()}
                return {key: each for key, each in resolved.items() if each is not NO_VALUE}
        return value

    def _holds(self, condition: str) -> bool:
        return bool(self.resolve(self.template["Conditions"][condition]))

    def _with_globals(self, resource: dict[str, Any]) -> Any:
        section = resource["Type"].removeprefix("AWS::Serverless::")
        shared = self.template.get("Globals", {}).get(section, {})
        return _merged(shared, resource.get("Properties", {}))

    def _nested(self, key: str) -> "Deployment":
        if key not in self.nested:
            properties = self.template["Resources"][key]["Properties"]
            parameters = self.resolve(properties["Parameters"])
            self.nested[key] = Deployment(properties["TemplateURL"], self.name, parameters)
        return self.nested[key]

    def _identity(self, key: str) -> tuple[str, str, str]:
        resource = self.template["Resources"][key]
        kind = EXPANDS_TO.get(resource["Type"], resource["Type"])
        properties = resource.get("Properties", {})
        given = {
            "AWS::Lambda::Function": properties.get("FunctionName"),
            "AWS::StepFunctions::StateMachine": properties.get("Name")
            or properties.get("StateMachineName"),
        }.get(kind)
        name = self.resolve(given) if given else f"{self.name}-{key}".lower()
        return kind, name, ARNS.get(kind, "").format(account=ACCOUNT, region=REGION, name=name)

    def _reference(self, key: str) -> Any:
        if key in self.values:
            return self.values[key]
        kind, name, arn = self._identity(key)
        return arn if kind in REFERRED_TO_BY_ARN else name

    def _attribute(self, key: str, attribute: str) -> Any:
        if attribute.startswith("Outputs."):
            nested = self._nested(key)
            return nested.resolve(nested.template["Outputs"][attribute.split(".")[1]]["Value"])
        _, name, arn = self._identity(key)
        return arn if attribute == "Arn" else f"{name}.{attribute}".lower()

    def _substitute(self, text: str, variables: dict[str, str]) -> str:
        def replacement(found: re.Match[str]) -> str:
            key, _, attribute = found[1].partition(".")
            if key in variables:
                return variables[key]
            return str(self._attribute(key, attribute) if attribute else self._reference(key))

        return re.sub(r"\$\{([^}]+)\}", replacement, text)


def _merged(shared: Any, own: Any) -> Any:
    """As SAM applies Globals: maps merge, lists add up, other values replace."""
    if isinstance(shared, dict) and isinstance(own, dict):
        return shared | {key: _merged(shared.get(key), each) for key, each in own.items()}
    return shared + own if isinstance(shared, list) else own
