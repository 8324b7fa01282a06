"""Files as sites and banks export them."""

import csv
import io
import zipfile

import openpyxl


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def save(desk, form, rows):
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([cell or None for cell in row])
        book.save(desk.folder / "a.xlsx")
        return "a.xlsx"
    width = max(map(len, rows)) if form == "padded" else 0
    text = io.StringIO()
    writer = csv.writer(text, delimiter=form if len(form) == 1 else ",")
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return desk.put("a.csv", text.getvalue().encode("gbk")).name
