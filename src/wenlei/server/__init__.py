"""The HTTP service and its web page: a thin front on `wenlei.Model`."""
