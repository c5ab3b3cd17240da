"""Real gestures on a page, and what its canvases hold."""

from playwright.sync_api import expect
from scipy import ndimage

from repsel_nb.plots.palette import PALETTE

from .lab import pixels


def blobs(surface, layer, color=None, depth=2):
    """The centres (x, y) of the solid patches of one colour, or of any, from left to right."""
    picture = pixels(surface.locator("canvas").nth(layer))
    is_solid = picture[..., 3] > 190
    if color:
        is_solid &= (abs(picture[..., :3] - list(bytes.fromhex(color[1:]))) < 12).all(axis=2)
    patches, count = ndimage.label(ndimage.binary_erosion(is_solid, iterations=depth))
    return sorted(
        (x, y) for y, x in ndimage.center_of_mass(patches > 0, patches, range(1, count + 1))
    )


def points(output, color=None):
    return blobs(output.locator(".repsel-points"), 0, color)


def representatives(output):
    return blobs(output.locator(".repsel-points"), 1, depth=5)


def rows_of_z(output):
    """The centres of the stretches of large entries."""
    return blobs(output.locator(".repsel-matrix"), 0, depth=1)


def on_page(surface, place):
    box = surface.bounding_box()
    return box["x"] + place[0], box["y"] + place[1]


def drag(lab, start, end, steps=12):
    lab.page.mouse.move(*start)
    lab.page.mouse.down()
    lab.page.mouse.move(*end, steps=steps)
    lab.page.mouse.up()
    lab.page.mouse.move(0, 0)
    lab.settle()


def slide(lab, slider, share):
    box = slider.bounding_box()
    middle = box["width"] / 2, box["height"] / 2
    drag(lab, on_page(slider, middle), on_page(slider, (1 + share * (box["width"] - 2), middle[1])))


def click(lab, surface, place):
    lab.page.mouse.click(*on_page(surface, place))
    lab.page.mouse.move(0, 0)
    lab.settle()


def enter(lab, output, label, text, outcome):
    """Type into an ipywidgets field, and wait until the heading tells the outcome."""
    output.get_by_label(label, exact=True).fill(text)
    output.get_by_label(label, exact=True).press("Enter")
    expect(output.locator(".repsel-heading").first).to_contain_text(outcome)
    lab.settle()


def handle(output, label):
    """That of an ipywidgets slider."""
    name = output.page.get_by_text(label, exact=True)
    return output.locator(".widget-slider:visible").filter(has=name).get_by_role("slider")


def graph_colors(output):
    picture = pixels(output.locator(".repsel-graph canvas").first)
    counts = [(picture == [*bytes.fromhex(c[1:]), 255]).all(axis=2).sum() for c in PALETTE[:-1]]
    return sum(count > 100 for count in counts)
