// Operations on records: verifying and parsing them.
#include "example/parser.h"
#include "ops/op.h"
#include "record/frame.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

using Form = FeatureSpec::Form;

Columns unseal_records(const Call& call) {
  const std::span records(call[0].data<std::string_view>(), static_cast<size_t>(call.rows));
  Column payloads = Column::allocate(DType::kString, call.rows, {});
  const Upcoming upcoming(records);
  for (size_t row = 0; row < records.size(); ++row) {
    payloads.mutable_data<std::string_view>()[row] = unseal(records[row], upcoming.during(row));
  }
  return {payloads};
}

Form form_named(const std::string& name) {
  if (name == "fixed") return Form::kFixed;
  if (name == "variable") return Form::kVariable;
  return name == "fixed_steps" ? Form::kFixedSteps : Form::kVariableSteps;
}

FeatureSpec read_spec(const Attr& attrs) {
  FeatureSpec spec{.key = attrs["key"].text(),
                   .kind = kind_of(attrs["dtype"].dtype()),
                   .form = form_named(attrs["form"].text()),
                   .shape = attrs["shape"].shape(),
                   .required = attrs["required"].flag(),
                   .default_value = attrs["default"].optional_tensor(),
                   .padding = attrs["padding"].optional_tensor(),
                   .wanted = attrs["wanted"].flag()};
  const auto holds = [&spec](const std::optional<Column>& value, int64_t items) {
    return value && value->dtype() == dtype_of(spec.kind) && value->size() == items;
  };
  if ((spec.form == Form::kFixed && !spec.required &&
       !holds(spec.default_value, spec.shape.size())) ||
      (spec.padding && !holds(spec.padding, 1))) {
    invalid("The default of the feature ", quote(spec.key), " does not fit its dtype and shape.");
  }
  return spec;
}

// Turns a row for each record into one row for the whole vector of records.
Column merge_records(const Column& column, bool flatten) {
  if (column.rows() > 0) return flatten ? concatenate_rows(column) : stack_rows(column);
  return column.reshaped(1, column.shape().from(flatten ? 1 : 0).with_leading(0));
}

// For each feature: its values, then its lengths unless it is fixed, then its steps' lengths if
// those vary. For a vector of records, values that are not padded are joined end to end.
class Parse {
 public:
  explicit Parse(const Attr& attrs)
      : parser_(read_specs(attrs), {attrs["sealed"].flag(), !attrs["advise"].is_none()}),
        sealed_(attrs["sealed"].flag()),
        advise_(attrs["advise"].is_none() ? nullptr : attrs["advise"].object<Callback>()) {}

  Columns operator()(const Call& call) const {
    const int rank = call[0].shape().rank();
    if (call[0].dtype() != DType::kString || rank > 1) {
      invalid("Records must be a string or a vector of strings, not ", call[0].dtype(),
              " of shape ", call[0].shape(), ".");
    }
    if (rank == 0)
      return parse({call[0].data<std::string_view>(), call.keys.size()}, call[0], false);
    std::vector<Columns> rows;
    for (int64_t row = 0; row < call.rows; ++row) {
      rows.push_back(parse(call[0].items<std::string_view>(row), call[0], true));
    }
    return join_results(rows);
  }

 private:
  static std::vector<FeatureSpec> read_specs(const Attr& attrs) {
    std::vector<FeatureSpec> specs;
    for (const Attr& feature : attrs["features"].list()) specs.push_back(read_spec(feature));
    return specs;
  }

  Columns parse(std::span<const std::string_view> records, const Column& source, bool merge) const {
    std::vector<ParsedFeature> parsed;
    try {
      parsed = parser_.parse(records, source.referents());
    } catch (Error& error) {
      if (records.size() == 1 && error.code == Code::kInvalidArgument)
        advise(records[0], source, error);
      throw;
    }
    Columns outputs;
    outputs.reserve(parsed.size());
    const auto emit = [&](Column& column, bool flatten) {
      outputs.push_back(merge ? merge_records(column, flatten) : std::move(column));
    };
    for (size_t index = 0; index < parsed.size(); ++index) {
      const FeatureSpec& spec = parser_.specs()[index];
      if (spec.wanted && merge && spec.padding && !records.empty()) {
        const Shape shape = spec.shape.with_leading(-1);
        outputs.push_back(stack_padded(parsed[index].values, shape, spec.padding));
      } else if (spec.wanted) {
        emit(parsed[index].values, spec.form != Form::kFixed && !spec.padding);
      } else {
        outputs.push_back(
            Column::view(DType::kBool, merge ? 1 : std::ssize(records), {0}, "", nullptr));
      }
      if (spec.form != Form::kFixed) emit(parsed[index].lengths, false);
      if (spec.form == Form::kVariableSteps) emit(parsed[index].step_lengths, true);
    }
    return outputs;
  }

  // Where the spec was inferred, Python says which spec would also fit this record.
  void advise(std::string_view record, const Column& source, Error& error) const {
    if (!advise_) return;
    Column argument = Column::allocate(DType::kString, 1, {});
    *argument.mutable_data<std::string_view>() = sealed_ ? unseal(record) : record;
    argument.set_referents(source.referents());
    error.message += *advise_->call({argument}, 0).at(0).data<std::string_view>();
  }

  Parser parser_;
  bool sealed_;
  std::shared_ptr<const Callback> advise_;
};

const Registration kUnseal("unseal", stateless(unseal_records));
const Registration kParse("parse", make_kernel<Parse>);

}  // namespace
}  // namespace feedline
