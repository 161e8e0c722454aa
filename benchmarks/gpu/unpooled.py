"""Turn off CuPy's memory pool, inside whose blocks compute-sanitizer cannot see an overrun.

As a plugin of pytest it does only that. As a program it goes on to check the kernels.
"""


def pytest_configure():
    import cupy

    cupy.cuda.set_allocator(None)


if __name__ == "__main__":
    from gpubmf.cli import main

    pytest_configure()
    main(["doctor"])
