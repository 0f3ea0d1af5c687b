"""Importing this registers the `wingbeat::` operators, which only a program that loads an exported model must do itself."""

from wingbeat import _torch_jobs, _torch_operator, _torch_rotation  # noqa: F401

__all__: list[str] = []
