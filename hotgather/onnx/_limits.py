"""What keeps a small model from taking much time or memory at load. docs/onnx.md states each limit."""

# The bytes that each kind of growth may take, beyond its share of the model's own size.
SLACK = 32 * 2**20
FOLDED_PER_BYTE = 4
DENSE_PER_BYTE = 100
# The nodes, inputs, outputs and attributes that calls of functions may add to those that the model spells out.
INLINED_PARTS = 100_000
CALL_DEPTH = 100
RANK = 64  # NumPy's
# A size with a longer name counts as unknown, since every node would copy the name.
SIZE_NAME = 1000


class Budget:
    def __init__(self, limit: float) -> None:
        self.limit = self._left = limit

    def spend(self, amount: float) -> bool:
        """Take the amount, if that much is left."""
        if enough := amount <= self._left:
            self._left -= amount
        return enough
