"""Checks the numbers in src/substrait/fields.h against Substrait's own descriptors."""

import re
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from substrait import plan_pb2

HEADER = (Path(__file__).parents[3] / "src/substrait/fields.h").read_text()

# Substrait's names, where they are not the header's in snake case. If an enum stands for several
# messages, a bar separates their names for the field. A dash marks a field that Substrait dropped.
# A plus marks one that is newer than these descriptors, so its number must be free in them.
SPELLINGS = {
    "PlanMessage": "kUris=- kAdvanced=advanced_extensions kExpectedTypes=expected_type_urls "
    "kParameters=parameter_bindings kUrns=extension_urns kBehavior=execution_behavior "
    "kNamedLambdas=+",
    "PlanRel": "kDetachedRels=+",
    "Version": "kMajor=major_number kMinor=minor_number",
    "Uri": "kAnchor=extension_urn_anchor kText=urn",
    "Extension": "kType=extension_type kVariation=extension_type_variation "
    "kFunction=extension_function",
    "Mapping": "kUri=- kAnchor=type_anchor|type_variation_anchor|function_anchor "
    "kUrn=extension_urn_reference",
    "Anchored": "kAnchor=parameter_anchor",
    "Rel": "kDetached=+",
    "AnyRel": "kInput=input|inputs|left kAdvanced=advanced_extension",
    "Common": "kAdvanced=advanced_extension kAnchor=rel_anchor",
    "Read": "kSchema=base_schema kMask=projection kFiles=local_files kIceberg=iceberg_table",
    "VirtualTable": "kLiterals=-",
    "Mask": "kKeepsStruct=maintain_singular_struct",
    "Fetch": "kOffset=- kCount=- kOffsetExpression=offset_expr kCountExpression=count_expr",
    "TopN": "kKeys=sorts kAdvanced=advanced_extension",
    "Aggregate": "kKeys=grouping_expressions",
    "Grouping": "kKeys=- kKeyReferences=expression_references",
    "Measure": "kFunction=measure",
    "Window": "kFunctions=window_functions kPartitions=partition_expressions",
    "Expand": "kSwitching=switching_field kConsistent=consistent_field",
    "Sort": "kKeys=sorts",
    "SortKey": "kExpression=expr kComparison=comparison_function_reference",
    "Join": "kCondition=expression kPostFilter=post_join_filter kKind=type",
    "NestedLoopJoin": "kKind=type",
    "KeyedJoin": "kLeftKeys=- kRightKeys=- kPostFilter=post_join_filter kKind=type "
    "kMergeResidual=residual_expression kHashResidual=residual_expression "
    "kHashBuildSide=build_input",
    "JoinKey": "kEqual=eq kNotDistinct=is_not_distinct_from",
    "Set": "kOperation=op",
    "Expression": "kCall=scalar_function kWindow=window_function kSwitch=switch_expression "
    "kOrList=singular_or_list kEnum=- kParameter=dynamic_parameter kInvocation=lambda_invocation "
    "kContextVariable=execution_context_variable kDetached=detached_expression_ordinal",
    "Selection": "kDirect=direct_reference kMasked=masked_reference kRoot=root_reference "
    "kOuter=outer_reference kLambdaParameter=lambda_parameter_reference",
    "OuterReference": "kSteps=steps_out kAnchor=rel_reference",
    "StructField": "kIndex=field|offset|map_key",
    "Call": "kFunction=function_reference kValues=- kType=output_type",
    "AggregateCall": "kFunction=function_reference kValues=- kType=output_type",
    "WindowCall": "kFunction=function_reference kValues=- kType=output_type kUpper=upper_bound "
    "kLower=lower_bound",
    "Bound": "kOffsetExpression=offset_expr",
    "Option": "kPreferences=preference",
    "IfThen": "kClauses=ifs",
    "OrList": "kItems=options",
    "Cast": "kOnFailure=failure_behavior kThrow=throw_exception",
    "Nested": "kVariation=type_variation_reference",
    "Parameter": "kAnchor=parameter_reference",
    "ContextVariable": "kTimestamp=current_timestamp kZone=current_timezone kDate=current_date",
    "Subquery": "kIn=in_predicate kPredicate=set_predicate kComparison=set_comparison",
    "SetPredicate": "kOperation=predicate_op kRows=tuples",
    "SetComparison": "kReduction=reduction_op kOperation=comparison_op",
    "Type": "kInt8=i8 kInt16=i16 kInt32=i32 kInt64=i64 kFloat32=fp32 kFloat64=fp64 "
    "kMicroTimestamp=- kMicroTime=- kMicroInstant=- kUserDefinedAnchor=- kVarChar=varchar "
    "kYearInterval=interval_year kDayInterval=interval_day kCompoundInterval=interval_compound "
    "kTime=precision_time kTimestamp=precision_timestamp kInstant=precision_timestamp_tz "
    "kFunction=func",
    "SimpleType": "kVariation=type_variation_reference",
    "OneParameterType": "kVariation=type_variation_reference",
    "TwoParameterType": "kVariation=type_variation_reference",
    "UserType": "kAnchor=type_reference kParameters=type_parameters",
    "TypeParameter": "kType=data_type",
    "Literal": "kMicroInstant=- kTime=precision_time kTimestamp=precision_timestamp "
    "kInstant=precision_timestamp_tz kCompoundInterval=interval_compound "
    "kVariation=type_variation_reference",
    "DecimalLiteral": "kDigits=value",
    "TimeLiteral": "kTicks=value",
    "DayInterval": "kMicros=- kTicks=subseconds",
    "CompoundInterval": "kYearToMonth=interval_year_to_month kDayToSecond=interval_day_to_second",
    "UserLiteral": "kAnchor=type_reference kAny=value kParameters=type_parameters",
    "Any": "kUrl=type_url kBytes=value",
}


