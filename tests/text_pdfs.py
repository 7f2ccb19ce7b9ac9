"""PDFs made from lines of text."""

import pymupdf


def text_pdf(pages, damaged=(), size=(595, 842), **saving):
    """Each page is a text. A line that starts with "# " is set large."""
    with pymupdf.open() as pdf:
        for number, text in enumerate(pages, 1):
            page, y = pdf.new_page(width=size[0], height=size[1]), 30
            for line in text.split("\n"):
                font_size = 18 if line.startswith("# ") else 10
                y += font_size * 1.3
                page.insert_text((40, y), line.removeprefix("# "), fontsize=font_size)
            if number in damaged:
                stream = page.get_contents()[0]
                pdf.update_stream(stream, b"x\x9c\xff\xff not deflated", compress=False)
                pdf.xref_set_key(stream, "Filter", "/FlateDecode")
        return pdf.tobytes(**saving)
