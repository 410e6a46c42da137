#include "record/record_writer.h"

#include <algorithm>
#include <array>

#include "record/frame.h"

namespace feedline {
namespace {

constexpr size_t kBufferSize = size_t{256} << 10;

}  // namespace

void RecordWriter::EndDeflate::operator()(z_stream* stream) const {
  deflateEnd(stream);
  delete stream;
}

RecordWriter::Deflater RecordWriter::make_deflater(const WriterOptions& options) {
  if (options.compression == Compression::kNone) return nullptr;
  Deflater stream(new z_stream{});
  const int wrapper = options.compression == Compression::kGzip ? 16 : 0;
  if (options.window_bits < 9 || options.window_bits > MAX_WBITS ||
      deflateInit2(stream.get(), options.level, Z_DEFLATED, options.window_bits + wrapper,
                   options.memory_level, options.strategy) != Z_OK) {
    invalid("Bad compression options. compression_level is -1 to 9, window_bits 9 to 15, ",
            "mem_level 1 to 9 and compression_strategy 0 to 4.");
  }
  return stream;
}

RecordWriter::RecordWriter(const std::string& path, const WriterOptions& options)
    : path_(path), deflater_(make_deflater(options)), file_(path, O_WRONLY | O_CREAT | O_TRUNC) {}

void RecordWriter::write(std::string_view record) {
  check_usable();
  if (record.size() > kLargestRecord) {
    invalid("A record of ", record.size(), " bytes is over the limit of ", kLargestRecord, ".");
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
  // zlib counts its input in 32 bits.
  for (size_t at = 0; at < frames.size(); at += INT32_MAX) append(frames.substr(at, INT32_MAX));
}

void RecordWriter::flush() {
  check_usable();
  drain(pending_, Z_SYNC_FLUSH);
  pending_.clear();
}

void RecordWriter::close() {
  if (file_.number() < 0) return;
  try {
    check_usable();
    drain(pending_, Z_FINISH);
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
    drain(pending_, Z_NO_FLUSH);
    pending_.clear();
  }
  if (bytes.size() > kBufferSize) {
    drain(bytes, Z_NO_FLUSH);
  } else {
    pending_ += bytes;
  }
}

void RecordWriter::drain(std::string_view bytes, int flush_mode) {
  if (!deflater_) {
    write_fully(bytes);
    return;
  }
  deflated_.resize(kBufferSize);
  deflater_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  deflater_->avail_in = bytes.size();
  do {
    deflater_->next_out = reinterpret_cast<Bytef*>(deflated_.data());
    deflater_->avail_out = deflated_.size();
    deflate(deflater_.get(), flush_mode);
    write_fully({deflated_.data(), deflated_.size() - deflater_->avail_out});
  } while (deflater_->avail_out == 0);
}

void RecordWriter::write_fully(std::string_view bytes) {
  try {
    while (!bytes.empty()) {
      const size_t size = std::min<size_t>(bytes.size(), INT32_MAX);
      const ssize_t count = ::write(file_.number(), bytes.data(), size);
      if (count < 0 && errno != EINTR) fail_with_errno("write the file", path_);
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }
}

}  // namespace feedline
