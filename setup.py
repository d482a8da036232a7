from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup

HERE = Path(__file__).parent

setup(
    name="embsim",
    version=run_path(str(HERE / "embsim" / "version.py"))["__version__"],
    description="How alike are two corpora or embedding spaces, and is the difference real?",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.10,<3.14",  # gensim has no wheel for 3.14
    packages=find_packages(include=["embsim", "embsim.*"]),
    package_data={
        "embsim": ["py.typed"],
        "embsim.engines.spark": ["*.properties"],
        "embsim.report": ["templates/*"],
    },
    entry_points={"console_scripts": ["embsim = embsim.cli:main"]},
    install_requires=[
        "annotated-types>=0.6",
        "backports.zstd>=1",
        "click>=8.2",
        "fastavro[snappy,zstandard]>=1.9.4",
        "fsspec[http]>=2024.2",
        "ftfy>=6.2",
        "gensim>=4.3.3",
        "icu4py>=1",
        "jinja2>=3.1",
        "markupsafe>=2",
        "matplotlib>=3.8",
        "numba>=0.61",
        "numpy>=1.26",
        "openpyxl>=3.1",
        "pandas>=2.2",  # Spark's mapInArrow refuses to run without it
        "phonenumbers>=8.13",
        "psutil>=5.9",
        "pyarrow>=18",
        "pydantic>=2.5",
        "python-dateutil>=2.8.2",
        "python-stdnum>=1.19",
        "pyyaml>=6",
        "regex",
        "rich>=13",
        "scipy>=1.12",
        "setuptools; python_version >= '3.12'",  # Spark 3.5 imports distutils
        "tenacity>=8.2",
        "threadpoolctl>=3.1",
        "typing-extensions>=4.15",
    ],
    extras_require={
        "spark": ["pyspark>=3.5,<5"],  # an extra, since clusters bring their own
        "s3": ["s3fs>=2024.2"],
        "encoders": ["sentence-transformers>=6"],  # earlier ones run code from a model's folder
        "delta": ["deltalake>=1.4"],
        "benchmarks": [
            "data-selection",
            "evidently",
            "huggingface-hub",
            "hyperhyper",
            "onnxruntime",
            "pandas<3",
            "scikit-learn",
        ],
        "dev": [
            "deltalake",
            "duckdb",
            "hypothesis",
            "import-linter",
            "ipykernel",
            "mypy",
            "nbclient",
            "playwright",
            "polars",
            "datasets",
            "pyspark[connect]",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-psutil",
            "types-pyyaml",
            "types-regex",
        ],
    },
)
