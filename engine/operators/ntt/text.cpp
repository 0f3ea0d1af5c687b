#include "engine/operators/ntt/text.hpp"

#include <fmt/format.h>

#include "engine/common/error.hpp"
#include "engine/common/input_limits.hpp"
#include "engine/operators/ntt/presets.hpp"
#include "engine/problem/words.hpp"

namespace wingbeat::engine {
namespace {

constexpr std::array<std::string_view, 2> kOrderNames{"natural", "reversed"};

Natural parse_wide(std::string_view text, std::string_view option) {
  const auto value = parse_natural(text.substr(text.starts_with('+') ? 1 : 0));
  if (!value) {
    reject("{}= cannot be {}: for ntt, write {}integer of at most 256 bits, like 12289 or 0x3001{}", option,
           shown(text), option == "scale" ? "an " : "a non-negative ", option == "root" ? ", or root=smallest" : "");
  }
  return *value;
}

std::vector<Natural> parse_wide_list(std::string_view text, std::string_view option) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() > kMaxModuli) {
    reject("{}= lists {} values, and the limit is {}: share them among several plans", option, parts.size(),
           kMaxModuli);
  }
  return collect(parts, [&](std::string_view part) { return parse_wide(part, option); });
}

const FieldPreset& parse_field(std::string_view text) {
  if (const FieldPreset* const preset = find_preset(text)) return *preset;
  std::string names;
  for (const FieldPreset& preset : kFieldPresets) names += fmt::format("{}, ", preset.name);
  reject("unknown field {}: use one of {}or give modulus=P", shown(text), names);
}

void read_field(const Options& options, NttOptions& ntt) {
  if (options.contains("modulus")) reject("field= sets the modulus: give field= or modulus=, not both");
  const FieldPreset& preset = parse_field(options.at("field"));
  ntt.field = preset.name;
  ntt.moduli = {preset.prime};
  for (const std::string_view option : {"root", "negacyclic", "coset", "extend", "iorder", "oorder"}) {
    if (preset.is_standard && options.contains(option)) {
      reject(
          "option '{}' does not apply to field={}, whose standard fixes the transform: leave it out, or give "
          "modulus={}",
          option, preset.name, to_text(preset.prime));
    }
  }
}

std::string list_text(std::string_view option, const std::vector<Natural>& values) {
  std::string text;
  for (const Natural& value : values) text += (text.empty() ? fmt::format(" {}=", option) : ",") + to_text(value);
  return text;
}

}  // namespace

void read_ntt_options(const Options& options, NttOptions& ntt) {
  if (options.contains("field")) read_field(options, ntt);
  if (options.contains("modulus")) ntt.moduli = parse_wide_list(options.at("modulus"), "modulus");
  ntt.smallest_root = options.contains("root") && options.at("root") == "smallest";
  if (options.contains("root") && !ntt.smallest_root) ntt.roots = parse_wide_list(options.at("root"), "root");
  ntt.negacyclic = options.contains("negacyclic");
  ntt.input_is_signed = options.contains("isigned");
  ntt.filter_is_signed = options.contains("fsigned");
  if (options.contains("coset")) ntt.coset = parse_wide(options.at("coset"), "coset");
  if (options.contains("extend")) ntt.extend = parse_positive(options.at("extend"), "extend", "a factor, like 2");
  if (options.contains("iorder")) ntt.input_order = parse_name<Order>(options.at("iorder"), "iorder", kOrderNames);
  if (options.contains("oorder")) ntt.output_order = parse_name<Order>(options.at("oorder"), "oorder", kOrderNames);
  if (!options.contains("scale")) return;
  const std::string_view scale = options.at("scale");
  ntt.scale_is_negative = scale.starts_with('-') && parse_natural(scale.substr(1));
  ntt.scale = parse_wide(scale.substr(ntt.scale_is_negative ? 1 : 0), "scale");
}

std::string ntt_text(const NttOptions& ntt) {
  std::string text = ntt.field.empty() ? list_text("modulus", ntt.moduli) : " field=" + ntt.field;
  text += ntt.smallest_root ? " root=smallest" : list_text("root", ntt.roots);
  if (ntt.negacyclic) text += " negacyclic";
  if (ntt.input_is_signed) text += " isigned";
  if (ntt.filter_is_signed) text += " fsigned";
  if (ntt.coset != 1) text += " coset=" + to_text(ntt.coset);
  if (ntt.extend != 1) text += fmt::format(" extend={}", ntt.extend);
  for (const Side side : kSides) {
    if (ntt.order(side) == Order::reversed) text += fmt::format(" {}=reversed", order_option(side));
  }
  if (ntt.scale != 1 || ntt.scale_is_negative) {
    text += fmt::format(" scale={}{}", ntt.scale_is_negative ? "-" : "", to_text(ntt.scale));
  }
  return text;
}

}  // namespace wingbeat::engine
