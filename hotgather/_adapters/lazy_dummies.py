"""`get_dummies` for a lazy table: find the categories that are not known yet, and then encode each chunk with them."""

from functools import partial

from hotgather._adapters.tables import LazyTable, library_of_chunk
from hotgather._rules.dummies import ColumnRule, DummyOptions, name_column_in_errors
from hotgather._rules.labels.column import Categories

_MOST_SUMMARIES = 16  # so that memory does not grow with the number of chunks


def lazy_dummies(table: LazyTable, options: DummyOptions) -> object:
    library, sample = table.library, table.sample
    categories, unknown = {}, []
    for values, rule in library.rules(sample, options):
        column = library.read_with_all_categories(values)
        if rule.categories is not None:
            categories[rule.name] = rule.categories
        elif column.categories is Categories.LISTED and rule.sep is None:
            categories[rule.name] = library.merge_levels([library.summarize_levels(values, rule)], rule, options)
        else:
            unknown.append(rule)
    if unknown:
        library.get_dummies(sample, options)  # this checks the arguments before the table is read
        categories |= _find_categories(table, unknown, options)
    return table.map(partial(_encode_chunk, options._replace(categories=categories)))


def _find_categories(table: LazyTable, rules: list[ColumnRule], options: DummyOptions) -> dict[object, list[object]]:
    rules = list({rule.position: rule for rule in rules}.values())  # `columns` may repeat a name
    found: list[list[object]] = [[] for _ in rules]
    for summaries in table.summarize(partial(_summarize_chunk, rules), [rule.position for rule in rules]):
        for rule, of_column, summary in zip(rules, found, summaries, strict=True):
            of_column.append(summary)
            if len(of_column) == _MOST_SUMMARIES:
                of_column[:] = [table.library.merge_levels(of_column, rule, options)]
    pairs = zip(rules, found, strict=True)
    return {rule.name: table.library.merge_levels(summaries, rule, options) for rule, summaries in pairs}


# A cluster's workers get these two functions, so they find the library themselves.


def _summarize_chunk(rules: list[ColumnRule], chunk: object) -> list[object]:
    library, summaries = library_of_chunk(chunk), []
    for values, rule in zip(library.columns(chunk), rules, strict=True):
        with name_column_in_errors(rule.name, partial(library.to_list, values)):
            summaries.append(library.summarize_levels(values, rule))
    return summaries


def _encode_chunk(options: DummyOptions, chunk: object) -> object:
    return library_of_chunk(chunk).get_dummies(chunk, options)
