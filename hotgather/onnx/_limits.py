"""Limits that keep a small model from taking much time or memory to load. docs/onnx.md states each one."""

# Each kind of growth may use SLACK_BYTES, plus a multiple of the model's own size.
SLACK_BYTES = 32 * 2**20
FOLDED_PER_BYTE = 4
DENSE_PER_BYTE = 100
# The nodes, inputs, outputs and attributes that calls of functions may add to those that the model spells out.
MAX_INLINED_PARTS = 100_000
MAX_CALL_DEPTH = 100
MAX_RANK = 64  # NumPy's
# A size with a longer name counts as unknown, since every node would copy the name.
MAX_SIZE_NAME_LENGTH = 1000


class Budget:
    def __init__(self, limit: float) -> None:
        self.limit = self._left = limit

    def spend(self, amount: float) -> bool:
        """Subtract the amount if that much is left, and return whether it was."""
        if amount > self._left:
            return False
        self._left -= amount
        return True
