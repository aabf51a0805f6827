import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from studio.documents.reader import read_document
from tests.documents.reading import placed, texts
from tests.support.samples import picture, powerpoint

CM = 360_000


def test_slides_come_in_the_order_of_the_show(tmp_path):
    path = powerpoint(
        tmp_path / "a.pptx", ("Costs", [["Kind", "Cost"], ["Tea", 6]]), ("Plan", "one\ntwo", "Smile")
    )
    deck = pptx.Presentation(path)
    order = deck.element.sldIdLst
    order.insert(0, order[1])
    deck.save(path)
    assert placed(path) == [
        ("Plan", "slide 1"),
        ("one\ntwo", "slide 1"),
        ("Notes: Smile", "slide 1"),
        ("Costs", "slide 2"),
        ("Kind: Tea; Cost: 6", "slide 2"),
    ]


def test_groups_links_charts_and_pictures(tmp_path):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    figures = CategoryChartData()
    figures.categories = ["East", "West"]
    figures.add_series("Sales", (1.5, 2))
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 9 * CM, CM, CM, figures)
    group = shapes.add_group_shape().shapes
    group.add_textbox(9 * CM, 0, CM, CM).text = "right"
    run = group.add_textbox(0, 9, CM, CM).text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = "left", "https://a.example/"
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(str(picture(tmp_path / "a.png")), 0, 0)
    deck.save(path := tmp_path / "a.pptx")
    assert texts(path) == ["[left](https://a.example/)", "right", "Chart\nSales: East 1.5; West 2"]
    assert read_document(path).warnings == (
        "a.pptx: There are only pictures on slide 2, which were not read.",
    )
