// The options of readers, which SQL and Python's keywords share.
#include "api/reader_options.h"
#include "api/sql_files.h"
#include "bindings/convert.h"

namespace tammar::bindings {
namespace {

using internal::sql::Options;
using internal::sql::OptionValue;

// Python has already converted `value` to None, a bool, a 64-bit int, a float, a str or a list of
// them.
OptionValue KeywordValue(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::int_>(value)) return nb::cast<int64_t>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  std::vector<OptionValue> members;
  for (const nb::handle member : value) members.push_back(KeywordValue(member));
  return members;
}

struct ToKeywordValue {
  nb::object operator()(std::monostate /*null*/) const { return nb::none(); }
  nb::object operator()(const Options& fields) const { return ToKeywords(fields); }
  nb::object operator()(const OptionValue& value) const {
    return std::visit(*this, static_cast<const OptionValue::variant&>(value));
  }
  nb::object operator()(const std::vector<OptionValue>& members) const {
    nb::list list;
    for (const OptionValue& member : members) list.append((*this)(member));
    return std::move(list);
  }
  template <class Scalar>
  nb::object operator()(const Scalar& scalar) const {
    return nb::cast(scalar);
  }
};

template <class ReaderOptions>
nb::class_<ReaderOptions> BindReaderOptions(nb::module_& module, const char* name) {
  const auto make = [](ReaderOptions* self, const nb::dict& keywords) {
    Options options;
    for (const auto [key, value] : keywords) {
      options.push_back({nb::cast<std::string>(key), KeywordValue(value)});
    }
    new (self) ReaderOptions(internal::ToReaderOptions<ReaderOptions>(options));
  };
  return nb::class_<ReaderOptions>(module, name).def("__init__", make);
}

}  // namespace

nb::dict ToKeywords(const Options& options) {
  nb::dict keywords;
  for (const auto& [name, value] : options) keywords[nb::cast(name)] = ToKeywordValue()(value);
  return keywords;
}

void BindFileOptions(nb::module_& module) {
  BindReaderOptions<ParquetOptions>(module, "ParquetOptions");
  BindReaderOptions<OrcOptions>(module, "OrcOptions");
  BindReaderOptions<IpcOptions>(module, "IpcOptions");
  BindReaderOptions<CsvOptions>(module, "CsvOptions").def_rw("types", &CsvOptions::types);
  BindReaderOptions<JsonOptions>(module, "JsonOptions").def_rw("schema", &JsonOptions::schema);
  module.def("reader_for", internal::ReaderFor, Waits());
}

}  // namespace tammar::bindings
