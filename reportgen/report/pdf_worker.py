"""A script that turns HTML into PDF. Each message is a line of JSON.

It reads page one, and answers with the room that is left on it. It then reads the request, and later the figures by
name. The PDF goes to standard output.
"""

import contextlib
import functools
import gc
import json
import logging
import os
import sys
from datetime import datetime

NO_PANGO = 4

_MARKERS = '<div id="text-end"></div><div id="page-end" style="position: fixed; bottom: 0"></div>'


def main() -> None:
    gc.disable()  # Layout makes many objects and frees few, so collecting is a quarter of the time and gains little.
    try:
        with contextlib.redirect_stdout(sys.stderr):
            import weasyprint
            from weasyprint.text.fonts import FontConfiguration
    except OSError:
        sys.exit(NO_PANGO)
    logging.basicConfig(format="%(message)s")
    messages = map(json.loads, sys.stdin.buffer)
    fonts, figures = FontConfiguration(), functools.cache(lambda: next(messages))

    class Fetcher(weasyprint.URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: object = None) -> object:
            if not url.startswith("figure:"):
                return super().fetch(url, headers)
            svg = figures()[url.removeprefix("figure:")]
            return weasyprint.urls.URLFetcherResponse(url, svg, {"Content-Type": "image/svg+xml"})

    def laid_out(html: str) -> weasyprint.Document:
        return weasyprint.HTML(string=html, url_fetcher=Fetcher(allowed_protocols={"data"})).render(fonts)

    anchors = laid_out(next(messages) + _MARKERS).pages[0].anchors
    inches = (anchors["page-end"][1] - anchors["text-end"][1]) / 96 if {"page-end", "text-end"} <= set(anchors) else -1
    print(inches, flush=True)
    request = next(messages)
    time = datetime.fromisoformat(request["time"])
    results = weasyprint.Attachment(
        string=request["results"].encode(), name="results.json", created=time, modified=time, relationship="Data"
    )
    pdf = laid_out(request["html"]).write_pdf(attachments=[results], pdf_identifier=request["identifier"].encode())
    sys.stdout.buffer.write(pdf)
    sys.stdout.buffer.flush()
    os._exit(0)  # Tearing down the layout takes longer than writing the file.


if __name__ == "__main__":
    main()
