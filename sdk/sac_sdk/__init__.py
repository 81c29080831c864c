"""The search engine, taken apart into functions."""

from sac_sdk.functions import (
    count,
    delegate,
    emit,
    extract,
    facets,
    fetch,
    finish,
    help,
    parallel,
    params,
    passages,
    rerank,
    sample,
    scan,
    search,
    search_many,
)
from sac_sdk.pure.shaping import dedupe, filter_docs, fuse, grep, render
from sac_sdk.pure.structure import fields, sections, tables

__all__ = [
    "count",
    "dedupe",
    "delegate",
    "emit",
    "extract",
    "facets",
    "fetch",
    "fields",
    "filter_docs",
    "finish",
    "fuse",
    "grep",
    "help",
    "parallel",
    "params",
    "passages",
    "render",
    "rerank",
    "sample",
    "scan",
    "search",
    "search_many",
    "sections",
    "tables",
]
