// Problem text as a list of words: operator, shape, type, then options.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wingbeat::engine {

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

}  // namespace wingbeat::engine
