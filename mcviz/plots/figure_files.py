"""A finished matplotlib figure as the contents of a file, scaled as a whole and with its metadata."""

import io
import re
from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.PngImagePlugin
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure


class About(NamedTuple):
    caption: str
    source: str


def pixels(figure: Figure, dpi: float) -> PIL.Image.Image:
    # The canvas rounds down, and would make 1919 of 1919.9999.
    figure.set(dpi=dpi, size_inches=(np.round(figure.get_size_inches() * dpi) + 1e-6) / dpi)
    (canvas := FigureCanvasAgg(figure)).draw()
    return PIL.Image.fromarray(np.asarray(canvas.buffer_rgba()))


def png(figure: Figure, scale: float, dpi: float, about: About) -> bytes:
    contents, texts = io.BytesIO(), PIL.PngImagePlugin.PngInfo()
    texts.add_text("Description", about.caption)
    texts.add_text("Comment", about.source)
    pixels(figure, scale * dpi).save(contents, "PNG", pnginfo=texts, dpi=(dpi, dpi))
    return contents.getvalue()


def svg(figure: Figure, scale: float, dpi: float, about: About) -> bytes:
    """Its viewBox stays, so a new width and height scale all that is in it."""
    contents, metadata = io.BytesIO(), {"Description": about.caption, "Source": about.source, "Date": None}
    figure.savefig(contents, format="svg", dpi=dpi * scale, metadata=metadata)
    size = 'width="{:.2f}pt" height="{:.2f}pt"'.format(*figure.get_size_inches() * scale * 72)
    return re.sub(rb'width="[\d.]+pt" height="[\d.]+pt"', size.encode(), contents.getvalue(), count=1)


def pdf(figure: Figure, scale: float, dpi: float, about: About) -> bytes:
    """As `savefig` writes it, which has no way to scale the page."""
    from matplotlib.backends.backend_mixed import MixedModeRenderer
    from matplotlib.backends.backend_pdf import Op, PdfFile, RendererPdf

    contents, (width, height) = io.BytesIO(), figure.get_size_inches().tolist()
    file = PdfFile(contents, {"Subject": about.caption, "Keywords": about.source, "CreationDate": None})
    file.newPage(width * scale, height * scale)
    file.width, file.height = width, height  # Lines are cut off at these, before they are scaled.
    file.output(scale, 0, 0, scale, 0, 0, Op.concat_matrix)
    figure.set_dpi(72)
    renderer = MixedModeRenderer(figure, width, height, dpi * scale, RendererPdf(file, dpi * scale, height, width))
    figure.draw(renderer)  # type: ignore[arg-type]
    renderer.finalize()
    file.finalize()
    file.close()
    return contents.getvalue()


WRITERS = {".png": png, ".svg": svg, ".pdf": pdf}
