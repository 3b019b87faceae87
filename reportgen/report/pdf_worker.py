"""A script that turns HTML into PDF.

Standard input brings a line of JSON with the request, and later one with the figures by name. The PDF goes to standard
output.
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

    # Loading the fonts now overlaps with the work that produces the request.
    weasyprint.HTML(string="<p style='font-family: DejaVu Sans'>a <b>b</b> <svg/>").write_pdf(font_config=fonts)
    request = next(messages)
    time = datetime.fromisoformat(request["time"])
    results = weasyprint.Attachment(
        string=request["results"].encode(), name="results.json", created=time, modified=time, relationship="Data"
    )
    pdf = weasyprint.HTML(string=request["html"], url_fetcher=Fetcher(allowed_protocols={"data"})).write_pdf(
        font_config=fonts, attachments=[results], pdf_identifier=request["identifier"].encode()
    )
    sys.stdout.buffer.write(pdf)
    sys.stdout.buffer.flush()
    os._exit(0)  # Tearing down the layout takes longer than writing the file.


if __name__ == "__main__":
    main()
