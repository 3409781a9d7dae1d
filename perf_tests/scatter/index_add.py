# SPDX-License-Identifier: Apache-2.0
"""Prints the seconds that PyTorch's deterministic index_add_ takes for each row of scatter.cpp."""

import importlib
import importlib.util
import sys
import time


def main() -> None:
    if importlib.util.find_spec("torch") is None:
        return
    torch = importlib.import_module("torch")
    torch.use_deterministic_algorithms(True)
    log2_count = int(sys.argv[1])
    values = torch.randn(1 << log2_count, dtype=torch.float64, device="cuda")
    for log2_keys in (4, 10, 16, 22):
        keys = torch.randint(1 << log2_keys, values.shape, dtype=torch.int32, device="cuda")
        out = torch.zeros(1 << log2_keys, dtype=torch.float64, device="cuda")
        for order, index in (("random", keys), ("sorted", keys.sort().values)):
            times = []
            for _ in range(2 if log2_keys == 4 else 5):
                torch.cuda.synchronize()
                start = time.perf_counter()
                out.index_add_(0, index, values)
                torch.cuda.synchronize()
                times.append(time.perf_counter() - start)
            print(f"2^{log2_keys}_{order} {min(times)}")


if __name__ == "__main__":
    main()
