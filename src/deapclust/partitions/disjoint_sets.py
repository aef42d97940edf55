"""Union-find, for kernels. Each node has a parent, and a set's root is its own."""

from deapclust._base.arrays import Ints
from deapclust._base.compiling import inner_kernel


@inner_kernel
def root_of(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@inner_kernel
def point_to_roots(parents: Ints) -> None:
    for node in range(len(parents)):
        parents[node] = root_of(parents, node)
