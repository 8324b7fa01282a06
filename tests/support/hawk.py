"""Small Hawk projects, written as Hawk saves them."""

from xml.sax.saxutils import escape

import windrow


def element(tag, *children, **attributes):
    spelt = {'"': "&quot;", "\r": "&#xD;", "\n": "&#xA;"}  # tabs stay as they are
    written = "".join(f' {name}="{escape(str(value), spelt)}"' for name, value in attributes.items())
    return f"<{tag}{written}>{''.join(children)}</{tag}>"


def module(type, column="", new="", **attributes):
    return element("Children", Type=type, Column=column, NewColumn=new, **attributes)


def lines(column, *texts, **attributes):
    return module("TextGE", column, Content="\r\n".join(texts), **attributes)


def task(name, *modules, old=False, **attributes):
    mode = "串行模式" if old else "SerialMode"
    return element("Children", *modules, Type="SmartETLTool", Name=name, GenerateMode=mode, **attributes)


def collector(name, fields=None, http=None, **attributes):
    listed = (element("Children", Name=key, XPath=path) for key, path in (fields or {}).items())
    return element(
        "Children", element("HttpSet", **http or {}), *listed, Type="SmartCrawler", Name=name, **attributes
    )


def project(*parts, connections=()):
    return element("root", element("Doc", element("DBConnections", *connections), *parts))


class Hawk:
    def __init__(self, folder):
        self.folder = folder

    def convert(self, *parts, connections=(), **options):
        (self.folder / "project.xml").write_text(project(*parts, connections=connections), encoding="utf-8")
        return windrow.import_file(self.folder / "project.xml", self.folder, overwrite=True, **options)

    def run(self, *parts, **options):
        """The rows of the flow "main"."""
        assert self.convert(*parts, **options).unsupported == []
        result = windrow.run(self.folder / "main.yaml", keep_rows=True)
        assert result.status == "complete", (result.problems, result.failures(5))
        return result.dicts()

    def rows(self, *modules, old=False):
        return self.run(task("main", *modules, old=old))
