"""The system library that an application's build could not find."""

import re

from bot.model.notes import Note, note

# CMake's status lines begin with "-- ", and tell of libraries that a project can do without.
_NOT_FOUND = re.compile(
    r"""^CMake\ Error\ .*\n\s+Could\ NOT\ find\ ([\w+.-]+)
      | ^CMake\ Error\ .*\n(?:(?:\ \ .*)?\n){0,8}?
        \ \ Could\ not\ find\ a\ package\ configuration\ file\ provided\ by\s+"([\w+.-]+)"
      | ERROR:\ Dependency\ "([\w+.-]+)"\ not\ found
      | ^configure:\ error:\ Package\ requirements\ \(([\w+.-]+)
      | (?:cannot\ find|unable\ to\ find\ library)\ -l([\w+.-]+)
      | error\ while\ loading\ shared\ libraries:\ lib([\w+-]+)
      | fatal\ error:\ '(?P<header>[\w+./-]+\.h(?:pp|h)?)'\ file\ not\ found""",
    re.MULTILINE | re.VERBOSE,
)
# Debian's and Ubuntu's packages for the libraries that scientific applications most often need.
_PACKAGES = {
    **dict.fromkeys(("blas", "cblas", "lapack", "openblas"), "libopenblas-dev"),
    **dict.fromkeys(("fftw", "fftw3", "fftw3f"), "libfftw3-dev"),
    **dict.fromkeys(("eigen", "eigen3"), "libeigen3-dev"),
    **dict.fromkeys(("libxml2", "libxml", "xml2"), "libxml2-dev"),
    **dict.fromkeys(("zlib", "z"), "zlib1g-dev"),
    **{
        name: f"lib{name}-dev" for name in ("hdf5", "gsl", "netcdf", "numa", "hwloc", "metis", "tbb", "gtest")
    },
    "boost": "libboost-all-dev",
    "mpi": "libopenmpi-dev",
}


def missing_library(output: str) -> Note | None:
    if not (found := _NOT_FOUND.search(output)):
        return None
    name = next(filter(None, found.groups()))
    what = note("the_header" if found["header"] else "the_library", name=name)
    if package := _PACKAGES.get(re.split(r"[/.]", name.lower())[0]):
        return note("library_not_installed", what=what, command=f"apt-get install {package}")
    return note("library_not_found", what=what)
