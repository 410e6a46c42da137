#include "record/record_writer.h"

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "record/frame.h"

namespace feedline {
namespace {

constexpr size_t kBufferSize = size_t{256} << 10;

}  // namespace

RecordWriter::RecordWriter(const std::string& path, const WriterOptions& options)
    : path_(path),
      compressor_(make_compressor(options)),
      file_(path, O_WRONLY | O_CREAT | O_TRUNC) {}

void RecordWriter::write(std::string_view record) {
  check_usable();
  if (record.size() > max_record_size.get()) {
    invalid("A record of ", record.size(), " bytes is too large", max_record_size.advice());
  }
  std::array<char, kHeaderSize> header;
  store<uint64_t>(header.data(), record.size());
  store(header.data() + 8, frame_checksum(header.data(), 8));
  std::array<char, kFooterSize> footer;
  store(footer.data(), frame_checksum(record.data(), record.size()));
  append({header.data(), header.size()});
  append(record);
  append({footer.data(), footer.size()});
}

void RecordWriter::write_frames(std::string_view frames) {
  check_usable();
  append(frames);
}

void RecordWriter::flush() {
  check_usable();
  drain(pending_, Flush::kAll);
  pending_.clear();
}

void RecordWriter::close() {
  if (file_.number() < 0) return;
  try {
    check_usable();
    drain(pending_, Flush::kFinish);
  } catch (const Error&) {
    file_.close();
    throw;
  }
  if (!file_.close()) fail_with_errno("close the file", path_);
}

void RecordWriter::check_usable() const {
  if (failure_) throw Error(*failure_);
  if (file_.number() < 0) fail(Code::kFailedPrecondition, "The writer is closed.");
}

void RecordWriter::append(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kBufferSize) {
    drain(pending_, Flush::kNone);
    pending_.clear();
  }
  if (bytes.size() > kBufferSize) {
    drain(bytes, Flush::kNone);
  } else {
    pending_ += bytes;
  }
}

void RecordWriter::drain(std::string_view bytes, Flush flush) {
  if (!compressor_) {
    write_fully(bytes);
    return;
  }
  const Compressor::Sink sink = [this](std::string_view made) { write_fully(made); };
  // zlib counts its input in 32 bits.
  for (; bytes.size() > INT32_MAX; bytes.remove_prefix(INT32_MAX)) {
    compressor_->compress(bytes.substr(0, INT32_MAX), Flush::kNone, sink);
  }
  compressor_->compress(bytes, flush, sink);
}

void RecordWriter::write_fully(std::string_view bytes) {
  try {
    file_.write_all(bytes, path_);
  } catch (const Error& error) {
    failure_ = error.foreign ? error_at({path_}, Code::kCancelled, Blame::kUnstated,
                                        "An earlier write was interrupted, so records are missing.")
                             : error;
    throw;
  }
}

}  // namespace feedline
