from gdstudio.gui.plotting.page import PlotPage


class MapPage(PlotPage):
    pass
