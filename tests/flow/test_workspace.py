from concurrent.futures import ThreadPoolExecutor

from windrow.flow.workspace import write_atomically


def test_threads_may_write_one_file_at_once(tmp_path):
    path, texts = tmp_path / "a.json", [letter * 50_000 for letter in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: write_atomically(path, text), texts * 10))
    assert path.read_text(encoding="utf-8") in texts
    assert list(tmp_path.iterdir()) == [path]
