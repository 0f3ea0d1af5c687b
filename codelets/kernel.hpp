// All that an emitted kernel includes.
#pragma once

#include "codelets/boundary.hpp"
#include "codelets/diagonals.hpp"
#include "codelets/rings/complex.hpp"
#include "codelets/rings/half_complex.hpp"
#include "codelets/rings/real.hpp"
#include "codelets/transfer.hpp"
#include "codelets/units/base.hpp"
#include "codelets/units/dft.hpp"
#include "codelets/units/pairs.hpp"
#include "codelets/units/untangle.hpp"
#include "codelets/views/cosine.hpp"
#include "codelets/views/product.hpp"
#include "codelets/views/real.hpp"
