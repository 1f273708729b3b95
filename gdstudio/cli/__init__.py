"""The command line: `gdstudio run` computes an experiment without a window or Qt."""
