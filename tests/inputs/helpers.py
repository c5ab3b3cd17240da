import io

import numpy as np
import openpyxl


def assert_table(frame, values, rows=None, columns=None):
    np.testing.assert_array_equal(frame.to_numpy(), np.array(values, float), strict=True)
    assert frame.index.tolist() == (rows or list(range(len(values))))
    assert frame.columns.tolist() == (columns or list(range(len(values[0]))))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
