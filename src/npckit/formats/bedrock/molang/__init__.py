"""Molang, the expression language of Bedrock animations."""

from npckit.formats.bedrock.molang.machine import Machine
from npckit.formats.bedrock.molang.syntax import Node, parse

__all__ = ["Machine", "Node", "parse"]
