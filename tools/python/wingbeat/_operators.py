"""The library's list of operators, read once into plain data that torch.compile can trace."""

from typing import NamedTuple

from wingbeat import _native
from wingbeat._layout import DTYPES, REAL_OF


class Operator(NamedTuple):
    """The attributes that wingbeat/problem.h explains, in its order."""

    types: str
    signal_is_complex: bool
    spectrum_is_complex: bool
    period_factor: int
    period_offset: int
    adjoint: str
    signal_single_ends: int
    spectrum_single_ends: int

    @property
    def is_halved(self) -> bool:
        return self.spectrum_is_complex and not self.signal_is_complex

    def takes(self, dtype: str) -> bool:
        return DTYPES[dtype].scalar in self.types.split()

    def widened(self, dtype: str) -> str:
        """Single precision, for a narrower float that it does not take."""
        return dtype if self.takes(dtype) else "complex64" if dtype in REAL_OF else "float32"


OPERATORS = {name: Operator(*facts) for name, facts in _native.operators().items()}
