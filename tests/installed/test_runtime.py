import pytest


@pytest.mark.windows
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_machine_with_no_cpp_runtime_is_told_what_to_install(plain, language):
    """Only Wine can hide a DLL."""
    plain.variables |= {"WINEDLLOVERRIDES": "msvcp140=", "WINDROW_LANG": language}
    (line,) = plain.run("demo", status=1).splitlines()
    assert "Visual C++" in line and line.endswith("vc_redist.x64.exe")
