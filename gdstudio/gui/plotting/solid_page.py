from gdstudio.gui.plotting.page import PlotPage


class SolidPage(PlotPage):
    pass
