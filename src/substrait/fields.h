// The numbers of Substrait's fields and enumerators, by message. protobuf.h says why they are not
// generated.
//
// The comment above each enum names the messages or enums that have these numbers, in Substrait's
// plan.proto, algebra.proto, type.proto and extensions.proto. The test
// tests/python/substrait_plans/test_field_numbers.py reads those comments, and checks each number
// against Substrait's own descriptors. Some fields have been dropped from Substrait, and are here
// because tools still write them.
#pragma once

namespace tammar::internal::substrait::proto {

// clang-format off
struct PlanMessage {
  // Plan
  enum {
    kUris = 1, kExtensions = 2, kRelations = 3, kAdvanced = 4, kExpectedTypes = 5, kVersion = 6,
    kParameters = 7, kUrns = 8, kTypeAliases = 9, kBehavior = 10, kNamedLambdas = 11
  };
};
struct Version {
  // Version
  enum { kMajor = 1, kMinor = 2, kProducer = 5 };
};
struct Uri {
  // SimpleExtensionURN
  enum { kAnchor = 1, kText = 2 };
};
struct Extension {
  // SimpleExtensionDeclaration
  enum { kType = 1, kVariation = 2, kFunction = 3 };
};
struct Mapping {
  // SimpleExtensionDeclaration.ExtensionType, SimpleExtensionDeclaration.ExtensionTypeVariation,
  // SimpleExtensionDeclaration.ExtensionFunction
  enum { kUri = 1, kAnchor = 2, kName = 3, kUrn = 4 };
};
struct Advanced {
  // AdvancedExtension
  enum { kOptimization = 1, kEnhancement = 2 };
};
struct Anchored {
  // DynamicParameterBinding
  enum { kAnchor = 1, kValue = 2 };
};
struct PlanRel {
  // PlanRel
  enum { kRel = 1, kRoot = 2, kDetachedExpressions = 3, kDetachedRels = 4 };
};
struct Root {
  // RelRoot
  enum { kInput = 1, kNames = 2 };
};

struct Rel {
  // Rel
  enum {
    kRead = 1, kFilter = 2, kFetch = 3, kAggregate = 4, kSort = 5, kJoin = 6, kProject = 7,
    kSet = 8, kExtensionSingle = 9, kExtensionMulti = 10, kExtensionLeaf = 11, kCross = 12,
    kHashJoin = 13, kMergeJoin = 14, kExchange = 15, kExpand = 16, kWindow = 17,
    kNestedLoopJoin = 18, kWrite = 19, kDdl = 20, kReference = 21, kUpdate = 22, kTopN = 23,
    kLateralJoin = 24, kDetached = 25
  };
};
/// The fields that most relations share.
struct AnyRel {
  // FilterRel, FetchRel, AggregateRel, SortRel, ProjectRel, SetRel, ExpandRel,
  // ConsistentPartitionWindowRel, JoinRel, LateralJoinRel, CrossRel, HashJoinRel, MergeJoinRel,
  // NestedLoopJoinRel
  enum { kCommon = 1, kInput = 2, kAdvanced = 10 };
};
struct Common {
  // RelCommon
  enum { kDirect = 1, kEmit = 2, kHint = 3, kAdvanced = 4, kAnchor = 5 };
};
struct Read {
  // ReadRel
  enum {
    kSchema = 2, kFilter = 3, kMask = 4, kVirtualTable = 5, kFiles = 6, kNamedTable = 7,
    kExtensionTable = 8, kIceberg = 9, kBestEffortFilter = 11
  };
};
struct VirtualTable {
  // ReadRel.VirtualTable
  enum { kLiterals = 1, kExpressions = 2 };
};
struct Mask {
  // Expression.MaskExpression
  enum { kSelect = 1, kKeepsStruct = 2 };
};
struct Filter {
  // FilterRel
  enum { kCondition = 3 };
};
struct Project {
  // ProjectRel
  enum { kExpressions = 3 };
};
struct Fetch {
  // FetchRel
  enum { kOffset = 3, kCount = 4, kOffsetExpression = 5, kCountExpression = 6 };
};
struct TopN {
  // TopNRel
  enum { kKeys = 3, kOffset = 4, kCount = 5, kMode = 6, kAdvanced = 7 };
  // FetchMode
  enum { kWithTies = 2 };
};
struct Aggregate {
  // AggregateRel
  enum { kGroupings = 3, kMeasures = 4, kKeys = 5 };
};
struct Grouping {
  // AggregateRel.Grouping
  enum { kKeys = 1, kKeyReferences = 2 };
};
struct Measure {
  // AggregateRel.Measure
  enum { kFunction = 1, kFilter = 2 };
};
struct Window {
  // ConsistentPartitionWindowRel
  enum { kFunctions = 3, kPartitions = 4, kSorts = 5 };
};
struct Expand {
  // ExpandRel
  enum { kFields = 4 };
  // ExpandRel.ExpandField
  enum { kSwitching = 2, kConsistent = 3 };
};
struct Sort {
  // SortRel
  enum { kKeys = 3 };
};
struct SortKey {
  // SortField
  enum { kExpression = 1, kDirection = 2, kComparison = 3 };
};
struct Direction {
  // SortField.SortDirection
  enum {
    kAscNullsFirst = 1, kAscNullsLast = 2, kDescNullsFirst = 3, kDescNullsLast = 4, kClustered = 5
  };
};
struct Join {
  // JoinRel, LateralJoinRel
  enum { kRight = 3, kCondition = 4, kPostFilter = 5, kKind = 6 };
};
struct LogicalJoinType {
  // JoinRel.JoinType
  enum {
    kInner = 1, kOuter = 2, kLeft = 3, kRight = 4, kLeftSemi = 5, kLeftAnti = 6, kLeftSingle = 7,
    kRightSemi = 8, kRightAnti = 9, kRightSingle = 10, kLeftMark = 11, kRightMark = 12
  };
};
struct NestedLoopJoin {
  // NestedLoopJoinRel
  enum { kKind = 5 };
};
struct KeyedJoin {
  // HashJoinRel, MergeJoinRel
  enum { kLeftKeys = 4, kRightKeys = 5, kPostFilter = 6, kKind = 7, kKeys = 8 };
  // MergeJoinRel
  enum { kMergeResidual = 9 };
  // HashJoinRel
  enum { kHashBuildSide = 9, kHashResidual = 11 };
};
struct PhysicalJoinType {
  // HashJoinRel.JoinType, MergeJoinRel.JoinType, NestedLoopJoinRel.JoinType
  enum {
    kInner = 1, kOuter = 2, kLeft = 3, kRight = 4, kLeftSemi = 5, kRightSemi = 6, kLeftAnti = 7,
    kRightAnti = 8, kLeftSingle = 9, kRightSingle = 10, kLeftMark = 11, kRightMark = 12
  };
};
struct JoinKey {
  // ComparisonJoinKey
  enum { kLeft = 1, kRight = 2, kComparison = 3 };
  // ComparisonJoinKey.SimpleComparisonType
  enum { kEqual = 1, kNotDistinct = 2 };
};
struct Set {
  // SetRel
  enum { kOperation = 3 };
  // SetRel.SetOp
  enum {
    kMinusPrimary = 1, kMinusMultiset = 2, kIntersectionPrimary = 3, kIntersectionMultiset = 4,
    kUnionDistinct = 5, kUnionAll = 6, kMinusPrimaryAll = 7, kIntersectionMultisetAll = 8
  };
};

struct Expression {
  // Expression
  enum {
    kLiteral = 1, kSelection = 2, kCall = 3, kWindow = 5, kIfThen = 6, kSwitch = 7, kOrList = 8,
    kMultiOrList = 9, kEnum = 10, kCast = 11, kSubquery = 12, kNested = 13, kParameter = 14,
    kLambda = 15, kInvocation = 16, kContextVariable = 17, kDetached = 18
  };
};
struct Selection {
  // Expression.FieldReference
  enum { kDirect = 1, kMasked = 2, kExpression = 3, kRoot = 4, kOuter = 5, kLambdaParameter = 6 };
};
struct OuterReference {
  // Expression.FieldReference.OuterReference
  enum { kSteps = 1, kAnchor = 2 };
};
struct Segment {
  // Expression.ReferenceSegment
  enum { kMapKey = 1, kStructField = 2, kListElement = 3 };
};
struct StructField {
  // Expression.ReferenceSegment.StructField, Expression.ReferenceSegment.ListElement,
  // Expression.ReferenceSegment.MapKey, Expression.MaskExpression.StructItem
  enum { kIndex = 1, kChild = 2 };
};
struct Call {
  // Expression.ScalarFunction
  enum { kFunction = 1, kValues = 2, kType = 3, kArguments = 4, kOptions = 5 };
};
struct AggregateCall {
  // AggregateFunction
  enum {
    kFunction = 1, kValues = 2, kSorts = 3, kPhase = 4, kType = 5, kInvocation = 6, kArguments = 7,
    kOptions = 8
  };
  // AggregateFunction.AggregationInvocation
  enum { kAll = 1, kDistinct = 2 };
  // AggregationPhase
  enum { kInitialToIntermediate = 1, kInitialToResult = 3 };
};
struct WindowCall {
  // Expression.WindowFunction
  enum {
    kFunction = 1, kPartitions = 2, kSorts = 3, kUpper = 4, kLower = 5, kPhase = 6, kType = 7,
    kValues = 8, kArguments = 9, kInvocation = 10, kOptions = 11, kBoundsType = 12
  };
  // Expression.WindowFunction.BoundsType
  enum { kRows = 1, kRange = 2 };
};
struct Bound {
  // Expression.WindowFunction.Bound
  enum { kPreceding = 1, kFollowing = 2, kCurrentRow = 3, kUnbounded = 4 };
  // Expression.WindowFunction.Bound.Preceding, Expression.WindowFunction.Bound.Following
  enum { kOffset = 1, kOffsetExpression = 2 };
};
struct Argument {
  // FunctionArgument
  enum { kEnum = 1, kType = 2, kValue = 3 };
};
struct Option {
  // FunctionOption
  enum { kName = 1, kPreferences = 2 };
};
struct IfThen {
  // Expression.IfThen, Expression.SwitchExpression
  enum { kClauses = 1, kElse = 2 };
  // Expression.SwitchExpression
  enum { kMatch = 3 };
};
struct Clause {
  // Expression.IfThen.IfClause, Expression.SwitchExpression.IfValue
  enum { kIf = 1, kThen = 2 };
};
struct OrList {
  // Expression.SingularOrList, Expression.MultiOrList
  enum { kValue = 1, kItems = 2 };
};
struct Cast {
  // Expression.Cast
  enum { kType = 1, kInput = 2, kOnFailure = 3 };
  // Expression.Cast.FailureBehavior
  enum { kReturnNull = 1, kThrow = 2 };
};
struct Nested {
  // Expression.Nested
  enum { kNullable = 1, kVariation = 2, kStruct = 3, kList = 4, kMap = 5 };
};
struct Parameter {
  // DynamicParameter
  enum { kType = 1, kAnchor = 2 };
};
struct Lambda {
  // Expression.Lambda
  enum { kParameters = 1, kBody = 2 };
};
struct ContextVariable {
  // Expression.ExecutionContextVariable
  enum { kTimestamp = 1, kZone = 2, kDate = 3 };
};
struct Subquery {
  // Expression.Subquery
  enum { kScalar = 1, kIn = 2, kPredicate = 3, kComparison = 4 };
};
struct InSubquery {
  // Expression.Subquery.InPredicate
  enum { kNeedles = 1, kHaystack = 2 };
};
struct SetPredicate {
  // Expression.Subquery.SetPredicate
  enum { kOperation = 1, kRows = 2 };
  // Expression.Subquery.SetPredicate.PredicateOp
  enum { kExists = 1, kUnique = 2 };
};
struct SetComparison {
  // Expression.Subquery.SetComparison
  enum { kReduction = 1, kOperation = 2, kLeft = 3, kRight = 4 };
  // Expression.Subquery.SetComparison.ReductionOp
  enum { kAny = 1, kAll = 2 };
  // Expression.Subquery.SetComparison.ComparisonOp
  enum { kEq = 1, kNe = 2, kLt = 3, kGt = 4, kLe = 5, kGe = 6 };
};

struct NamedStruct {
  // NamedStruct
  enum { kNames = 1, kStruct = 2 };
};
struct Type {
  // Type
  enum {
    kBool = 1, kInt8 = 2, kInt16 = 3, kInt32 = 5, kInt64 = 7, kFloat32 = 10, kFloat64 = 11,
    kString = 12, kBinary = 13, kMicroTimestamp = 14, kDate = 16, kMicroTime = 17,
    kYearInterval = 19, kDayInterval = 20, kFixedChar = 21, kVarChar = 22, kFixedBinary = 23,
    kDecimal = 24, kStruct = 25, kList = 27, kMap = 28, kMicroInstant = 29, kUserDefined = 30,
    kUserDefinedAnchor = 31, kUuid = 32, kTimestamp = 33, kInstant = 34, kCompoundInterval = 35,
    kTime = 36, kAlias = 37, kFunction = 38, kUnbound = 39
  };
  // Type.Nullability
  enum { kNullable = 1, kRequired = 2 };
};
/// The variation and the nullability of a type come after most of its parameters.
struct SimpleType {
  // Type.Boolean, Type.I8, Type.I16, Type.I32, Type.I64, Type.FP32, Type.FP64, Type.String,
  // Type.Binary, Type.Date, Type.UUID, Type.IntervalYear, Type.IntervalDay, Type.IntervalCompound
  enum { kVariation = 1, kNullability = 2 };
};
struct OneParameterType {
  // Type.FixedChar, Type.VarChar, Type.FixedBinary, Type.PrecisionTime, Type.PrecisionTimestamp,
  // Type.PrecisionTimestampTZ, Type.Struct, Type.List, Type.UserDefined
  enum { kVariation = 2, kNullability = 3 };
};
struct TwoParameterType {
  // Type.Decimal, Type.Map
  enum { kVariation = 3, kNullability = 4 };
};
struct DecimalType {
  // Type.Decimal
  enum { kScale = 1, kPrecision = 2 };
};
struct IntervalType {
  // Type.IntervalDay
  enum { kPrecision = 3 };
};
struct MapType {
  // Type.Map, Expression.Literal.Map.KeyValue, Expression.Nested.Map.KeyValue
  enum { kKey = 1, kValue = 2 };
};
struct UserType {
  // Type.UserDefined
  enum { kAnchor = 1, kParameters = 4 };
};
struct TypeParameter {
  // Type.Parameter
  enum { kType = 2, kInteger = 4, kString = 6 };
};
/// A literal of a type before kDecimal is in the field that has the number of that Type.
struct Literal {
  // Expression.Literal
  enum {
    kDecimal = 24, kStruct = 25, kMap = 26, kMicroInstant = 27, kUuid = 28, kNull = 29, kList = 30,
    kEmptyList = 31, kEmptyMap = 32, kUserDefined = 33, kTimestamp = 34, kInstant = 35,
    kCompoundInterval = 36, kTime = 37, kNullable = 50, kVariation = 51
  };
};
struct DecimalLiteral {
  // Expression.Literal.Decimal
  enum { kDigits = 1, kPrecision = 2, kScale = 3 };
};
struct TimeLiteral {
  // Expression.Literal.PrecisionTime, Expression.Literal.PrecisionTimestamp
  enum { kPrecision = 1, kTicks = 2 };
};
struct YearInterval {
  // Expression.Literal.IntervalYearToMonth
  enum { kYears = 1, kMonths = 2 };
};
struct DayInterval {
  // Expression.Literal.IntervalDayToSecond
  enum { kDays = 1, kSeconds = 2, kMicros = 3, kPrecision = 4, kTicks = 5 };
};
struct CompoundInterval {
  // Expression.Literal.IntervalCompound
  enum { kYearToMonth = 1, kDayToSecond = 2 };
};
struct UserLiteral {
  // Expression.Literal.UserDefined
  enum { kAnchor = 1, kAny = 2, kParameters = 3, kStruct = 4 };
};
struct Any {
  // google.protobuf.Any
  enum { kUrl = 1, kBytes = 2 };
};
// clang-format on

/// The first field of a message in which Tammar uses no other, such as a list of names.
inline constexpr int kOnly = 1;

}  // namespace tammar::internal::substrait::proto
