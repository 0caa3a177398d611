from Cython.Build import cythonize
from setuptools import setup

setup(py_modules=[], ext_modules=cythonize("embedded.pyx", language_level=3))
