import pytest

pytestmark = pytest.mark.windows


@pytest.fixture
def no_cpp_runtime():
    """Wine hides the DLL from the programs that start meanwhile. Windows itself cannot."""
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Wine\DllOverrides") as key:
        winreg.SetValueEx(key, "msvcp140", 0, winreg.REG_SZ, "")
        yield
        winreg.DeleteValue(key, "msvcp140")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_machine_with_no_cpp_runtime_is_told_what_to_install(plain, no_cpp_runtime, language):
    plain.variables["WINDROW_LANG"] = language
    (line,) = plain.run("demo", status=1).splitlines()
    assert "Visual C++" in line and line.endswith("vc_redist.x64.exe")
