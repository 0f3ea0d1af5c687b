// The codelets' names for the schedule's values.
#pragma once

#include <string>
#include <string_view>

#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

std::string_view scalar_type(Scalar scalar);
std::string index_type(const Index& index);
std::string factor_text(int factor);
std::string bound_type(const Bound& bound);
std::string table_type(const TableUse& table);
std::string layout_type(const Layout& layout, int threads);
std::string access_type(const Access& access);
std::string with_bounds(std::string arguments, const Access& access);

// The access and its bounds, as the template arguments of a load or store.
std::string transfer_arguments(const Access& access);
std::string fetching_arguments(Access load);
std::string fetched_arguments(const Access& load);
std::string prefetch_arguments(const Access& access);
std::string stretch_arguments(const Access& load, int64_t bytes);
std::string filter_prefetch_arguments(const FilterPrefetch& prefetch);

}  // namespace wingbeat::engine
