"""Outside programs that make a recipe's mesh, rig or clips. docs/generators.md is the contract."""
