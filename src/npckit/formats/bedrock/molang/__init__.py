"""Molang, the expression language of Bedrock animations."""

from npckit.formats.bedrock.molang.machine import Budget, Machine
from npckit.formats.bedrock.molang.syntax import Node, parse

__all__ = ["Budget", "Machine", "Node", "parse"]