def snake_case(name):
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def header_numbers():
    """Yields the struct, the message, the name and the number of each enumerator."""
    for struct, body in re.findall(r"^struct (\w+) \{\n(.*?)^\};", HEADER, re.M | re.S):
        for comment, members in re.findall(r"((?:  //.*\n)+)  enum \{([^}]*)\}", body):
            for message in re.findall(r"[\w.]+", comment):
                for name, number in re.findall(r"(k\w+) = (\d+)", members):
                    yield struct, message, name, int(number)


def names_by_number(name):
    """Of a message's fields or an enum's values. A reserved number has the name "-"."""
    pool = plan_pb2.DESCRIPTOR.pool
    for package in ["substrait.", "substrait.extensions.", ""]:
        try:
            message = descriptor_pb2.DescriptorProto()
            pool.FindMessageTypeByName(package + name).CopyToProto(message)
        except KeyError:
            continue
        reserved = {n: "-" for span in message.reserved_range for n in range(span.start, span.end)}
        return reserved | {field.number: field.name for field in message.field}
    enum = pool.FindEnumTypeByName("substrait." + name)
    prefix = snake_case(enum.name) + "_"
    return {value.number: value.name.lower().removeprefix(prefix) for value in enum.values}


def test_no_enumerator_of_the_header_escapes_the_check():
    checked = {(struct, name) for struct, _, name, _ in header_numbers()}
    declared = re.findall(r"\bk[A-Z]\w*", re.sub(r"//.*", "", HEADER))
    declared.remove("kOnly")
    assert len(checked) == len(declared)


@pytest.mark.parametrize("struct", re.findall(r"^struct (\w+)", HEADER, re.M))
def test_the_numbers_are_substraits(struct):
    spellings = dict(pair.split("=") for pair in SPELLINGS.get(struct, "").split())
    for owner, message, name, number in header_numbers():
        if owner == struct:
            expected = spellings.get(name, snake_case(name.removeprefix("k"))).split("|")
            assert names_by_number(message).get(number, "+") in expected, (message, name)
