// Lines of CSV text into a column for each field.
#include <algorithm>

#include "base/bytes.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

// Whether it has several fields, and nothing but spaces in them.
bool has_only_delimiters(std::string_view line, char delimiter) {
  const auto is_filler = [delimiter](char byte) { return byte == delimiter || byte == ' '; };
  return std::ranges::all_of(line, is_filler) && line.find(delimiter) != std::string_view::npos;
}

// Gives the fields of one line in turn.
class FieldCutter {
 public:
  // Fields that hold doubled quotes are rewritten into `arena`.
  FieldCutter(char delimiter, bool quoting, bool skips_spaces, Arena& arena)
      : delimiter_(delimiter), skips_spaces_(skips_spaces), arena_(arena) {
    for (const char byte : {delimiter, '\n', '\r', quoting ? '"' : delimiter}) {
      stops_[static_cast<uint8_t>(byte)] = true;
    }
  }

  void start(std::string_view line, bool blank_is_a_field) {
    while (!line.empty() && is_line_end(line.back())) line.remove_suffix(1);
    at_ = line.data();
    end_ = at_ + line.size();
    has_more_ = blank_is_a_field || !line.empty();
  }

  bool has_more() const { return has_more_; }

  std::string_view next() {
    const char* start = at_;
    const char* stop = start;
    while (stop != end_ && !stops_[static_cast<uint8_t>(*stop)]) ++stop;
    if (stop != end_ && *stop != delimiter_) return unusual_field(stop);
    finish_at(stop);
    return {start, stop};
  }

 private:
  void finish_at(const char* stop) {
    has_more_ = stop != end_;
    at_ = has_more_ ? stop + 1 : stop;
    while (skips_spaces_ && at_ != end_ && *at_ == ' ') ++at_;
  }

  // `stop` is a quote or a line end.
  [[gnu::noinline]] std::string_view unusual_field(const char* stop) {
    if (is_line_end(*stop)) {
      if (stop != at_) invalid("A field that is not quoted holds a line end.");
      at_ = std::find_if_not(at_, end_, is_line_end);
      return next();
    }
    if (stop != at_) {
      invalid(stripped({at_, stop}).empty() ? "A space comes before a field's opening quote."
                                            : "A field that is not quoted holds a quote.",
              " If quotes are ordinary characters, pass use_quote_delim=False.");
    }
    return quoted_field();
  }

  std::string_view quoted_field() {
    const char* start = at_ + 1;
    const char* close = std::find(start, end_, '"');
    size_t doubled = 0;
    for (; end_ - close >= 2 && close[1] == '"'; ++doubled) close = std::find(close + 2, end_, '"');
    if (close == end_) {
      invalid("A quoted field is not closed",
              std::find(start, end_, '\n') == end_
                  ? ". If it holds a line break, read the file with CsvDataset."
                  : " by the end of its row, which may have 16 MiB.");
    }
    if (close + 1 != end_ && close[1] != delimiter_) {
      invalid("A quoted field is followed by ", quote({close + 1, 1}), ", but field_delim is ",
              quote({&delimiter_, 1}), ". A quote inside a field must be doubled.");
    }
    finish_at(close + 1);
    if (doubled == 0) return {start, close};
    const size_t size = close - start - doubled;
    char* copy = arena_.allocate(size);
    for (char* to = copy; start != close; start += *start == '"' ? 2 : 1) *to++ = *start;
    return {copy, size};
  }

  char delimiter_;
  bool skips_spaces_;
  Arena& arena_;
  std::array<bool, 256> stops_{};
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  bool has_more_ = false;
};

// One result, while it is being filled.
struct Output {
  int64_t field;
  DType dtype;
  size_t width;
  NumberParser parse;    // Null for strings.
  const char* fallback;  // Null if the field is required.
  char* to;
};

// Takes the lines, and then each result's default: no value, or one.
class DecodeCsv {
 public:
  explicit DecodeCsv(const Attr& attrs)
      : delimiter_(attrs["delimiter"].text()[0]),
        quoting_(attrs["quoting"].flag()),
        skips_spaces_(!attrs["skips_spaces"].is_none()),
        refuses_empty_(!attrs["refuses_empty"].is_none()),
        missing_(attrs["missing"].text()),
        selected_(attrs["selected"].integers()),
        fields_(attrs["fields"].is_none() ? 0 : attrs["fields"].integer()) {}

