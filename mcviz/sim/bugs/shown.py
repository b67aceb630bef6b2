"""The parameters that choose what a model's plots show. A name that the model lacks counts as none."""

from mcviz.core.params import Text, Values


class Shown(Values):
    node = Text("Explain", "The node whose update is explained under the graph.", "", effect="view", advanced=True)
    pair = Text("Pair with", "The quantity that the pairs plot sets against the selected one.", "", effect="view")
    fit = Text("Fit of", "The monitored array that the fit plot shows.", "", effect="view")
    fit_x = Text("Along", "The data's array on the fit plot's x axis, or index.", "", effect="view")
    fit_y = Text("Against", "The data's array that the fit is compared with, or none.", "", effect="view")
