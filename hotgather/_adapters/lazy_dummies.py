"""`get_dummies` for a lazy table: find the categories that are not known yet, and then encode each chunk with them."""

from functools import partial

from hotgather._adapters.tables import LazyTable, library_of_chunk
from hotgather._host.dummies import levels_in, sorted_levels
from hotgather._rules.dummies import ColumnRule, DummyOptions, name_column_in_errors
from hotgather._rules.labels.column import Categories
from hotgather._rules.labels.forms import object_array
from hotgather._rules.labels.keys import key_of


def lazy_dummies(table: LazyTable, options: DummyOptions) -> object:
    library, sample = table.library, table.sample
    categories, unknown = {}, []
    for values, rule in library.rules(sample, options):
        column = library.read_with_all_categories(values)
        if rule.categories is not None:
            categories[rule.name] = rule.categories
        elif column.categories is Categories.LISTED and rule.sep is None:
            categories[rule.name] = levels_in(column, rule)
        else:
            unknown.append(rule)
    if unknown:
        library.get_dummies(sample, options)  # this checks the arguments before the table is read
        categories |= _find_categories(table, unknown)
    return table.map(partial(_encode_chunk, options._replace(categories=categories)))


def _find_categories(table: LazyTable, rules: list[ColumnRule]) -> dict[object, list[object]]:
    rules = list({rule.position: rule for rule in rules}.values())  # `columns` may repeat a name
    found: list[dict[object, object]] = [{} for _ in rules]  # each value by its key
    for chunk_levels in table.summarize(partial(_levels_in_chunk, rules), [rule.position for rule in rules]):
        for values, levels in zip(found, chunk_levels, strict=True):
            values.update(zip(map(key_of, levels), levels, strict=True))
    pairs = zip(rules, found, strict=True)
    return {rule.name: sorted_levels(object_array(values.values()), rule)[0] for rule, values in pairs}


# A cluster's workers get these two functions, so they find the library themselves.


def _levels_in_chunk(rules: list[ColumnRule], chunk: object) -> list[list[object]]:
    library, levels = library_of_chunk(chunk), []
    for values, rule in zip(library.columns(chunk), rules, strict=True):
        with name_column_in_errors(rule.name, partial(library.to_list, values)):
            levels.append(levels_in(library.read_with_all_categories(values), rule))
    return levels


def _encode_chunk(options: DummyOptions, chunk: object) -> object:
    return library_of_chunk(chunk).get_dummies(chunk, options)
