"""The window's colours, type sizes and icons."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap, QPolygonF

from mcviz.plots.theme import DARK, LIGHT, Theme

_SLIDE = 820, 520  # The pixels that presentation mode needs at ordinary size. It is scaled to the screen from there.
_FONT_PIXELS = 13  # The height of ordinary type.


@dataclass(frozen=True)
class Style:
    dark: bool = False
    presenting: bool = False
    scale: float = 1.0  # Of type and controls.

    @classmethod
    def on(cls, screen: QSize, dark: bool, presenting: bool) -> "Style":
        fitting = min(screen.width() / _SLIDE[0], screen.height() / _SLIDE[1])
        return cls(dark, presenting, round(max(fitting, 1.15), 2) if presenting else 1.0)

    @property
    def theme(self) -> Theme:
        return DARK if self.dark else LIGHT

    @lru_cache(maxsize=512)  # noqa: B019  There are only a few styles.
    def colour(self, role: str, alpha: float = 1.0) -> QColor:
        colour = QColor(self.theme[role])
        colour.setAlphaF(min(1.0, max(0.0, alpha)))
        return colour

    def font(self, size: float = 1.0, bold: bool = False) -> QFont:
        font = QFont()
        font.setPixelSize(max(1, round(_FONT_PIXELS * self.scale * size)))
        font.setBold(bold)
        return font


def palette(style: Style) -> QPalette:
    role = QPalette.ColorRole
    colours = QPalette(style.colour("window"), style.colour("window"))
    for name, roles in {
        "ink": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "paper": (role.Base, role.HighlightedText, role.ToolTipBase),
        "window": (role.AlternateBase,),
        "c0": (role.Highlight, role.Link, role.Accent),
        "muted": (role.PlaceholderText,),
        "grid": (role.Mid,),
    }.items():
        for one in roles:
            colours.setColor(one, style.colour(name))
    for one in (role.WindowText, role.Text, role.ButtonText):
        colours.setColor(QPalette.ColorGroup.Disabled, one, style.colour("muted", 0.7))
    return colours


def asset(name: str) -> str:
    return (Path(__file__).parent.parent / "assets" / name).as_posix()


def sheet(style: Style) -> str:
    t, k = style.theme, style.scale
    tint = style.colour("c0", 0.16).name(QColor.NameFormat.HexArgb)
    edge = style.colour("muted", 0.45).name(QColor.NameFormat.HexArgb)
    return f"""
        QWidget {{ font-size: {round(_FONT_PIXELS * k)}px; }}
        QToolTip {{ color: {t["ink"]}; background: {t["paper"]}; border: 1px solid {edge}; padding: 4px; }}
        QTabBar::tab {{ padding: 6px 12px; color: {t["muted"]}; border-bottom: 3px solid transparent; }}
        QTabBar::tab:hover {{ color: {t["ink"]}; }}
        QTabBar::tab:selected {{ color: {t["ink"]}; border-color: {t["c0"]}; }}
        QTabBar::tab:selected:focus {{ background: {tint}; }}
        QPlainTextEdit {{ background: {t["paper"]}; border: 1px solid {edge}; border-radius: 4px; }}
        QPushButton, QToolButton, QLineEdit {{
            background: {t["paper"]}; border: 1px solid {edge}; border-radius: 4px; padding: 3px 8px;
        }}
        QToolButton {{ padding: 0; font-size: {round(11 * k)}px; color: {t["c0"]}; border: none; }}
        QFileDialog QToolButton {{ background: {LIGHT["window"]}; padding: 3px; }} /* Its icons are always dark. */
        QLineEdit {{ padding: 1px 3px; }}
        QPushButton:hover, QToolButton:hover, QPushButton:checked {{ background: {tint}; }}
        QPushButton:checked {{ border-color: {t["c0"]}; }}
        QPushButton:focus, QLineEdit:focus, QPlainTextEdit:focus {{ border-color: {t["ink"]}; }}
        QPushButton[plain="true"] {{
            background: transparent; border-color: transparent; color: {t["c0"]}; padding: 1px 2px; text-align: left;
        }}
        QPushButton[plain="true"]:focus {{ border-color: {t["ink"]}; }}
        QLineEdit[refused="true"] {{ border-color: {t["bad"]}; }}
        QLabel[role="bad"] {{ color: {t["bad"]}; }}
        QLabel[role="muted"] {{ color: {t["muted"]}; }}
        QLabel[role="awaited"] {{ color: {t["c0"]}; font-weight: bold; }}
        QSlider {{ min-height: {round(18 * k)}px; }}
        QSlider::groove:horizontal {{ height: 4px; background: {edge}; border-radius: 2px; }}
        QSlider::sub-page:horizontal {{ background: {t["c0"]}; border-radius: 2px; }}
        QSlider::handle:horizontal {{
            background: {t["paper"]}; border: 2px solid {t["c0"]}; width: {2 * round(7 * k) - 4}px;
            margin: -{round(7 * k) - 2}px 0; border-radius: {round(7 * k)}px;
        }}
        QSlider::handle:horizontal:focus {{ background: {t["c0"]}; }}
        QFrame#notice {{ background: {tint}; border-left: 4px solid {t["c0"]}; }}
        QFrame#notice[bad="true"] {{
            background: {style.colour("bad", 0.14).name(QColor.NameFormat.HexArgb)}; border-color: {t["bad"]};
        }}
        QFrame#scene {{ background: {tint}; border-top: 2px solid {t["c0"]}; }}
        QPushButton#offer {{ background: {t["c0"]}; color: {t["paper"]}; font-weight: bold; }}
        QListWidget {{ border: 1px solid {edge}; border-radius: 4px; outline: none; }}
        QListWidget:focus {{ border-color: {t["ink"]}; }}
        QListWidget::item {{ padding: 3px 2px; }}
        QListWidget::item:selected {{ background: {t["c0"]}; color: {t["paper"]}; }}
        QTableView {{ border: none; gridline-color: {t["grid"]}; selection-background-color: {tint};
                      selection-color: {t["ink"]}; }}
        QHeaderView {{ background: {t["paper"]}; }}
        QHeaderView::section {{
            background: {t["paper"]}; color: {t["muted"]}; border: none; border-bottom: 1px solid {edge};
            padding: 2px 3px;
        }}
        QCheckBox::indicator, QListView::indicator {{
            width: 11px; height: 11px; border: 1px solid {t["muted"]}; border-radius: 3px; background: {t["paper"]};
        }}
        QCheckBox::indicator:checked, QListView::indicator:checked {{
            background: {t["c0"]}; image: url("{asset("tick.svg")}");
        }}
        QCheckBox::indicator:focus {{ border-color: {t["ink"]}; }}
        QListView::indicator:selected {{ border-color: {t["paper"]}; }}
        QScrollBar:vertical {{ background: transparent; width: 11px; }}
        QScrollBar:horizontal {{ background: transparent; height: 11px; }}
        QScrollBar::handle {{ background: {edge}; border-radius: 3px; margin: 2px; }}
        QScrollBar::handle:vertical {{ min-height: 24px; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
        QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
        QAbstractScrollArea::corner {{ background: transparent; border: none; }}
        QSplitter::handle {{ background: {t["grid"]}; }}
        QStatusBar QWidget {{ font-size: {round(_FONT_PIXELS * max(1, 0.72 * k))}px; }}
        QStatusBar::item {{ border: none; }}
    """


# Polygons on a 16 × 16 grid.
_SHAPES = {
    "play": [[(4, 2), (14, 8), (4, 14)]],
    "pause": [[(3, 2), (7, 2), (7, 14), (3, 14)], [(9, 2), (13, 2), (13, 14), (9, 14)]],
    "step": [[(2, 3), (10, 8), (2, 13)], [(11, 3), (13, 3), (13, 13), (11, 13)]],
    "reset": [[(14, 3), (6, 8), (14, 13)], [(3, 3), (5, 3), (5, 13), (3, 13)]],
}


def icon(name: str, style: Style) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(style.colour("c0"))
        for shape in _SHAPES[name]:
            painter.drawPolygon(QPolygonF([QPointF(4 * x, 4 * y) for x, y in shape]))
    return QIcon(pixmap)
