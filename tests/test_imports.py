from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and those for types alone count too. A CycleError names the circle."""
    graph = grimp.build_graph("windrow", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "windrow.flow.document" in TopologicalSorter(imports).static_order()