  Columns operator()(const Call& call) const {
    Columns results;
    std::vector<Output> outputs;
    for (const Column& fallback : call.inputs.subspan(1)) {
      const size_t index = outputs.size();
      if (fallback.size() > 1 || fallback.shape().rank() > 1) {
        invalid("Default ", index, " must be empty or one value, not ", fallback.shape(), ".");
      }
      const DType dtype = fallback.dtype();
      outputs.push_back({selected_.empty() ? static_cast<int64_t>(index) : selected_.at(index),
                         dtype, item_size(dtype),
                         dtype == DType::kString ? nullptr : number_parser(dtype),
                         fallback.size() == 1 ? fallback.data() : nullptr,
                         results.emplace_back(allocate_like(dtype, call[0])).mutable_data()});
    }
    Arena arena;
    FieldCutter cutter(delimiter_, quoting_, skips_spaces_, arena);
    std::vector<std::string_view> fields(outputs.size());
    for_each_item(call[0], [&](std::string_view line) {
      try {
        if (refuses_empty_ && has_only_delimiters(line, delimiter_)) {
          invalid(
              "A row has only delimiters. Pass empty_rows='skip' if a spreadsheet left it there, "
              "or empty_rows='keep' if it is a row whose values are all missing.");
        }
        cut(line, cutter, outputs, fields);
        for (size_t index = 0; index < outputs.size(); ++index) put(fields[index], outputs[index]);
      } catch (Error& error) {
        error.message += join_text(" The line is ", quote(line), ".");
        throw;
      }
    });
    const Owner strings = own_with_inputs(arena, call);
    for (Column& result : results) {
      if (result.dtype() == DType::kString) result.set_referents(strings);
    }
    return results;
  }

 private:
  void cut(std::string_view line, FieldCutter& cutter, const std::vector<Output>& outputs,
           std::vector<std::string_view>& fields) const {
    cutter.start(line, fields_ == 1);
    int64_t count = 0;
    size_t found = 0;
    for (; found < outputs.size() && cutter.has_more(); ++count) {
      fields[found] = cutter.next();
      if (outputs[found].field == count) ++found;
    }
    const bool is_exact = selected_.empty() || fields_ > 0;
    if (found == outputs.size() && !is_exact) return;
    for (; cutter.has_more(); ++count) cutter.next();
    const int64_t wanted = std::max(fields_, outputs.back().field + 1);
    if (count == wanted) return;
    invalid("Expected ", is_exact ? "" : "at least ", wanted, " fields, but found ", count, ".",
            explain_count(line, count, wanted));
  }

  std::string explain_count(std::string_view line, int64_t count, int64_t wanted) const {
    if (stripped(line).empty()) return " The line is blank: filter such lines out first.";
    for (const char other : {',', ';', '\t', '|'}) {
      if (other != delimiter_ && wanted > 1 &&
          std::count(line.begin(), line.end(), other) >= wanted - 1) {
        return join_text(" The fields seem to be separated by ",
                         other == '\t' ? "tabs" : quote({&other, 1}), ": set field_delim.");
      }
    }
    if (count < wanted) return " If it is a title, a comment or a footer, skip or filter it out.";
    if (line.ends_with(delimiter_))
      return " It ends in a delimiter: use select_cols to ignore that.";
    return " A value that holds the delimiter must be quoted; select_cols ignores extra columns.";
  }

  void put(std::string_view text, Output& output) const {
    if (text.empty() || text == missing_) {
      if (output.fallback == nullptr) {
        invalid("Field ", output.field, " is required, as it has no default, but it is missing.");
      }
      copy_bytes(output.to, output.fallback, output.width);
    } else if (output.parse == nullptr) {
      store(output.to, text);
    } else if (!output.parse(text, output.to)) {
      const bool has_digit = text.find_first_of("0123456789") != std::string_view::npos;
      invalid("Field ", output.field, ": ", explain_bad_number(text, output.dtype),
              has_digit ? ""
                        : " If this line is a header, skip it; if the text stands for a missing "
                          "value, pass it as na_value.");
    }
    output.to += output.width;
  }

