"""A script that turns HTML into PDF.

Standard input brings a line of JSON with the request. Standard output gets a line of JSON with each figure's page and
rectangle, and then the PDF, which has blanks there.
"""

import contextlib
import gc
import json
import logging
import os
import sys
from datetime import datetime

NO_PANGO = 4
_POINTS = 0.75
"""In a CSS pixel."""


def main() -> None:
    gc.disable()  # Layout makes many objects and frees few, so collecting is a quarter of the time and gains little.
    try:
        with contextlib.redirect_stdout(sys.stderr):
            import weasyprint
            from weasyprint.text.fonts import FontConfiguration
    except OSError:
        sys.exit(NO_PANGO)
    logging.basicConfig(format="%(message)s")
    fonts = FontConfiguration()
    # Loading the fonts now overlaps with the work that produces the request.
    weasyprint.HTML(string="<p style='font-family: DejaVu Sans'>a <b>b</b> <svg/>").write_pdf(font_config=fonts)
    request = json.loads(sys.stdin.buffer.readline())
    time = datetime.fromisoformat(request["time"])
    results = weasyprint.Attachment(
        string=request["results"].encode(), name="results.json", created=time, modified=time, relationship="Data"
    )
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    document = weasyprint.HTML(string=request["html"], url_fetcher=fetcher).render(font_config=fonts)
    places = [
        (
            anchor.split(":")[1],
            number,
            [_POINTS * each for each in (left, page.height - bottom, right, page.height - top)],
        )
        for number, page in enumerate(document.pages)
        for anchor, (left, top, right, bottom) in page.anchors.items()
        if anchor.startswith("figure:")
    ]
    pdf = document.write_pdf(attachments=[results], pdf_identifier=request["identifier"].encode())
    # Under PYTHONUNBUFFERED, sys.stdout drops the rest of a write that a pause such as Ctrl-Z cuts short.
    with open(sys.stdout.fileno(), "wb", closefd=False) as answer:
        answer.write(json.dumps(places).encode() + b"\n" + pdf)
    os._exit(0)  # Tearing down the layout takes longer than writing the file.


if __name__ == "__main__":
    main()
