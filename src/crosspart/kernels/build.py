"""Which compiled kernels are in use."""

from crosspart import _core


def build_info() -> dict[str, object]:
    """Describe the compiled kernels that this process uses.

    Returns
    -------
    dict
        "build" is "baseline" or "avx2", and "instruction_set" names the vector instructions.
        "openmp" is the date of the OpenMP version, or 0 in a build without threads.
        "bounds_checks" is True in a debugging build.

    Examples
    --------
    >>> from crosspart import kernels
    >>> sorted(kernels.build_info())
    ['bounds_checks', 'build', 'instruction_set', 'openmp']
    """
    return dict(_core.build_info())
