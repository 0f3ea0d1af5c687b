"""What torch.compile must be told. It stands apart because it imports torch._dynamo, which takes seconds."""

import torch

from wingbeat import _residues
from wingbeat._torch_jobs import record_job
from wingbeat._torch_operator import record

__all__ = ["outside_graph", "record", "record_job"]

torch.compiler.assume_constant_result(_residues.moduli_named)
outside_graph = torch.compiler.disable(lambda function, *arguments: function(*arguments))
