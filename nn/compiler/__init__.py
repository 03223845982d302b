"""A compiler for NumPy code that is run on one batch after another. It knows arrays, and nothing of networks.

    tracing.py    runs the code once on stand-in arrays (traced.py), which record a graph of operations (graph.py)
    fusion.py     groups the operations into kernels, each of which is one nest of loops
    schedule.py   orders the kernels, shares each among the threads, and puts barriers where they must wait
    plan.py       gives every array its place in memory, and lists the calls that each thread makes
    kernels/      writes each kernel's loops in LLVM's language, which machine.py turns into machine code
    program.py    runs it all: it loads the plan (loaded.py), and chooses how many threads (workers.py)

docs/compiler.md follows one small step through these.
"""
