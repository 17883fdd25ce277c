"""Context-tree weighting and partition tree weighting.

Both walk a path of nodes for each bit. A node weighs its own KT estimator against the prediction from the
rest of the path, by the ratio β of the probabilities that the two gave the past.

CTW's tree is an array down to `dense_depth`, where a node's address needs no pointer and can be prefetched.
Below that, each chain of nodes with one child is kept as a single branch, so a bit adds at most two branches
whatever the depth.
"""

import ctypes

from ...errors import CorruptError
from ...native.runtime.buffers import span
from ..base import Parameters, Progress, Settings
from .base import ExactModel, check_integer
from .channel import Bits, Channel, kernel
from .contexts import MAX_BEST_ORDER
from .orders import code_lengths, shortest
from .schedules import BEST, scheduled_order

MAX_DEPTH = 48
DEFAULT_DEPTH = 24
MAX_DENSE_DEPTH = 24  # 512 MiB
DENSE_TOP = 20  # 32 MiB: the most that is dense when branches follow
DEEP_BLOCK = 1 << 20  # the default where branches take up to 512 bytes a byte
MAX_BRANCHES = 1 << 31
SPARE_BRANCHES = 3  # index 0, and the two that a damaged block's last bit may add
STEP = 1 << 13


class Node(ctypes.Structure):
    _fields_ = (
        ("counts", ctypes.c_uint32 * 2),
        ("beta", ctypes.c_int64),  # 32 bits of exponent, then 32 of fraction; 0 stands for 1
    )


class Branch(ctypes.Structure):
    """A chain of nodes that have seen the same bits. `node` is the deepest."""

    _fields_ = (
        ("node", Node),
        ("children", ctypes.c_uint32 * 2),  # 0 for none
        ("label", ctypes.c_int64),  # the deepest node's context, times 256, plus its depth
    )


class Visit(ctypes.Structure):
    """What a node's update needs from its prediction."""

    _fields_ = (
        ("own", ctypes.c_double),
        ("rest", ctypes.c_double),
        ("beta", ctypes.c_double),  # with its exponent clamped
        ("excess", ctypes.c_int64),  # what the clamp took off
        ("index", ctypes.c_int64),  # of the node or the branch
        ("length", ctypes.c_int64),  # of a branch, in nodes
    )


class ContextTree(ctypes.Structure):
    _fields_ = (
        ("nodes", span(Node)),  # a context of d bits is at 2^d + context
        ("roots", span(ctypes.c_uint32)),  # the first branch, for each context of dense_depth bits
        ("branches", span(Branch)),
        ("visits", span(Visit)),  # the nodes above dense_depth, then the branches
        ("depth", ctypes.c_int64),
        ("dense_depth", ctypes.c_int64),
        ("branch_count", ctypes.c_int64),
        ("last_visit", ctypes.c_int64),
    )


class PartitionTree(ctypes.Structure):
    _fields_ = (("nodes", span(Node)), ("visits", span(Visit)))  # by height


def _table_sizes(parameters: Parameters) -> tuple[int, int, int]:
    """How many nodes, roots and branches a context tree has room for."""
    depth, dense_depth, branches = parameters
    return 2 << dense_depth, 1 << dense_depth if dense_depth < depth else 0, branches + SPARE_BRANCHES


class TreeModel(ExactModel):
    """A model whose first parameter is its depth."""

    def chosen_depth(self, settings: Settings) -> int | None:
        depth = settings.options.get("depth")
        check_integer("depth", depth, MAX_DEPTH)
        return depth

    def steps(self, parameters: Parameters, n: int) -> int:
        return n * (parameters[0] + 1)

    def describe(self, parameters: Parameters, size: int) -> str:
        return f"depth {parameters[0]}"


class Ctw(TreeModel):
    """Parameters: the depth, how much of it is dense, and the branches, which tell a decoder its memory."""

    name = "ctw"
    options = ("depth", "schedule")

    def plan(self, settings: Settings, n: int) -> Parameters:
        depth, schedule = self.chosen_depth(settings), settings.options.get("schedule")
        if schedule is None:
            return self._layout(DEFAULT_DEPTH if depth is None else depth, n)
        if depth is not None:
            raise ValueError("give a depth or a schedule, not both")
        most = MAX_BEST_ORDER if schedule == BEST else MAX_DEPTH
        return self._layout(scheduled_order(schedule, n, most), n)

    def choose(self, settings: Settings, bits: Bits, progress: Progress) -> Parameters:
        planned = self.plan(settings, bits.length)
        if settings.options.get("schedule") != BEST:
            return planned
        return self._layout(shortest(code_lengths(bits, planned[0], progress)), bits.length)

    def accepts(self, parameters: Parameters) -> bool:
        if len(parameters) != 3:
            return False
        depth, dense_depth, branches = parameters
        return depth <= MAX_DEPTH and dense_depth <= min(depth, MAX_DENSE_DEPTH) and branches <= MAX_BRANCHES

    def block_limits(self, parameters: Parameters) -> tuple[int, int]:
        return DEEP_BLOCK if parameters[0] > MAX_DENSE_DEPTH else self.default_block, self.max_block

    def table_memory(self, parameters: Parameters, n: int) -> int:
        nodes, roots, branches = _table_sizes(parameters)
        return nodes * ctypes.sizeof(Node) + 4 * roots + branches * ctypes.sizeof(Branch)

    def code(self, parameters: Parameters, channel: Channel) -> Parameters:
        depth, dense_depth, branches = parameters
        tree = ContextTree(depth=depth, dense_depth=dense_depth)
        for table, size in zip(
            (tree.nodes, tree.roots, tree.branches), _table_sizes(parameters), strict=True
        ):
            channel.allocate(table, size)
        channel.allocate(tree.visits, depth + 1)
        used = channel.run(kernel("ctw"), tree, step=STEP, uniform=depth).branch_count
        if used > branches:
            raise CorruptError("a context tree has more branches than its header says")
        return depth, dense_depth, used

    def _layout(self, depth: int, n: int) -> Parameters:
        """The whole tree is dense if the block is long enough to repay clearing it."""
        affordable = max(n.bit_length() - 2, 0)
        if depth <= min(affordable, MAX_DENSE_DEPTH):
            return depth, depth, 0
        return depth, min(affordable, DENSE_TOP), min(2 * n, 2 << depth)


class Ptw(TreeModel):
    """Parameter: the depth d. By default 2^d just covers the block; a smaller tree keeps restarting."""

    name = "ptw"
    options = ("depth",)

    def plan(self, settings: Settings, n: int) -> Parameters:
        depth = self.chosen_depth(settings)
        return (max(n - 1, 0).bit_length() if depth is None else depth,)

    def accepts(self, parameters: Parameters) -> bool:
        return len(parameters) == 1 and parameters[0] <= MAX_DEPTH

    def code(self, parameters: Parameters, channel: Channel) -> None:
        tree = PartitionTree()
        channel.allocate(tree.nodes, parameters[0] + 1)
        channel.allocate(tree.visits, parameters[0] + 1)
        channel.run(kernel("ptw"), tree, step=STEP)


CTW, PTW = Ctw(), Ptw()
