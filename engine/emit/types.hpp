// The codelets' names for the schedule's values.
#pragma once

#include <string>
#include <string_view>

#include "engine/plan/schedule.hpp"

namespace wingbeat::engine {

std::string ring_type(const Schedule& schedule);
std::string_view scalar_type(Scalar scalar);
std::string index_type(const Index& index);
std::string bound_type(const Bound& bound);
std::string table_type(const TableUse& table);
std::string layout_type(const Layout& layout, int threads);
std::string access_type(const Access& access);

// The access and its bounds, as the template arguments of a load or store.
std::string transfer_arguments(const Access& access);
std::string prefetch_arguments(const Access& access);

// The struct that gives a radix's unit its constants.
std::string roots_definition(int radix);
std::string roots_struct(int radix, std::string_view type, std::string_view entries);
// The struct of signs for the base of an axis.
std::string signs_definition(const Problem& problem, size_t axis);

}  // namespace wingbeat::engine
