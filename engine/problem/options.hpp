// A problem's words, its options by name, and the kinds of value that they take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/split.hpp"

namespace wingbeat::engine {

// Problem text as a list of words: operator, shape, type, then options.

// Lower case, with the spaces inside a word removed: "Batch = 2 x 3" is the one word "batch=2x3". A value that
// may name a file stays as it was written, with any quotes.
std::vector<std::string> words_of(std::string_view text);

bool takes_file_name(std::string_view option);

// A file name in double quotes, and back from single, double or no quotes. A quote inside its own kind is doubled.
std::string quoted_name(std::string_view name);
std::string unquoted_name(std::string_view text);

// "batch" for "batch=4", and "inverse" for "inverse".
std::string_view option_name(std::string_view word);

// Whether the text spells the option out, even with its default value.
bool names_option(std::string_view text, std::string_view name);

// The text with `options` added, each in place of any option of the same name.
std::string with_options(std::string_view text, std::string_view options);

// A user's word as a message shows it: in quotes, cut short, and without control characters.
std::string shown(std::string_view word);

struct Option {
  enum class Kind { flag, value, file };
  // Some describe a spectrum, which a round trip through the transform never shows, and some its filter.
  enum class Scope { always, spectrum, filter };

  std::string_view name;
  Kind kind = Kind::value;
  Scope scope = Scope::always;
};

// Options that several operators take, and that the parser reads for them.
inline constexpr Option kInverse{"inverse", Option::Kind::flag, Option::Scope::spectrum};
inline constexpr Option kPad{"pad", Option::Kind::flag, Option::Scope::spectrum};
inline constexpr Option kCentered{"centered", Option::Kind::flag, Option::Scope::spectrum};
inline constexpr Option kNorm{"norm", Option::Kind::value, Option::Scope::spectrum};
inline constexpr Option kRound{"round", Option::Kind::value, Option::Scope::spectrum};
inline constexpr Option kCompute{"compute"};

// The option of that name, whichever operator takes it, or null.
const Option* find_option(std::string_view name);

// A flag's value is empty.
using Options = std::map<std::string_view, std::string_view>;
using Names = std::span<const std::string_view>;

// `kind`, `what` and `option` name the value in the message that rejects it.
size_t place_of_name(std::string_view word, std::string_view kind, Names names);

template <class Enum>
Enum parse_name(std::string_view word, std::string_view kind, Names names) {
  return static_cast<Enum>(place_of_name(word, kind, names));
}

// "1024", "2^10" or "-2^10".
std::optional<int64_t> parse_integer(std::string_view text);
std::vector<int64_t> parse_integers(std::string_view text, char separator, std::string_view what);
int64_t parse_positive(std::string_view text, std::string_view option, std::string_view example);
double parse_real(std::string_view text, std::string_view what);

}  // namespace wingbeat::engine