  char delimiter_;
  bool quoting_;
  bool skips_spaces_;
  bool refuses_empty_;
  std::string missing_;
  std::vector<int64_t> selected_;  // Empty for all.
  int64_t fields_;                 // How many each line has, or 0 if that is not known.
};

// Whether a quoted field is open after `line`. A quote that starts no field is left to the decoder.
bool ends_in_quotes(std::string_view line, char delimiter, bool skips_spaces, bool is_open) {
  size_t after_close = 0;  // A quote there is the second of a doubled one, or starts the line.
  for (size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', at + 1)) {
    if (is_open) {
      is_open = false;
      after_close = at + 1;
    } else {
      size_t start = at;
      while (skips_spaces && start > 1 && line[start - 1] == ' ') --start;
      is_open = at == after_close || line[start - 1] == delimiter;
    }
  }
  return is_open;
}

// Makes records of a batch of lines. They differ where a quoted field holds a line break.
//
// Takes the start of a record that earlier lines left open, the lines, and the file's name. No
// lines mean that the file has ended. Gives the open record, and for each line the record that it
// ends and whether it ends one. Each record thereby keeps the place of its last line.
Columns csv_records(const Call& call, const Attr& attrs) {
  // Each batch copies the open record, so a stray quote must not take in all of a large file.
  constexpr size_t kMostOpenBytes = size_t{16} << 20;
  const char delimiter = attrs["delimiter"].text()[0];
  const bool skips_spaces = attrs["skips_spaces"].flag();
  Column still_open = Column::allocate(DType::kString, call.rows, {});
  Column records = allocate_like(DType::kString, call[1]);
  Column is_record = allocate_like(DType::kBool, call[1]);
  Arena arena;
  for (int64_t row = 0; row < call.rows; ++row) {
    std::string open(*call[0].data<std::string_view>(row));
    if (call[1].size(row) == 0 && !open.empty()) {
      throw error_at({std::string(*call[2].data<std::string_view>(row))}, Code::kInvalidArgument,
                     Blame::kData,
                     join_text("A quoted field is not closed by the end of the file. Its row is ",
                               quote(open), "."));
    }
    auto* record = records.mutable_data<std::string_view>(row);
    auto* ends = is_record.mutable_data<bool>(row);
    for (const std::string_view line : call[1].items<std::string_view>(row)) {
      const bool was_open = !open.empty();
      *ends =
          !ends_in_quotes(line, delimiter, skips_spaces, was_open) || open.size() > kMostOpenBytes;
      if (was_open) open += '\n';
      if (was_open || !*ends) open += line;
      *record++ = was_open && *ends ? arena.copy(open) : line;
      if (*ends++) open.clear();
    }
    *still_open.mutable_data<std::string_view>(row) = arena.copy(open);
  }
  const Owner strings = own_all({arena.release(), call[1].referents()});
  still_open.set_referents(strings);
  records.set_referents(strings);
  return {still_open, records, is_record};
}

// Takes whether a row's file is refused, and the file's name. That is no fault of the row's own, so
// `ignore_errors` does not skip it.
Columns csv_refuse_file(const Call& call, const Attr& attrs) {
  for (int64_t row = 0; row < call.rows; ++row) {
    if (!*call[0].data<bool>(row)) continue;
    throw error_at({std::string(*call[1].data<std::string_view>(row))}, Code::kInvalidArgument,
                   Blame::kOther, std::string(attrs["reason"].text()));
  }
  return {};
}

const Registration kCsvRefuseFile("csv_refuse_file", with_attrs(csv_refuse_file), {Layout::kAny});
const Registration kCsvRecords("csv_records", with_attrs(csv_records), {Layout::kAny});
const Registration kDecodeCsv("decode_csv", make_kernel<DecodeCsv>,
                              {Layout::kAny, Layout::kShared});

}  // namespace
}  // namespace feedline
