"""MySQL's dialect with MySQL's answers, computed by DuckDB.

`parsing` reads the text; `expressions` and `queries` translate the tree, knowing the type of every
value; `formulas` and `running` run the result. Only what is listed in those modules and in `functions` is
translated, and no name that a user typed reaches DuckDB, so a query has no way to name a file.
"""
